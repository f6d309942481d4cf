// An edge goes past the test of what it has just decided.
// truths: :bool
// bypass: branch
// thread: branch
// optimised-ir lacks: select
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    int found = 0;
    if (in[i] & 1) found = in[i + 1] & 2 ? (out[i] = 5, 1) : 0;
    if (found) out[2 * n + 50 + i] = 7;
}
