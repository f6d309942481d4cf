// Kernels in the style of applications. Each "//// name" section is a program of its own.

//// colour_grade
// A photo editor's pipeline: camera colours to Lab, a tone curve and a saturation, then back to sRGB.
#define CURVE_POINTS 1024
typedef struct { float to_xyz[9], to_rgb[9], exposure, saturation; } settings;

static inline float4 transform(constant float *m, const float4 v) {
    return (float4)(m[0] * v.x + m[1] * v.y + m[2] * v.z, m[3] * v.x + m[4] * v.y + m[5] * v.z,
                    m[6] * v.x + m[7] * v.y + m[8] * v.z, v.w);
}
static inline float compress(const float t) { return t > 216.0f / 24389 ? cbrt(t) : (24389.0f / 27 * t + 16) / 116; }
static inline float expand(const float t) { return t > 6.0f / 29 ? t * t * t : (116 * t - 16) * (27.0f / 24389); }
static inline float4 to_lab(const float4 xyz) {
    const float x = compress(xyz.x), y = compress(xyz.y), z = compress(xyz.z);
    return (float4)(116 * y - 16, 500 * (x - y), 200 * (y - z), xyz.w);
}
static inline float4 from_lab(const float4 lab) {
    const float y = (lab.x + 16) / 116;
    return (float4)(expand(y + lab.y / 500), expand(y), expand(y - lab.z / 200), lab.w);
}
static inline float along_curve(global const float *curve, const float x) {
    if (x >= 1.0f) return curve[CURVE_POINTS - 1] + 0.25f * log(x);
    const float position = fmax(x, 0.0f) * (CURVE_POINTS - 1);
    const int below = min((int)position, CURVE_POINTS - 2);
    return mix(curve[below], curve[below + 1], position - below);
}
static inline float encode(const float v) { return v <= 0.0031308f ? 12.92f * v : 1.055f * pow(v, 1 / 2.4f) - 0.055f; }

kernel void colour_grade(global float4 *out, global const float4 *in, global const float *curve, constant settings *s,
                         const int width, const int height) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    float4 pixel = in[mad24(y, width, x)];
    pixel.xyz *= exp2(s->exposure);
    float4 lab = to_lab(transform(s->to_xyz, pixel));
    lab.x = 100 * along_curve(curve, lab.x / 100);
    lab.yz *= 1 + s->saturation / (1 + hypot(lab.y, lab.z) / 50);
    pixel = clamp(transform(s->to_rgb, from_lab(lab)), 0.0f, 1.0f);
    out[mad24(y, width, x)] = (float4)(encode(pixel.x), encode(pixel.y), encode(pixel.z), pixel.w);
}

//// patch_denoise
// Non-local means on bytes: each pixel is the mean of those around it whose patches look like its own.
#define GROUP 16
#define SEARCH 3
#define PATCH 1
#define BORDER (SEARCH + PATCH)
#define PITCH (GROUP + 2 * BORDER)

int reflect(int i, int size) { return i < 0 ? -i : i >= size ? max(2 * size - 2 - i, 0) : i; }

int patch_distance(local const uchar *a, local const uchar *b) {
    int sum = 0;
    for (int dy = -PATCH; dy <= PATCH; dy++)
        for (int dx = -PATCH; dx <= PATCH; dx++) {
            int difference = a[dy * PITCH + dx] - b[dy * PITCH + dx];
            sum = mad24(difference, difference, sum);
        }
    return sum;
}
kernel void patch_denoise(global float *out, global const uchar *in, int columns, int rows, float strength) {
    local uchar window[PITCH * PITCH];
    int x = get_global_id(0), y = get_global_id(1), lx = get_local_id(0), ly = get_local_id(1);
    for (int j = ly; j < PITCH; j += get_local_size(1))
        for (int i = lx; i < PITCH; i += get_local_size(0))
            window[j * PITCH + i] = in[reflect(y - ly + j - BORDER, rows) * columns + reflect(x - lx + i - BORDER, columns)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x < columns && y < rows) {
        local const uchar *centre = window + (ly + BORDER) * PITCH + lx + BORDER;
        float sum = 0, weights = 0;
        for (int sy = -SEARCH; sy <= SEARCH; sy++)
            for (int sx = -SEARCH; sx <= SEARCH; sx++) {
                local const uchar *other = centre + sy * PITCH + sx;
                float weight = exp(-strength * patch_distance(centre, other));
                sum += weight * *other;
                weights += weight;
            }
        out[y * columns + x] = sum / weights;
    }
}

