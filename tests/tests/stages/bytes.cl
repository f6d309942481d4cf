// The components of a pixel come apart by shifts.
// probe lacks: = lshr
// bytes: = lshr
// device: avx2
// split lacks: i8x16
kernel void k(global uint *out, global const uint *in, int n) {
    uchar4 p = ((global const uchar4 *)in)[get_global_id(0)];
    out[get_global_id(0)] = (float)p.x * p.y + (float)p.z * p.w;
}
