/* Memory objects hold the right bytes wherever they have been. */

static cl_command_queue queues[8];
static cl_uint queue_count;

/* The CPU, the Epiphany, and any remote devices. */
static void open_all(void) {
    cl_device_id all[8];
    find_device(CL_DEVICE_TYPE_ALL);
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 8, all, &queue_count));
    device = all[0];
    context = MAKE(clCreateContext, NULL, queue_count, all, NULL, NULL);
    for (cl_uint i = 0; i < queue_count; i++) queues[i] = MAKE(clCreateCommandQueue, context, all[i], 0);
    queue = queues[0];
}

static cl_mem part_of(cl_mem buffer, size_t first, size_t ints) {
    return MAKE(clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, SIZES(first * sizeof(int), ints * sizeof(int)));
}

/* Seeded commands on overlapping sub-buffers, on any device, against a model. */
CASE(sub_buffers_follow_between_devices) {
    enum { GRAIN = 32, GRAINS = 8, INTS = GRAIN * GRAINS };
    open_all();
    cl_kernel kernel = kernel_with(BUMP, "");
    cl_mem whole = zeros(INTS);
    int model[INTS] = {0}, got[INTS];
    srand(1);
    for (int step = 0; step < 400; step++) {
        size_t first = rand() % GRAINS * GRAIN, ints = 1 + rand() % (INTS - first), bytes = ints * sizeof(int);
        cl_mem part = part_of(whole, first, ints);
        cl_command_queue on = queues[rand() % queue_count];
        int *expected = model + first, *mapped;
        switch (rand() % 8) {
        case 0:
            OK(clEnqueueFillBuffer(on, part, &step, sizeof step, 0, bytes, NO_EVENTS));
            for (size_t i = 0; i < ints; i++) expected[i] = step;
            break;
        case 1:
            mapped = MAKE(clEnqueueMapBuffer, on, part, CL_TRUE, CL_MAP_WRITE, 0, bytes, NO_EVENTS);
            mapped[ints / 2] = expected[ints / 2] = -step;
            OK(clEnqueueUnmapMemObject(on, part, mapped, NO_EVENTS));
            break;
        case 2:
            /* Every other number, so that the gaps must survive. */
            OK(clEnqueueWriteBufferRect(on, part, CL_TRUE, SIZES(0, 0, 0), SIZES(0, 0, 0), SIZES(4, (ints + 1) / 2, 1), 8, 0, 0, 0, (int[INTS]){0}, NO_EVENTS));
            for (size_t i = 0; i < ints; i += 2) expected[i] = 0;
            break;
        case 3:
            OK(clEnqueueMigrateMemObjects(on, 1, &part, rand() % 2 * CL_MIGRATE_MEM_OBJECT_HOST, NO_EVENTS));
            break;
        case 4:
            OK(clEnqueueReadBuffer(on, part, CL_TRUE, 0, bytes, got, NO_EVENTS));
            EQUAL(memcmp(got, expected, bytes), 0);
            break;
        default:
            launch(on, kernel, part, ints, NULL, NULL);
            for (size_t i = 0; i < ints; i++) expected[i]++;
        }
        OK(clFinish(on) | clReleaseMemObject(part));
    }
    for (int i = 0; i < INTS; i++) EQUAL(int_at(whole, i), model[i]);

    cl_mem halves[] = {part_of(whole, 0, INTS / 2), part_of(whole, INTS / 2, INTS / 2)};
    for (int i = 0; i < 100; i++) {
        launch(queues[queue_count - 1 - i % 2], kernel, halves[i % 2], INTS / 2, NULL, NULL);
        OK(clFlush(queues[queue_count - 1 - i % 2]));
    }
    OK(clFinish(queues[queue_count - 1]) | clFinish(queues[queue_count - 2]));
    for (int i = 0; i < INTS; i++) EQUAL(int_at(whole, i), model[i] + 50);
}

