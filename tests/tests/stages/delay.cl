// A loop that counts with a volatile integer is meant to take time, and stays.
// legal: store.private.4.volatile
kernel void k(global uint *out, global const uint *in, int n) {
    for (volatile int turn = 0; turn < 100; turn++);
    out[get_global_id(0)] = in[get_global_id(0)];
}
