/* Devices of the two machines `one` and `two`, whose servers write their process ids into $TEST_FOLDER. */

#include <signal.h>

#define ENDLESS "kernel void k(volatile global int *p) { while (*p >= 0) {} }"

static pid_t server_of(const char *machine) {
    char path[4096];
    int id = 0;
    snprintf(path, sizeof path, "%s/%s", getenv("TEST_FOLDER"), machine);
    FILE *file = fopen(path, "r");
    TRUE(file && fscanf(file, "%d", &id) == 1 && id > 1);
    fclose(file);
    return id;
}

static char state_of(pid_t process) {
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/%d/stat", (int)process);
    FILE *file = fopen(path, "r");
    TRUE(file && fscanf(file, "%*d (%*[^)]) %c", &state) == 1);
    fclose(file);
    return state;
}

static int is_available(cl_device_id of) {
    return INFO(cl_bool, clGetDeviceInfo, of, CL_DEVICE_AVAILABLE);
}

CASE(devices_are_listed_after_the_local_ones) {
    cl_device_id all[8];
    cl_uint count;
    char text[4096];
    find_device(CL_DEVICE_TYPE_ALL);
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 8, all, &count));
    EQUAL(count, 6);
    for (int i = 0; i < 6; i++) {
        OK(clGetDeviceInfo(all[i], CL_DEVICE_NAME, sizeof text, text, NULL));
        EQUAL(strstr(text, " on one") ? 1 : strstr(text, " on two") ? 2 : 0, i / 2);
        OK(clGetDeviceInfo(all[i], CL_DEVICE_EXTENSIONS, sizeof text, text, NULL));
        EQUAL(strstr(text, "unified_shared_memory") != NULL, i == 0);
        EQUAL(INFO(cl_bitfield, clGetDeviceInfo, all[i], CL_DEVICE_SVM_CAPABILITIES) != 0, i == 0);
        EQUAL(INFO(cl_bool, clGetDeviceInfo, all[i], CL_DEVICE_IMAGE_SUPPORT), i % 2 == 0);
    }
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 0, NULL, &count));
    EQUAL(count, 1);
}

/* The server is stopped, so only commands that need no answer can have been issued when it goes on. They are
 * few, since the socket has to hold them. */
CASE(commands_do_not_wait_for_each_other) {
    enum { LAUNCHES = 30 };
    open_device();
    cl_kernel kernel = kernel_with(BUMP, "");
    cl_mem counts = zeros(LAUNCHES), last = zeros(1);
    launch(queue, kernel, counts, LAUNCHES, NULL, NULL);
    OK(clFinish(queue));
    OK(kill(server_of("two"), SIGSTOP));
    /* Its other threads run on until one has taken the signal. */
    UNTIL(state_of(server_of("two")) == 'T');
    cl_event events[LAUNCHES];
    for (int i = 0; i < LAUNCHES; i++) launch(queue, kernel, counts, i + 1, i ? &events[i - 1] : NULL, &events[i]);
    volatile int written = 0;
    OK(clEnqueueFillBuffer(queue, counts, &(int){-1}, sizeof(int), 0, sizeof(int), NO_EVENTS));
    OK(clEnqueueWriteBuffer(queue, last, CL_FALSE, 0, sizeof(int), &(int){5}, NO_EVENTS));
    OK(clEnqueueReadBuffer(queue, last, CL_FALSE, 0, sizeof(int), (void *)&written, NO_EVENTS));
    OK(clFlush(queue));
    UNTIL(written == 5);
    EQUAL(STATUS(events[0]) > CL_COMPLETE, 1);
    EQUAL(STATUS(events[1]), CL_SUBMITTED);
    OK(kill(server_of("two"), SIGCONT));
    EQUAL(int_at(counts, 0), -1);
    EQUAL(int_at(counts, 1), LAUNCHES);
}

CASE(a_launch_is_skipped_where_its_event_fails) {
    open_device();
    cl_kernel kernel = kernel_with(BUMP, "");
    cl_mem small = zeros(1), count = zeros(1);
    cl_event gate = MAKE(clCreateUserEvent, context), events[4];
    launch(queue, kernel, small, 2, &gate, &events[0]);
    launch(queue, kernel, count, 1, &events[0], &events[1]);
    launch(queue, kernel, count, 1, &events[1], &events[2]);
    launch(queue, kernel, count, 1, NULL, &events[3]);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    EQUAL(int_at(count, 0), 1);
    cl_int expected[] = {CL_OUT_OF_RESOURCES, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, CL_COMPLETE};
    for (int i = 0; i < 4; i++) EQUAL(STATUS(events[i]), expected[i]);
}

