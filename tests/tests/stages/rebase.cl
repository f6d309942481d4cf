// A pointer that walks through a private array becomes an offset.
// rebase: ptradd s* v
// optimised-ir lacks: b* v*:ptr
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    uint stack[16], *top = stack;
    for (uint x = in[i] & 0xfff | 1; x; x >>= 1) *top++ = x;
    out[i] = top[-1] + stack[0];
}
