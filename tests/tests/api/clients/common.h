/* Shared by the API's test clients. Each is run as `client CASE DEVICE`, and exits with 1 at the first surprise. */
#define _GNU_SOURCE
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl_ext.h>
#include <dirent.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EQUAL(got, wanted) equal((long long)(got), (long long)(wanted), #got, __FILE__, __LINE__)
#define TRUE(condition) EQUAL(!!(condition), 1)
#define OK(call) EQUAL(call, CL_SUCCESS)
/* For calls whose last argument takes the code. */
#define MAKE(call, ...) ({ cl_int code_ = 1; __auto_type made_ = call(__VA_ARGS__, &code_); OK(code_); made_; })
#define REFUSE(code, call, ...) ({ cl_int code_ = 1; TRUE(!call(__VA_ARGS__, &code_)); EQUAL(code_, code); })
#define INFO(type, call, ...) \
    ({ type value_; size_t size_; OK(call(__VA_ARGS__, sizeof value_, &value_, &size_)); EQUAL(size_, sizeof value_); value_; })
#define STATUS(event) INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS)
#define SIZES(...) ((size_t[]){__VA_ARGS__})
#define NO_EVENTS 0, NULL, NULL
/* A hang ends at the client's alarm. */
#define UNTIL(condition) while (!(condition)) usleep(200)

#define BUMP "kernel void k(global int *p) { p[get_global_id(0)]++; }"

static void equal(long long got, long long wanted, const char *what, const char *file, int line) {
    if (got == wanted) return;
    fprintf(stderr, "%s:%d: %s is %lld, not %lld\n", file, line, what, got, wanted);
    _exit(1);
}

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

/* The last, which is a remote one if there are any. */
static cl_device_id find_device(cl_device_type type) {
    cl_device_id found[8];
    cl_uint count;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, type, 8, found, &count));
    return found[count - 1];
}

static cl_device_type device_type;

static void open_device(void) {
    device = find_device(device_type);
    context = MAKE(clCreateContext, NULL, 1, &device, NULL, NULL);
    queue = MAKE(clCreateCommandQueue, context, device, 0);
}

/* The kernel named `k`. */
static cl_kernel kernel_with(const char *source, const char *options) {
    cl_program program = MAKE(clCreateProgramWithSource, context, 1, &source, NULL);
    if (clBuildProgram(program, 0, NULL, options, NULL, NULL)) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fputs(log, stderr);
    }
    cl_kernel kernel = MAKE(clCreateKernel, program, "k");
    OK(clReleaseProgram(program));
    return kernel;
}

static cl_mem zeros(size_t ints) {
    int *host = calloc(ints, sizeof *host);
    cl_mem buffer = MAKE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, ints * sizeof *host, host);
    free(host);
    return buffer;
}

static int int_at(cl_mem buffer, size_t index) {
    int value;
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, NO_EVENTS));
    return value;
}

/* Enqueues a kernel whose first argument is `buffer`. */
static void launch(cl_command_queue on, cl_kernel kernel, cl_mem buffer, size_t items, cl_event *after, cl_event *event) {
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &items, NULL, after != NULL, after, event));
}

static int entries_in(const char *folder) {
    int count = 0;
    DIR *listing = opendir(folder);
    while (readdir(listing)) count++;
    closedir(listing);
    return count;
}

static struct { const char *text; void (*run)(void); } cases[32];
static int case_count;

#define CASE(name) \
    static void name(void); \
    __attribute__((constructor)) static void list_##name(void) { cases[case_count].text = #name; cases[case_count++].run = name; } \
    static void name(void)

int main(int count, char **arguments) {
    enum { PATIENCE_SECONDS = 3600 };
    EQUAL(count, 3);
    alarm(strncmp(arguments[1], "soak", 4) ? PATIENCE_SECONDS / 12 : PATIENCE_SECONDS);
    device_type = strcmp(arguments[2], "cpu") ? CL_DEVICE_TYPE_ACCELERATOR : CL_DEVICE_TYPE_CPU;
    for (int i = 0; i < case_count; i++) {
        if (strcmp(cases[i].text, arguments[1])) continue;
        cases[i].run();
        return 0;
    }
    fprintf(stderr, "there is no case %s\n", arguments[1]);
    return 1;
}
