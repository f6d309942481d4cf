/* Launches and builds in a loop leave memory, mappings, descriptors and threads flat. */

struct usage { long kilobytes, mappings, descriptors, threads; };

static struct usage measure(const char *when) {
    struct usage usage = {0, 0, entries_in("/proc/self/fd") - 3, entries_in("/proc/self/task") - 2};
    FILE *file = fopen("/proc/self/statm", "r");
    EQUAL(fscanf(file, "%*ld %ld", &usage.kilobytes), 1);
    usage.kilobytes *= getpagesize() / 1024;
    file = freopen("/proc/self/maps", "r", file);
    for (int byte; (byte = getc(file)) != EOF;) usage.mappings += byte == '\n';
    fclose(file);
    printf("%s: %ld KB, %ld mappings, %ld descriptors, %ld threads\n", when, usage.kilobytes, usage.mappings, usage.descriptors, usage.threads);
    return usage;
}

/* The first fifth warms up. The margins cover the allocator's arenas and threads that start late. */
static void stays_flat(void (*round)(int), const char *variable) {
    int rounds = atoi(getenv(variable));
    for (int i = 0; i < rounds / 5; i++) round(i);
    struct usage warm = measure("warm");
    for (int i = rounds / 5; i < rounds; i++) round(i);
    struct usage end = measure("end");
    TRUE(end.kilobytes <= warm.kilobytes + 4096);
    TRUE(end.mappings <= warm.mappings + 24);
    TRUE(end.descriptors <= warm.descriptors);
    TRUE(end.threads <= warm.threads + 3);
}

static void release(cl_event event, cl_int status, void *unused) {
    OK(clReleaseEvent(event));
}

static cl_kernel bump;

static void launch_once(int round) {
    size_t ints = 1 + round % 2039;
    cl_mem buffer = zeros(ints);
    cl_event event;
    launch(queue, bump, buffer, 1 + round % 7 % ints, NULL, &event);
    OK(round % 16 ? clReleaseEvent(event) : clSetEventCallback(event, CL_COMPLETE, release, NULL));
    EQUAL(int_at(buffer, 0), 1);
    OK(clReleaseMemObject(buffer));
}

CASE(soak_launches) {
    open_device();
    bump = kernel_with(BUMP, "");
    stays_flat(launch_once, "SOAK_LAUNCHES");
}

static void build_once(int round) {
    char options[32];
    sprintf(options, "-DROUND=%d", round);
    open_device();
    cl_kernel kernel = kernel_with("kernel void k(global int *p) { *p = ROUND; }", options);
    cl_mem buffer = zeros(1);
    launch(queue, kernel, buffer, 1, NULL, NULL);
    EQUAL(int_at(buffer, 0), round);
    OK(clReleaseKernel(kernel) | clReleaseMemObject(buffer) | clReleaseCommandQueue(queue) | clReleaseContext(context));
}

CASE(soak_builds) {
    stays_flat(build_once, "SOAK_BUILDS");
}
