// Uses what the SPIR-V front end does by itself. Every result goes through PUT.
#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define PUT(x) (*out++ = (x))
#define PUT2(v) { int2 t = as_int2(v); PUT(t.x); PUT(t.y); }
#define PUT3(v) { int3 t = as_int3(v); PUT(t.x); PUT(t.y); PUT(t.z); }

typedef struct __attribute__((packed)) { char tag; int value; } Packed;
typedef struct { char tag; float3 where; long big; } Record;
constant int table[5] = {2, 3, 5, 7, 11};
constant int *constant ends[2] = {table, &table[4]};
global int started = 40;

__attribute__((noinline)) Record moved(Record record, float by) {
    record.where += by;
    record.big <<= 3;
    return record;
}

int space_of(int *p) { return to_global(p) ? 1 : to_local(p) ? 2 : 3; }

kernel void language(global int *out, global const float *in, global int *counters, local float *tile, float3 scale) {
    int id = get_global_id(0), n = id * 37 - 100;
    out += id * 96;
    float x = in[id], y = in[id + 1];
    float3 v = vload3(id, in) * scale;

    PUT(abs(n)); PUT(abs_diff((uint)n, 5u)); PUT(add_sat((char)n, (char)100)); PUT(sub_sat((ushort)id, (ushort)3));
    PUT(clamp(n, -50, 50)); PUT(max((uint)n, 9u)); PUT(mul_hi(n, 1 << 30)); PUT(mad24(n, n, 3)); PUT(clz(n));
    PUT(rotate(n, 7)); PUT(upsample((short)n, (ushort)id)); PUT(n / (id + 1)); PUT(n % (id + 2)); PUT2((long)n * n << 29);
    PUT(isnan(x)); PUT(isinf(x)); PUT(isnormal(x)); PUT(signbit(x)); PUT(islessgreater(x, y)); PUT(isunordered(x, y));
    PUT(!(x < y)); PUT(x != y); PUT(any(v < 0)); PUT3(isfinite(v));

    v = select(v, 1.5f, !isfinite(v));
    x = isfinite(x) ? x : 0.25f;
    float3 whole; int3 exponent;
    PUT3(fract(v, &whole)); PUT3(whole); PUT3(frexp(v, &exponent)); PUT3(exponent); PUT3(ldexp(v, id));
    PUT3(clamp(v, -1.0f, 2.0f)); PUT3(bitselect(v, -v, (float3)(-0.0f))); PUT3(cross(v, scale));
    PUT2(shuffle2(v.xy, v.zz, (uint2)(id, id + 3))); PUT(v[id % 3]);
    PUT(convert_uchar_sat(x * 50)); PUT(convert_int_rtp(x)); PUT(as_int(convert_float_rtz(n * 1000003)));
    PUT2((double)x / 3); PUT(as_short((half)x * (half)v.y)); PUT(as_short(as_char2((short)n).yx));
    half halves[4];
    vstore_half3_rtn(v, 0, halves);
    PUT3(vload_half3(0, halves));

    Record record = {1, v, n}, other = moved(record, x);
    PUT3(other.where); PUT(other.big + record.big);
    Packed packed[3] = {{1, 10}, {2, 20}, {3, n}};
    PUT(packed[id % 3].value); PUT(*ends[id & 1] + table[id % 5] + started);
    PUT(space_of(&n) + 4 * space_of((local int *)tile) + 16 * space_of(counters));
    switch (n) {
    case -63: n += 5;
    case 11: n *= 3; break;
    case 85: n = 0; break;
    default: n--;
    }
    PUT(n); PUT(get_local_linear_id() + 10 * get_num_groups(0) + 100 * get_work_dim() + get_local_size(id & 1));

    event_t copied = async_work_group_strided_copy(tile, in + 4, 4, 2, 0);
    wait_group_events(1, &copied);
    PUT(as_int(tile[3 - get_local_id(0)]));
    PUT(work_group_reduce_min(n)); PUT(work_group_scan_exclusive_add(n)); PUT(work_group_broadcast(n, 2));
    PUT(work_group_any(n > 0)); PUT(sub_group_scan_inclusive_max(n)); PUT(sub_group_broadcast(n, 0));
    atomic_add(counters, n); atomic_min(counters + 1, n); atomic_inc(counters + 2);
    atomic_cmpxchg(counters + 3, 0, 77);
}
