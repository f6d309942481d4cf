// format-1.bin is what the first release made of this file, and is never made again:
//   epicl build -cl-std=CL3.0 --device sse2,avx2,avx512,armv7,aarch64,epiphany format-1.cl
typedef struct { char tag; long value; } Entry;
constant Entry entries[] = {{1, 1L << 40}, {2, 3L << 40}};
global int base = 1000;
global int *global pointer = &base;

int scaled(int x) {
    float4 v = clamp((float4)(x, 2, 3, 4) * 1.5f, 0.0f, 100.0f);
    return convert_int_rte(dot(v.xy, (float2)(2, 0)));
}

kernel void k(global int *out) {
    local int shared[256];
    size_t id = get_local_id(0);
    shared[id] = scaled(get_global_id(0)) + (int)(entries[id % 2].value >> 40);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&out[get_global_id(0)], *pointer + shared[id ^ 1]);
    if (get_global_id(0) == 0) printf("%s %d\n", "tag", entries[1].tag);
}