//// gas_dynamics
// One step of the Euler equations on a periodic grid, with limited slopes and HLL fluxes.
#define GAMMA 1.4f
#define FIELDS 4
enum { DENSITY, ALONG_X, ALONG_Y, ENERGY };
typedef struct { float q[FIELDS]; } state;
typedef struct { int nx, ny; float ratio; } grid;

state cell(global const float *u, grid g, int x, int y) {
    state s;
    x = x < 0 ? x + g.nx : x >= g.nx ? x - g.nx : x;
    y = y < 0 ? y + g.ny : y >= g.ny ? y - g.ny : y;
    for (int f = 0; f < FIELDS; f++) s.q[f] = u[(f * g.ny + y) * g.nx + x];
    return s;
}
float minmod(float a, float b) { return a * b <= 0 ? 0 : fabs(a) < fabs(b) ? a : b; }
state at_face(const state *before, const state *here, const state *after, float side) {
    state s;
    for (int f = 0; f < FIELDS; f++) s.q[f] = here->q[f] + side * minmod(here->q[f] - before->q[f], after->q[f] - here->q[f]);
    return s;
}
state physical_flux(state s, int axis, float *speed, float *sound) {
    float pressure = (GAMMA - 1) * (s.q[ENERGY] - 0.5f * (pown(s.q[ALONG_X], 2) + pown(s.q[ALONG_Y], 2)) / s.q[DENSITY]);
    *speed = s.q[ALONG_X + axis] / s.q[DENSITY];
    *sound = sqrt(GAMMA * pressure / s.q[DENSITY]);
    state flux;
    for (int f = 0; f < FIELDS; f++) flux.q[f] = *speed * s.q[f];
    flux.q[ALONG_X + axis] += pressure;
    flux.q[ENERGY] += pressure * *speed;
    return flux;
}
state riemann(state left, state right, int axis) {
    float vl, vr, cl, cr;
    state fl = physical_flux(left, axis, &vl, &cl), fr = physical_flux(right, axis, &vr, &cr), flux;
    float slowest = fmin(vl - cl, vr - cr), fastest = fmax(vl + cl, vr + cr);
    if (slowest >= 0) return fl;
    if (fastest <= 0) return fr;
    for (int f = 0; f < FIELDS; f++)
        flux.q[f] = (fastest * fl.q[f] - slowest * fr.q[f] + slowest * fastest * (right.q[f] - left.q[f])) / (fastest - slowest);
    return flux;
}
kernel void gas_dynamics(global float *next, global const float *now, int nx, int ny, float ratio) {
    const grid g = {nx, ny, ratio};
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= nx || y >= ny) return;
    state result = cell(now, g, x, y);
    for (int axis = 0; axis < 2; axis++) {
        state line[5];
        for (int k = 0; k < 5; k++) line[k] = cell(now, g, x + (axis == 0) * (k - 2), y + (axis == 1) * (k - 2));
        for (int face = 0; face < 2; face++) {
            const state *s = line + face;
            state flux = riemann(at_face(s, s + 1, s + 2, 0.5f), at_face(s + 1, s + 2, s + 3, -0.5f), axis);
            for (int f = 0; f < FIELDS; f++) result.q[f] += (face ? -g.ratio : g.ratio) * flux.q[f];
        }
    }
    for (int f = 0; f < FIELDS; f++) next[(f * ny + y) * nx + x] = result.q[f];
}

