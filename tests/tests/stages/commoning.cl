// What one trip stores, the next takes from a value. Only the first trip's element is loaded, in front of the loop.
// commoning: jump*i32:0)
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0), length = n % 29 + in[i] % 8;
    uint row[40];
    for (int j = 0; j <= length; j++) row[j] = in[i + j];
    for (int j = 1; j < length; j++) row[j] = min(row[j], row[j - 1] * 3) + j;
    for (int j = length - 2; j >= 0; j--) row[j] ^= row[j + 1] >> 1;
    out[i] = row[in[i] % (length + 1)];
}
