/* Each call refuses bad input with the specification's code, and changes nothing. */

CASE(platforms_devices_and_contexts) {
    open_device();
    cl_uint count = 7;
    char small[2];
    EQUAL(clGetDeviceIDs(platform, 0, 0, NULL, &count), CL_INVALID_DEVICE_TYPE);
    OK(clGetDeviceIDs(platform, (int)CL_DEVICE_TYPE_ALL, 0, NULL, &count));
    EQUAL(count, 2);
    EQUAL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 0, NULL, &count), CL_DEVICE_NOT_FOUND);
    EQUAL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, &device, NULL), CL_INVALID_VALUE);
    EQUAL(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof small, small, NULL), CL_INVALID_VALUE);
    EQUAL(clGetDeviceInfo(device, 0x4037, 0, NULL, NULL), CL_INVALID_VALUE);
    EQUAL(clGetDeviceInfo((cl_device_id)context, CL_DEVICE_NAME, 0, NULL, NULL), CL_INVALID_DEVICE);
    EQUAL(INFO(cl_device_type, clGetDeviceInfo, find_device(CL_DEVICE_TYPE_DEFAULT), CL_DEVICE_TYPE), CL_DEVICE_TYPE_CPU);
    cl_context_properties ours = (cl_context_properties)platform;
    cl_context_properties twice[] = {CL_CONTEXT_PLATFORM, ours, CL_CONTEXT_PLATFORM, ours, 0}, unknown[] = {1, 1, 0};
    REFUSE(CL_INVALID_PROPERTY, clCreateContext, twice, 1, &device, NULL, NULL);
    REFUSE(CL_INVALID_PROPERTY, clCreateContext, unknown, 1, &device, NULL, NULL);
    REFUSE(CL_INVALID_VALUE, clCreateContext, NULL, 1, &device, NULL, &count);
    REFUSE(CL_INVALID_VALUE, clCreateCommandQueue, context, device, 1 << 20);
    cl_queue_properties on_device[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    REFUSE(CL_INVALID_QUEUE_PROPERTIES, clCreateCommandQueueWithProperties, context, device, on_device);
    REFUSE(CL_INVALID_DEVICE, clCreateCommandQueue, context, find_device(device_type ^ (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR)), 0);
    REFUSE(CL_INVALID_OPERATION, clCreatePipe, context, 0, 4, 4, NULL);
    EQUAL(clRetainKernel((cl_kernel)queue), CL_INVALID_KERNEL);

    const char *sets[16];
    OK(clGetDeviceInfo(device, 0x12B9 /* CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR */, sizeof sets, sets, NULL));
    EQUAL(strcmp(sets[0], "OpenCL.std"), 0);

    void **slots = *(void ***)platform;
    enum { SLOTS_OF_OPENCL_3_0 = 149 };
    for (int i = 0; i < SLOTS_OF_OPENCL_3_0; i++) TRUE(slots[i]);

    /* The queue keeps the context, through a release too many and back into the application's hands. */
    OK(clReleaseContext(context));
    EQUAL(clReleaseContext(context), CL_INVALID_CONTEXT);
    OK(clRetainContext(INFO(cl_context, clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT)));
    OK(clReleaseCommandQueue(queue));
    EQUAL(INFO(cl_uint, clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES), 1);
}

