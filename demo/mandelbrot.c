/* An ordinary OpenCL client: renders a part of the Mandelbrot set into a PNG file and tells how long it took. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <errno.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *source =
    "kernel void mandelbrot(global uchar4 *picture, float2 centre, float pixel, int limit) {\n"
    "    int x = get_global_id(0), y = get_global_id(1);\n"
    "    int width = get_global_size(0), height = get_global_size(1);\n"
    "    float2 c = centre + pixel * (float2)(x - width / 2, height / 2 - y), z = 0;\n"
    "    int steps = 0;\n"
    "    for (; steps < limit && dot(z, z) < 256; steps++)\n"
    "        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;\n"
    "    float3 colour = 0;\n"
    "    if (steps < limit) {\n"
    "        float shade = sqrt(max(steps + 3 - log2(log2(dot(z, z))), 0.0f));\n"
    "        colour = 0.5f + 0.5f * cos(0.9f * shade + (float3)(1.6f, 2.1f, 2.7f));\n"
    "    }\n"
    "    picture[y * width + x] = (uchar4)(convert_uchar3_sat(255 * colour), 255);\n"
    "}\n";

enum { MAX_PLATFORMS = 16, MAX_SIDE = 16384 };

static void check(cl_int code, const char *what) {
    if (code == CL_SUCCESS)
        return;
    fprintf(stderr, "mandelbrot: %s failed with OpenCL error %d\n", what, code);
    exit(1);
}

/* As check, with the build log. */
static void check_program(cl_int code, const char *what, cl_program program, cl_device_id device) {
    static char log[1 << 16];
    if (code != CL_SUCCESS && !clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL))
        fprintf(stderr, "%s\n", log);
    check(code, what);
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static cl_device_id find_device(cl_device_type type) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_device_id device;
    cl_uint count;
    check(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count), "finding a platform");
    /* A Parallella may list COPRTHR's platform first. The suffix is the same whatever the platform is named. */
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
        char suffix[64] = "";
        clGetPlatformInfo(platforms[i], CL_PLATFORM_ICD_SUFFIX_KHR, sizeof suffix, suffix, NULL);
        if (strcmp(suffix, "EPICL") == 0 && clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS)
            return device;
    }
    fprintf(stderr, "mandelbrot: no such device; `epicl doctor` tells why\n");
    exit(1);
}

static void render(cl_device_id device, const size_t size[2], cl_uchar4 *pixels) {
    char name[256];
    cl_int code;
    size_t bytes = size[0] * size[1] * sizeof *pixels;
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "clGetDeviceInfo");
    printf("%s: %zu x %zu pixels\n", name, size[0], size[1]);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    check(code, "clCreateContext");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &code);
    check(code, "clCreateCommandQueue");
    cl_mem picture = clCreateBuffer(context, CL_MEM_WRITE_ONLY, bytes, NULL, &code);
    check(code, "clCreateBuffer");

    double start = milliseconds();
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &code);
    check(code, "clCreateProgramWithSource");
    check_program(clBuildProgram(program, 1, &device, "", NULL, NULL), "clBuildProgram", program, device);
    cl_kernel kernel = clCreateKernel(program, "mandelbrot", &code);
    check(code, "clCreateKernel");
    cl_float2 centre = {{-0.65f, 0}};
    cl_float pixel = 4.2f / size[0];
    cl_int limit = 256;
    check(clSetKernelArg(kernel, 0, sizeof picture, &picture), "clSetKernelArg");
    check(clSetKernelArg(kernel, 1, sizeof centre, &centre), "clSetKernelArg");
    check(clSetKernelArg(kernel, 2, sizeof pixel, &pixel), "clSetKernelArg");
    check(clSetKernelArg(kernel, 3, sizeof limit, &limit), "clSetKernelArg");

    static const char *const frames[] = {"first picture, with the build", "next picture"};
    for (int frame = 0; frame < 2; frame++, start = milliseconds()) {
        code = clEnqueueNDRangeKernel(queue, kernel, 2, NULL, size, NULL, 0, NULL, NULL);
        check_program(code, "clEnqueueNDRangeKernel", program, device);
        check(clEnqueueReadBuffer(queue, picture, CL_TRUE, 0, bytes, pixels, 0, NULL, NULL), "clEnqueueReadBuffer");
        printf("  %-30s %8.1f ms\n", frames[frame], milliseconds() - start);
    }

    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseMemObject(picture);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

static int usage(void) {
    fprintf(stderr, "usage: mandelbrot cpu|accelerator WIDTH HEIGHT FILE.png   (sides from 1 to %d)\n", MAX_SIDE);
    return 2;
}

/* Keeps to the calls of libpng 1.2, which the Parallella's images have. */
static int write_png(const char *path, const size_t size[2], cl_uchar4 *pixels) {
    FILE *file = fopen(path, "wb");
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    if (!file || !info)
        return 0;
    if (setjmp(png_jmpbuf(png)))
        return 0;
    png_init_io(png, file);
    png_set_IHDR(png, info, size[0], size[1], 8, PNG_COLOR_TYPE_RGB_ALPHA, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    for (size_t row = 0; row < size[1]; row++)
        png_write_row(png, (png_bytep)(pixels + row * size[0]));
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    return fclose(file) == 0;
}

int main(int argc, char **argv) {
    if (argc != 5 || (strcmp(argv[1], "cpu") && strcmp(argv[1], "accelerator")))
        return usage();
    size_t size[2];
    for (int i = 0; i < 2; i++) {
        char *end;
        size[i] = strtoul(argv[2 + i], &end, 10);
        if (*end || size[i] < 1 || size[i] > MAX_SIDE)
            return usage();
    }
    cl_uchar4 *pixels = calloc(size[0] * size[1], sizeof *pixels);
    check(pixels ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, "allocating the picture");
    render(find_device(strcmp(argv[1], "cpu") ? CL_DEVICE_TYPE_ACCELERATOR : CL_DEVICE_TYPE_CPU), size, pixels);

    if (!write_png(argv[4], size, pixels)) {
        fprintf(stderr, "mandelbrot: cannot write %s: %s\n", argv[4], strerror(errno));
        return 1;
    }
    printf("  wrote %s\n", argv[4]);
    free(pixels);
    return 0;
}
