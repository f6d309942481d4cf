/* Command buffers and device addresses. Debian's headers have an older revision of the first and lack the second. */

#define CALL(type, name, ...) ({ type (*call_)() = clGetExtensionFunctionAddressForPlatform(platform, #name); TRUE(call_); call_(__VA_ARGS__); })
#define EXT(name, ...) CALL(cl_int, name, __VA_ARGS__)
#define NO_POINTS 0, NULL, NULL
#define PROPERTIES(...) ((cl_ulong[]){__VA_ARGS__, 0})

enum { FLAGS = 0x1293, MUTABLE = 2, STATE = 0x1297, RECORDING = 0, EXECUTABLE = 1, FINALIZED = 2, UPDATABLE = 0x12B1, ARGUMENTS = 8 };
enum { INVALID_SYNC_POINTS = -1139, INVALID_MUTABLE_COMMAND = -1141, FIXED = 0x5000, ADDRESS = 0x5001, DEVICE_POINTERS = 0x5002 };

struct argument { cl_uint index; size_t size; const void *value; };
struct change {
    void *command;
    cl_uint arguments, pointers, infos, dimensions;
    const struct argument *argument_list, *pointer_list, *info_list;
    const size_t *offset, *global, *local;
};

#define ADD "kernel void k(global int *p, int by) { p[get_global_id(0)] += by; }"

static void *command_buffer(cl_ulong flags) {
    cl_int code = 1;
    void *commands = CALL(void *, clCreateCommandBufferKHR, 1, &queue, PROPERTIES(FLAGS, flags), &code);
    OK(code);
    return commands;
}

static cl_uint state_of(void *commands) {
    cl_uint state;
    OK(EXT(clGetCommandBufferInfoKHR, commands, STATE, sizeof state, &state, NULL));
    return state;
}

static cl_int replay(void *commands, cl_event *after) {
    return EXT(clEnqueueCommandBufferKHR, 0, NULL, commands, after != NULL, after, NULL);
}

static cl_int update(void *commands, struct change first, struct change second) {
    const void *both[] = {&first, &second};
    return EXT(clUpdateMutableCommandsKHR, commands, second.command ? 2 : 1, (cl_uint[2]){0}, both);
}

CASE(a_replay_repeats_what_was_recorded) {
    open_device();
    cl_kernel kernel = kernel_with(ADD, "");
    cl_mem sums = zeros(16), copy = zeros(16);
    void *commands = command_buffer(0);
    cl_uint point = 0, unknown = 99;
    OK(clSetKernelArg(kernel, 0, sizeof sums, &sums));
    EQUAL(EXT(clCommandNDRangeKernelKHR, commands, NULL, NULL, kernel, 1, NULL, SIZES(16), NULL, NO_POINTS, NULL), CL_INVALID_KERNEL_ARGS);
    for (int by = 1; by <= 4; by++) {
        OK(clSetKernelArg(kernel, 1, sizeof by, &by));
        OK(EXT(clCommandNDRangeKernelKHR, commands, NULL, NULL, kernel, 1, NULL, SIZES(4 * by), NULL, by > 1, by > 1 ? &point : NULL, &point, NULL));
    }
    OK(EXT(clCommandCopyBufferKHR, commands, NULL, NULL, sums, copy, (size_t)0, (size_t)4, (size_t)60, NO_POINTS, NULL));
    OK(EXT(clCommandFillBufferKHR, commands, NULL, NULL, sums, &(int){7}, sizeof(int), (size_t)0, sizeof(int), NO_POINTS, NULL));
    EQUAL(EXT(clCommandBarrierWithWaitListKHR, commands, NULL, NULL, 1, &unknown, NULL, NULL), INVALID_SYNC_POINTS);
    EQUAL(state_of(commands), RECORDING);
    EQUAL(replay(commands, NULL), CL_INVALID_OPERATION);
    OK(EXT(clFinalizeCommandBufferKHR, commands));
    EQUAL(EXT(clCommandBarrierWithWaitListKHR, commands, NULL, NULL, NO_POINTS, NULL), CL_INVALID_OPERATION);
    OK(clReleaseKernel(kernel));
    for (int i = 0; i < 3; i++) OK(replay(commands, NULL));
    OK(EXT(clReleaseCommandBufferKHR, commands));
    EQUAL(int_at(copy, 1), 17);
    EQUAL(int_at(copy, 2), 30);
    EQUAL(int_at(sums, 0), 7);
    EQUAL(int_at(sums, 15), 12);
}

