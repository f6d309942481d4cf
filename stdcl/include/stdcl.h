/* STDCL, COPRTHR's interface to OpenCL devices, as epicl offers it. Link with -lstdcl.
 *
 * A call that fails prints why on standard error, sets errno and oclerrno, and returns null, 0 for a size, or -1.
 * The header suits gcc and clang, from C89 and C++98 with GNU extensions. Names that begin with stdcl_ or STDCL_ are
 * its own, but for stdcl_init. */
#ifndef STDCL_H
#define STDCL_H

#ifdef __OPENCL_VERSION__
#include "stdcl_kernel.h"
#else

/* Programs count on getting the C library's headers from this one. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
#include <CL/cl_gl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* OpenCL's code for the last failure. */
extern int oclerrno;

/* Contexts */

/* ctx and cmdq are null until stdcl_init, or the first call that loads a kernel, attaches memory or names a device. */
typedef struct stdcl_context {
    cl_platform_id platformid;
    cl_context ctx;
    cl_uint ndev;
    cl_device_id *dev;
    cl_command_queue *cmdq;
} CLCONTEXT, CONTEXT;

/* Each is null if it has no device. */
extern CLCONTEXT *stddev, *stdcpu, *stdgpu, *stdacc, *stdrpu, *stdnpu;

struct clstat_info {
    cl_uint ndev;
    char platform_name[256], platform_vendor[256], platform_version[256];
};

struct cldev_info {
    cl_device_type dev_type;
    cl_ulong dev_global_mem_sz, dev_max_mem_alloc_sz, dev_local_mem_sz;
    size_t dev_max_wg_sz;
    cl_uint dev_max_core, dev_max_freq, dev_addr_bits;
    cl_bool dev_img_sup;
    char dev_name[256], dev_vendor[256], dev_version[256], dev_drv_version[256];
    char dev_extensions[4096];
};

int stdcl_init(void);
cl_uint clgetndev(CLCONTEXT *cp);
int clstat(CLCONTEXT *cp, struct clstat_info *info);
/* Fills one entry for each device. */
int clgetdevinfo(CLCONTEXT *cp, struct cldev_info *info);

static __inline__ void clfreport_devinfo(FILE *file, size_t ndev, const struct cldev_info *info)
{
    size_t i;
    for (i = 0; info && i < ndev; i++, info++) {
        const char *type = info->dev_type & CL_DEVICE_TYPE_CPU ? "CPU" : "accelerator";
        fprintf(file, "device %lu: %s (%s)\n  %s, %s, driver %s\n", (unsigned long)i, info->dev_name,
                info->dev_type & CL_DEVICE_TYPE_GPU ? "GPU" : type, info->dev_vendor, info->dev_version,
                info->dev_drv_version);
        fprintf(file, "  %u compute units at %u MHz, %u-bit addresses, work-groups of up to %lu, %s\n",
                info->dev_max_core, info->dev_max_freq, info->dev_addr_bits, (unsigned long)info->dev_max_wg_sz,
                info->dev_img_sup ? "images" : "no images");
        fprintf(file, "  %lu MB of global memory, %lu KB of local memory\n",
                (unsigned long)(info->dev_global_mem_sz >> 20), (unsigned long)(info->dev_local_mem_sz >> 10));
    }
}

/* Events. A call waits unless it has CL_EVENT_NOWAIT. With CL_EVENT_NORELEASE its event is the caller's to release. */

#define CL_EVENT_WAIT (1 << 24)
#define CL_EVENT_NOWAIT (1 << 25)
#define CL_EVENT_NORELEASE (1 << 26)
#define CL_EVENT_RELEASE 0
#define CL_KERNEL_EVENT (1 << 27)
#define CL_MEM_EVENT (1 << 28)
#define CL_ALL_EVENT (CL_KERNEL_EVENT | CL_MEM_EVENT)

int clflush(CLCONTEXT *cp, unsigned int devnum, int flags);
/* Waits for the classes of events in flags, or for all if it names none. The result is always null. */
cl_event clwait(CLCONTEXT *cp, unsigned int devnum, int flags);

/* The dynamic loader. A null handle or file name stands for the objects of clcc that are linked into the program. */

#define CLLD_NOW (1 << 0)
#define CLLD_LAZY (1 << 1)
#define CLLD_NOBUILD (1 << 2)

void *clopen(CLCONTEXT *cp, const char *filename, int flags);
void *clsopen(CLCONTEXT *cp, const char *source, int flags);
void *clbuild(CLCONTEXT *cp, void *handle, const char *options, int flags);
cl_kernel clsym(CLCONTEXT *cp, void *handle, const char *symbol, int flags);
int clclose(CLCONTEXT *cp, void *handle);

/* Memory. The flags of an allocation may also hold CL_MEM_READ_ONLY or CL_MEM_WRITE_ONLY. */