CASE(buffers) {
    open_device();
    int host[128] = {0};
    REFUSE(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, 0, NULL);
    REFUSE(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, SIZE_MAX, NULL);
    REFUSE(CL_INVALID_VALUE, clCreateBuffer, context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL);
    REFUSE(CL_INVALID_VALUE, clCreateBuffer, context, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, host);
    REFUSE(CL_INVALID_HOST_PTR, clCreateBuffer, context, 0, 4, host);
    REFUSE(CL_INVALID_PROPERTY, clCreateBufferWithProperties, context, (cl_mem_properties[]){1, 1, 0}, 0, 4, NULL);
    cl_mem buffer = zeros(128), guarded = MAKE(clCreateBuffer, context, CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY, 512, NULL);
    const cl_buffer_create_type by = CL_BUFFER_CREATE_TYPE_REGION;
    REFUSE(CL_MISALIGNED_SUB_BUFFER_OFFSET, clCreateSubBuffer, buffer, 0, by, SIZES(4, 4));
    REFUSE(CL_INVALID_VALUE, clCreateSubBuffer, buffer, 0, by, SIZES(128, SIZE_MAX));
    REFUSE(CL_INVALID_VALUE, clCreateSubBuffer, guarded, CL_MEM_READ_WRITE, by, SIZES(0, 4));
    cl_mem part = MAKE(clCreateSubBuffer, buffer, 0, by, SIZES(128, 128));
    REFUSE(CL_INVALID_MEM_OBJECT, clCreateSubBuffer, part, 0, by, SIZES(0, 4));
    EQUAL(clEnqueueReadBuffer(queue, guarded, CL_TRUE, 0, 4, host, NO_EVENTS), CL_INVALID_OPERATION);
    EQUAL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, SIZE_MAX, 4, host, NO_EVENTS), CL_INVALID_VALUE);
    EQUAL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, NULL, NO_EVENTS), CL_INVALID_VALUE);
    EQUAL(clEnqueueReadBuffer(queue, NULL, CL_TRUE, 0, 4, host, NO_EVENTS), CL_INVALID_MEM_OBJECT);
    EQUAL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, host, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
    EQUAL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, host, 1, (cl_event *)&buffer, NULL), CL_INVALID_EVENT_WAIT_LIST);
    EQUAL(clEnqueueCopyBuffer(queue, buffer, part, 120, 0, 16, NO_EVENTS), CL_MEM_COPY_OVERLAP);
    EQUAL(clEnqueueFillBuffer(queue, buffer, host, 3, 0, 12, NO_EVENTS), CL_INVALID_VALUE);
    EQUAL(clEnqueueFillBuffer(queue, buffer, host, 8, 4, 8, NO_EVENTS), CL_INVALID_VALUE);
    size_t *origin = SIZES(0, 0, 0), *region = SIZES(8, 4, 1);
    EQUAL(clEnqueueCopyBufferRect(queue, buffer, buffer, origin, SIZES(7, 1, 0), region, 16, 0, 16, 0, NO_EVENTS), CL_MEM_COPY_OVERLAP);
    OK(clEnqueueCopyBufferRect(queue, buffer, buffer, origin, SIZES(8, 0, 0), region, 16, 0, 16, 0, NO_EVENTS));
    EQUAL(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, origin, origin, region, SIZE_MAX / 2, 0, 0, 0, host, NO_EVENTS), CL_INVALID_VALUE);
    EQUAL(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, origin, origin, region, 4, 0, 0, 0, host, NO_EVENTS), CL_INVALID_VALUE);
    void *mapped = MAKE(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 64, NO_EVENTS);
    REFUSE(CL_INVALID_OPERATION, clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_WRITE, 32, 64, NO_EVENTS);
    EQUAL(clEnqueueUnmapMemObject(queue, buffer, mapped, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
    EQUAL(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 1);
    OK(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS));
    EQUAL(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS), CL_INVALID_VALUE);
    open_device();
    EQUAL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, host, NO_EVENTS), CL_INVALID_CONTEXT);
}

