// Reads and writes one pixel that is inside its image. A position is x, y and the slice or layer. Common formats are
// inlined behind branches that all work-items take alike; the others are a call for each work-item.

// `epicl_abi::image::Descriptor`
typedef struct {
    ulong data, row_pitch, slice_pitch;
    int width, height, depth, layers;
    uint order, type, pixel_bytes, channels;
} __descriptor;
typedef constant __descriptor *__image;
#define __IMAGE(image) ((__image)(constant void *)(image))

global uchar *__row(__image image, int3 at) {
    return (global uchar *)(size_t)image->data + at.y * (size_t)image->row_pitch + at.z * (size_t)image->slice_pitch;
}

global uchar *__pixel(__image image, int3 at) { return __row(image, at) + at.x * (size_t)image->pixel_bytes; }

bool __has_format(__image image, uint order, uint type) { return (image->order == order) & (image->type == type); }

@for T in float int
$T4 __stored_to_colour($T4 stored, uint order) {
    switch (order) {
    case CLK_A: return ($T4)(0, 0, 0, stored.x);
    case CLK_RG: return ($T4)(stored.xy, 0, 1);
    case CLK_RGBA: return stored;
    case CLK_BGRA: return stored.zyxw;
    case CLK_ARGB: return stored.yzwx;
    case CLK_INTENSITY: return stored.xxxx;
    case CLK_LUMINANCE: return ($T4)(stored.xxx, 1);
    default: return ($T4)(stored.x, 0, 0, 1);
    }
}
$T4 __colour_to_stored($T4 colour, uint order) {
    return order == CLK_A ? colour.wwww : order == CLK_BGRA ? colour.zyxw : order == CLK_ARGB ? colour.wxyz : colour;
}

float __load_channel_float(global uchar *pixel, uint i, uint type) {
    switch (type) {
    case CLK_UNORM_INT8: return pixel[i] / 255.0f;
    case CLK_UNORM_INT16: return ((global ushort *)pixel)[i] / 65535.0f;
    case CLK_SNORM_INT8: return max(((global char *)pixel)[i] / 127.0f, -1.0f);
    case CLK_SNORM_INT16: return max(((global short *)pixel)[i] / 32767.0f, -1.0f);
    case CLK_HALF_FLOAT: return __half_to_float(((global ushort *)pixel)[i]);
    case CLK_FLOAT: return ((global float *)pixel)[i];
    default: return 0;
    }
}

// Programs read the bits of other types too, though the result is undefined.
int __load_channel_int(global uchar *pixel, uint i, uint type) {
    switch (type) {
    case CLK_SIGNED_INT8: case CLK_SNORM_INT8: return ((global char *)pixel)[i];
    case CLK_UNSIGNED_INT8: case CLK_UNORM_INT8: return pixel[i];
    case CLK_SIGNED_INT16: case CLK_SNORM_INT16: return ((global short *)pixel)[i];
    case CLK_UNSIGNED_INT16: case CLK_UNORM_INT16: case CLK_HALF_FLOAT: return ((global ushort *)pixel)[i];
    default: return ((global int *)pixel)[i];
    }
}

void __store_channel(global uchar *pixel, uint i, uint type, float x) {
    switch (type) {
    case CLK_UNORM_INT8: pixel[i] = convert_uchar_sat_rte(x * 255); break;
    case CLK_UNORM_INT16: ((global ushort *)pixel)[i] = convert_ushort_sat_rte(x * 65535); break;
    case CLK_SNORM_INT8: ((global char *)pixel)[i] = convert_char_sat_rte(x * 127); break;
    case CLK_SNORM_INT16: ((global short *)pixel)[i] = convert_short_sat_rte(x * 32767); break;
    case CLK_HALF_FLOAT: ((global ushort *)pixel)[i] = __float_to_half(x); break;
    case CLK_FLOAT: ((global float *)pixel)[i] = x; break;
    }
}

void __store_channel(global uchar *pixel, uint i, uint type, int x) {
    switch (type) {
    case CLK_SIGNED_INT8: ((global char *)pixel)[i] = convert_char_sat(x); break;
    case CLK_UNSIGNED_INT8: case CLK_UNORM_INT8: pixel[i] = convert_uchar_sat((uint)x); break;
    case CLK_SIGNED_INT16: ((global short *)pixel)[i] = convert_short_sat(x); break;
    case CLK_UNSIGNED_INT16: case CLK_UNORM_INT16: ((global ushort *)pixel)[i] = convert_ushort_sat((uint)x); break;
    case CLK_SIGNED_INT32: case CLK_UNSIGNED_INT32: case CLK_FLOAT: ((global int *)pixel)[i] = x; break;
    }
}

