/* The calls of the manual, on the two devices of stdgpu. */
#include "check.h"

enum { N = 32 };

static float *counting(CLCONTEXT *cp, int flags)
{
    float *data = clmalloc(cp, N * sizeof *data, flags);
    int i;
    CHECK(data && clsizeofmem(data) == N * sizeof *data && (size_t)data % 128 == 0);
    for (i = 0; i < N; i++)
        data[i] = i;
    return data;
}

static void launches(CLCONTEXT *cp, void *handle)
{
    cl_kernel scale = clsym(cp, handle, "scale", 0), reverse = clsym(cp, handle, "reverse", CLLD_NOW);
    clndrange_t range = clndrange_init1d(0, N, 8), tail = clndrange_init2d(N - 2, 2, 0, 0, 1, 0);
    float *data = counting(cp, 0), *copy = counting(cp, 0);
    cl_float4 add = {{1, 2, 3, 4}};
    cl_event event;
    cl_int status;

    CHECK(clmsync(cp, 0, data, CL_MEM_DEVICE | CL_EVENT_WAIT));
    data[1] = -1;
    /* A size_t and a double become the kernel's uint and float. */
    CHECK(clforka(cp, 0, scale, &range, CL_EVENT_WAIT, (size_t)N, 2.0, data));
    CHECK(data[1] == -1 && data[2] == 2);

    CHECK(clarg_set_global(cp, reverse, 0, data) == 0 && clarg_set_local(cp, reverse, 1, 8 * sizeof *data) == 0);
    CHECK(clarg_set(cp, reverse, 2, add) == 0);
    event = clfork(cp, 1, reverse, &range, CL_EVENT_NOWAIT);
    CHECK(clmcopy(cp, 1, data, copy, CL_EVENT_NOWAIT) && clmsync(cp, 1, copy, CL_MEM_HOST | CL_EVENT_NOWAIT));
    CHECK(clflush(cp, 1, 0) == 0);
    clwait(cp, 1, CL_ALL_EVENT | CL_EVENT_NORELEASE);
    CHECK(copy[0] == 14 + 4 && copy[6] == 2 + 4 && copy[N - 1] == 2 * (N - 8) + 4);
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL) == 0 && status == 0);
    CHECK(clReleaseEvent(event) == 0);

    CHECK(clarg_set(cp, scale, 1, 0.0f) == 0 && clforka(cp, 0, scale, &tail, CL_EVENT_NOWAIT));
    CHECK(clmsync(cp, 0, data, CL_MEM_HOST | CL_EVENT_NOWAIT));
    clwait(cp, 0, 0);
    CHECK(data[N - 3] == copy[N - 3] && data[N - 2] == 0 && data[N - 1] == 0);

    /* The transfer must end before the memory does. */
    CHECK(clmsync(cp, 0, data, CL_MEM_HOST | CL_EVENT_NOWAIT) && clfree(data) == 0 && clfree(copy) == 0);
    clwait(cp, 0, CL_MEM_EVENT);
}

static void attachments(CLCONTEXT *cp)
{
    void *handle = clopen(cp, "kernels.cl", CLLD_NOBUILD);
    float *data = counting(NULL, CL_MEM_DETACHED);
    clndrange_t range = clndrange_init1d(0, N, 8);

    CHECK(clbuild(cp, handle, "-D BIAS=5", 0) == handle);
    CHECK(clmattach(stdcpu, data) == 0 && clmdetach(data) == 0 && clmattach(cp, data) == 0);
    data = clmrealloc(cp, data, 1000 * sizeof *data, 0);
    CHECK(clsizeofmem(data) == 1000 * sizeof *data);
    CHECK(clforka(cp, 0, clsym(cp, handle, "scale", 0), &range, CL_EVENT_NOWAIT, N, 3.0f, data));
    CHECK(clmsync(cp, 0, data, CL_MEM_HOST) && data[N - 1] == 3 * (N - 1) + 5);
    CHECK(clfree(data) == 0 && clclose(cp, handle) == 0);
}

/* stddev has a device without images, which must not keep the kernel from the other. */
static void images(CLCONTEXT *cp)
{
    const char *source = "kernel void pick(read_only image2d_t table, global float *out)"
                         "{ *out = read_imagef(table, (int2)(1, 2)).y; }";
    void *handle = clsopen(cp, source, CLLD_LAZY);
    float *table = counting(NULL, CL_MEM_DETACHED), *out = counting(cp, 0);
    clndrange_t one = clndrange_init3d(0, 1, 1, 0, 1, 1, 0, 1, 1);

    CHECK(clmctl(table, CL_MCTL_SET_IMAGE2D, 2, 4, 0) == 0 && clmctl(table, CL_MCTL_SET_USRFLAGS, CL_MEM_READ_ONLY) == 0);
    CHECK(clmattach(cp, table) == 0);
    table[(2 * 2 + 1) * 4 + 1] = 99;
    CHECK(clmsync(cp, 0, table, CL_MEM_DEVICE | CL_EVENT_NOWAIT));
    CHECK(clforka(cp, 0, clsym(cp, handle, "pick", 0), &one, CL_EVENT_NOWAIT, table, out));
    CHECK(clmsync(cp, 0, out, CL_MEM_HOST | CL_EVENT_WAIT) && *out == 99);
}

int main(void)
{
    void *handle = clopen(stdgpu, "kernels.cl", CLLD_NOW);
    struct cldev_info devices[2];
    struct clstat_info status;

    CHECK(handle && clgetndev(stdgpu) == 2 && stdgpu->ndev == 2 && stdgpu->ctx && stdgpu->cmdq[1]);
    CHECK(clstat(stdgpu, &status) == 0 && status.ndev == 2 && strcmp(status.platform_name, "epicl") == 0);
    CHECK(clgetdevinfo(stddev, devices) == 0 && devices[1].dev_type == CL_DEVICE_TYPE_ACCELERATOR);
    CHECK(devices[1].dev_max_core == 16 && strstr(devices[1].dev_name, "Epiphany") && devices[0].dev_img_sup);
    launches(stdgpu, handle);
    attachments(stdgpu);
    images(stddev);
    return clclose(stdgpu, handle);
}