/* Searching the open mappings for each new one would take minutes. */
CASE(many_mappings_are_open_at_once) {
    enum { MAPPINGS = 200000 };
    open_device();
    cl_mem buffer = zeros(MAPPINGS);
    int *first = MAKE(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ, 0, sizeof(int), NO_EVENTS);
    OK(clEnqueueUnmapMemObject(queue, buffer, first, NO_EVENTS));
    for (size_t i = 0; i < MAPPINGS; i++) {
        size_t at = i * 7 % MAPPINGS;
        EQUAL(MAKE(clEnqueueMapBuffer, queue, buffer, CL_FALSE, CL_MAP_WRITE, at * sizeof(int), sizeof(int), NO_EVENTS), first + at);
    }
    EQUAL(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), MAPPINGS);
    OK(clEnqueueUnmapMemObject(queue, buffer, first + 5, NO_EVENTS));
    REFUSE(CL_INVALID_OPERATION, clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_WRITE, 20, 5, NO_EVENTS);
    MAKE(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_WRITE, 20, 4, NO_EVENTS);
    for (size_t i = 0; i < MAPPINGS; i++) OK(clEnqueueUnmapMemObject(queue, buffer, first + i, NO_EVENTS));
    EQUAL(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 0);
    OK(clFinish(queue));
}

CASE(buffers_may_exceed_separate_memory) {
    enum { BUFFERS = 9 };
    open_device();
    cl_ulong room = INFO(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_SIZE);
    cl_kernel counter = kernel_with("global int n = 10; global int *global at = &n; kernel void k(global int *p) { *p += ++*at; }", "-cl-std=CL3.0");
    cl_mem buffers[BUFFERS];
    for (int i = 0; i < BUFFERS; i++) buffers[i] = zeros(room / 4 / sizeof(int) - 1024);
    for (int i = 0; i < 2 * BUFFERS; i++) launch(queue, counter, buffers[i % BUFFERS], 1, NULL, NULL);

    cl_kernel greedy = kernel_with("#define P global int *\nkernel void k(P a, P b, P c, P d, P e) { *a = *b + *c + *d + *e; }", "");
    for (int i = 0; i < 5; i++) OK(clSetKernelArg(greedy, i, sizeof(cl_mem), &buffers[i]));
    EQUAL(clEnqueueTask(queue, greedy, NO_EVENTS), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    for (int i = 0; i < BUFFERS; i++) EQUAL(int_at(buffers[i], 0), 11 + i + 11 + i + BUFFERS);
    for (int i = 3; i < 5; i++) OK(clSetKernelArg(greedy, i, sizeof(cl_mem), &buffers[1]));
    OK(clEnqueueTask(queue, greedy, NO_EVENTS));
    EQUAL(int_at(buffers[0], 0), 3 * int_at(buffers[1], 0) + int_at(buffers[2], 0));
}

CASE(host_pointers_are_current_when_mapped) {
    open_device();
    int host[5] = {0, 1, 2, 3, 4};
    cl_mem buffer = MAKE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 4 * sizeof(int), host + 1);
    launch(queue, kernel_with(BUMP, ""), buffer, 4, NULL, NULL);
    TRUE(MAKE(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ, 4, 4, NO_EVENTS) == host + 2);
    EQUAL(host[2], 3);
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4 * sizeof(int), host + 1, NO_EVENTS));
    EQUAL(memcmp(host, (int[]){0, 2, 3, 4, 5}, sizeof host), 0);
}

static void add_natively(void *block) {
    struct { int *numbers; int amount; } *arguments = block;
    arguments->numbers[0] += arguments->amount;
}

CASE(native_kernels_see_what_epiphany_wrote) {
    open_all();
    cl_event bumped;
    struct { cl_mem buffer; int amount; } arguments = {zeros(1), 40};
    launch(queues[1], kernel_with(BUMP, ""), arguments.buffer, 1, NULL, &bumped);
#define NATIVE(on) clEnqueueNativeKernel(on, add_natively, &arguments, sizeof arguments, 1, &arguments.buffer, (const void *[]){&arguments}, 1, &bumped, NULL)
    EQUAL(NATIVE(queues[1]), CL_INVALID_OPERATION);
    OK(NATIVE(queues[0]));
    arguments.amount = 0;
    EQUAL(int_at(arguments.buffer, 0), 41);
}

