// A variable that a loop never really changes is no parameter of it.
// params: function
// optimised-ir lacks: b* v*:i32 v*:i32 v*:i32 v*:i32
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    uint step = in[i], sum = 0;
    for (int j = 0; j < n; j++) {
        uint saved = step;
        sum = sum * 3 + step;
        step = saved;
    }
    out[i] = sum;
}