/* More than the window, and than the server may queue. */
CASE(large_buffers_travel_whole) {
    size_t ints = (device_type == CL_DEVICE_TYPE_CPU ? 40 << 20 : 3 << 20) / sizeof(int) + 3;
    open_device();
    int *data = malloc(ints * sizeof(int));
    for (size_t i = 0; i < ints; i++) data[i] = i;
    cl_mem from = MAKE(clCreateBuffer, context, 0, ints * sizeof(int), NULL), to = zeros(ints);
    for (int i = 0; i < 5; i++) OK(clEnqueueWriteBuffer(queue, from, CL_FALSE, 0, ints * sizeof(int), data, NO_EVENTS));
    OK(clEnqueueCopyBuffer(queue, from, to, 0, sizeof(int), (ints - 2) * sizeof(int), NO_EVENTS));
    OK(clEnqueueReadBuffer(queue, to, CL_TRUE, 0, ints * sizeof(int), data, NO_EVENTS));
    for (size_t i = 0; i < ints; i++) EQUAL(data[i], i == 0 || i == ints - 1 ? 0 : i - 1);
}

static void lose_a_machine(int signal) {
    cl_device_id cpus[3];
    cl_command_queue on[3];
    find_device(CL_DEVICE_TYPE_ALL);
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 3, cpus, NULL));
    context = MAKE(clCreateContext, NULL, 3, cpus, NULL, NULL);
    for (int i = 0; i < 3; i++) on[i] = MAKE(clCreateCommandQueue, context, cpus[i], 0);
    device = cpus[0], queue = on[0];
    cl_kernel bump = kernel_with(BUMP, "");
    cl_mem only_there = zeros(1), here_too = zeros(1), flag = zeros(1);
    launch(on[2], bump, only_there, 1, NULL, NULL);
    launch(on[2], bump, here_too, 1, NULL, NULL);
    OK(clFinish(on[2]));
    EQUAL(int_at(here_too, 0), 1);
    cl_event endless;
    launch(on[2], kernel_with(ENDLESS, ""), flag, 1, NULL, &endless);
    UNTIL(STATUS(endless) == CL_RUNNING);
    pid_t server = server_of("two");
    OK(kill(server, signal));
    EQUAL(clWaitForEvents(1, &endless), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    EQUAL(STATUS(endless), CL_OUT_OF_RESOURCES);
    EQUAL(kill(server, 0), -1);
    TRUE(!is_available(cpus[2]) && is_available(cpus[1]));
    REFUSE(CL_DEVICE_NOT_AVAILABLE, clCreateContext, NULL, 1, &cpus[2], NULL, NULL);

    int value = 7;
    TRUE(clEnqueueReadBuffer(queue, only_there, CL_TRUE, 0, sizeof value, &value, NO_EVENTS) < 0);
    launch(on[1], bump, only_there, 1, NULL, NULL);
    EQUAL(clFinish(on[1]), CL_OUT_OF_RESOURCES);
    launch(on[2], bump, here_too, 1, NULL, NULL);
    EQUAL(clFinish(on[2]), CL_OUT_OF_RESOURCES);
    OK(clEnqueueWriteBuffer(queue, only_there, CL_TRUE, 0, sizeof value, &value, NO_EVENTS));
    launch(on[1], bump, here_too, 1, NULL, NULL);
    launch(on[1], bump, only_there, 1, NULL, NULL);
    OK(clFinish(on[1]));
    EQUAL(int_at(here_too, 0), 2);
    EQUAL(int_at(only_there, 0), 8);
}

CASE(a_killed_server_harms_no_other_device) {
    lose_a_machine(SIGKILL);
}

CASE(a_silent_server_is_given_up) {
    lose_a_machine(SIGSTOP);
}

CASE(programs_have_their_variables_and_images) {
    open_device();
    cl_kernel kernel = kernel_with(
        "global int table[4] __attribute__((aligned(4096))) = {1, 2, 3, 4}; global int *global next = table;"
        "kernel void k(global int *p, read_only image2d_t image) {"
        "    *p = *next++ + read_imagei(image, (int2)(1, 1)).x + (size_t)table % 4096; }",
        "-cl-std=CL3.0");
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, 2, 2};
    cl_mem image = MAKE(clCreateImage, context, CL_MEM_COPY_HOST_PTR, (&(cl_image_format){CL_R, CL_SIGNED_INT32}), &description, ((int[]){0, 0, 0, 50}));
    cl_mem result = zeros(1);
    OK(clSetKernelArg(kernel, 1, sizeof image, &image));
    for (int i = 1; i <= 3; i++) {
        launch(queue, kernel, result, 1, NULL, NULL);
        EQUAL(int_at(result, 0), 50 + i);
    }
}
