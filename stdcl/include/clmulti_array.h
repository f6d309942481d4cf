// clmulti_array: a boost::multi_array in memory that devices can share.
//
// Define __CLMULTI_ARRAY_FULLAUTO before this header, and each assignment of an expression runs as one kernel.
// __CLMULTI_ARRAY_FULLAUTO_STDCPU, _STDGPU or _STDACC also names the context.
#ifndef STDCL_CLMULTI_ARRAY_H
#define STDCL_CLMULTI_ARRAY_H

#include <algorithm>

#include <boost/multi_array.hpp>

#include "clete.h"
#include "clmalloc_allocator.h"

#if defined(__CLMULTI_ARRAY_FULLAUTO_STDCPU)
#define STDCL_CLMULTI_ARRAY_CONTEXT stdcpu
#elif defined(__CLMULTI_ARRAY_FULLAUTO_STDGPU)
#define STDCL_CLMULTI_ARRAY_CONTEXT stdgpu
#elif defined(__CLMULTI_ARRAY_FULLAUTO_STDACC)
#define STDCL_CLMULTI_ARRAY_CONTEXT stdacc
#elif defined(__CLMULTI_ARRAY_FULLAUTO)
#define STDCL_CLMULTI_ARRAY_CONTEXT clete::default_context()
#else
#define STDCL_CLMULTI_ARRAY_CONTEXT NULL
#endif

template <class T, std::size_t Rank>
class clmulti_array : public boost::multi_array<T, Rank, clmalloc_allocator<T> >,
                      public stdcl_container<clmulti_array<T, Rank> >,
                      public clete::assignable<clmulti_array<T, Rank> > {
    typedef boost::multi_array<T, Rank, clmalloc_allocator<T> > base;

public:
    typedef clete::array<T, Rank> clete_node;

    clmulti_array() {}
    // From extents or another array, as boost::multi_array.
    template <class A> explicit clmulti_array(const A &shape) : base(shape) {}
    template <class A, class Order> clmulti_array(const A &shape, const Order &order) : base(shape, order) {}

    template <class A>
    typename clete::only_if<clete::is_operand<A>::value, clmulti_array &>::type operator=(const A &value)
    {
        clete::assign(STDCL_CLMULTI_ARRAY_CONTEXT, clete_operand(), value);
        return *this;
    }

    // From one of Boost's arrays or views.
    template <class A>
    typename clete::only_if<!clete::is_operand<A>::value, clmulti_array &>::type operator=(const A &other)
    {
        base::operator=(other);
        return *this;
    }

    const void *stdcl_storage() const { return this->data(); }

    clete_node clete_operand() const
    {
        if (!(this->storage_order() == boost::general_storage_order<Rank>(boost::c_storage_order())))
            throw std::invalid_argument("CLETE: an array is not in C's storage order");
        clete_node node = clete_node();
        node.data = this->data();
        std::copy(this->shape(), this->shape() + Rank, node.extents);
        return node;
    }
};

template <class T, std::size_t Rank> void stdcl_add(stdcl_arguments &list, const clmulti_array<T, Rank> &array)
{
    list.add_pointer(array.device_memory());
}

#endif
