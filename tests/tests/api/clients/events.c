/* Commands run in the order that queues and events say, with or without a waiter. */

static atomic_int calls, last_status;

static void count_and_release(cl_event event, cl_int status, void *unused) {
    last_status = status;
    OK(clReleaseEvent(event));
    calls++;
}

CASE(work_ends_without_a_waiter) {
    open_device();
    cl_kernel kernel = kernel_with(BUMP, "");
    cl_mem buffer = zeros(1);
    static volatile int seen;
    for (int round = 1; round <= 4; round++) {
        cl_event event;
        launch(queue, kernel, buffer, 1, NULL, NULL);
        OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, sizeof seen, (int *)&seen, 0, NULL, &event));
        if (round == 1) OK(clFlush(queue));
        if (round == 2) UNTIL(STATUS(event) == CL_COMPLETE);
        if (round == 4) OK(clReleaseCommandQueue(queue));
        UNTIL(seen == round);
        /* Long enough for the driver's threads to fall asleep. */
        usleep(20000);
    }
}

CASE(failure_passes_along_wait_lists_only) {
    open_device();
    cl_kernel kernel = kernel_with(BUMP, "");
    cl_mem buffer = zeros(1);
    cl_event gate = MAKE(clCreateUserEvent, context), first, second;
    launch(queue, kernel, buffer, 1, &gate, &first);
    launch(queue, kernel, buffer, 1, &first, &second);
    launch(queue, kernel, buffer, 1, NULL, NULL);
    OK(clSetEventCallback(second, CL_COMPLETE, count_and_release, NULL));
    EQUAL(STATUS(first), CL_QUEUED);
    OK(clSetUserEventStatus(gate, -1234));
    EQUAL(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
    EQUAL(int_at(buffer, 0), 1);
    UNTIL(calls == 1);
    TRUE(last_status < 0);
    EQUAL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &(int){0}, 1, &gate, NULL), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    OK(clSetEventCallback(gate, CL_RUNNING, count_and_release, NULL));
    UNTIL(calls == 2);
    EQUAL(last_status, -1234);

    gate = MAKE(clCreateUserEvent, context);
    launch(queue, kernel, buffer, 1, &gate, &first);
    OK(clReleaseEvent(gate));
    EQUAL(clWaitForEvents(1, &first), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

static struct { cl_kernel kernel; cl_mem buffer; cl_event done; } chain;

static void enqueue_next(cl_event event, cl_int status, void *unused) {
    EQUAL(status, CL_COMPLETE);
    OK(clReleaseEvent(event));
    if (++calls == 50) {
        OK(clSetUserEventStatus(chain.done, CL_COMPLETE));
        return;
    }
    launch(queue, chain.kernel, chain.buffer, 1, NULL, &event);
    if (calls % 2) OK(clFinish(queue));
    OK(clSetEventCallback(event, CL_COMPLETE, enqueue_next, NULL));
}

CASE(callbacks_may_enqueue_wait_and_release) {
    open_device();
    chain.kernel = kernel_with(BUMP, "");
    chain.buffer = zeros(1);
    chain.done = MAKE(clCreateUserEvent, context);
    cl_event start = MAKE(clCreateUserEvent, context);
    OK(clSetEventCallback(start, CL_COMPLETE, enqueue_next, NULL));
    OK(clSetUserEventStatus(start, CL_COMPLETE));
    OK(clWaitForEvents(1, &chain.done));
    EQUAL(int_at(chain.buffer, 0), 49);
}

CASE(out_of_order_queues_and_profiling) {
    open_device();
    queue = MAKE(clCreateCommandQueue, context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
    cl_kernel kernel = kernel_with(BUMP, "");
    cl_mem held = zeros(1), free_to_run = zeros(1);
    cl_event gate = MAKE(clCreateUserEvent, context), passed, marker, behind;
    launch(queue, kernel, held, 1, &gate, NULL);
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
    launch(queue, kernel, free_to_run, 1, NULL, &passed);
    OK(clEnqueueBarrierWithWaitList(queue, NO_EVENTS));
    launch(queue, kernel, held, 1, NULL, &behind);
    OK(clWaitForEvents(1, &passed));
    EQUAL(STATUS(marker), CL_QUEUED);
    EQUAL(STATUS(behind), CL_QUEUED);
    EQUAL(clGetEventProfilingInfo(behind, CL_PROFILING_COMMAND_END, 0, NULL, NULL), CL_PROFILING_INFO_NOT_AVAILABLE);
    cl_ulong opened;
    OK(clGetHostTimer(device, &opened));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    EQUAL(int_at(held, 0), 2);
#define TIME(stage) INFO(cl_ulong, clGetEventProfilingInfo, behind, CL_PROFILING_COMMAND_##stage)
    TRUE(TIME(QUEUED) <= opened && opened <= TIME(SUBMIT) && TIME(SUBMIT) <= TIME(START) && TIME(START) <= TIME(END));
}

CASE(pending_launches_keep_their_own_arguments_and_range) {
    open_device();
    cl_kernel kernel = kernel_with("kernel void k(global int *p, int by) { p[get_global_id(0)] += by; }", "");
    cl_mem buffer = zeros(2);
    cl_event gate = MAKE(clCreateUserEvent, context);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
    for (int by = 1; by <= 100; by *= 100) {
        OK(clSetKernelArg(kernel, 1, sizeof by, &by));
        for (int i = 0; i < 9; i++) OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1 + i / 3 % 2), NULL, NO_EVENTS));
    }
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    EQUAL(int_at(buffer, 0), 909);
    EQUAL(int_at(buffer, 1), 303);
}