CASE(updates_take_effect_whole_and_later) {
    open_device();
    cl_kernel kernel = kernel_with(ADD, "");
    cl_mem sums = zeros(16);
    void *commands = command_buffer(MUTABLE), *open, *limited;
    struct argument one = {1, sizeof(int), &(int){1}}, hundred = {1, sizeof(int), &(int){100}};
    const struct change none = {0};
    OK(clSetKernelArg(kernel, 0, sizeof sums, &sums));
    OK(EXT(clCommandNDRangeKernelKHR, commands, NULL, NULL, kernel, 1, NULL, SIZES(4), NULL, NO_POINTS, &open));
    OK(clSetKernelArg(kernel, 1, sizeof(int), &(int){10}));
    OK(EXT(clCommandNDRangeKernelKHR, commands, NULL, PROPERTIES(UPDATABLE, ARGUMENTS), kernel, 1, NULL, SIZES(1), NULL, NO_POINTS, &limited));
    OK(EXT(clFinalizeCommandBufferKHR, commands));
    EQUAL(state_of(commands), FINALIZED);
    EQUAL(replay(commands, NULL), CL_INVALID_OPERATION);
    OK(update(commands, (struct change){open, 1, .argument_list = &one}, none));
    EQUAL(state_of(commands), EXECUTABLE);

    struct change raise = {open, 1, .argument_list = &hundred};
    EQUAL(update(commands, raise, (struct change){limited, .global = SIZES(2)}), CL_INVALID_OPERATION);
    EQUAL(update(commands, raise, (struct change){open, .local = SIZES(3)}), CL_INVALID_WORK_GROUP_SIZE);
    EQUAL(update(commands, raise, (struct change){kernel}), INVALID_MUTABLE_COMMAND);
    cl_event gate = MAKE(clCreateUserEvent, context);
    OK(replay(commands, &gate));
    OK(update(commands, raise, (struct change){open, .offset = SIZES(3), .global = SIZES(8)}));
    OK(replay(commands, NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    int expected[12] = {21, 1, 1, 101, 100, 100, 100, 100, 100, 100, 100, 0};
    for (int i = 0; i < 12; i++) EQUAL(int_at(sums, i), expected[i]);
}

static cl_ulong address_of(cl_mem buffer) {
    return INFO(cl_ulong, clGetMemObjectInfo, buffer, ADDRESS);
}

CASE(device_addresses_lead_to_their_buffers) {
    open_device();
    cl_kernel kernel = kernel_with("kernel void k(global int *to, ulong from) { *to = *(global int *)(size_t)from + 1; }", "");
    cl_mem from = MAKE(clCreateBufferWithProperties, context, PROPERTIES(FIXED, CL_TRUE), 0, 1024, NULL);
    cl_mem to = MAKE(clCreateBufferWithProperties, context, PROPERTIES(FIXED, CL_TRUE), 0, 1024, NULL);
    EQUAL(clGetMemObjectInfo(zeros(1), ADDRESS, 0, NULL, NULL), CL_INVALID_OPERATION);
    EQUAL(address_of(MAKE(clCreateSubBuffer, to, 0, CL_BUFFER_CREATE_TYPE_REGION, SIZES(256, 4))), address_of(to) + 256);
    cl_ulong source = address_of(from) + 40;
    EQUAL(EXT(clSetKernelArgDevicePointerEXT, kernel, 1, source), CL_INVALID_ARG_INDEX);
    OK(EXT(clSetKernelArgDevicePointerEXT, kernel, 0, address_of(to) + 12));
    OK(clSetKernelArg(kernel, 1, sizeof source, &source));
    OK(clSetKernelExecInfo(kernel, DEVICE_POINTERS, sizeof source, &source));
    for (int round = 0; round < 2; round++) {
        OK(clEnqueueWriteBuffer(queue, from, CL_TRUE, 40, sizeof(int), &(int){41 + round}, NO_EVENTS));
        OK(clEnqueueTask(queue, kernel, NO_EVENTS));
        EQUAL(int_at(to, 3), 42 + round);
        /* More than the Epiphany holds, so that every buffer that can be evicted is. */
        for (int i = 0; i < 3; i++) {
            cl_mem large = MAKE(clCreateBuffer, context, 0, 12 << 20, NULL);
            OK(clEnqueueMigrateMemObjects(queue, 1, &large, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, NO_EVENTS));
        }
    }
}
