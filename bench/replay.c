/* Microseconds of processor time for 100 small launches and a clFinish on the first platform's CPU: enqueued one by
 * one, and replayed from a command buffer. The calls that it makes are alike in every revision of the extension.
 *
 *     cc -O2 bench/replay.c -o replay -lOpenCL && OCL_ICD_VENDORS=DRIVER ./replay
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LAUNCHES = 100, BUFFERS = 4, ROUNDS = 300, ITEMS = 16 };

#define CHECK(call) do { if (call) return fprintf(stderr, "%s failed\n", #call), 1; } while (0)
#define FIND(name) name##_fn name = (name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name); CHECK(!name)

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return time.tv_sec * 1e6 + time.tv_nsec * 1e-3;
}

static int ascending(const void *one, const void *other) {
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

int main(void) {
    cl_platform_id platform;
    cl_device_id device;
    CHECK(clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    FIND(clCreateCommandBufferKHR);
    FIND(clCommandNDRangeKernelKHR);
    FIND(clFinalizeCommandBufferKHR);
    FIND(clEnqueueCommandBufferKHR);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    const char *source = "kernel void k(global int *p) { p[get_global_id(0)]++; }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    int counts[ITEMS] = {0};
    size_t items = ITEMS;
    cl_mem buffers[BUFFERS];
    for (int i = 0; i < BUFFERS; i++) buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof counts, counts, NULL);
    cl_command_buffer_khr commands = clCreateCommandBufferKHR(1, &queue, NULL, NULL);
    for (int i = 0; i < LAUNCHES; i++) {
        CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[i % BUFFERS]));
        CHECK(clCommandNDRangeKernelKHR(commands, NULL, NULL, kernel, 1, NULL, &items, NULL, 0, NULL, NULL, NULL));
    }
    CHECK(clFinalizeCommandBufferKHR(commands));

    static double enqueued[ROUNDS], replayed[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        for (int i = 0; i < LAUNCHES; i++) {
            CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[i % BUFFERS]));
            CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
        }
        CHECK(clFinish(queue));
        double middle = now();
        CHECK(clEnqueueCommandBufferKHR(0, NULL, commands, 0, NULL, NULL) || clFinish(queue));
        enqueued[round] = middle - start, replayed[round] = now() - middle;
    }
    CHECK(clEnqueueReadBuffer(queue, buffers[0], CL_TRUE, 0, sizeof counts, counts, 0, NULL, NULL));
    CHECK(counts[ITEMS - 1] != 2 * ROUNDS * LAUNCHES / BUFFERS);
    qsort(enqueued, ROUNDS, sizeof(double), ascending);
    qsort(replayed, ROUNDS, sizeof(double), ascending);
    printf("enqueued %.1f, replayed %.1f (medians)\n", enqueued[ROUNDS / 2], replayed[ROUNDS / 2]);
}
