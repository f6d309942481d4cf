// Kernels in the style of applications, on which nothing is tuned. Each "//// name" section is a program of its own.

//// back_projection
// Cone-beam tomography: each voxel adds up what every detector image saw of it.
typedef struct { float4 u, v, w; } projection;

inline float detector(global const float *image, int size, int x, int y) {
    return x >= 0 && x < size && y >= 0 && y < size ? image[y * size + x] : 0.0f;
}
inline float bilinear(global const float *image, int size, float2 at) {
    float2 corner = floor(at), share = at - corner;
    int x = (int)corner.x, y = (int)corner.y;
    float top = mix(detector(image, size, x, y), detector(image, size, x + 1, y), share.x);
    float bottom = mix(detector(image, size, x, y + 1), detector(image, size, x + 1, y + 1), share.x);
    return mix(top, bottom, share.y);
}

kernel void back_projection(global float *volume, global const float *images, constant projection *views, int count,
                            int size, int n) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= n || y >= n) return;
    float4 voxel = (float4)((float3)(x, y, z) / n - 0.5f, 1.0f);
    float sum = 0.0f;
    for (int view = 0; view < count; view++) {
        float scale = 1.0f / dot(views[view].w, voxel);
        float2 at = (float2)(dot(views[view].u, voxel), dot(views[view].v, voxel)) * scale;
        sum += scale * scale * bilinear(images + view * size * size, size, at);
    }
    volume[(z * n + y) * n + x] = sum;
}

//// trimmed_stack
// Astronomy: a pixel's values in a stack of exposures are sorted, and the outliers are left out of their mean.
#define MOST_FRAMES 32

void insertion_sort(float *values, int count) {
    for (int i = 1; i < count; i++) {
        float value = values[i];
        int j = i - 1;
        while (j >= 0 && values[j] > value) {
            values[j + 1] = values[j];
            j--;
        }
        values[j + 1] = value;
    }
}

kernel void trimmed_stack(global float *out, global const ushort *frames, constant float *gains, int count, int pixels,
                          int trim) {
    int pixel = get_global_id(0);
    if (pixel >= pixels) return;
    float values[MOST_FRAMES];
    for (int frame = 0; frame < count; frame++) values[frame] = gains[frame] * frames[frame * pixels + pixel];
    insertion_sort(values, count);
    float sum = 0.0f;
    for (int i = trim; i < count - trim; i++) sum += values[i];
    out[pixel] = sum / (count - 2 * trim);
}

//// maxwell_step
// Electromagnetics on a periodic grid: the electric field's update, with a table of materials.
typedef struct { float decay, gain; } material;
#define CELL(x, y, z) (((z) * n + (y)) * n + (x))
#define H(component, cell) magnetic[(component) * cells + (cell)]

kernel void maxwell_step(global float *next, global const float *electric, global const float *magnetic,
                         global const uchar *kinds, constant material *materials, int n) {
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), cells = n * n * n;
    if (x >= n) return;
    const int here = CELL(x, y, z), west = CELL(x ? x - 1 : n - 1, y, z);
    const int south = CELL(x, y ? y - 1 : n - 1, z), below = CELL(x, y, z ? z - 1 : n - 1);
    const float curl[3] = {
        H(2, here) - H(2, south) - H(1, here) + H(1, below),
        H(0, here) - H(0, below) - H(2, here) + H(2, west),
        H(1, here) - H(1, west) - H(0, here) + H(0, south),
    };
    const material m = materials[kinds[here]];
    for (int c = 0; c < 3; c++) next[c * cells + here] = m.decay * electric[c * cells + here] + m.gain * curl[c];
}

//// fluid_particles
// Smoothed particle hydrodynamics: pressure and viscosity from the particles of the 27 cells around.
typedef struct { float4 position, velocity; } particle;
#define DENSITY(p) (p).position.w
#define PRESSURE(p) (p).velocity.w

float3 interaction(const particle a, const particle b, float radius, float viscosity) {
    float3 apart = a.position.xyz - b.position.xyz;
    float distance = length(apart);
    if (distance >= radius || distance == 0.0f) return 0.0f;
    float closeness = radius - distance;
    float3 push = apart * (closeness * closeness / distance * 0.5f * (PRESSURE(a) + PRESSURE(b)));
    return (push + (b.velocity.xyz - a.velocity.xyz) * viscosity * closeness) / DENSITY(b);
}

