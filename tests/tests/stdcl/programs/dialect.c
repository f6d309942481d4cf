#include "check.h"

int main(void)
{
    void *handles[] = {NULL, clopen(stdgpu, "dialect.cl", 0)};
    float *data = clmalloc(stdgpu, 16 * sizeof *data, 0);
    clndrange_t range = clndrange_init1d(0, 16, 16);
    for (unsigned i = 0, n = 10; i < 2; i++, n += 10) {
        CHECK(clforka(stdgpu, 0, clsym(stdgpu, handles[i], "sums", 0), &range, CL_EVENT_NOWAIT, n, data));
        CHECK(clmsync(stdgpu, 0, data, CL_MEM_HOST) && data[15] == 15 * (n - 1 + n / 2) + 8);
    }
    return 0;
}