@for T in float int
__attribute__((noinline)) $T4 __load_any_$T(__image image, int3 at) {
    $T stored[4] = {0, 0, 0, 0};
    for (uint i = 0; i < image->channels; i++)
        stored[i] = __load_channel_$T(__pixel(image, at), i, image->type);
    return __stored_to_colour(vload4(0, stored), image->order);
}
__attribute__((noinline)) void __store_any(__image image, int3 at, $T4 colour) {
    $T stored[4];
    vstore4(__colour_to_stored(colour, image->order), 0, stored);
    for (uint i = 0; i < image->channels; i++)
        __store_channel(__pixel(image, at), i, image->type, stored[i]);
}

int4 __unpack_bytes(uint word) { return (int4)(word & 255, word >> 8 & 255, word >> 16 & 255, word >> 24); }

uint __pack_bytes(uint4 bytes) { return bytes.x | bytes.y << 8 | bytes.z << 16 | bytes.w << 24; }

int __to_unorm8(float x) { return (int)rint(__ir_fmin(__ir_fmax(x * 255, 0.0f), 255.0f)); }

float4 __load_float(__image image, int3 at) {
    global uchar *row = __row(image, at);
    if (__has_format(image, CLK_RGBA, CLK_UNORM_INT8) | __has_format(image, CLK_BGRA, CLK_UNORM_INT8)) {
        float4 stored = convert_float4(__unpack_bytes(((global uint *)row)[at.x])) * (1.0f / 255);
        return image->order == CLK_BGRA ? stored.zyxw : stored;
    }
    if (__has_format(image, CLK_RGBA, CLK_FLOAT))
        return vload4(at.x, (global float *)row);
    if (__has_format(image, CLK_R, CLK_FLOAT))
        return (float4)(((global float *)row)[at.x], 0, 0, 1);
    if (__has_format(image, CLK_R, CLK_UNORM_INT8))
        return (float4)(row[at.x] * (1.0f / 255), 0, 0, 1);
    return __load_any_float(image, at);
}

int4 __load_int(__image image, int3 at) {
    global uchar *row = __row(image, at);
    if (__has_format(image, CLK_RGBA, CLK_UNSIGNED_INT8))
        return __unpack_bytes(((global uint *)row)[at.x]);
    if (__has_format(image, CLK_R, CLK_UNSIGNED_INT8))
        return (int4)(row[at.x], 0, 0, 1);
    return __load_any_int(image, at);
}

void __store(__image image, int3 at, float4 colour) {
    global uchar *row = __row(image, at);
    if (__has_format(image, CLK_RGBA, CLK_UNORM_INT8) | __has_format(image, CLK_BGRA, CLK_UNORM_INT8)) {
        float4 c = image->order == CLK_BGRA ? colour.zyxw : colour;
        uint4 bytes = (uint4)(__to_unorm8(c.x), __to_unorm8(c.y), __to_unorm8(c.z), __to_unorm8(c.w));
        ((global uint *)row)[at.x] = __pack_bytes(bytes);
    } else if (__has_format(image, CLK_RGBA, CLK_FLOAT)) {
        vstore4(colour, at.x, (global float *)row);
    } else if (__has_format(image, CLK_R, CLK_FLOAT)) {
        ((global float *)row)[at.x] = colour.x;
    } else if (__has_format(image, CLK_R, CLK_UNORM_INT8)) {
        row[at.x] = __to_unorm8(colour.x);
    } else {
        __store_any(image, at, colour);
    }
}

void __store(__image image, int3 at, int4 colour) {
    global uchar *row = __row(image, at);
    if (__has_format(image, CLK_RGBA, CLK_UNSIGNED_INT8))
        ((global uint *)row)[at.x] = __pack_bytes(min(as_uint4(colour), 255u));
    else if (__has_format(image, CLK_R, CLK_UNSIGNED_INT8))
        row[at.x] = min((uint)colour.x, 255u);
    else
        __store_any(image, at, colour);
}
