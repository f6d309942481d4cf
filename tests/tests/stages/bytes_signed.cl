// Signed components keep their signs by shifts, and a record that fills a small register is loaded by itself.
// device: avx2
// bytes: = ashr
// split lacks: i8x32 = shuffle
typedef struct { ushort scale; char values[16]; } block;
kernel void k(global uint *out, global const uint *in, int n) {
    global const block *own = (global const block *)in + get_global_id(0);
    int sum = own->scale;
    for (int i = 0; i < 16; i++) sum += own->values[i] * (n + i);
    out[get_global_id(0)] = sum;
}