/* Run with four CPU threads. */
CASE(sub_devices_run_kernels) {
    cl_device_id root = find_device(CL_DEVICE_TYPE_CPU), parts[2];
    cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 4, 0, 0};
    EQUAL(clCreateSubDevices(root, counts, 2, parts, NULL), CL_INVALID_DEVICE_PARTITION_COUNT);
    counts[2] = 3;
    cl_device_partition_property whole[] = {CL_DEVICE_PARTITION_EQUALLY, 4, 0};
    EQUAL(clCreateSubDevices(root, whole, 2, parts, NULL), CL_DEVICE_PARTITION_FAILED);
    EQUAL(clCreateSubDevices(root, counts, 1, parts, NULL), CL_INVALID_VALUE);
    OK(clCreateSubDevices(root, counts, 2, parts, NULL));
    device = parts[1];
    EQUAL(INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS), 3);
    TRUE(INFO(cl_device_id, clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE) == root);
    context = MAKE(clCreateContext, NULL, 3, (cl_device_id[]){parts[0], parts[1], root}, NULL, NULL);
    /* What is built for a device serves its parts. */
    cl_program program = MAKE(clCreateProgramWithSource, context, 1, (const char *[]){BUMP}, NULL);
    OK(clBuildProgram(program, 1, &root, NULL, NULL, NULL));
    EQUAL(INFO(cl_build_status, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS), CL_BUILD_SUCCESS);
    cl_kernel kernel = MAKE(clCreateKernel, program, "k");
    cl_mem buffer = zeros(1 << 16);
    for (int i = 0; i < 2; i++) {
        queue = MAKE(clCreateCommandQueue, context, parts[i], 0);
        OK(clReleaseDevice(parts[i]));
        launch(queue, kernel, buffer, 1 << 16, NULL, NULL);
        EQUAL(int_at(buffer, 65535), i + 1);
    }
}

/* Which domains there are depends on the machine. `make test-cluster` has one with two NUMA nodes. */
CASE(each_affinity_domain_that_is_listed_divides_the_device) {
    cl_device_id whole = find_device(CL_DEVICE_TYPE_CPU);
    cl_bitfield listed = INFO(cl_bitfield, clGetDeviceInfo, whole, CL_DEVICE_PARTITION_AFFINITY_DOMAIN);
    static cl_device_id parts[1024];
    for (cl_bitfield domain = 1; domain <= CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE; domain *= 2) {
        cl_device_partition_property scheme[] = {CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, domain, 0};
        cl_uint count = 0, units = 0;
        EQUAL(clCreateSubDevices(whole, scheme, 1024, parts, &count), listed & domain ? CL_SUCCESS : CL_INVALID_VALUE);
        if (!count) continue;
        for (cl_uint i = 0; i < count; i++) units += INFO(cl_uint, clGetDeviceInfo, parts[i], CL_DEVICE_MAX_COMPUTE_UNITS);
        TRUE(count > 1 && units <= INFO(cl_uint, clGetDeviceInfo, whole, CL_DEVICE_MAX_COMPUTE_UNITS));
        OK(clGetDeviceInfo(device = parts[count - 1], CL_DEVICE_PARTITION_TYPE, sizeof scheme, scheme, NULL));
        EQUAL(scheme[1], domain == CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE ? listed & -listed : domain);
        context = MAKE(clCreateContext, NULL, 1, &device, NULL, NULL);
        queue = MAKE(clCreateCommandQueue, context, device, 0);
        cl_mem counts = zeros(1 << 16);
        cpu_set_t before, after;
        OK(sched_getaffinity(0, sizeof before, &before));
        launch(queue, kernel_with(BUMP, ""), counts, 1 << 16, NULL, NULL);
        EQUAL(int_at(counts, 65535), 1);
        OK(sched_getaffinity(0, sizeof after, &after));
        TRUE(CPU_EQUAL(&before, &after));
    }
}

