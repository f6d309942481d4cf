/* Counts the primes below a limit on all the ranks of an MPI job, each with its own machine's OpenCL device, and
 * checks the sum against a sieve.
 *
 *     mpicc -O2 demo/primes.c -o primes -lOpenCL
 *     mpirun -n 4 ./primes cpu 2000000
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The ranks take blocks of this many numbers in turn, since larger numbers take longer. */
enum { BLOCK = 256 };

static const char *source =
    "kernel void mark(global uchar *is_prime, uint limit, uint block, uint rank, uint ranks) {\n"
    "    uint i = get_global_id(0), n = (i / block * ranks + rank) * block + i % block;\n"
    "    bool prime = n >= 2 && n < limit;\n"
    "    for (uint d = 2; prime && d * d <= n; d++) prime = n % d != 0;\n"
    "    is_prime[i] = prime;\n"
    "}\n";

static void fail(const char *what, int code) {
    fprintf(stderr, "primes: %s gives %d. EPICL_LOG=1 tells why.\n", what, code);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

#define CHECK(call) do { cl_int code_ = (call); if (code_) fail(#call, code_); } while (0)

static cl_device_id find_device(cl_device_type type) {
    cl_platform_id platforms[16];
    cl_uint count;
    CHECK(clGetPlatformIDs(16, platforms, &count));
    for (cl_uint i = 0; i < count && i < 16; i++) {
        char vendor[256] = "";
        cl_device_id device;
        clGetPlatformInfo(platforms[i], CL_PLATFORM_VENDOR, sizeof vendor, vendor, NULL);
        if (strstr(vendor, "epicl") && !clGetDeviceIDs(platforms[i], type, 1, &device, NULL)) return device;
    }
    fail("looking for epicl's device", CL_DEVICE_NOT_FOUND);
    return NULL;
}

static long count_share(cl_device_id device, cl_uint limit, cl_uint rank, cl_uint ranks) {
    cl_uint block = BLOCK, arguments[] = {limit, block, rank, ranks};
    size_t items = (size_t)(limit / (block * ranks) + 1) * block;
    cl_int code;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    CHECK(code);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &code);
    CHECK(code);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &code);
    CHECK(code);
    CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "mark", &code);
    CHECK(code);
    cl_mem flags = clCreateBuffer(context, CL_MEM_WRITE_ONLY, items, NULL, &code);
    CHECK(code);
    CHECK(clSetKernelArg(kernel, 0, sizeof flags, &flags));
    for (cl_uint i = 0; i < 4; i++) CHECK(clSetKernelArg(kernel, i + 1, sizeof(cl_uint), &arguments[i]));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    unsigned char *is_prime = clEnqueueMapBuffer(queue, flags, CL_TRUE, CL_MAP_READ, 0, items, 0, NULL, NULL, &code);
    CHECK(code);
    long count = 0;
    for (size_t i = 0; i < items; i++) count += is_prime[i];
    CHECK(clEnqueueUnmapMemObject(queue, flags, is_prime, 0, NULL, NULL));
    CHECK(clFinish(queue));
    /* Releasing the last context frees an Epiphany for another rank on the same board. */
    clReleaseMemObject(flags);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return count;
}

static long sieve(size_t limit) {
    char *is_composite = calloc(limit, 1);
    if (!is_composite) fail("calloc", CL_OUT_OF_HOST_MEMORY);
    long count = 0;
    for (size_t n = 2; n < limit; n++) {
        if (is_composite[n]) continue;
        count++;
        for (size_t multiple = 2 * n; multiple < limit; multiple += n) is_composite[multiple] = 1;
    }
    free(is_composite);
    return count;
}

int main(int argc, char **argv) {
    int rank, ranks, length;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    long limit = argc == 3 ? atol(argv[2]) : 0;
    if (limit < 2 || limit > 1 << 30 || (strcmp(argv[1], "cpu") && strcmp(argv[1], "accelerator"))) {
        if (rank == 0) fputs("usage: primes cpu|accelerator LIMIT   (LIMIT from 2 to 2^30)\n", stderr);
        MPI_Finalize();
        return 2;
    }
    cl_device_id device = find_device(strcmp(argv[1], "cpu") ? CL_DEVICE_TYPE_ACCELERATOR : CL_DEVICE_TYPE_CPU);
    long share = count_share(device, limit, rank, ranks), total = 0;
    char host[MPI_MAX_PROCESSOR_NAME];
    cl_uint units;
    MPI_Get_processor_name(host, &length);
    CHECK(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    printf("rank %d on %s, with %u compute units: %ld primes\n", rank, host, units, share);
    MPI_Reduce(&share, &total, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    int is_right = rank != 0 || total == sieve(limit);
    if (rank == 0) printf("%ld primes below %ld: %s\n", total, limit, is_right ? "right" : "WRONG");
    MPI_Finalize();
    return !is_right;
}
