#include <CL/cl.h>
#include <assert.h>
#include <dlfcn.h>

struct object {
    intptr_t *table;
    void *data;
};

enum { GET_PLATFORM_IDS = 0, CREATE_CONTEXT = 4, UNLOAD_COMPILER = 31 };

static void *(*find)(cl_platform_id, const char *);
static cl_platform_id platform;
static int data;

#define CALL(name) ((__typeof__(&name))find(platform, #name))
#define HAS_DATA(handle) (((struct object *)(handle))->data == &data)

int main(int argc, char **argv)
{
    void *(*extension)(const char *) = dlsym(dlopen(argv[argc - 1], RTLD_NOW), "clGetExtensionFunctionAddress");
    cl_int (*set_data)(cl_platform_id, void *) = extension("clIcdSetPlatformDispatchDataKHR");
    find = extension("clIcdGetFunctionAddressForPlatformKHR");
    assert(((__typeof__(&clGetPlatformIDs))extension("clIcdGetPlatformIDsKHR"))(1, &platform, NULL) == 0);

    intptr_t *table = ((struct object *)platform)->table;
    intptr_t tag = sizeof tag == 4 ? 0x434C3331 : (intptr_t)0x4F50454E434C3331;
    assert(table[GET_PLATFORM_IDS] == tag && table[UNLOAD_COMPILER] == tag);
    assert(table[CREATE_CONTEXT] == (intptr_t)CALL(clCreateContext) && find(platform, "clGetKernelSubGroupInfoKHR"));
    assert(!find(platform, "clAbsent") && !find(platform, NULL) && !find(NULL, "clCreateContext"));
    assert(set_data(NULL, &data) == CL_INVALID_PLATFORM && set_data(platform, &data) == 0 && HAS_DATA(platform));

    cl_device_id devices[2];
    assert(CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL) == 0);
    cl_context context = CALL(clCreateContext)(NULL, 2, devices, NULL, NULL, NULL);
    cl_command_queue queue = CALL(clCreateCommandQueueWithProperties)(context, devices[0], NULL, NULL);
    cl_event event;
    assert(CALL(clEnqueueMarkerWithWaitList)(queue, 0, NULL, &event) == 0);
    assert(HAS_DATA(devices[0]) && HAS_DATA(devices[1]) && HAS_DATA(context) && HAS_DATA(queue) && HAS_DATA(event));
    assert(HAS_DATA(CALL(clCreateBuffer)(context, 0, 4, NULL, NULL)));
    return 0;
}
