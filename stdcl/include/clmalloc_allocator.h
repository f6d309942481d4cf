// What clvector and clmulti_array share: memory from clmalloc, and STDCL's calls as methods.
#ifndef STDCL_CLMALLOC_ALLOCATOR_H
#define STDCL_CLMALLOC_ALLOCATOR_H

#include <cstddef>
#include <new>

#include "stdcl.h"

// Its memory is detached.
template <class T> class clmalloc_allocator {
public:
    typedef T value_type;
    typedef T *pointer;
    typedef const T *const_pointer;
    typedef T &reference;
    typedef const T &const_reference;
    typedef std::size_t size_type;
    typedef std::ptrdiff_t difference_type;
    template <class U> struct rebind {
        typedef clmalloc_allocator<U> other;
    };

    clmalloc_allocator() {}
    template <class U> clmalloc_allocator(const clmalloc_allocator<U> &) {}

    T *allocate(size_type count, const void * = NULL)
    {
        void *memory = count <= max_size() ? clmalloc(NULL, count * sizeof(T), CL_MEM_DETACHED) : NULL;
        if (!memory)
            throw std::bad_alloc();
        return static_cast<T *>(memory);
    }

    void deallocate(T *memory, size_type)
    {
        if (memory)
            clfree(memory);
    }

    size_type max_size() const { return size_type(-1) / 2 / sizeof(T); }
    T *address(T &value) const { return &value; }
    const T *address(const T &value) const { return &value; }
    void construct(T *place, const T &value = T()) { new (static_cast<void *>(place)) T(value); }
    void destroy(T *place) { place->~T(); }
    template <class U> bool operator==(const clmalloc_allocator<U> &) const { return true; }
    template <class U> bool operator!=(const clmalloc_allocator<U> &) const { return false; }
};

// Container has stdcl_storage(). A container that grows gets new memory, which is attached when it is next used.
template <class Container> class stdcl_container {
public:
    stdcl_container() : context(NULL) {}

    int clmattach(CLCONTEXT *cp)
    {
        if (context || !clgetndev(cp))
            return ::clmattach(cp, device_memory());
        context = cp;
        return follow();
    }

    int clmdetach()
    {
        context = NULL;
        return storage() ? ::clmdetach(storage()) : 0;
    }

    cl_event clmsync(CLCONTEXT *cp, unsigned int devnum, int flags)
    {
        return ::clmsync(cp, devnum, device_memory(), flags);
    }

    int clarg_set_global(CLCONTEXT *cp, cl_kernel krn, unsigned int argnum) const
    {
        return ::clarg_set_global(cp, krn, argnum, device_memory());
    }

    // What STDCL's functions take for this container.
    void *device_memory() const
    {
        follow();
        return storage();
    }

protected:
    // A copy has memory of its own, and an assignment changes only the elements.
    stdcl_container(const stdcl_container &) : context(NULL) {}
    stdcl_container &operator=(const stdcl_container &) { return *this; }

    CLCONTEXT *context;

private:
    void *storage() const { return const_cast<void *>(static_cast<const Container *>(this)->stdcl_storage()); }

    int follow() const
    {
        if (!context || !storage() || stdcl_context_of(storage()) == context)
            return 0;
        ::clmdetach(storage());
        return ::clmattach(context, storage());
    }
};

#endif
