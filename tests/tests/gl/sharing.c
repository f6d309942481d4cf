#include "window.h"

static cl_context context;
static cl_command_queue queues[2];
static cl_int code;

static cl_mem made(cl_mem object)
{
    CHECK(object && code == CL_SUCCESS);
    return object;
}

static void acquire(cl_command_queue queue, cl_mem object)
{
    CHECK(clEnqueueAcquireGLObjects(queue, 1, &object, 0, NULL, NULL) == 0);
}

static void release(cl_command_queue queue, cl_mem object)
{
    cl_event event;
    cl_command_type type;
    CHECK(clEnqueueReleaseGLObjects(queue, 1, &object, 0, NULL, &event) == 0 && clWaitForEvents(1, &event) == 0);
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL) == 0 && clReleaseEvent(event) == 0);
    CHECK(type == CL_COMMAND_RELEASE_GL_OBJECTS);
}

static void buffers(void)
{
    const char *source = "kernel void twice(global int *p) { p[get_global_id(0)] *= 2; }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL) == 0);
    cl_kernel kernel = clCreateKernel(program, "twice", NULL);
    GLuint name = new_buffer((int[]){1, 2, 3}, 12), told;
    cl_mem buffer = made(clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, name, &code));
    cl_gl_object_type type;
    CHECK(clGetGLObjectInfo(buffer, &type, &told) == 0 && type == CL_GL_OBJECT_BUFFER && told == name);
    CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer) == 0);
    /* The CPU, and the Epiphany twice, whose copy the second change of OpenGL's must replace. */
    for (int round = 0; round < 3; round++) {
        cl_command_queue queue = queues[round > 0];
        glBufferSubData(GL_ARRAY_BUFFER, 0, 4, &round);
        acquire(queue, buffer);
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){3}, NULL, 0, NULL, NULL) == 0);
        release(queue, buffer);
        CHECK(buffer_holds((int[]){2 * round, 4 << round, 6 << round}, 12));
    }

    cl_event event;
    glBufferData(GL_ARRAY_BUFFER, 4096, NULL, GL_STATIC_DRAW);
    CHECK(clEnqueueAcquireGLObjects(queues[0], 1, &buffer, 0, NULL, &event) == 0 && clWaitForEvents(1, &event) != 0);
    clFinish(queues[0]);
    CHECK(!(clReleaseEvent(event) | clReleaseKernel(kernel) | clReleaseProgram(program) | clReleaseMemObject(buffer)));
}

/* Checks that the image holds `old`, and puts the same bytes there in reverse. */
static void reverse(cl_mem image, size_t *region, const unsigned char *old, unsigned char *new, size_t bytes)
{
    size_t origin[3] = {0}, size;
    CHECK(clGetMemObjectInfo(image, CL_MEM_SIZE, sizeof size, &size, NULL) == 0 && size == bytes);
    acquire(queues[0], image);
    CHECK(clEnqueueReadImage(queues[0], image, CL_TRUE, origin, region, 0, 0, new, 0, NULL, NULL) == 0);
    CHECK(memcmp(old, new, bytes) == 0);
    for (size_t i = 0; i < bytes; i++)
        new[i] = old[bytes - 1 - i];
    CHECK(clEnqueueWriteImage(queues[0], image, CL_FALSE, origin, region, 0, 0, new, 0, NULL, NULL) == 0);
    release(queues[0], image);
    CHECK(clReleaseMemObject(image) == 0);
}

static void images(void)
{
    static const struct { GLenum internal, layout, type; size_t bytes; } formats[] = {
        {GL_R8, GL_RED, GL_UNSIGNED_BYTE, 1},           {GL_RGBA8, GL_RGBA, GL_UNSIGNED_BYTE, 4},
        {GL_RG16I, GL_RG_INTEGER, GL_SHORT, 4},         {GL_RGBA16F, GL_RGBA, GL_HALF_FLOAT, 8},
        {GL_RGBA32UI, GL_RGBA_INTEGER, GL_UNSIGNED_INT, 16}, {GL_R32F, GL_RED, GL_FLOAT, 4},
    };
    unsigned char old[3 * 2 * 2 * 16], new[sizeof old], seen[sizeof old];
    for (size_t i = 0; i < sizeof old; i++)
        old[i] = 20 + i % 47;
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    bind_new_framebuffer();
    for (size_t f = 0; f < sizeof formats / sizeof *formats; f++) {
        GLenum internal = formats[f].internal, layout = formats[f].layout, type = formats[f].type;
        size_t plane = 3 * 2 * formats[f].bytes;

        GLuint name = new_texture(GL_TEXTURE_2D);
        glTexStorage2D(GL_TEXTURE_2D, 2, internal, 6, 4);
        glTexSubImage2D(GL_TEXTURE_2D, 1, 0, 0, 3, 2, layout, type, old);
        reverse(made(clCreateFromGLTexture(context, 0, GL_TEXTURE_2D, 1, name, &code)), (size_t[]){3, 2, 1}, old, new, plane);
        glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, name, 1);
        glReadPixels(0, 0, 3, 2, layout, type, seen);
        CHECK(memcmp(seen, new, plane) == 0);

        /* The renderbuffer gets the texture's pixels. */
        GLuint renderbuffer, target;
        glGenRenderbuffers(1, &renderbuffer);
        glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer);
        glRenderbufferStorage(GL_RENDERBUFFER, internal, 3, 2);
        glGenFramebuffers(1, &target);
        glBindFramebuffer(GL_DRAW_FRAMEBUFFER, target);
        glFramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, renderbuffer);
        glBlitFramebuffer(0, 0, 3, 2, 0, 0, 3, 2, GL_COLOR_BUFFER_BIT, GL_NEAREST);
        reverse(made(clCreateFromGLRenderbuffer(context, 0, renderbuffer, &code)), (size_t[]){3, 2, 1}, seen, new, plane);
        glBindFramebuffer(GL_FRAMEBUFFER, target);
        glReadPixels(0, 0, 3, 2, layout, type, seen);
        CHECK(memcmp(seen, old, plane) == 0);

        for (GLenum *kind = (GLenum[]){GL_TEXTURE_3D, GL_TEXTURE_2D_ARRAY, 0}; *kind; kind++) {
            name = new_texture(*kind);
            glTexImage3D(*kind, 0, internal, 3, 2, 2, 0, layout, type, old);
            reverse(made(clCreateFromGLTexture(context, 0, *kind, 0, name, &code)), (size_t[]){3, 2, 2}, old, new, 2 * plane);
            glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, name, 0, 1);
            glReadPixels(0, 0, 3, 2, layout, type, seen);
            CHECK(memcmp(seen, new + plane, plane) == 0);
        }

        GLuint buffer = new_buffer(old, plane);
        name = new_texture(GL_TEXTURE_BUFFER);
        glTexBuffer(GL_TEXTURE_BUFFER, internal, buffer);
        reverse(made(clCreateFromGLTexture(context, 0, GL_TEXTURE_BUFFER, 0, name, &code)), (size_t[]){6, 1, 1}, old, new, plane);
        CHECK(buffer_holds(new, plane) && glGetError() == GL_NO_ERROR);
    }
}