//// charge_spread
// Particle-mesh Ewald: each charge goes to the 4 x 4 x 4 grid points around it, by B-splines.
#define ORDER 4

inline void add_float(volatile global float *sum, float term) {
    union { uint bits; float number; } seen, wanted;
    do {
        seen.number = *sum;
        wanted.number = seen.number + term;
    } while (atomic_cmpxchg((volatile global uint *)sum, seen.bits, wanted.bits) != seen.bits);
}
inline void splines(float3 t, float3 *weights) {
    weights[0] = 1 - t;
    weights[1] = t;
    for (int order = 3; order <= ORDER; order++) {
        const float share = 1.0f / (order - 1);
        weights[order - 1] = share * t * weights[order - 2];
        for (int k = order - 2; k > 0; k--) weights[k] = share * ((t + (order - 1 - k)) * weights[k - 1] + (k + 1 - t) * weights[k]);
        weights[0] *= share * (1 - t);
    }
}
kernel void charge_spread(global float *mesh, global const float4 *restrict particles, int count, int side, float inverse_box) {
    for (int i = get_global_id(0); i < count; i += get_global_size(0)) {
        const float4 particle = particles[i];
        if (particle.w == 0) continue;
        float3 t = particle.xyz * inverse_box, weights[ORDER];
        t = (t - floor(t)) * side;
        const int3 corner = convert_int3(t);
        splines(t - convert_float3(corner), weights);
        for (int a = 0; a < ORDER; a++) {
            const int plane = (corner.x + a) % side * side;
            for (int b = 0; b < ORDER; b++) {
                const int row = (plane + (corner.y + b) % side) * side;
                const float part = particle.w * weights[a].x * weights[b].y;
                for (int c = 0; c < ORDER; c++) add_float(mesh + row + (corner.z + c) % side, part * weights[c].z);
            }
        }
    }
}

//// voxel_rays
// Walks each pixel's ray through a grid of materials, cell by cell, until it is opaque or leaves.
typedef struct { float red, green, blue, absorption; } material;
typedef struct { int cell[3], step[3]; float next[3], delta[3]; } walk;

void start_walk(walk *w, const float *origin, const float *direction) {
    for (int axis = 0; axis < 3; axis++) {
        w->cell[axis] = (int)origin[axis];
        w->step[axis] = direction[axis] < 0 ? -1 : 1;
        w->delta[axis] = fabs(1 / direction[axis]);
        w->next[axis] = (w->cell[axis] + (direction[axis] > 0) - origin[axis]) / direction[axis];
    }
}
int nearest_wall(const walk *w) {
    int axis = w->next[1] < w->next[0];
    return w->next[2] < w->next[axis] ? 2 : axis;
}
kernel void voxel_rays(global float4 *picture, global const uchar *voxels, constant material *materials, int side, int pixels) {
    const int px = get_global_id(0), py = get_global_id(1);
    const float3 towards = normalize((float3)((px + 0.37f) / pixels - 0.5f, (py + 0.61f) / pixels - 0.5f, 0.8f));
    const float origin[3] = {0.5f * side + 0.3f, 0.5f * side + 0.4f, 0.5f}, direction[3] = {towards.x, towards.y, towards.z};
    walk w;
    start_walk(&w, origin, direction);
    float3 colour = 0;
    float light = 1, travelled = 0;
    while (light > 0.002f) {
        const int axis = nearest_wall(&w);
        const uchar kind = voxels[(w.cell[2] * side + w.cell[1]) * side + w.cell[0]];
        if (kind) {
            const material m = materials[kind];
            const float passes = native_exp(-m.absorption * (w.next[axis] - travelled));
            colour += light * (1 - passes) * (float3)(m.red, m.green, m.blue);
            light *= passes;
        }
        travelled = w.next[axis];
        w.next[axis] += w.delta[axis];
        w.cell[axis] += w.step[axis];
        if (w.cell[axis] < 0 || w.cell[axis] >= side) break;
    }
    picture[py * pixels + px] = (float4)(colour, 1 - light);
}