#define CL_MEM_HOST (1 << 16)
#define CL_MEM_DEVICE (1 << 17)
#define CL_MEM_DETACHED (1 << 18)
#define CL_MEM_CLBUF (1 << 19)
#define CL_MEM_GLBUF (1 << 20)
#define CL_MEM_GLTEX2D (1 << 21)
#define CL_MEM_GLTEX3D (1 << 22)
#define CL_MEM_GLRBUF (1 << 23)

#define CL_MCTL_SET_IMAGE2D 1
#define CL_MCTL_SET_USRFLAGS 2
#define CL_MCTL_CLR_USRFLAGS 3

void *clmalloc(CLCONTEXT *cp, size_t size, int flags);
void *clmrealloc(CLCONTEXT *cp, void *ptr, size_t size, int flags);
int clfree(void *ptr);
size_t clsizeofmem(const void *ptr);
int clmattach(CLCONTEXT *cp, void *ptr);
int clmdetach(void *ptr);
cl_event clmsync(CLCONTEXT *cp, unsigned int devnum, void *ptr, int flags);
cl_event clmcopy(CLCONTEXT *cp, unsigned int devnum, const void *src, void *dst, int flags);
void *clglmalloc(CLCONTEXT *cp, cl_GLuint object, cl_GLenum target, cl_GLint miplevel, int flags);
cl_event clglmsync(CLCONTEXT *cp, unsigned int devnum, void *ptr, int flags);

CLCONTEXT *stdcl_context_of(const void *ptr);
int stdcl_mctl(void *ptr, int op, size_t first, size_t second, const cl_image_format *format);

/* clmctl(ptr, CL_MCTL_SET_IMAGE2D, width, height, 0, format) or clmctl(ptr, CL_MCTL_SET_USRFLAGS, flags). It is a macro
 * because programs pass ints for the sizes, and leave the format out. */
#define clmctl(ptr, ...) STDCL_MCTL(ptr, __VA_ARGS__, 0, 0, 0, 0, 0)
#define STDCL_MCTL(ptr, op, first, second, third, format, ...) stdcl_mctl(ptr, op, first, second, format)

static __inline__ int clmctl_va(void *ptr, int op, va_list list)
{
    size_t width, height;
    if (op != CL_MCTL_SET_IMAGE2D)
        return stdcl_mctl(ptr, op, (size_t)va_arg(list, cl_mem_flags), 0, NULL);
    width = va_arg(list, size_t);
    height = va_arg(list, size_t);
    (void)va_arg(list, size_t);
    return stdcl_mctl(ptr, op, width, height, va_arg(list, cl_image_format *));
}

#define cl_float4_x(v) ((v).s[0])
#define cl_float4_y(v) ((v).s[1])
#define cl_float4_z(v) ((v).s[2])
#define cl_float4_w(v) ((v).s[3])

/* Launches */

/* Local sizes of 0 leave the choice to the driver. */
typedef struct clndrange_struct {
    size_t dim;
    size_t gtid_offset[4], gtid[4], ltid[4];
} clndrange_t;

#define STDCL_SIZES(x, y, z) {(size_t)(x), (size_t)(y), (size_t)(z), 0}
#define STDCL_RANGE(dim, o0, g0, l0, o1, g1, l1, o2, g2, l2) \
    (__extension__(clndrange_t){dim, STDCL_SIZES(o0, o1, o2), STDCL_SIZES(g0, g1, g2), STDCL_SIZES(l0, l1, l2)})
/* An offset, a global size and a local size for each dimension. */
#define clndrange_init1d(o0, g0, l0) STDCL_RANGE(1, o0, g0, l0, 0, 0, 0, 0, 0, 0)
#define clndrange_init2d(o0, g0, l0, o1, g1, l1) STDCL_RANGE(2, o0, g0, l0, o1, g1, l1, 0, 0, 0)
#define clndrange_init3d(o0, g0, l0, o1, g1, l1, o2, g2, l2) STDCL_RANGE(3, o0, g0, l0, o1, g1, l1, o2, g2, l2)

/* kind is the value's __builtin_classify_type, or one of the two below. */
struct stdcl_argument {
    const void *value;
    size_t size;
    int kind;
};
#define STDCL_END (-1)
#define STDCL_BYTES (-2)
#define STDCL_POINTER 5

int clarg_set_global(CLCONTEXT *cp, cl_kernel krn, unsigned int argnum, const void *ptr);
int clarg_set_local(CLCONTEXT *cp, cl_kernel krn, unsigned int argnum, size_t size);
cl_event clfork(CLCONTEXT *cp, unsigned int devnum, cl_kernel krn, const clndrange_t *ndr, int flags);

int stdcl_arg_set(CLCONTEXT *cp, cl_kernel krn, unsigned int argnum, const struct stdcl_argument *argument);
cl_event stdcl_forka(CLCONTEXT *cp, unsigned int devnum, cl_kernel krn, const clndrange_t *ndr, int flags,
                     const struct stdcl_argument *list, size_t room);
int stdcl_evaluate(CLCONTEXT *cp, const char *source, size_t count, const struct stdcl_argument *list, size_t room);

