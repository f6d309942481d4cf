// Reads and writes one pixel that is inside its image. A position is x, y and the slice or layer. Every test of the
// format folds away in a kernel that is compiled for its images, and is taken alike by all work-items in any other.

typedef constant __descriptor *__image;
#define __IMAGE(image) ((__image)(constant void *)(image))

global uchar *__row(__image image, int3 at) {
    return (global uchar *)(size_t)image->data + at.y * (size_t)image->row_pitch + at.z * (size_t)image->slice_pitch;
}

// The bits of each channel, in the order of memory.
uint4 __load_channels(__image image, int3 at) {
    global uchar *row = __row(image, at);
    uint4 words = 0;
    switch (image->pixel_bytes) {
    case 1: words.x = row[at.x]; break;
    case 2: words.x = ((global ushort *)row)[at.x]; break;
    case 4: words.x = ((global uint *)row)[at.x]; break;
    case 8: words.xy = vload2(at.x, (global uint *)row); break;
    default: words = vload4(at.x, (global uint *)row);
    }
    if (image->pixel_bytes == image->channels)
        return words.xxxx >> (uint4)(0, 8, 16, 24) & 0xff;
    if (image->pixel_bytes == 2 * image->channels)
        return words.xxyy >> (uint4)(0, 16, 0, 16) & 0xffff;
    return words;
}

// Each channel has no more bits than fit.
void __store_channels(__image image, int3 at, uint4 bits) {
    if (image->pixel_bytes == image->channels)
        bits.x |= bits.y << 8 | bits.z << 16 | bits.w << 24;
    else if (image->pixel_bytes == 2 * image->channels)
        bits.xy = bits.xz | bits.yw << 16;
    global uchar *row = __row(image, at);
    switch (image->pixel_bytes) {
    case 1: row[at.x] = bits.x; break;
    case 2: ((global ushort *)row)[at.x] = bits.x; break;
    case 4: ((global uint *)row)[at.x] = bits.x; break;
    case 8: vstore2(bits.xy, at.x, (global uint *)row); break;
    default: vstore4(bits, at.x, (global uint *)row);
    }
}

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
$T4 __load_$T(__image image, int3 at) {
    return __stored_to_colour(__decode_$T(__load_channels(image, at), image->channel_type), image->channel_order);
}
void __store(__image image, int3 at, $T4 colour) {
    __store_channels(image, at, __encode(__colour_to_stored(colour, image->channel_order), image->channel_type));
}

// Programs read the bits of normalised types as integers too, though the result is undefined.
int4 __decode_int(uint4 bits, uint type) {
    bool is_char = (type == CLK_SIGNED_INT8) | (type == CLK_SNORM_INT8);
    bool is_short = (type == CLK_SIGNED_INT16) | (type == CLK_SNORM_INT16);
    int spare = is_char ? 24 : is_short ? 16 : 0;
    return as_int4(bits << spare) >> spare;
}

// Each reciprocal is such that the greatest number gives exactly 1.
float4 __decode_float(uint4 bits, uint type) {
    if (type == CLK_FLOAT)
        return as_float4(bits);
    if (type == CLK_HALF_FLOAT)
        return (float4)(__half_to_float(bits.x), __half_to_float(bits.y), __half_to_float(bits.z), __half_to_float(bits.w));
    if ((type == CLK_UNORM_INT8) | (type == CLK_UNORM_INT16))
        return convert_float4(as_int4(bits)) * (type == CLK_UNORM_INT8 ? 1.0f / 255 : 1.0f / 65535);
    return max(convert_float4(__decode_int(bits, type)) * (type == CLK_SNORM_INT8 ? 1.0f / 127 : 1.0f / 32767), -1.0f);
}

uint4 __encode(int4 stored, uint type) {
    switch (type) {
    case CLK_SIGNED_INT8: case CLK_SNORM_INT8: return as_uint4(clamp(stored, -0x80, 0x7f) & 0xff);
    case CLK_SIGNED_INT16: case CLK_SNORM_INT16: return as_uint4(clamp(stored, -0x8000, 0x7fff) & 0xffff);
    case CLK_UNSIGNED_INT8: case CLK_UNORM_INT8: return min(as_uint4(stored), 0xffu);
    case CLK_UNSIGNED_INT16: case CLK_UNORM_INT16: return min(as_uint4(stored), 0xffffu);
    default: return as_uint4(stored);
    }
}

uint4 __encode(float4 stored, uint type) {
    if (type == CLK_FLOAT)
        return as_uint4(stored);
    if (type == CLK_HALF_FLOAT)
        return (uint4)(__float_to_half(stored.x), __float_to_half(stored.y), __float_to_half(stored.z), __float_to_half(stored.w));
    if ((type == CLK_UNORM_INT8) | (type == CLK_UNORM_INT16)) {
        // The clamp takes a NaN to 0.
        float most = type == CLK_UNORM_INT8 ? 255 : 65535;
        return as_uint4(convert_int4(rint(clamp(stored * most, 0.0f, most))));
    }
    float most = type == CLK_SNORM_INT8 ? 127 : 32767;
    int4 number = convert_int4(rint(clamp(stored * most, -most - 1, most)));
    return as_uint4(number & (stored == stored) & (type == CLK_SNORM_INT8 ? 0xff : 0xffff));
}
