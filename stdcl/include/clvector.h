// clvector: a std::vector in memory that devices can share.
//
// Define __CLVECTOR_FULLAUTO before this header, and each assignment of an expression runs as one kernel.
// __CLVECTOR_FULLAUTO_STDCPU, _STDGPU or _STDACC also names the context.
#ifndef STDCL_CLVECTOR_H
#define STDCL_CLVECTOR_H

#include <algorithm>
#include <vector>

#include "clete.h"
#include "clmalloc_allocator.h"

#if defined(__CLVECTOR_FULLAUTO_STDCPU)
#define STDCL_CLVECTOR_CONTEXT stdcpu
#elif defined(__CLVECTOR_FULLAUTO_STDGPU)
#define STDCL_CLVECTOR_CONTEXT stdgpu
#elif defined(__CLVECTOR_FULLAUTO_STDACC)
#define STDCL_CLVECTOR_CONTEXT stdacc
#elif defined(__CLVECTOR_FULLAUTO)
#define STDCL_CLVECTOR_CONTEXT clete::default_context()
#else
#define STDCL_CLVECTOR_CONTEXT NULL
#endif

template <class T>
class clvector : public std::vector<T, clmalloc_allocator<T> >,
                 public stdcl_container<clvector<T> >,
                 public clete::assignable<clvector<T> > {
    typedef std::vector<T, clmalloc_allocator<T> > base;

public:
    typedef clete::array<T, 1> clete_node;

    clvector() {}
    explicit clvector(std::size_t count, const T &value = T()) : base(count, value) {}
    template <class Iterator> clvector(Iterator first, Iterator last) : base(first, last) {}

#if __cplusplus >= 201103L
    clvector(std::initializer_list<T> values) : base(values) {}
    clvector(const clvector &) = default;
    clvector(clvector &&other) noexcept { swap(other); }
    clvector &operator=(const clvector &) = default;
    clvector &operator=(clvector &&) = default;
#endif

    // Sets each element that the vector has.
    template <class A> typename clete::only_if<clete::is_operand<A>::value, clvector &>::type operator=(const A &value)
    {
        clete::assign(STDCL_CLVECTOR_CONTEXT, clete_operand(), value);
        return *this;
    }

    void swap(clvector &other)
    {
        base::swap(other);
        std::swap(this->context, other.context);
    }

    const void *stdcl_storage() const { return this->data(); }

    clete_node clete_operand() const
    {
        clete_node node = clete_node();
        node.data = this->data();
        node.extents[0] = this->size();
        return node;
    }
};

template <class T> void swap(clvector<T> &a, clvector<T> &b) { a.swap(b); }

template <class T> void stdcl_add(stdcl_arguments &list, const clvector<T> &vector)
{
    list.add_pointer(vector.device_memory());
}

#endif
