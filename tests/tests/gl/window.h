/* An OpenGL context with nothing to draw on, from the binding that is named: egl, gles or glx. */
#define GL_GLEXT_PROTOTYPES
#include <CL/cl_gl.h>
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glx.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(holds) ((holds) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #holds), exit(1)))

static cl_context_properties properties[7] = {CL_GL_CONTEXT_KHR};

static void open_gl(const char *binding)
{
    if (strcmp(binding, "glx") == 0) {
        Display *display = XOpenDisplay(NULL);
        int count, wanted[] = {GLX_DRAWABLE_TYPE, GLX_PBUFFER_BIT, None};
        int size[] = {GLX_PBUFFER_WIDTH, 1, GLX_PBUFFER_HEIGHT, 1, None};
        CHECK(display);
        GLXFBConfig config = *glXChooseFBConfig(display, 0, wanted, &count);
        GLXContext context = glXCreateNewContext(display, config, GLX_RGBA_TYPE, NULL, True);
        GLXPbuffer surface = glXCreatePbuffer(display, config, size);
        CHECK(glXMakeContextCurrent(display, surface, surface, context));
        properties[1] = (intptr_t)context, properties[2] = CL_GLX_DISPLAY_KHR, properties[3] = (intptr_t)display;
    } else {
        EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
        CHECK(eglInitialize(display, NULL, NULL) && eglBindAPI(strcmp(binding, "gles") ? EGL_OPENGL_API : EGL_OPENGL_ES_API));
        EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 2, EGL_NONE};
        EGLContext context = eglCreateContext(display, NULL, NULL, version);
        CHECK(context && eglMakeCurrent(display, NULL, NULL, context));
        properties[1] = (intptr_t)context, properties[2] = CL_EGL_DISPLAY_KHR, properties[3] = (intptr_t)display;
    }
}

static void close_gl(void)
{
    void *context = (void *)properties[1], *display = (void *)properties[3];
    if (properties[2] == CL_GLX_DISPLAY_KHR) {
        glXMakeContextCurrent(display, None, None, NULL);
        glXDestroyContext(display, context);
        XCloseDisplay(display);
    } else {
        CHECK(eglMakeCurrent(display, NULL, NULL, NULL) && eglTerminate(display));
    }
}

static GLuint new_buffer(const void *bytes, size_t size)
{
    GLuint name;
    glGenBuffers(1, &name);
    glBindBuffer(GL_ARRAY_BUFFER, name);
    glBufferData(GL_ARRAY_BUFFER, size, bytes, GL_STATIC_DRAW);
    return name;
}

static int buffer_holds(const void *bytes, size_t size)
{
    int holds = memcmp(glMapBufferRange(GL_ARRAY_BUFFER, 0, size, GL_MAP_READ_BIT), bytes, size) == 0;
    return glUnmapBuffer(GL_ARRAY_BUFFER) && holds;
}

static GLuint new_texture(GLenum target)
{
    GLuint name;
    glGenTextures(1, &name);
    glBindTexture(target, name);
    return name;
}

static void bind_new_framebuffer(void)
{
    GLuint name;
    glGenFramebuffers(1, &name);
    glBindFramebuffer(GL_FRAMEBUFFER, name);
}
