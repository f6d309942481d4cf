// COPRTHR compiled kernels as C++ without address spaces.
#include <stdcl.h>
#include <string.h>
#include <math.h>

struct point { float x, y; };
const float scale = 2;

float first(const float *numbers) { return *numbers; }
float size(float x) { return x; }
float size(point p) { return sqrtf(p.x * p.x + p.y * p.y); }
int calls(void) { static int count = 0; return ++count; }

extern "C" {
static int clear(global uint *word) { return *word = 0; }
}

// No function is marked as a kernel, and nothing calls this one.
void test(unsigned int *results) {
    uint32_t *anywhere = results;
    CHECK(clear(anywhere) == 0 && sizeof(long long) == 8 && sizeof(long) == 8 && sizeof(int16_t) == 2);
    CHECK(K(1ULL) << 63 << 1 == 0 && __builtin_clzll(K(1)) == 63);
    CHECK(float(K(3)) / 2 == 1.5f && (int(K(2.5f)) * 2) == 4 && static_cast<uint8_t>(K(257)) == 1);

    local float shared[1];
    float own[1] = {K(1.0f)};
    shared[0] = 3;
    const char *text = "abc";
    CHECK(first(own) + first(&scale) + first(shared) == 6 && strlen(text) == 3);
    point p = {K(3.0f), 4};
    CHECK(size(p) == 5 && size(1.0f) == 1 && calls() + calls() == 3);

    float4 v = __builtin_vector_float4(1, 2, 3, K(4)) * 0.5, partial = {1, 2};
    CHECK(v.s[K(3)] == 2 && partial.z == 0 && float2(1, K(2)).y == 2 && (own[0] ? 1 : 0));
    CHECK(max(K(0.5f), 0) == 0.5f && min(K(2u), 3) == 2 && sqrt(K(16)) == 4);

    register int rows = K(2), columns = K(5);
    int line[columns], grid[rows + 1][columns];
    for (int i = 0; i < 15; i++)
        grid[i / 5][i % 5] = i;
    memcpy(line, grid[2], sizeof line);
    CHECK(sizeof line == 20 && sizeof grid == 60 && line[K(4)] == 14 && (&grid[0][0])[K(7)] == 7);
}