//// prime_transform
// Number-theoretic transforms of 512 points modulo 2^64 - 2^32 + 1, one for each work-group.
#define POINTS 512
#define LOG_POINTS 9
#define PRIME 0xFFFFFFFF00000001UL
#define WRAP 0xFFFFFFFFUL
typedef ulong element;

element field_sub(element a, element b) { return a - b + (a < b ? PRIME : 0); }
element field_add(element a, element b) { return field_sub(a, PRIME - b); }
element field_mul(element a, element b) {
    const ulong low = a * b, high = mul_hi(a, b), top = high >> 32, middle = (high & WRAP) * WRAP;
    ulong sum = low - top;
    if (low < top) sum -= WRAP;
    sum += middle;
    if (sum < middle) sum += WRAP;
    return sum >= PRIME ? sum - PRIME : sum;
}
uint reversed(uint index) {
    uint result = 0;
    for (int bit = 0; bit < LOG_POINTS; bit++, index >>= 1) result = result << 1 | (index & 1);
    return result;
}
kernel void prime_transform(global element *out, global const element *in, global const element *roots, local element *work) {
    const uint me = get_local_id(0), members = get_local_size(0), first = get_group_id(0) * POINTS;
    for (uint i = me; i < POINTS; i += members) work[reversed(i)] = in[first + i];
    for (uint stage = 0; stage < LOG_POINTS; stage++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint gap = 1u << stage;
        for (uint pair = me; pair < POINTS / 2; pair += members) {
            const uint k = pair & (gap - 1), at = (pair - k) * 2 + k;
            const element a = work[at], b = field_mul(work[at + gap], roots[k << (LOG_POINTS - 1 - stage)]);
            work[at] = field_add(a, b);
            work[at + gap] = field_sub(a, b);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = me; i < POINTS; i += members) out[first + i] = work[i];
}

//// packed_convolution
// A 3 x 3 layer of a network as phones run it: channels in fours, and four pixels of four channels for each work-item.
#define ACCUMULATE(sum, pixel) \
    sum = mad((float4)pixel.x, w0, sum); sum = mad((float4)pixel.y, w1, sum); \
    sum = mad((float4)pixel.z, w2, sum); sum = mad((float4)pixel.w, w3, sum)
#define PIXEL(x) ((x) < 0 || (x) >= width ? (float4)0 : vload4(row + (x), input))
#define PUT(i, sum) if (x + i < width) vstore4(clamp(sum, 0.0f, 6.0f), place + i, output)

kernel void packed_convolution(global float *output, global const float *input, global const float *weights,
                               global const float *bias, int width, int height, int in_blocks) {
    const int x = 4 * get_global_id(0), y = get_global_id(1), out_block = get_global_id(2);
    if (x >= width) return;
    float4 sum0 = vload4(out_block, bias), sum1 = sum0, sum2 = sum0, sum3 = sum0;
    for (int block = 0; block < in_blocks; block++) {
        for (int ky = max(0, 1 - y); ky < min(3, height + 1 - y); ky++) {
            const int row = (block * height + y + ky - 1) * width;
            global const float *filter = weights + ((out_block * in_blocks + block) * 3 + ky) * 48;
            for (int kx = -1; kx <= 1; kx++, filter += 16) {
                const float4 w0 = vload4(0, filter), w1 = vload4(1, filter), w2 = vload4(2, filter), w3 = vload4(3, filter);
                const float4 p0 = PIXEL(x + kx), p1 = PIXEL(x + kx + 1), p2 = PIXEL(x + kx + 2), p3 = PIXEL(x + kx + 3);
                ACCUMULATE(sum0, p0);
                ACCUMULATE(sum1, p1);
                ACCUMULATE(sum2, p2);
                ACCUMULATE(sum3, p3);
            }
        }
    }
    const int place = (out_block * height + y) * width + x;
    PUT(0, sum0);
    PUT(1, sum1);
    PUT(2, sum2);
    PUT(3, sum3);
}

//// rc4_streams
// The first 16 bytes of RC4's stream, for keys of 40 bits that count upwards.
#define KEY_BYTES 5
typedef struct { uchar box[256]; uint i, j; } rc4;

void swap(rc4 *c, uchar a, uchar b) {
    const uchar kept = c->box[a];
    c->box[a] = c->box[b];
    c->box[b] = kept;
}
void schedule(rc4 *c, const uchar *key) {
    uint *words = (uint *)c->box;
    for (uint i = 0, four = 0x03020100; i < 64; i++, four += 0x04040404) words[i] = four;
    uchar j = 0;
    for (uint i = 0, k = 0; i < 256; i++) {
        j += c->box[i] + key[k];
        swap(c, i, j);
        if (++k == KEY_BYTES) k = 0;
    }
    c->i = c->j = 0;
}
uint next_word(rc4 *c) {
    uint word = 0;
    for (int shift = 0; shift < 32; shift += 8) {
        c->i = (c->i + 1) & 255;
        c->j = (c->j + c->box[c->i]) & 255;
        swap(c, c->i, c->j);
        word |= (uint)c->box[(uchar)(c->box[c->i] + c->box[c->j])] << shift;
    }
    return word;
}
kernel void rc4_streams(global uint *streams, ulong first_key) {
    const size_t id = get_global_id(0);
    uchar key[KEY_BYTES];
    for (int i = 0; i < KEY_BYTES; i++) key[i] = (first_key + id) >> 8 * i;
    rc4 cipher;
    schedule(&cipher, key);
    for (int i = 0; i < 4; i++) streams[4 * id + i] = next_word(&cipher);
}

//// salted_hashes
// A password scheme: SHA-1 over the last digest, the salt and the password, in an order that changes with the round.
#define LONGEST 28
typedef struct { uint length; uchar text[LONGEST]; } password;
typedef struct { uint h[5], w[16], filled; } sha1;

void sha1_start(sha1 *s) {
    const uint first[5] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0};
    for (int i = 0; i < 5; i++) s->h[i] = first[i];
    for (int i = 0; i < 16; i++) s->w[i] = 0;
    s->filled = 0;
}
void sha1_block(sha1 *s) {
    uint a = s->h[0], b = s->h[1], c = s->h[2], d = s->h[3], e = s->h[4], w[16];
    for (int i = 0; i < 16; i++) {
        w[i] = s->w[i];
        s->w[i] = 0;
    }
#pragma unroll
    for (int t = 0; t < 80; t++) {
        if (t >= 16) w[t & 15] = rotate(w[(t + 13) & 15] ^ w[(t + 8) & 15] ^ w[(t + 2) & 15] ^ w[t & 15], 1u);
        const uint mixed = t < 20 ? bitselect(d, c, b) + 0x5A827999 : t < 40 ? (b ^ c ^ d) + 0x6ED9EBA1
                         : t < 60 ? bitselect(b, c, b ^ d) + 0x8F1BBCDC : (b ^ c ^ d) + 0xCA62C1D6;
        const uint next = rotate(a, 5u) + mixed + e + w[t & 15];
        e = d; d = c; c = rotate(b, 30u); b = a; a = next;
    }
    s->h[0] += a; s->h[1] += b; s->h[2] += c; s->h[3] += d; s->h[4] += e;
}
void sha1_add(sha1 *s, const uchar *bytes, uint count) {
    for (uint i = 0; i < count; i++) {
        ((uchar *)s->w)[(s->filled & 63) ^ 3] = bytes[i];
        if ((++s->filled & 63) == 0) sha1_block(s);
    }
}
void sha1_end(sha1 *s, uchar *digest) {
    ((uchar *)s->w)[(s->filled & 63) ^ 3] = 0x80;
    if ((s->filled & 63) >= 56) sha1_block(s);
    s->w[15] = s->filled * 8;
    sha1_block(s);
    for (int i = 0; i < 20; i++) digest[i] = s->h[i / 4] >> (24 - 8 * (i % 4));
}
kernel void salted_hashes(global uchar *digests, global const password *passwords, constant password *shared_salt, uint rounds) {
    const password word = passwords[get_global_id(0)], salt = *shared_salt;
    uchar digest[20] = {0};
    for (uint round = 0; round < rounds; round++) {
        sha1 s;
        sha1_start(&s);
        if (round & 1) sha1_add(&s, word.text, word.length);
        else sha1_add(&s, digest, 20);
        if (round % 3) sha1_add(&s, salt.text, salt.length);
        if (round & 1) sha1_add(&s, digest, 20);
        else sha1_add(&s, word.text, word.length);
        sha1_end(&s, digest);
    }
    for (int i = 0; i < 20; i++) digests[20 * get_global_id(0) + i] = digest[i];
}

