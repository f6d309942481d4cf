// Constants are evaluated, a minimum is found, and what is unused goes.
// fold: umin * i32:2a
// dead lacks: udiv
// compact: umin
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    uint six = 6, x = in[i], unused = x / n;
    out[i] = x < six * 7 ? x : six * 7;
}