static void mistakes(cl_device_id device)
{
    GLuint texture = new_texture(GL_TEXTURE_2D), depth, buffer = new_buffer(NULL, 4);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 4, 4);
    depth = new_texture(GL_TEXTURE_2D);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_DEPTH24_STENCIL8, 4, 4);
    CHECK(!clCreateFromGLBuffer(context, 0, 999, &code) && code == CL_INVALID_GL_OBJECT);
    CHECK(!clCreateFromGLBuffer(context, 0, new_buffer(NULL, 0), &code) && code == CL_INVALID_GL_OBJECT);
    CHECK(!clCreateFromGLBuffer(context, CL_MEM_USE_HOST_PTR, buffer, &code) && code == CL_INVALID_VALUE);
    CHECK(!clCreateFromGLTexture(context, 0, GL_TEXTURE_3D, 0, texture, &code) && code == CL_INVALID_GL_OBJECT);
    CHECK(!clCreateFromGLTexture(context, 0, GL_TEXTURE_CUBE_MAP, 0, texture, &code) && code == CL_INVALID_VALUE);
    CHECK(!clCreateFromGLTexture(context, 0, GL_TEXTURE_2D, 5, texture, &code) && code == CL_INVALID_MIP_LEVEL);
    CHECK(!clCreateFromGLTexture(context, 0, GL_TEXTURE_2D, 0, depth, &code) && code == CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    CHECK(!clCreateFromGLRenderbuffer(context, 0, 0, &code) && code == CL_INVALID_GL_OBJECT);

    cl_mem plain = clCreateBuffer(context, 0, 4, NULL, NULL);
    CHECK(clEnqueueAcquireGLObjects(queues[0], 1, &plain, 0, NULL, NULL) == CL_INVALID_GL_OBJECT);
    CHECK(clEnqueueAcquireGLObjects(queues[0], 1, NULL, 0, NULL, NULL) == CL_INVALID_VALUE);
    CHECK(clGetGLObjectInfo(plain, NULL, NULL) == CL_INVALID_GL_OBJECT && clReleaseMemObject(plain) == 0);
    cl_context other = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    CHECK(!clCreateFromGLBuffer(other, 0, buffer, &code) && code == CL_INVALID_CONTEXT);
    cl_context_properties wrong[] = {CL_GL_CONTEXT_KHR, (intptr_t)calloc(1, 4096), properties[2], properties[3], 0};
    CHECK(!clCreateContext(wrong, 1, &device, NULL, NULL, &code) && code == CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
    wrong[2] = CL_WGL_HDC_KHR;
    CHECK(!clCreateContext(wrong, 1, &device, NULL, NULL, &code) && code == CL_INVALID_OPERATION);
}

int main(int argc, char **argv)
{
    cl_platform_id platform;
    cl_device_id devices[2];
    size_t size;
    open_gl(argv[argc - 1]);
    CHECK(clGetPlatformIDs(1, &platform, NULL) == 0);
    properties[4] = CL_CONTEXT_PLATFORM, properties[5] = (intptr_t)platform;
    clGetGLContextInfoKHR_fn ask = clGetExtensionFunctionAddressForPlatform(platform, "clGetGLContextInfoKHR");
    CHECK(ask(properties, CL_DEVICES_FOR_GL_CONTEXT_KHR, sizeof devices, devices, &size) == 0 && size == sizeof devices);
    CHECK((context = clCreateContext(properties, 2, devices, NULL, NULL, NULL)));
    for (int i = 0; i < 2; i++)
        queues[i] = clCreateCommandQueueWithProperties(context, devices[i], NULL, NULL);
    buffers();
    images();
    mistakes(devices[0]);
    /* Programs end in this order too. */
    close_gl();
    CHECK(!(clReleaseCommandQueue(queues[0]) | clReleaseCommandQueue(queues[1]) | clReleaseContext(context)));
    return puts("done") < 0;
}
