/* client cpu|accelerator FILE [OPTIONS [KERNEL[:LOCAL_SIZE]]...]
 * Builds a source or a .bin file, runs each kernel (by default `k`) over 64 zeroed ints and prints the first four.
 * The build log goes to standard error. */
#include <CL/cl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_program program;
static cl_device_id device;

static void print_log(void) {
    static char log[1 << 16];
    if (program) clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fputs(log, stderr);
}

static void check(const char *step, cl_int code) {
    if (code == CL_SUCCESS) return;
    printf("%s: %d\n", step, code);
    print_log();
    exit(1);
}

int main(int argc, char **argv) {
    static unsigned char text[1 << 22];
    const unsigned char *start = text;
    size_t length = fread(text, 1, sizeof text, fopen(argv[2], "rb"));
    cl_platform_id platform;
    cl_int code;
    if (getenv("IGNORE_SIGCHLD")) signal(SIGCHLD, SIG_IGN);
    check("platform", clGetPlatformIDs(1, &platform, NULL));
    cl_device_type type = strcmp(argv[1], "cpu") ? CL_DEVICE_TYPE_ACCELERATOR : CL_DEVICE_TYPE_CPU;
    check("device", clGetDeviceIDs(platform, type, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    program = strstr(argv[2], ".bin") ? clCreateProgramWithBinary(context, 1, &device, &length, &start, NULL, &code)
                                      : clCreateProgramWithSource(context, 1, (const char **)&start, &length, &code);
    check("create", code);
    check("build", clBuildProgram(program, 1, &device, argc > 3 ? argv[3] : "", NULL, NULL));
    if (getenv("SAVE_BINARY")) {
        check("size", clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof length, &length, NULL));
        check("binary", clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, &start, NULL));
        fwrite(text, 1, length, fopen(getenv("SAVE_BINARY"), "wb"));
    }

    int count = argc > 4 ? argc - 4 : 1;
    cl_kernel kernels[count];
    size_t local[count], global = 64;
    for (int i = 0; i < count; i++) {
        char name[64] = "k";
        local[i] = 0;
        if (argc > 4) sscanf(argv[4 + i], "%63[^:]:%zu", name, &local[i]);
        kernels[i] = clCreateKernel(program, name, &code);
        check("kernel", code);
    }
    for (int i = 0; i < count; i++) {
        cl_int out[64] = {0};
        cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof out, out, NULL);
        check("argument", clSetKernelArg(kernels[i], 0, sizeof buffer, &buffer));
        size_t *size = local[i] ? &local[i] : NULL;
        check("launch", clEnqueueNDRangeKernel(queue, kernels[i], 1, NULL, &global, size, 0, NULL, NULL));
        check("read", clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL));
        printf("%d %d %d %d\n", out[0], out[1], out[2], out[3]);
    }
    print_log();
    return 0;
}
