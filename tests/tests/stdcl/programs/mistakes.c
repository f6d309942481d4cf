/* Prints, for each wrong call, what its message has to say. */
#include "check.h"

#define FAILS(failed, code, cause) (oclerrno = errno = 0, CHECK((failed) && oclerrno == code && errno), puts(cause))

int main(void)
{
    CLCONTEXT *cp = stdcpu;
    void *handle = clopen(cp, "kernels.cl", 0), *held = clopen(cp, "kernels.cl", CLLD_NOBUILD);
    void *images = clsopen(stddev, "kernel void k(read_only image2d_t image) {}", 0);
    cl_kernel scale = clsym(cp, handle, "scale", 0);
    float *data = clmalloc(cp, 64, 0), *small = clmalloc(cp, 16, 0), *loose = clmalloc(NULL, 64, CL_MEM_DETACHED);
    float plain[4];
    clndrange_t range = clndrange_init1d(0, 4, 4), huge = clndrange_init1d(0, 1 << 20, 1 << 20), flat = range;

    FAILS(!clmalloc(stdgpu, 4, 0), CL_INVALID_CONTEXT, "STDGPU_DEVICES=cpu");
    FAILS(clflush((CLCONTEXT *)plain, 0, 0) == -1, CL_INVALID_CONTEXT, "is not a context");
    FAILS(!clwait(cp, 1, 0), CL_INVALID_DEVICE, "there is no device 1: stdcpu has 1");
    FAILS(!clmalloc(cp, (size_t)-1, 0) && errno == ENOMEM, CL_OUT_OF_HOST_MEMORY, "no room");

    FAILS(!clopen(cp, "absent.cl", 0) && errno == ENOENT, CL_INVALID_VALUE, "cannot read absent.cl");
    FAILS(!clsopen(cp, "kernel void k() { oops; }", 0), CL_BUILD_PROGRAM_FAILURE, "<string>:1:19: error");
    FAILS(!clsopen(cp, NULL, 0), CL_INVALID_VALUE, "the source is null");
    FAILS(!clopen(cp, "program", 0), CL_INVALID_BINARY, "no binary for the devices");
    FAILS(!clsym(cp, handle, "scael", 0), CL_INVALID_KERNEL_NAME, "there is no kernel `scael`; there are: ");
    FAILS(!clsym(cp, NULL, "scale", 0), CL_INVALID_KERNEL_NAME, "there are: none");
    FAILS(!clsym(cp, held, "scale", 0), CL_INVALID_PROGRAM_EXECUTABLE, "clbuild has not built it");
    FAILS(!clbuild(cp, held, "-frobnicate", 0), CL_BUILD_PROGRAM_FAILURE, "-frobnicate");
    FAILS(!clsym(stdacc, handle, "scale", 0), CL_INVALID_PROGRAM, "not an open handle");
    FAILS(!clfork(stddev, 1, clsym(stddev, images, "k", 0), &range, 0), CL_BUILD_PROGRAM_FAILURE, "for Epiphany");

    FAILS(!clmsync(cp, 0, data, CL_MEM_HOST | CL_MEM_DEVICE), CL_INVALID_VALUE, "exactly one of CL_MEM_HOST");
    FAILS(!clmsync(cp, 0, data + 1, CL_MEM_HOST), CL_INVALID_MEM_OBJECT, "not the start of an allocation");
    FAILS(!clmsync(cp, 0, loose, CL_MEM_HOST), CL_INVALID_CONTEXT, "not attached");
    FAILS(clmattach(stdacc, data) == -1, CL_INVALID_OPERATION, "attached already");
    FAILS(!clmcopy(cp, 0, data, small, 0), CL_INVALID_VALUE, "64 bytes are needed");
    FAILS(clmctl(loose, CL_MCTL_SET_IMAGE2D, 4, 4, 0) == -1, CL_INVALID_VALUE, "256 bytes are needed");
    FAILS(clmctl(loose, 77) == -1, CL_INVALID_VALUE, "77 is not an operation");
    FAILS(!clglmalloc(cp, 1, 0, 0, CL_MEM_GLBUF), CL_INVALID_OPERATION, "no OpenGL context is current");
    FAILS(!clglmsync(cp, 0, data, CL_MEM_GLBUF), CL_INVALID_MEM_OBJECT, "not from clglmalloc");

    FAILS(!clfork(cp, 0, NULL, &range, 0), CL_INVALID_VALUE, "the kernel is null");
    FAILS(!clfork(cp, 0, scale, &range, 0), CL_INVALID_KERNEL_ARGS, "CL_INVALID_KERNEL_ARGS");
    FAILS(!clforka(cp, 0, scale, &range, 0, 4, 1.0f, plain), CL_INVALID_MEM_OBJECT, "argument 2: ");
    FAILS(!clforka(cp, 0, scale, &range, 0, 1LL << 40, 1.0f, data), CL_INVALID_ARG_SIZE, "argument 0: ");
    FAILS(!clforka(cp, 0, scale, &huge, 0, 4, 1.0f, data), CL_INVALID_WORK_ITEM_SIZE, "clforka: ");
    flat.dim = 0;
    FAILS(!clfork(cp, 0, scale, &flat, 0), CL_INVALID_VALUE, "1 to 3 dimensions");

    CHECK(clfree(data) == 0 && clclose(cp, handle) == 0);
    FAILS(clfree(data) == -1, CL_INVALID_MEM_OBJECT, "clfree: ");
    FAILS(clfree(NULL) == -1, CL_INVALID_MEM_OBJECT, "clfree: ");
    FAILS(clclose(cp, handle) == -1, CL_INVALID_PROGRAM, "not an open handle");
    FAILS(!clfork(cp, 0, scale, &range, 0), CL_INVALID_KERNEL, "has been closed");
    return 0;
}
