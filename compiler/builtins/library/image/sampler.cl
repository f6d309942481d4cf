// Addressing and filtering. No coordinate, whatever the sampler, reaches memory outside the image.

uint __addressing(uint sampler) {
    return sampler & (CLK_ADDRESS_CLAMP_TO_EDGE | CLK_ADDRESS_CLAMP | CLK_ADDRESS_REPEAT | CLK_ADDRESS_MIRRORED_REPEAT);
}

int3 __last_position(__image image) { return (int3)(image->width, image->height, image->depth * image->layers) - 1; }

bool __is_inside(__image image, int3 at) {
    uint3 place = as_uint3(at), last = as_uint3(__last_position(image));
    return (place.x <= last.x) & (place.y <= last.y) & (place.z <= last.z);
}

void __must_be_inside(__image image, int3 at) {
    __ir_annotate_pixel(at.x, at.y, at.z, image->width, image->height, image->depth * image->layers);
}

bool __can_write(__image image, int3 at) {
    __must_be_inside(image, at);
    return __is_inside(image, at);
}

int __layer(__image image, int layer) { return clamp(layer, 0, image->layers - 1); }
int __layer(__image image, float layer) { return __layer(image, convert_int_sat_rte(layer)); }

@for T in float int
$T4 __read_$T(__image image, uint sampler, int3 at) {
    // A linear filter looks past the edge for coordinates that are inside.
    __must_be_inside(image, at & -((__addressing(sampler) == CLK_ADDRESS_NONE) & !(sampler & CLK_FILTER_LINEAR)));
    $T4 colour = __load_$T(image, clamp(at, (int3)0, __last_position(image)));
    if (__addressing(sampler) != CLK_ADDRESS_CLAMP)
        return colour;
    uint order = image->channel_order;
    bool opaque = (order == CLK_R) | (order == CLK_RG) | (order == CLK_LUMINANCE);
    return __is_inside(image, at) ? colour : ($T4)(0, 0, 0, ($T)opaque);
}

// A coordinate in pixels, small enough to become an int.
float __in_pixels(float s, int size, uint sampler) {
    if (sampler & CLK_NORMALIZED_COORDS_TRUE) {
        if (__addressing(sampler) == CLK_ADDRESS_REPEAT)
            s -= floor(s);
        else if (__addressing(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
            s = __ir_fabs(s - 2 * rint(0.5f * s));
        s *= size;
    }
    return __ir_fmin(__ir_fmax(s, -2.0f), 0x1p30f);
}

int __wrap(int i, int size, uint sampler) {
    if (__addressing(sampler) != CLK_ADDRESS_REPEAT)
        return i;
    return i < 0 ? i + size : i >= size ? i - size : i;
}

int __nearest(float s, int size, uint sampler) {
    return __wrap((int)floor(__in_pixels(s, size, sampler)), size, sampler);
}

// The first `dimensions` of the coordinates count. With fewer than 3, `layer` is the position's z.
int3 __nearest(__image image, uint sampler, float3 at, int dimensions, int layer) {
    int x = __nearest(at.x, image->width, sampler);
    int y = dimensions > 1 ? __nearest(at.y, image->height, sampler) : 0;
    return (int3)(x, y, dimensions > 2 ? __nearest(at.z, image->depth, sampler) : layer);
}

// The pixels on either side of a coordinate, and the share of the second.
int2 __neighbours(float s, int size, uint sampler, private float *share) {
    float u = __in_pixels(s, size, sampler) - 0.5f, whole = floor(u);
    *share = u - whole;
    return (int2)(__wrap((int)whole, size, sampler), __wrap((int)whole + 1, size, sampler));
}

int4 __sample_int(__image image, uint sampler, float3 at, int dimensions, int layer) {
    return __read_int(image, sampler, __nearest(image, sampler, at, dimensions, layer));
}

float4 __sample_float(__image image, uint sampler, float3 at, int dimensions, int layer) {
    if (!(sampler & CLK_FILTER_LINEAR))
        return __read_float(image, sampler, __nearest(image, sampler, at, dimensions, layer));
    float right = 0, lower = 0, far = 0;
    int2 x = __neighbours(at.x, image->width, sampler, &right);
    int2 y = dimensions > 1 ? __neighbours(at.y, image->height, sampler, &lower) : 0;
    int2 z = dimensions > 2 ? __neighbours(at.z, image->depth, sampler, &far) : layer;
    float4 sum = 0;
#pragma unroll
    for (int corner = 0; corner < 1 << dimensions; corner++) {
        float weight = (corner & 1 ? right : 1 - right) * (corner & 2 ? lower : 1 - lower) * (corner & 4 ? far : 1 - far);
        int3 position = (int3)(corner & 1 ? x.y : x.x, corner & 2 ? y.y : y.x, corner & 4 ? z.y : z.x);
        sum = mad((float4)weight, __read_float(image, sampler, position), sum);
    }
    return sum;
}