//// trial_factors
// 2^p modulo candidate factors 2 k p + 1 of up to 127 bits, with words of 64 bits.
typedef struct { ulong low, high; } wide;

wide product(ulong a, ulong b) { return (wide){a * b, mul_hi(a, b)}; }
wide plus(wide a, wide b) {
    a.low += b.low;
    a.high += b.high + (a.low < b.low);
    return a;
}
wide plus_word(wide a, ulong b) { return plus(a, (wide){b, 0}); }
wide reduced(wide a, wide modulus) {
    if (a.high < modulus.high || (a.high == modulus.high && a.low < modulus.low)) return a;
    return (wide){a.low - modulus.low, a.high - modulus.high - (a.low < modulus.low)};
}
// (sum + a * word) / 2^64, modulo the modulus.
wide step_down(wide sum, wide a, ulong word, wide modulus, ulong inverse) {
    const wide first = plus_word(product(a.low, word), sum.low);
    const wide rest = plus_word(plus_word(product(a.high, word), sum.high), first.high);
    const ulong multiple = first.low * inverse;
    const wide cleared = plus_word(product(multiple, modulus.low), first.low);
    return plus_word(plus(rest, product(multiple, modulus.high)), cleared.high);
}
wide times(wide a, wide b, wide modulus, ulong inverse) {
    const wide zero = {0, 0};
    return reduced(step_down(step_down(zero, a, b.low, modulus, inverse), a, b.high, modulus, inverse), modulus);
}
kernel void trial_factors(global wide *residues, global const uint *survivors, ulong first_k, uint exponent) {
    const wide factor = plus_word(product(first_k + survivors[get_global_id(0)], 2ul * exponent), 1);
    ulong inverse = factor.low;
    for (int i = 0; i < 5; i++) inverse *= 2 - factor.low * inverse;
    wide power = {1, 0};
    for (int i = 0; i < 128; i++) power = reduced(plus(power, power), factor);
    for (int bit = 31 - clz(exponent); bit >= 0; bit--) {
        power = times(power, power, factor, -inverse);
        if (exponent >> bit & 1) power = reduced(plus(power, power), factor);
    }
    residues[get_global_id(0)] = times(power, (wide){1, 0}, factor, -inverse);
}

