/* The driver leaves its host process as it found it, and lives through what the host does. */
#include <fcntl.h>
#include <fenv.h>
#include <limits.h>
#include <signal.h>
#include <sys/wait.h>

/* A source of its own, so that the compiler runs whatever the cache holds. */
static void build_and_run(void) {
    char options[64];
    sprintf(options, "-DUNIQUE=%d", getpid());
    cl_kernel kernel = kernel_with("kernel void k(global int *p) { p[get_global_id(0)] = UNIQUE; }", options);
    cl_mem buffer = zeros(4096);
    launch(queue, kernel, buffer, 4096, NULL, NULL);
    OK(clFlush(queue));
    EQUAL(int_at(buffer, 4095), getpid());
    OK(clReleaseKernel(kernel) | clReleaseMemObject(buffer));
}

CASE(process_state_is_untouched) {
    struct sigaction before[NSIG] = {0}, after;
    for (int signal = 1; signal < SIGRTMIN - 2; signal++) sigaction(signal, NULL, &before[signal]);
    int threads = entries_in("/proc/self/task"), descriptors = entries_in("/proc/self/fd");
    sigset_t mask;
    OK(sigemptyset(&mask) | sigaddset(&mask, SIGUSR2) | pthread_sigmask(SIG_SETMASK, &mask, NULL));
    OK(fesetround(FE_UPWARD));
    open_device();
    EQUAL(entries_in("/proc/self/task"), threads);
    build_and_run();

    cl_kernel kernel = kernel_with("kernel void k(global int *p) { *p = as_int(0x1p24f + (*p + 1)); }", "");
    cl_mem buffer = zeros(1);
    launch(queue, kernel, buffer, 1, NULL, NULL);
    EQUAL(int_at(buffer, 0), 0x4B800000);
    EQUAL(fegetround(), FE_UPWARD);
    UNTIL(entries_in("/proc/self/fd") == descriptors);
    OK(pthread_sigmask(SIG_SETMASK, NULL, &mask));
    for (int signal = 1; signal < SIGRTMIN - 2; signal++) {
        if (!sigaction(signal, NULL, &after)) TRUE(after.sa_handler == before[signal].sa_handler);
        EQUAL(sigismember(&mask, signal), signal == SIGUSR2);
    }
}

/* A signal that the host blocks must wait for it, and not go to a thread of ours, where it would end the process. */
CASE(our_threads_take_no_signals) {
    open_device();
    build_and_run();
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    OK(pthread_sigmask(SIG_BLOCK, &wanted, NULL));
    OK(kill(getpid(), SIGUSR1));
    usleep(20000);
    EQUAL(sigwaitinfo(&wanted, NULL), SIGUSR1);
}

CASE(children_ignored_and_streams_closed) {
    signal(SIGCHLD, SIG_IGN);
    OK(close(0) | close(1));
    open_device();
    build_and_run();
    launch(queue, kernel_with("kernel void k(global int *p) { printf(\"to nobody\\n\"); }", ""), NULL, 1, NULL, NULL);
    OK(clFinish(queue));
    UNTIL(fcntl(0, F_GETFD) == -1 && fcntl(1, F_GETFD) == -1);
}

static void *on_small_stack(void *unused) {
    open_device();
    build_and_run();
    return NULL;
}

CASE(a_small_stack_is_enough) {
    pthread_t thread;
    pthread_attr_t attributes;
    OK(pthread_attr_init(&attributes) | pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN + (48 << 10)));
    OK(pthread_create(&thread, &attributes, on_small_stack, NULL));
    OK(pthread_join(thread, NULL));
}

static void keep_busy(int launches) {
    cl_kernel kernel = kernel_with(BUMP, "");
    cl_mem buffer = zeros(1024);
    for (int i = 0; i < launches; i++) launch(queue, kernel, buffer, 1024, NULL, NULL);
    OK(clFlush(queue));
}

CASE(a_child_gets_errors_and_can_start_anew) {
    open_device();
    for (int generation = 0; generation < 2; generation++) {
        keep_busy(100);
        pid_t child = fork();
        if (child) {
            int status;
            OK(clFinish(queue));
            EQUAL(waitpid(child, &status, 0), child);
            EQUAL(status, 0);
            return;
        }
        alarm(300);
        EQUAL(clFinish(queue), CL_INVALID_COMMAND_QUEUE);
        REFUSE(CL_INVALID_CONTEXT, clCreateBuffer, context, 0, 4, NULL);
        OK(clReleaseCommandQueue(queue) | clReleaseContext(context));
        context = MAKE(clCreateContext, NULL, 1, &device, NULL, NULL);
        queue = MAKE(clCreateCommandQueue, context, device, 0);
        build_and_run();
    }
}

static atomic_int builds_begun;

static void *keep_building(void *unused) {
    for (;;) {
        char options[64];
        sprintf(options, "-DUNIQUE=%d%d", getpid(), ++builds_begun);
        cl_mem buffer = zeros(1);
        launch(queue, kernel_with("kernel void k(global int *p) { *p = (int)UNIQUE; }", options), buffer, 1, NULL, NULL);
        TRUE(int_at(buffer, 0));
    }
}

CASE(a_fork_and_an_exit_may_come_while_another_thread_builds) {
    open_device();
    pthread_t thread;
    OK(pthread_create(&thread, NULL, keep_building, NULL));
    UNTIL(builds_begun);
    for (int round = 0; round < 4; round++) {
        int status;
        pid_t child = fork();
        if (!child) {
            alarm(300);
            open_device();
            build_and_run();
            exit(0);
        }
        EQUAL(waitpid(child, &status, 0), child);
        EQUAL(status, 0);
    }
}

static void at_exit(void) {
    build_and_run();
    keep_busy(2000);
    OK(clReleaseCommandQueue(queue) | clReleaseContext(context));
    puts("done");
}

/* Registered before the driver loads, the handler runs after anything that the driver could register. */
CASE(calls_work_during_exit_with_work_in_flight) {
    OK(atexit(at_exit));
    open_device();
    keep_busy(10);
}

CASE(printf_keeps_its_place) {
    open_device();
    printf("before\n");
    launch(queue, kernel_with("kernel void k(global int *p) { printf(\"kernel %d\\n\", 1); }", ""), NULL, 1, NULL, NULL);
    OK(clFinish(queue));
    printf("after\n");
}
