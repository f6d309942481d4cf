#include <stdcl.h>

#include "window.h"

int main(int argc, char **argv)
{
    void *handle = clsopen(stdgpu, "kernel void twice(global int *p) { p[get_global_id(0)] *= 2; }", 0);
    clndrange_t range = clndrange_init1d(0, 3, 1);
    open_gl(argv[argc - 1]);

    int *numbers = clglmalloc(stdgpu, new_buffer((int[]){1, 2, 3}, 12), 0, 0, CL_MEM_GLBUF);
    CHECK(clsizeofmem(numbers) == 12 && clglmsync(stdgpu, 0, numbers, CL_MEM_CLBUF | CL_EVENT_NOWAIT));
    CHECK(clforka(stdgpu, 0, clsym(stdgpu, handle, "twice", 0), &range, CL_EVENT_NOWAIT, numbers));
    CHECK(clglmsync(stdgpu, 0, numbers, CL_MEM_GLBUF) && buffer_holds((int[]){2, 4, 6}, 12));
    CHECK(clmsync(stdgpu, 0, numbers, CL_MEM_HOST) && numbers[2] == 6);

    GLuint texture = new_texture(GL_TEXTURE_2D);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_R32F, 1, 2);
    float *pixels = clglmalloc(stdcpu, texture, GL_TEXTURE_2D, 0, CL_MEM_GLTEX2D), seen;
    CHECK(clsizeofmem(pixels) == 8);
    pixels[0] = 0, pixels[1] = 0.25f;
    CHECK(clmsync(stdcpu, 0, pixels, CL_MEM_DEVICE) && clglmsync(stdcpu, 0, pixels, CL_MEM_GLBUF));
    bind_new_framebuffer();
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    glReadPixels(0, 1, 1, 1, GL_RED, GL_FLOAT, &seen);
    CHECK(seen == 0.25f && clfree(pixels) == 0);

    close_gl();
    CHECK(clfree(numbers) == 0);
    return puts("done") < 0;
}