enum { THREADS = 6, ROUNDS = 200 };

/* Every thread has a queue of its own, uses the shared one too, and ties the two together with events. */
static void *hammer(void *original) {
    cl_kernel kernel = MAKE(clCloneKernel, original);
    cl_command_queue own = MAKE(clCreateCommandQueue, context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem buffer = zeros(8);
    for (int round = 1; round <= ROUNDS; round++) {
        cl_event first, second;
        launch(queue, kernel, buffer, 8, NULL, &first);
        launch(own, kernel, buffer, 8, &first, &second);
        OK(clSetEventCallback(first, CL_COMPLETE, count_and_release, NULL));
        OK(round % 2 ? clWaitForEvents(1, &second) : clFinish(own));
        OK(clReleaseEvent(second));
        EQUAL(int_at(buffer, 7), 2 * round);
    }
    OK(clReleaseCommandQueue(own));
    return NULL;
}

CASE(many_threads_share_a_context) {
    open_device();
    cl_kernel kernel = kernel_with(BUMP, "");
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) OK(pthread_create(&threads[i], NULL, hammer, kernel));
    for (int i = 0; i < THREADS; i++) OK(pthread_join(threads[i], NULL));
    UNTIL(calls == THREADS * ROUNDS);
}

static char order[4];

static void note(void *object, void *letter) {
    strcat(order, letter);
    calls++;
}

CASE(release_with_work_in_flight) {
    open_device();
    cl_kernel kernel = kernel_with(BUMP, "");
    cl_mem buffer = zeros(1);
    cl_event gate = MAKE(clCreateUserEvent, context);
    static int result;
    OK(clSetContextDestructorCallback(context, (void *)note, "c"));
    OK(clSetMemObjectDestructorCallback(buffer, (void *)note, "b"));
    OK(clSetMemObjectDestructorCallback(buffer, (void *)note, "a"));
    launch(queue, kernel, buffer, 1, &gate, NULL);
    OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, sizeof result, &result, NO_EVENTS));
    OK(clReleaseKernel(kernel) | clReleaseMemObject(buffer) | clReleaseCommandQueue(queue) | clReleaseContext(context));
    EQUAL(calls, 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE) | clReleaseEvent(gate));
    UNTIL(calls == 3);
    EQUAL(result, 1);
    EQUAL(strcmp(order, "abc"), 0);
}