kernel void fluid_particles(global float4 *forces, global const particle *particles, global const uint *cell_starts,
                            int count, int side, float viscosity) {
    int id = get_global_id(0);
    if (id >= count) return;
    const particle me = particles[id];
    const int3 home = convert_int3(me.position.xyz), low = max(home - 1, 0), high = min(home + 1, side - 1);
    float3 force = 0.0f;
    for (int z = low.z; z <= high.z; z++)
        for (int y = low.y; y <= high.y; y++)
            for (int x = low.x; x <= high.x; x++) {
                int cell = (z * side + y) * side + x;
                for (uint other = cell_starts[cell]; other < cell_starts[cell + 1]; other++)
                    force += interaction(me, particles[other], 1.0f, viscosity);
            }
    forces[id] = (float4)(force, 0.0f);
}

//// sphere_tracer
// A ray tracer with shadows and reflections.
typedef struct { float3 origin, direction; } ray;
typedef struct { float4 shape, colour; } sphere;
typedef struct { float distance; int index; } hit;

bool intersect(const ray *r, global const sphere *spheres, int count, hit *nearest) {
    nearest->distance = MAXFLOAT, nearest->index = -1;
    for (int i = 0; i < count; i++) {
        float3 centre = spheres[i].shape.xyz - r->origin;
        float along = dot(centre, r->direction);
        float inside = along * along - dot(centre, centre) + spheres[i].shape.w * spheres[i].shape.w;
        if (inside < 0.0f) continue;
        float distance = along - sqrt(inside);
        if (distance > 0.01f && distance < nearest->distance) nearest->distance = distance, nearest->index = i;
    }
    return nearest->index >= 0;
}

kernel void sphere_tracer(global uchar4 *picture, global const sphere *spheres, int count, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    const float3 sun = (float3)(0.48f, 0.64f, -0.6f);
    ray r = {0.0f, normalize((float3)(x - 0.5f * width, y - 0.5f * height, width))};
    float3 colour = 0.0f;
    float weight = 1.0f;
    for (int bounce = 0; bounce < 3; bounce++) {
        hit h, shadow;
        if (!intersect(&r, spheres, count, &h)) {
            colour += 0.2f * weight;
            break;
        }
        const sphere s = spheres[h.index];
        r.origin += h.distance * r.direction;
        const float3 normal = normalize(r.origin - s.shape.xyz);
        const ray to_sun = {r.origin, sun};
        if (dot(normal, sun) > 0.0f && !intersect(&to_sun, spheres, count, &shadow))
            colour += weight * dot(normal, sun) * s.colour.xyz;
        r.direction -= 2.0f * dot(r.direction, normal) * normal;
        weight *= s.colour.w;
    }
    picture[y * width + x] = convert_uchar4_sat((float4)(colour * 63.0f, 255.0f));
}

//// feistel_sectors
// A disk's sectors under a Feistel cipher with four key-dependent tables, each block chained to the one before.
#define ROUNDS 16
#define BLOCKS 64
typedef struct { uint subkeys[ROUNDS + 2], boxes[4][256]; } schedule;

uint scramble(local const uint (*boxes)[256], uint x) {
    return ((boxes[0][x >> 24] + boxes[1][x >> 16 & 255]) ^ boxes[2][x >> 8 & 255]) + boxes[3][x & 255];
}

kernel void feistel_sectors(global uint2 *out, global const uint2 *in, constant schedule *key) {
    local uint boxes[4][256];
    for (uint i = get_local_id(0); i < 1024; i += get_local_size(0)) boxes[i >> 8][i & 255] = key->boxes[i >> 8][i & 255];
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint sector = get_global_id(0);
    uint2 block = (uint2)(sector, 0);
    for (uint i = sector * BLOCKS; i < (sector + 1) * BLOCKS; i++) {
        block ^= in[i];
        for (int round = 0; round < ROUNDS; round++) {
            block.x ^= key->subkeys[round];
            block = (uint2)(block.y ^ scramble(boxes, block.x), block.x);
        }
        out[i] = block = block.yx ^ (uint2)(key->subkeys[ROUNDS + 1], key->subkeys[ROUNDS]);
    }
}