CASE(images_keep_their_pitches) {
    open_device();
    cl_image_format format = {CL_BGRA, CL_UNORM_INT8};
    uint32_t host[3][2][4], got[3][2];
    for (int i = 0; i < 24; i++) ((uint32_t *)host)[i] = i;
    cl_image_desc layers = {CL_MEM_OBJECT_IMAGE1D_ARRAY, .image_width = 3, .image_array_size = 3, .image_row_pitch = 16, .image_slice_pitch = 32};
    cl_mem array = MAKE(clCreateImage, context, CL_MEM_USE_HOST_PTR, &format, &layers, host);
    OK(clEnqueueFillImage(queue, array, (float[]){1, 0.5f, -3, 9}, SIZES(2, 1, 0), SIZES(1, 1, 1), NO_EVENTS));
    OK(clEnqueueReadImage(queue, array, CL_TRUE, SIZES(1, 0, 0), SIZES(2, 3, 1), 0, 0, got, NO_EVENTS));
    EQUAL(memcmp(got, (uint32_t[]){1, 2, 9, 0xFFFF8000, 17, 18}, sizeof got), 0);
    EQUAL(clEnqueueReadImage(queue, array, CL_TRUE, SIZES(0, 3, 0), SIZES(1, 1, 1), 0, 0, got, NO_EVENTS), CL_INVALID_VALUE);
    REFUSE(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage, context, 0, &format, &layers, NULL);
    REFUSE(CL_INVALID_IMAGE_SIZE, clCreateImage2D, context, 0, &format, 0, 1, 0, NULL);
    REFUSE(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, clCreateImage2D, context, 0, &(cl_image_format){CL_R, CL_UNORM_SHORT_565}, 1, 1, 0, NULL);

    cl_mem buffer = zeros(8);
    cl_image_desc plane = {CL_MEM_OBJECT_IMAGE2D, .image_width = 3, .image_height = 2, .image_row_pitch = 16, .buffer = buffer};
    cl_mem view = MAKE(clCreateImage, context, CL_MEM_READ_ONLY, &format, &plane, NULL);
    plane.image_row_pitch = 13;
    REFUSE(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, clCreateImage, context, 0, &format, &plane, NULL);
    plane.image_row_pitch = 0;
    plane.buffer = MAKE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 32, (char *)host + 1);
    REFUSE(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, clCreateImage, context, 0, &format, &plane, NULL);
    OK(clEnqueueCopyImage(queue, array, view, SIZES(0, 2, 0), SIZES(0, 1, 0), SIZES(3, 1, 1), NO_EVENTS));
    EQUAL(int_at(buffer, 6), 18);
    cl_kernel kernel = kernel_with("kernel void k(global int *p, read_only image2d_t image, sampler_t sampler) {"
                                   "*p = convert_int_rte(255 * read_imagef(image, sampler, (int2)(9, 9)).z); }", "");
    cl_sampler sampler = MAKE(clCreateSampler, context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
    EQUAL(clSetKernelArg(kernel, 1, sizeof array, &array), CL_INVALID_MEM_OBJECT);
    OK(clSetKernelArg(kernel, 1, sizeof view, &view) | clSetKernelArg(kernel, 2, sizeof sampler, &sampler));
    cl_mem result = zeros(1);
    launch(queue, kernel, result, 1, NULL, NULL);
    EQUAL(int_at(result, 0), 18);

    device_type = CL_DEVICE_TYPE_ACCELERATOR;
    open_device();
    REFUSE(CL_INVALID_OPERATION, clCreateImage2D, context, 0, &format, 1, 1, 0, NULL);
}

#define EXTENSION(name) name##_fn name = clGetExtensionFunctionAddressForPlatform(platform, #name)

CASE(shared_memory_holds_pointers) {
    open_all();
    EXTENSION(clSharedMemAllocINTEL);
    EXTENSION(clGetMemAllocInfoINTEL);
    EXTENSION(clEnqueueMemFillINTEL);
    EXTENSION(clMemBlockingFreeINTEL);
    TRUE(!clSVMAlloc(context, CL_MEM_SVM_ATOMICS, 8, 0) && !clSVMAlloc(context, 0, 8, 3));
    int **table = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 2 * sizeof(int *), 1 << 16), on_stack = 0;
    int *unified = MAKE(clSharedMemAllocINTEL, context, device, NULL, 16, 0);
    EQUAL((uintptr_t)table % (1 << 16), 0);
    TRUE(INFO(void *, clGetMemAllocInfoINTEL, context, unified + 3, CL_MEM_ALLOC_BASE_PTR_INTEL) == unified);
    EQUAL(INFO(cl_uint, clGetMemAllocInfoINTEL, context, unified + 4, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_UNKNOWN_INTEL);
    table[0] = unified + 3;
    table[1] = &on_stack;
    cl_kernel kernel = kernel_with("kernel void k(global void *t) { global int *global *p = t; *p[1] = *p[0] + 1; }", "-cl-std=CL3.0");
    OK(clSetKernelArgSVMPointer(kernel, 0, table));
    EQUAL(clEnqueueTask(queues[1], kernel, NO_EVENTS), CL_INVALID_OPERATION);
    EQUAL(clEnqueueSVMMemcpy(queue, CL_TRUE, unified, unified + 1, 8, NO_EVENTS), CL_MEM_COPY_OVERLAP);
    OK(clEnqueueMemFillINTEL(queue, unified, &(int){6}, sizeof(int), 16, NO_EVENTS));
    OK(clEnqueueTask(queue, kernel, NO_EVENTS));
    OK(clEnqueueSVMFree(queue, 1, (void **)&table, NULL, NULL, NO_EVENTS));
    OK(clMemBlockingFreeINTEL(context, unified));
    EQUAL(on_stack, 7);
    EQUAL(clMemBlockingFreeINTEL(context, unified), CL_INVALID_VALUE);
}
