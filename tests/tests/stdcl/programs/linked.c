/* The three ways to name a kernel that clcc has compiled. */
#include "check.h"

extern cl_kernel scale;

int main(void)
{
    int *numbers = clmalloc(stdgpu, 16 * sizeof *numbers, 0);
    float *data = clmalloc(stdgpu, 16 * sizeof *data, 0);
    clndrange_t range = clndrange_init1d(0, 16, 16);

    data[15] = 1;
    CHECK(clmsync(stdgpu, 0, data, CL_MEM_DEVICE | CL_EVENT_NOWAIT));
    CHECK(clexec(stdgpu, 0, &range, fill, numbers));
    CHECK(clforka(stdgpu, 0, scale, &range, CL_EVENT_NOWAIT, (cl_ulong)16, 2.0f, data));
    CHECK(clforka(stdgpu, 0, clsym(stdgpu, NULL, "scale", 0), &range, CL_EVENT_NOWAIT, 16, 5.0f, data));
    CHECK(clmsync(stdgpu, 0, numbers, CL_MEM_HOST) && clmsync(stdgpu, 0, data, CL_MEM_HOST));
    CHECK(numbers[15] == 3 && data[15] == 10);
    return 0;
}