//// merkle_leaves
// BLAKE2s of each leaf of a file. The leaves' lengths differ.
constant uint initial[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
constant uchar order[10][16] = {
    {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, {14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
    {11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4}, {7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
    {9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13}, {2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
    {12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11}, {13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
    {6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5}, {10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0}};
typedef struct { uint state[8], length; union { uint words[16]; uchar bytes[64]; } block; } context;

void quarter(uint *v, int a, int b, int c, int d, uint x, uint y) {
    v[a] += v[b] + x, v[d] = rotate(v[d] ^ v[a], 16u), v[c] += v[d], v[b] = rotate(v[b] ^ v[c], 20u);
    v[a] += v[b] + y, v[d] = rotate(v[d] ^ v[a], 24u), v[c] += v[d], v[b] = rotate(v[b] ^ v[c], 25u);
}
void compress(context *c, bool is_last) {
    uint v[16];
    for (int i = 0; i < 8; i++) v[i] = c->state[i], v[i + 8] = initial[i];
    v[12] ^= c->length;
    if (is_last) v[14] = ~v[14];
    for (int round = 0; round < 10; round++) {
#define WORDS(i) c->block.words[order[round][2 * (i)]], c->block.words[order[round][2 * (i) + 1]]
        for (int i = 0; i < 4; i++) quarter(v, i, 4 + i, 8 + i, 12 + i, WORDS(i));
        for (int i = 0; i < 4; i++) quarter(v, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4, WORDS(4 + i));
    }
    for (int i = 0; i < 8; i++) c->state[i] ^= v[i] ^ v[i + 8];
}

kernel void merkle_leaves(global uint *digests, global const uint *file, global const uint *lengths, uint leaf_words) {
    const size_t leaf = get_global_id(0);
    global const uint *data = file + leaf * leaf_words;
    context c;
    for (int i = 0; i < 8; i++) c.state[i] = initial[i];
    c.state[0] ^= 0x01010020, c.length = 0;
    uint left = lengths[leaf];
    for (; left > 64; left -= 64, data += 16) {
        for (int i = 0; i < 16; i++) c.block.words[i] = data[i];
        c.length += 64;
        compress(&c, false);
    }
    for (uint i = 0; i < 64; i++) c.block.bytes[i] = i < left ? ((global const uchar *)data)[i] : 0;
    c.length += left;
    compress(&c, true);
    for (int i = 0; i < 8; i++) digests[leaf * 8 + i] = c.state[i];
}

//// curve_field
// Repeated squaring modulo 2^255 - 19, as in an elliptic curve's inversion, in limbs of 32 bits.
typedef struct { uint limbs[8]; } element;

uint add_small(element *a, ulong carry) {
    for (int i = 0; i < 8; i++) {
        carry += a->limbs[i];
        a->limbs[i] = (uint)carry, carry >>= 32;
    }
    return (uint)carry;
}
element multiply(const element *a, const element *b) {
    uint wide[16] = {0};
    for (int i = 0; i < 8; i++) {
        ulong carry = 0;
        for (int j = 0; j < 8; j++) {
            carry += (ulong)a->limbs[i] * b->limbs[j] + wide[i + j];
            wide[i + j] = (uint)carry, carry >>= 32;
        }
        wide[i + 8] = (uint)carry;
    }
    element product;
    ulong carry = 0;
    for (int i = 0; i < 8; i++) {
        carry += wide[i] + 38ul * wide[i + 8];
        product.limbs[i] = (uint)carry, carry >>= 32;
    }
    if (add_small(&product, 38 * carry)) add_small(&product, 38);
    return product;
}
void normalise(element *a) {
    for (int pass = 0; pass < 2; pass++) {
        uint top = a->limbs[7] >> 31;
        a->limbs[7] &= 0x7fffffff;
        add_small(a, 19 * top);
    }
    element beyond = *a;
    add_small(&beyond, 19);
    if (beyond.limbs[7] >> 31) *a = beyond, a->limbs[7] &= 0x7fffffff;
}

kernel void curve_field(global element *out, global const element *in, int squarings) {
    const element base = in[get_global_id(0)];
    element power = base;
    for (int i = 0; i < squarings; i++) power = multiply(&power, &power);
    power = multiply(&power, &base);
    normalise(&power);
    out[get_global_id(0)] = power;
}

//// orbit_positions
// Where satellites are at a time: Kepler's equation by Newton's method, in double precision.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct { double axis, eccentricity, inclination, node, perigee, anomaly; } orbit;

double eccentric_anomaly(double mean, double e) {
    double anomaly = e < 0.8 ? mean : M_PI;
    for (int turn = 0; turn < 30; turn++) {
        double step = (anomaly - e * sin(anomaly) - mean) / (1 - e * cos(anomaly));
        anomaly -= step;
        if (fabs(step) < 1e-12) break;
    }
    return anomaly;
}

kernel void orbit_positions(global double *positions, global const orbit *orbits, int count, double seconds) {
    const int id = get_global_id(0);
    if (id >= count) return;
    const orbit o = orbits[id];
    const double mean = fmod(o.anomaly + seconds * sqrt(398600.4418 / pow(o.axis, 3)), 2 * M_PI);
    const double anomaly = eccentric_anomaly(mean, o.eccentricity), radius = o.axis * (1 - o.eccentricity * cos(anomaly));
    const double angle =
        o.perigee + 2 * atan2(sqrt(1 + o.eccentricity) * sin(anomaly / 2), sqrt(1 - o.eccentricity) * cos(anomaly / 2));
    const double across = sin(angle) * cos(o.inclination);
    const double3 direction = (double3)(cos(o.node) * cos(angle) - sin(o.node) * across,
                                        sin(o.node) * cos(angle) + cos(o.node) * across, sin(angle) * sin(o.inclination));
    vstore3(radius * direction, id, positions);
}

//// depthwise_layer
// A neural network's 3 x 3 convolution of each channel by itself, with a stride of 2, a bias and a hard swish.
float4 pixel_at(global const float4 *plane, int x, int y, int side) {
    return x >= 0 && y >= 0 && x < side && y < side ? plane[y * side + x] : (float4)(0.0f);
}
kernel void depthwise_layer(global float4 *out, global const float4 *in, global const float4 *weights,
                            global const float4 *biases, int side) {
    const int x = get_global_id(0), y = get_global_id(1), block = get_global_id(2), reduced = side / 2;
    if (x >= reduced || y >= reduced) return;
    float4 sum = biases[block];
    for (int dy = 0; dy < 3; dy++)
        for (int dx = 0; dx < 3; dx++)
            sum = mad(pixel_at(in + block * side * side, 2 * x + dx - 1, 2 * y + dy - 1, side),
                      weights[block * 9 + dy * 3 + dx], sum);
    out[(block * reduced + y) * reduced + x] = sum * clamp(sum + 3.0f, 0.0f, 6.0f) * (1.0f / 6.0f);
}

//// product_search
// The distance of a query to stored vectors, each of which names one of 256 centres for each of its parts.
#define PARTS 16
typedef struct { uchar codes[PARTS]; float norm; } entry;

kernel void product_search(global float *distances, global const entry *entries, global const float4 *centres,
                           global const float4 *query, int per_group) {
    local float table[PARTS][256];
    const int me = get_local_id(0), group = get_local_size(0), first = get_group_id(0) * per_group;
    for (int i = me; i < PARTS * 256; i += group) table[i / 256][i % 256] = dot(centres[i], query[i / 256]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = first + me; i < first + per_group; i += group) {
        const entry stored = entries[i];
        float product = 0.0f;
        for (int part = 0; part < PARTS; part++) product += table[part][stored.codes[part]];
        distances[i] = stored.norm - 2.0f * product;
    }
}

//// wavelet_lifting
// One level of the 9/7 wavelet transform along each row of an image, by lifting in local memory.
#define WIDTH 512
#define PAIRS (WIDTH / 2)

constant float weights[4] = {-1.586134342f, -0.052980118f, 0.882911076f, 0.443506852f};

void lift(local float *to, local const float *from, int me, int other, float weight) {
    to[me] += weight * (from[me] + from[clamp(other, 0, PAIRS - 1)]);
    barrier(CLK_LOCAL_MEM_FENCE);
}

__attribute__((reqd_work_group_size(PAIRS, 1, 1)))
kernel void wavelet_lifting(global short *bands, global const uchar *image, float step) {
    local float low[PAIRS], high[PAIRS];
    const int me = get_local_id(0), row = get_group_id(0);
    const float2 pair = convert_float2(vload2(me, image + row * WIDTH)) - 128.0f;
    low[me] = pair.x, high[me] = pair.y;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stage = 0; stage < 4; stage += 2) {
        lift(high, low, me, me + 1, weights[stage]);
        lift(low, high, me, me - 1, weights[stage + 1]);
    }
    bands[row * WIDTH + me] = convert_short_sat_rte(low[me] / step);
    bands[row * WIDTH + PAIRS + me] = convert_short_sat_rte(high[me] / step);
}