CASE(programs_and_kernels) {
    open_device();
    const char *source = "kernel void k(global int *p, int n, local int *l) { l[0] = n; if (p) *p = l[0]; }";
    cl_program program = MAKE(clCreateProgramWithSource, context, 1, &source, NULL);
    REFUSE(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, program, "k");
    REFUSE(CL_INVALID_OPERATION, clLinkProgram, context, 0, NULL, "", 1, &program, NULL, NULL);
    REFUSE(CL_INVALID_VALUE, clCreateProgramWithIL, context, source, 20);
    REFUSE(CL_INVALID_BINARY, clCreateProgramWithBinary, context, 1, &device, SIZES(20), (const unsigned char **)&source, NULL);
    EQUAL(clSetProgramSpecializationConstant(program, 0, 1, source), CL_INVALID_PROGRAM);
    EQUAL(clBuildProgram(program, 0, NULL, "-no-such-option", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    REFUSE(CL_INVALID_KERNEL_NAME, clCreateKernel, program, "other");
    cl_kernel kernel = MAKE(clCreateKernel, program, "k");
    EQUAL(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION);

    EQUAL(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, 0, NULL, NULL), CL_KERNEL_ARG_INFO_NOT_AVAILABLE);

    cl_mem buffer = zeros(1), none = NULL;
    EQUAL(clSetKernelArg(kernel, 3, 4, source), CL_INVALID_ARG_INDEX);
    EQUAL(clSetKernelArg(kernel, 0, 1, &buffer), CL_INVALID_ARG_SIZE);
    EQUAL(clSetKernelArg(kernel, 0, sizeof queue, &queue), CL_INVALID_MEM_OBJECT);
    EQUAL(clSetKernelArg(kernel, 1, 8, source), CL_INVALID_ARG_SIZE);
    EQUAL(clSetKernelArg(kernel, 1, 4, NULL), CL_INVALID_ARG_VALUE);
    EQUAL(clSetKernelArg(kernel, 2, 4, source), CL_INVALID_ARG_VALUE);
#define RUN(...) clEnqueueNDRangeKernel(queue, kernel, __VA_ARGS__, NO_EVENTS)
    EQUAL(RUN(1, NULL, SIZES(1), NULL), CL_INVALID_KERNEL_ARGS);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clSetKernelArg(kernel, 1, sizeof(int), &(int){5}));
    OK(clSetKernelArg(kernel, 2, SIZE_MAX, NULL));
    EQUAL(RUN(1, NULL, SIZES(1), NULL), CL_OUT_OF_RESOURCES);
    OK(clSetKernelArg(kernel, 2, 4, NULL));
    size_t most = INFO(size_t, clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    EQUAL(RUN(4, NULL, SIZES(1), NULL), CL_INVALID_WORK_DIMENSION);
    EQUAL(RUN(1, SIZES(SIZE_MAX), SIZES(2), NULL), CL_INVALID_GLOBAL_OFFSET);
    EQUAL(RUN(1, NULL, SIZES(10), SIZES(4)), CL_INVALID_WORK_GROUP_SIZE);
    EQUAL(RUN(1, NULL, SIZES(10), SIZES(0)), CL_INVALID_WORK_GROUP_SIZE);
    EQUAL(RUN(2, NULL, SIZES(most, 2), SIZES(most, 2)), CL_INVALID_WORK_GROUP_SIZE);
    OK(RUN(1, NULL, SIZES(0), NULL));
    EQUAL(int_at(buffer, 0), 0);

    cl_kernel copy = MAKE(clCloneKernel, kernel);
    OK(clSetKernelArg(kernel, 0, sizeof none, &none));
    OK(RUN(1, NULL, SIZES(1), NULL));
    OK(clSetKernelArg(kernel, 0, sizeof none, NULL));
    OK(RUN(1, NULL, SIZES(1), NULL));
    EQUAL(int_at(buffer, 0), 0);
    OK(clEnqueueTask(queue, copy, NO_EVENTS));
    EQUAL(int_at(buffer, 0), 5);
    OK(clReleaseMemObject(buffer));
    EQUAL(clEnqueueTask(queue, copy, NO_EVENTS), CL_INVALID_KERNEL_ARGS);
    OK(clReleaseKernel(kernel));
    OK(clReleaseKernel(copy));
    OK(clBuildProgram(program, 0, NULL, "-cl-kernel-arg-info", NULL, NULL));
    kernel = MAKE(clCreateKernel, program, "k");
    EQUAL(INFO(cl_uint, clGetKernelArgInfo, kernel, 2, CL_KERNEL_ARG_ADDRESS_QUALIFIER), CL_KERNEL_ARG_ADDRESS_LOCAL);
}

CASE(separate_compilation) {
    open_device();
    const char *texts[] = {"int seven(void);", "#include \"h.h\"\nkernel void k(global int *p) { *p = seven(); }", "int seven(void) { return 7; }"};
    cl_program parts[3];
    for (int i = 0; i < 3; i++) parts[i] = MAKE(clCreateProgramWithSource, context, 1, &texts[i], NULL);
    for (int i = 1; i < 3; i++) OK(clCompileProgram(parts[i], 0, NULL, NULL, 1, parts, (const char *[]){"h.h"}, NULL, NULL));
    cl_int code;
    char log[4096];
    cl_program broken = clLinkProgram(context, 0, NULL, NULL, 1, &parts[1], NULL, NULL, &code);
    EQUAL(code, CL_LINK_PROGRAM_FAILURE);
    OK(clGetProgramBuildInfo(broken, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    TRUE(strstr(log, "seven"));
    parts[2] = MAKE(clLinkProgram, context, 0, NULL, "-create-library", 1, &parts[2], NULL, NULL);
    EQUAL(INFO(cl_uint, clGetProgramBuildInfo, parts[2], device, CL_PROGRAM_BINARY_TYPE), CL_PROGRAM_BINARY_TYPE_LIBRARY);
    cl_program whole = MAKE(clLinkProgram, context, 0, NULL, NULL, 2, &parts[1], NULL, NULL);
    cl_mem buffer = zeros(1);
    launch(queue, MAKE(clCreateKernel, whole, "k"), buffer, 1, NULL, NULL);
    EQUAL(int_at(buffer, 0), 7);

    size_t size = INFO(size_t, clGetProgramInfo, whole, CL_PROGRAM_BINARY_SIZES);
    const unsigned char *binary = malloc(size);
    OK(clGetProgramInfo(whole, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    cl_program never_built = MAKE(clCreateProgramWithBinary, context, 1, &device, &size, &binary, NULL);
    buffer = zeros(1);
    launch(queue, MAKE(clCreateKernel, never_built, "k"), buffer, 1, NULL, NULL);
    EQUAL(int_at(buffer, 0), 7);
}

static void remember(const char *sentence, const void *details, size_t size, void *place) {
    strncpy(place, sentence, 999);
}

/* Run with EPICL_CHECK. */
CASE(failures_reach_the_callback) {
    static char heard[1000];
    device = find_device(device_type);
    context = MAKE(clCreateContext, NULL, 1, &device, remember, heard);
    queue = MAKE(clCreateCommandQueue, context, device, 0);
    REFUSE(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, 0, NULL);
    TRUE(strstr(heard, "clCreateBuffer gives CL_INVALID_BUFFER_SIZE"));

    cl_kernel kernel = kernel_with(BUMP, "");
    cl_mem buffer = zeros(4);
    cl_event event;
    launch(queue, kernel, buffer, 5, NULL, &event);
    EQUAL(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    TRUE(STATUS(event) < 0);
    OK(clFinish(queue));
    /* With no event to show it, the next wait does, once. */
    heard[0] = 0;
    launch(queue, kernel, buffer, 5, NULL, NULL);
    EQUAL(clFinish(queue), CL_OUT_OF_RESOURCES);
    TRUE(heard[0]);
    buffer = zeros(4);
    launch(queue, kernel, buffer, 4, NULL, NULL);
    EQUAL(int_at(buffer, 3), 1);
}

CASE(each_launch_sees_its_own_local_size) {
    open_device();
    cl_kernel kernel = kernel_with("kernel void k(global int *p) { *p = 1000 * get_local_size(0) + get_num_sub_groups(); }", "-cl-std=CL3.0");
    cl_mem buffer = zeros(1);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    for (size_t count = 3; count > 1; count--) {
        size_t items;
        OK(clGetKernelSubGroupInfo(kernel, device, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, sizeof count, &count, sizeof items, &items, NULL));
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, NO_EVENTS));
        EQUAL(int_at(buffer, 0), 1000 * items + count);
    }
}

/* A device may cut the range as it likes where the kernel cannot tell. That cut is no local size. */
CASE(the_suggested_local_size_is_one_that_a_launch_accepts) {
    open_device();
    clGetKernelSuggestedLocalWorkSizeKHR_fn suggest = clGetExtensionFunctionAddressForPlatform(platform, "clGetKernelSuggestedLocalWorkSizeKHR");
    cl_kernel required = kernel_with("__attribute__((reqd_work_group_size(2, 3, 1)))" BUMP, NULL);
    cl_kernel open = kernel_with("kernel void k(global int *p) { if (!get_global_id(0)) ++*p; }", NULL);
    cl_mem buffer = zeros(64);
    OK(clSetKernelArg(required, 0, sizeof buffer, &buffer));
    OK(clSetKernelArg(open, 0, sizeof buffer, &buffer));
    size_t local[2], most = INFO(size_t, clGetKernelWorkGroupInfo, open, device, CL_KERNEL_WORK_GROUP_SIZE);
    OK(suggest(queue, required, 2, NULL, SIZES(64, 96), local));
    EQUAL(local[0], 2);
    EQUAL(local[1], 3);
    OK(suggest(queue, open, 1, NULL, SIZES(1 << 24), local));
    TRUE(local[0] <= most);
    size_t prime = 1009;
    OK(suggest(queue, open, 1, NULL, &prime, local));
    OK(clEnqueueNDRangeKernel(queue, open, 1, NULL, &prime, local, NO_EVENTS));
    EQUAL(int_at(buffer, 0), 1);
}
