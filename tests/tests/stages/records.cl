// Neighbouring components move as whole registers.
// prepare: i32x4 = load
// contiguous lacks: gather
// clean: slice
kernel void k(global uint *out, global const uint *in, int n) {
    uint4 p = vload4(get_global_id(0), in);
    out[get_global_id(0)] = p.x * p.y + p.z * p.w;
}