/* clarg_set(cp, krn, argnum, value) sets an argument of any type.
 * clforka(cp, devnum, krn, ndr, flags, arguments...) sets up to 32 arguments, and launches the kernel.
 * clexec(cp, devnum, ndr, name, arguments...) does that for a kernel that is linked in, and does not wait. */
#define clexec(cp, devnum, ndr, name, ...) \
    clforka(cp, devnum, clsym(cp, NULL, #name, 0), ndr, CL_EVENT_NOWAIT, ##__VA_ARGS__)

#ifndef __cplusplus

/* The comma makes a pointer of an array. */
#define STDCL_TYPE(x) __typeof__(((void)0, (x)))
#define STDCL_IS(x, type) __builtin_types_compatible_p(STDCL_TYPE(x), type)
#define STDCL_KIND(x) \
    (STDCL_IS(x, struct stdcl_context **) ? STDCL_END \
     : STDCL_IS(x, cl_mem) || STDCL_IS(x, cl_sampler) ? STDCL_BYTES : __builtin_classify_type(x))
#define STDCL_1(x) {(const void *)(STDCL_TYPE(x)[1]){x}, sizeof(STDCL_TYPE(x)), STDCL_KIND(x)}
#define STDCL_4(a, b, c, d) STDCL_1(a), STDCL_1(b), STDCL_1(c), STDCL_1(d)
#define STDCL_16(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p) \
    STDCL_4(a, b, c, d), STDCL_4(e, f, g, h), STDCL_4(i, j, k, l), STDCL_4(m, n, o, p)

/* The arguments are padded with end marks, which are null pointers of a type that no kernel takes. */
#define STDCL_PAD1 (struct stdcl_context **)0
#define STDCL_PAD4 STDCL_PAD1, STDCL_PAD1, STDCL_PAD1, STDCL_PAD1
#define STDCL_PAD12 STDCL_PAD4, STDCL_PAD4, STDCL_PAD4
#define STDCL_EXPAND(macro, ...) macro(__VA_ARGS__)
#define STDCL_FORKA(cp, devnum, krn, ndr, flags, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, \
                    A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P, end, ...) \
    (__extension__ stdcl_forka(cp, devnum, krn, ndr, flags, \
        (struct stdcl_argument[]){STDCL_16(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p), \
                                  STDCL_16(A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P), STDCL_1(end)}, 33))

#define clforka(...) STDCL_EXPAND(STDCL_FORKA, __VA_ARGS__, STDCL_PAD12, STDCL_PAD12, STDCL_PAD12)
#define clarg_set(cp, krn, argnum, ...) \
    (__extension__ stdcl_arg_set(cp, krn, argnum, (struct stdcl_argument[]){STDCL_1((__VA_ARGS__))}))

#else

} /* extern "C" */

extern "C++" {

/* It points to its values, so it lasts for one expression, as temporaries do. */
class stdcl_arguments {
public:
    stdcl_arguments() : count(0) {}

    template <class T> stdcl_arguments &operator,(const T &value)
    {
        stdcl_add(*this, value);
        return *this;
    }

    void add(const void *value, size_t size, int kind)
    {
        stdcl_argument argument = {value, size, kind};
        if (count < room)
            list[count++] = argument;
    }

    void add_pointer(const void *pointer)
    {
        if (count < room)
            add(&(pointers[count] = pointer), sizeof pointer, STDCL_POINTER);
    }

    int set(CLCONTEXT *cp, cl_kernel krn, unsigned int argnum) { return stdcl_arg_set(cp, krn, argnum, list); }

    cl_event fork(CLCONTEXT *cp, unsigned int devnum, cl_kernel krn, const clndrange_t *ndr, int flags)
    {
        add(NULL, 0, STDCL_END);
        return stdcl_forka(cp, devnum, krn, ndr, flags, list, count);
    }

private:
    enum { room = 33 };
    stdcl_argument list[room];
    const void *pointers[room];
    size_t count;
};

template <class T> void stdcl_add(stdcl_arguments &list, const T &value)
{
    list.add(&value, sizeof value, __builtin_classify_type(value));
}
template <class T> void stdcl_add(stdcl_arguments &list, T *const &pointer) { list.add_pointer(pointer); }
inline void stdcl_add(stdcl_arguments &list, const cl_mem &object) { list.add(&object, sizeof object, STDCL_BYTES); }
inline void stdcl_add(stdcl_arguments &list, const cl_sampler &object) { list.add(&object, sizeof object, STDCL_BYTES); }

template <class T> int clarg_set(CLCONTEXT *cp, cl_kernel krn, unsigned int argnum, const T &value)
{
    return (stdcl_arguments(), value).set(cp, krn, argnum);
}

} /* extern "C++" */

#define clforka(cp, devnum, krn, ndr, flags, ...) ((stdcl_arguments(), ##__VA_ARGS__).fork(cp, devnum, krn, ndr, flags))

#endif /* __cplusplus */
#endif /* __OPENCL_VERSION__ */
#endif