//// cached_attention
// A language model's attention for one new token: keys and values are halves, and each work-group serves one head.
#define HEAD 64
#define MEMBERS 64

float combine_group(local float *scratch, float own, bool takes_maximum) {
    const int me = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    scratch[me] = own;
    for (int reach = MEMBERS / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < reach) scratch[me] = takes_maximum ? fmax(scratch[me], scratch[me + reach]) : scratch[me] + scratch[me + reach];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return scratch[0];
}
kernel __attribute__((reqd_work_group_size(MEMBERS, 1, 1)))
void cached_attention(global float *out, global const float4 *queries, global const half *keys, global const half *values,
                      local float *scores, int tokens, int heads_per_cache, float scale) {
    local float scratch[MEMBERS];
    local float4 query[HEAD / 4];
    const int head = get_group_id(0), me = get_local_id(0);
    keys += (size_t)(head / heads_per_cache) * tokens * HEAD;
    values += (size_t)(head / heads_per_cache) * tokens * HEAD;
    if (me < HEAD / 4) query[me] = scale * queries[head * (HEAD / 4) + me];
    barrier(CLK_LOCAL_MEM_FENCE);

    float greatest = -INFINITY, total = 0;
    for (int t = me; t < tokens; t += MEMBERS) {
        float4 sum = 0;
        for (int i = 0; i < HEAD / 4; i++) sum = fma(query[i], vload_half4(i, keys + t * HEAD), sum);
        scores[t] = sum.x + sum.y + sum.z + sum.w;
        greatest = fmax(greatest, scores[t]);
    }
    greatest = combine_group(scratch, greatest, true);
    for (int t = me; t < tokens; t += MEMBERS) total += scores[t] = exp(scores[t] - greatest);
    total = combine_group(scratch, total, false);

    float mixed = 0;
    for (int t = 0; t < tokens; t++) mixed += scores[t] * vload_half(t * HEAD + me, values);
    out[head * HEAD + me] = mixed / total;
}

