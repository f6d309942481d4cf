/* Works on the platform's last CPU, which is a remote one: `probe TASK`.
 *
 *   times               prints the seconds of a launch with its finish, of 1,000 launches, and of a large write
 *   local               as launch, on the local CPU and with work for every thread
 *   build, copy, launch prints "busy" and goes on for ever; exits with 3 once a call fails
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WRITE_BYTES = 256 << 20, ROUNDS = 101, LAUNCHES = 1000, FAILED = 3 };

static cl_command_queue queue;
static cl_kernel kernel;
static size_t items;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static void check(cl_int code) {
    if (code) exit(FAILED);
}

static double launches(int count) {
    double start = now();
    while (count--) check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    check(clFinish(queue));
    return now() - start;
}

static double least(double one, double other) {
    return one < other ? one : other;
}

static int ascending(const void *one, const void *other) {
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

int main(int count, char **words) {
    const char *task = words[count - 1];
    int is_local = !strcmp(task, "local");
    items = is_local ? 1 << 20 : 1;
    const char *source = strcmp(task, "launch") && !is_local ? "kernel void k(global int *p) { ++*p; }"
                                                : "kernel void k(volatile global int *p) { while (*p >= 0) {} }";
    cl_platform_id platform;
    cl_device_id devices[8];
    cl_uint found = 0;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 8, devices, &found);
    if (found != (is_local ? 1 : 2)) return fputs("probe: there is no remote CPU\n", stderr), 1;
    cl_context context = clCreateContext(NULL, 1, &devices[found - 1], NULL, NULL, NULL);
    queue = clCreateCommandQueueWithProperties(context, devices[found - 1], NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, "", NULL, NULL)) return fputs("probe: the build failed\n", stderr), 1;
    kernel = clCreateKernel(program, "k", NULL);
    cl_mem number = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(int), &(int){0}, NULL);
    clSetKernelArg(kernel, 0, sizeof number, &number);
    cl_mem large = clCreateBuffer(context, 0, WRITE_BYTES, NULL, NULL);
    void *data = calloc(WRITE_BYTES, 1);

    if (strcmp(task, "times")) {
        puts("busy");
        fflush(stdout);
        while (!strcmp(task, "copy")) check(clEnqueueWriteBuffer(queue, large, CL_TRUE, 0, WRITE_BYTES, data, 0, NULL, NULL));
        launches(1);
        return 0;
    }
    double single[ROUNDS], queued = 1e9, written = 1e9;
    launches(1);
    for (int i = 0; i < ROUNDS; i++) single[i] = launches(1);
    qsort(single, ROUNDS, sizeof *single, ascending);
    for (int i = 0; i < 3; i++) queued = least(queued, launches(LAUNCHES));
    int total;
    check(clEnqueueReadBuffer(queue, number, CL_TRUE, 0, sizeof total, &total, 0, NULL, NULL));
    if (total != 1 + ROUNDS + 3 * LAUNCHES) return fputs("probe: a launch was lost\n", stderr), 1;
    for (int i = 0; i < 3 && !getenv("PROBE_SKIPS_WRITES"); i++) {
        double start = now();
        check(clEnqueueWriteBuffer(queue, large, CL_TRUE, 0, WRITE_BYTES, data, 0, NULL, NULL));
        written = least(written, now() - start);
    }
    printf("%f %f %f\n", single[ROUNDS / 2], queued, written);
}
