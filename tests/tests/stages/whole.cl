// The kernel of docs/architecture.md, from the front end to the assembly.
// ir: call
// optimised-ir lacks: call
// launch: query.global_id.0
// regions: query.global_id.0
// prepare: branch
// widen: gather.global
// contiguous lacks: scatter
// split: i32x16 = mul
// price: i32x16 = load.global
// loops: function "k_rest"
// legal lacks: query
// c: u32x16
// asm: %zmm
// device: aarch64
// c: u32x4
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = in[i] * in[i];
}