//// nerve_cells
// Hodgkin and Huxley's membrane, for cells that differ in their conductances and stimulus.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef struct { real voltage, gate[3]; } membrane;
typedef struct { real sodium, potassium, leak, stimulus; } parameters;

// x / (1 - exp(-x)), which tends to 1.
real rising(real x) { return fabs(x) < 1e-6 ? 1 + x / 2 : x / (1 - exp(-x)); }

void rates(int gate, real v, real *opening, real *closing) {
    switch (gate) {
    case 0:
        *opening = rising((v + 40) / 10);
        *closing = 4 * exp(-(v + 65) / 18);
        break;
    case 1:
        *opening = 0.07 * exp(-(v + 65) / 20);
        *closing = 1 / (1 + exp(-(v + 35) / 10));
        break;
    default:
        *opening = 0.1 * rising((v + 55) / 10);
        *closing = 0.125 * exp(-(v + 65) / 80);
    }
}
void advance(membrane *m, global const parameters *p, real dt, real warmth) {
    const real current = p->sodium * pow(m->gate[0], 3.0) * m->gate[1] * (m->voltage - 50)
                       + p->potassium * pow(m->gate[2], 4.0) * (m->voltage + 77) + p->leak * (m->voltage + 54.4);
    for (int gate = 0; gate < 3; gate++) {
        real opening, closing;
        rates(gate, m->voltage, &opening, &closing);
        const real settled = opening / (opening + closing);
        m->gate[gate] = settled + (m->gate[gate] - settled) * exp(-dt * warmth * (opening + closing));
    }
    m->voltage += dt * (p->stimulus - current);
}
kernel void nerve_cells(global membrane *after, global const membrane *before, global const parameters *cells, int count,
                        int steps, real dt, real celsius) {
    const int i = get_global_id(0);
    if (i >= count) return;
    membrane m = before[i];
    for (int step = 0; step < steps; step++) advance(&m, cells + i, dt, pow(3.0, (celsius - 6.3) / 10));
    after[i] = m;
}

//// pointwise_layer
// A neural network's 1 x 1 convolution with bias and activation. A work-item makes 4 pixels of 8 channels.
#define ACCUMULATE(sum, pixel, half_) \
    sum = mad(pixel.x, w0.half_, mad(pixel.y, w1.half_, mad(pixel.z, w2.half_, mad(pixel.w, w3.half_, sum))))

kernel void pointwise_layer(global float4 *out, global const float4 *in, global const float8 *weights,
                            global const float8 *biases, int pixels, int in_blocks, float ceiling) {
    const int first = 4 * get_global_id(0), block = get_global_id(1);
    if (first >= pixels) return;
    float4 low[4], high[4];
#pragma unroll
    for (int p = 0; p < 4; p++) low[p] = biases[block].lo, high[p] = biases[block].hi;
    weights += block * in_blocks * 4;
    for (int k = 0; k < in_blocks; k++, weights += 4) {
        const float8 w0 = weights[0], w1 = weights[1], w2 = weights[2], w3 = weights[3];
#pragma unroll
        for (int p = 0; p < 4; p++) {
            const float4 pixel = in[k * pixels + first + p];
            ACCUMULATE(low[p], pixel, lo);
            ACCUMULATE(high[p], pixel, hi);
        }
    }
#pragma unroll
    for (int p = 0; p < 4; p++) {
        out[2 * block * pixels + first + p] = clamp(low[p], 0.0f, ceiling);
        out[(2 * block + 1) * pixels + first + p] = clamp(high[p], 0.0f, ceiling);
    }
}

//// embedding_search
// The similarity of a query to stored vectors, which are blocks of 32 bytes with a half as their scale.
#define BLOCK 32
typedef struct { ushort scale; char values[BLOCK]; } block;

kernel void embedding_search(global float *scores, global const block *vectors, global const float *query,
                             local float *partial, int blocks) {
    const int row = get_group_id(0), me = get_local_id(0), group = get_local_size(0);
    float sum = 0.0f;
    for (int b = me; b < blocks; b += group) {
        global const block *stored = vectors + row * blocks + b;
        float4 products = 0.0f;
        for (int i = 0; i < BLOCK / 4; i++)
            products += convert_float4(vload4(i, stored->values)) * vload4(i, query + b * BLOCK);
        sum += vload_half(0, (global const half *)&stored->scale) * dot(products, 1.0f);
    }
    partial[me] = sum;
    for (int width = group / 2; width > 0; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < width) partial[me] += partial[me + width];
    }
    if (me == 0) scores[row] = partial[0];
}

//// spectrogram
// The power spectrum of each windowed frame of a recording, by a radix-4 Stockham transform.
#define POINTS 256
#define QUARTER (POINTS / 4)

float2 times(float2 a, float2 b) { return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

void butterfly(float2 *v) {
    float2 a = v[0] + v[2], b = v[0] - v[2], c = v[1] + v[3], d = (v[1] - v[3]).yx * (float2)(1.0f, -1.0f);
    v[0] = a + c, v[1] = b + d, v[2] = a - c, v[3] = b - d;
}

__attribute__((reqd_work_group_size(QUARTER, 1, 1)))
kernel void spectrogram(global float *power, global const short *samples, constant float *window, int hop) {
    local float2 data[POINTS];
    const uint me = get_local_id(0), frame = get_group_id(0);
    float2 v[4];
    for (uint r = 0; r < 4; r++) v[r] = (float2)(samples[frame * hop + me + r * QUARTER] * window[me + r * QUARTER], 0);
    for (uint span = 1; span < POINTS; span <<= 2) {
        const uint k = me & (span - 1);
        for (uint r = 1; r < 4; r++) {
            float cosine, sine = sincos(-0.5f * M_PI_F * r * k / span, &cosine);
            v[r] = times(v[r], (float2)(cosine, sine));
        }
        butterfly(v);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint r = 0; r < 4; r++) data[(me - k) * 4 + k + r * span] = v[r];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint r = 0; r < 4; r++) v[r] = data[me + r * QUARTER];
    }
    for (uint r = 0; r < 2; r++) power[frame * (POINTS / 2) + me + r * QUARTER] = dot(v[r], v[r]);
}
