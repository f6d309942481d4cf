// CLETE: expressions of whole clvectors and clmulti_arrays. Their headers include this one.
//
// An operator builds a node, and an assignment evaluates the tree: in one loop on the host, or as one kernel. A node has
//   value_type          the type of an element, by C++'s rules, which are OpenCL C's too
//   fit(shape)          checks the operands against the result's shape
//   operator[](index)   an element, on the host
//   print(kernel)       the same in OpenCL C
#ifndef STDCL_CLETE_H
#define STDCL_CLETE_H

#include <cmath>
#include <cstddef>
#include <limits>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "stdcl.h"

namespace clete {

template <bool, class T = void> struct only_if {};
template <class T> struct only_if<true, T> {
    typedef T type;
};
template <class> struct exists {
    typedef void type;
};

// In an expression that is never evaluated, a value of this type.
template <class T> T any();

template <class T> std::string name_of()
{
    typedef std::numeric_limits<T> limits;
    if (!limits::is_integer)
        return sizeof(T) == 4 ? "float" : "double";
    const char *name = sizeof(T) == 1 ? "char" : sizeof(T) == 2 ? "short" : sizeof(T) == 4 ? "int" : "long";
    return std::string(limits::is_signed ? "" : "u") + name;
}

struct shape {
    std::size_t rank;
    const std::size_t *extents;

    // The elements in each of those that the first dimensions pick.
    std::size_t elements(std::size_t first = 0) const { return first < rank ? extents[first] * elements(first + 1) : 1; }
};

// The text and the arguments of a kernel, as the nodes write them. It points into the nodes.
class kernel {
public:
    std::ostringstream body;

    template <class T> explicit kernel(T *const &result)
    {
        parameters << "__global " << name_of<T>() << " *result";
        add(&result, sizeof result, STDCL_POINTER);
    }

    template <class T> void array(const T *const &data)
    {
        std::size_t index = 1;
        while (index < list.size() && !is_array(list[index], data))
            index++;
        if (index == list.size()) {
            parameters << ", __global const " << name_of<T>() << " *a" << index;
            add(&data, sizeof data, STDCL_POINTER);
        }
        body << "a" << index;
    }

    // It is an argument, so that one kernel serves every value.
    template <class T> void number(const T &value)
    {
        parameters << ", " << name_of<T>() << " a" << list.size();
        body << "a" << list.size();
        add(&value, sizeof value, STDCL_BYTES);
    }

    bool run(CLCONTEXT *context, std::size_t count)
    {
        std::string text = "__kernel void clete(" + parameters.str() + ")\n{\n    size_t i = get_global_id(0);\n";
        text += "    result[i] = " + body.str() + ";\n}\n";
        if (text.find("double") != std::string::npos)
            text = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" + text;
        add(NULL, 0, STDCL_END);
        return stdcl_evaluate(context, text.c_str(), count, &list[0], list.size()) == 0;
    }

private:
    std::ostringstream parameters;
    std::vector<stdcl_argument> list;

    void add(const void *value, std::size_t size, int kind)
    {
        stdcl_argument argument = {value, size, kind};
        list.push_back(argument);
    }

    static bool is_array(const stdcl_argument &argument, const void *data)
    {
        return argument.kind == STDCL_POINTER && memcmp(argument.value, &data, sizeof data) == 0;
    }
};

// The base of the nodes. What has a clete_node and a clete_operand() is an operand.
template <class Node> struct node {
    typedef Node clete_node;
    const Node &clete_operand() const { return static_cast<const Node &>(*this); }
};

// A container. One of fewer dimensions than the result has the result's first, and repeats along the others.
template <class T, std::size_t Rank> struct array : node<array<T, Rank> > {
    typedef T value_type;
    const T *data;
    std::size_t extents[Rank];
    cl_uint repeats;

    void fit(const shape &result)
    {
        bool fits = Rank <= result.rank && extents[0] >= result.extents[0];
        for (std::size_t d = 1; fits && d < Rank; d++)
            fits = extents[d] == result.extents[d];
        if (!fits || result.elements(Rank) > CL_UINT_MAX)
            throw std::length_error("CLETE: an operand does not have the shape of the result");
        repeats = cl_uint(result.elements(Rank));
    }

    T operator[](std::size_t index) const { return data[repeats == 1 ? index : index / repeats]; }

    void print(kernel &out) const
    {
        out.array(data);
        out.body << (repeats == 1 ? "[i" : "[i / ");
        if (repeats != 1)
            out.number(repeats);
        out.body << "]";
    }
};

template <class T> struct number : node<number<T> > {
    typedef T value_type;
    T value;

    explicit number(T given) : value(given) {}
    void fit(const shape &) {}
    T operator[](std::size_t) const { return value; }
    void print(kernel &out) const { out.number(value); }
};

template <class T, class = void> struct operand {};
template <class T> struct operand<T, typename exists<typename T::clete_node>::type> {
    typedef typename T::clete_node type;
    static type get(const T &value) { return value.clete_operand(); }
};

#define CLETE_NUMBER(T, Stored) \
    template <> struct operand<T> { \
        typedef number<Stored> type; \
        static type get(T value) { return type(static_cast<Stored>(value)); } \
    };
CLETE_NUMBER(bool, int)
CLETE_NUMBER(char, int)
CLETE_NUMBER(signed char, int)
CLETE_NUMBER(unsigned char, int)
CLETE_NUMBER(short, int)
CLETE_NUMBER(unsigned short, int)
CLETE_NUMBER(int, int)
CLETE_NUMBER(unsigned, unsigned)
CLETE_NUMBER(long, long)
CLETE_NUMBER(unsigned long, unsigned long)
CLETE_NUMBER(long long, long long)
CLETE_NUMBER(unsigned long long, unsigned long long)
CLETE_NUMBER(float, float)
CLETE_NUMBER(double, double)
CLETE_NUMBER(long double, double)
#undef CLETE_NUMBER

template <class T, class = void> struct is_operand {
    static const bool value = false;
};
template <class T> struct is_operand<T, typename exists<typename operand<T>::type>::type> {
    static const bool value = true;
};

// Containers compare with each other as those of the standard library do, as wholes.
template <class T, class = void> struct is_container {
    static const bool value = false;
};
template <class T> struct is_container<T, typename exists<typename T::iterator>::type> {
    static const bool value = true;
};

// The type of a function of real numbers.
template <class A, class B = A> struct real {
    typedef double type;
};
template <> struct real<float, float> {
    typedef float type;
};

// Operation has a template, of, with the result's type, apply and print.
template <class Operation, class A> struct unary : node<unary<Operation, A> > {
    typedef typename Operation::template of<typename A::value_type> operation;
    typedef typename operation::type value_type;
    A a;

    explicit unary(const A &first) : a(first) {}
    void fit(const shape &result) { a.fit(result); }
    value_type operator[](std::size_t index) const { return operation::apply(a[index]); }
    void print(kernel &out) const { operation::print(out, a); }
};

template <class Operation, class A, class B> struct binary : node<binary<Operation, A, B> > {
    typedef typename Operation::template of<typename A::value_type, typename B::value_type> operation;
    typedef typename operation::type value_type;
    A a;
    B b;

    binary(const A &first, const B &second) : a(first), b(second) {}
    void fit(const shape &result) { a.fit(result), b.fit(result); }
    value_type operator[](std::size_t index) const { return operation::apply(a, b, index); }
    void print(kernel &out) const { operation::print(out, a, b); }
};

template <class C, class A, class B> struct choice : node<choice<C, A, B> > {
    typedef __typeof__(any<typename A::value_type>() + any<typename B::value_type>()) value_type;
    C condition;
    A a;
    B b;

    choice(const C &when, const A &first, const B &second) : condition(when), a(first), b(second) {}
    void fit(const shape &result) { condition.fit(result), a.fit(result), b.fit(result); }
    value_type operator[](std::size_t i) const { return condition[i] ? value_type(a[i]) : value_type(b[i]); }

    void print(kernel &out) const
    {
        out.body << "(", condition.print(out);
        out.body << " != 0 ? ", a.print(out);
        out.body << " : ", b.print(out);
        out.body << ")";
    }
};

// For each element, a if the condition holds, and otherwise b.
template <class C, class A, class B>
choice<typename operand<C>::type, typename operand<A>::type, typename operand<B>::type> where(const C &condition,
                                                                                              const A &a, const B &b)
{
    typedef choice<typename operand<C>::type, typename operand<A>::type, typename operand<B>::type> result;
    return result(operand<C>::get(condition), operand<A>::get(a), operand<B>::get(b));
}

// Only argument-dependent lookup finds the functions below, so they never apply to plain numbers.
#define CLETE_UNARY(Operation, function, Result, value, before) \
    struct Operation { \
        template <class T> struct of { \
            typedef Result type; \
            static type apply(T a) { return value; } \
            template <class A> static void print(kernel &out, const A &a) \
            { \
                out.body << before; \
                a.print(out); \
                out.body << ")"; \
            } \
        }; \
    }; \
    template <class A> unary<Operation, typename A::clete_node> function(const A &a) \
    { \
        return unary<Operation, typename A::clete_node>(a.clete_operand()); \
    }

#define CLETE_BINARY(Operation, function, allowed, Result, value, before, between) \
    struct Operation { \
        template <class T, class U> struct of { \
            typedef Result type; \
            template <class A, class B> static type apply(const A &a, const B &b, std::size_t i) { return value; } \
            template <class A, class B> static void print(kernel &out, const A &a, const B &b) \
            { \
                out.body << before; \
                a.print(out); \
                out.body << between; \
                b.print(out); \
                out.body << ")"; \
            } \
        }; \
    }; \
    template <class A, class B> \
    typename only_if<allowed, binary<Operation, typename operand<A>::type, typename operand<B>::type> >::type \
    function(const A &a, const B &b) \
    { \
        typedef binary<Operation, typename operand<A>::type, typename operand<B>::type> result; \
        return result(operand<A>::get(a), operand<B>::get(b)); \
    }

#define CLETE_COMMA ,
#define CLETE_CAST "(" << name_of<type>() << ")"
#define CLETE_SIGN(Operation, sign) \
    CLETE_UNARY(Operation, operator sign, __typeof__(+sign any<T>()), sign a, "(" #sign)
#define CLETE_OPERATOR(Operation, sign, allowed) \
    CLETE_BINARY(Operation, operator sign, allowed, __typeof__(+(any<T>() sign any<U>())), a[i] sign b[i], "(", \
                 " " #sign " ")
#define CLETE_COMPARISON(Operation, sign) \
    CLETE_OPERATOR(Operation, sign, !(is_container<A>::value && is_container<B>::value))
#define CLETE_FUNCTION(name) \
    CLETE_UNARY(name##_function, name, typename real<T>::type, \
                sizeof(type) == 4 ? type(::name##f(float(a))) : type(::name(double(a))), #name "(" CLETE_CAST)
#define CLETE_FUNCTION_OF_TWO(name) \
    CLETE_BINARY(name##_function, name, true, typename real<T CLETE_COMMA U>::type, \
                 sizeof(type) == 4 ? type(::name##f(float(a[i]), float(b[i]))) \
                                   : type(::name(double(a[i]), double(b[i]))), \
                 #name "(" CLETE_CAST, ", " CLETE_CAST)

CLETE_SIGN(identity, +)
CLETE_SIGN(negate, -)
CLETE_SIGN(logical_not, !)
CLETE_SIGN(complement, ~)
CLETE_OPERATOR(add, +, true)
CLETE_OPERATOR(subtract, -, true)
CLETE_OPERATOR(multiply, *, true)
CLETE_OPERATOR(divide, /, true)
CLETE_OPERATOR(modulo, %, true)
CLETE_OPERATOR(bit_and, &, true)
CLETE_OPERATOR(bit_or, |, true)
CLETE_OPERATOR(bit_xor, ^, true)
CLETE_OPERATOR(shift_left, <<, true)
CLETE_OPERATOR(shift_right, >>, true)
CLETE_OPERATOR(logical_and, &&, true)
CLETE_OPERATOR(logical_or, ||, true)
CLETE_COMPARISON(less, <)
CLETE_COMPARISON(less_or_equal, <=)
CLETE_COMPARISON(greater, >)
CLETE_COMPARISON(greater_or_equal, >=)
CLETE_COMPARISON(equal, ==)
CLETE_COMPARISON(not_equal, !=)
CLETE_FUNCTION(acos)
CLETE_FUNCTION(asin)
CLETE_FUNCTION(atan)
CLETE_FUNCTION(ceil)
CLETE_FUNCTION(cos)
CLETE_FUNCTION(cosh)
CLETE_FUNCTION(exp)
CLETE_FUNCTION(fabs)
CLETE_FUNCTION(floor)
CLETE_FUNCTION(log)
CLETE_FUNCTION(log10)
CLETE_FUNCTION(sin)
CLETE_FUNCTION(sinh)
CLETE_FUNCTION(sqrt)
CLETE_FUNCTION(tan)
CLETE_FUNCTION(tanh)
CLETE_FUNCTION_OF_TWO(atan2)
CLETE_FUNCTION_OF_TWO(fmax)
CLETE_FUNCTION_OF_TWO(fmin)
CLETE_FUNCTION_OF_TWO(fmod)
CLETE_FUNCTION_OF_TWO(pow)

#undef CLETE_UNARY
#undef CLETE_BINARY
#undef CLETE_COMMA
#undef CLETE_CAST
#undef CLETE_SIGN
#undef CLETE_OPERATOR
#undef CLETE_COMPARISON
#undef CLETE_FUNCTION
#undef CLETE_FUNCTION_OF_TWO

// Where expressions run if the program has asked for kernels and named no context.
inline CLCONTEXT *default_context() { return stdgpu ? stdgpu : stdcpu ? stdcpu : stddev; }

// With no context, or if the device fails and has said why, the host does the work.
template <class T, std::size_t Rank, class Operand>
void assign(CLCONTEXT *context, const array<T, Rank> &target, const Operand &value)
{
    shape whole = {Rank, target.extents};
    std::size_t count = whole.elements();
    typename operand<Operand>::type tree = operand<Operand>::get(value);
    tree.fit(whole);
    T *result = const_cast<T *>(target.data);
    if (context && count) {
        kernel out(result);
        tree.print(out);
        if (out.run(context, count))
            return;
    }
    for (std::size_t index = 0; index < count; index++)
        result[index] = static_cast<T>(tree[index]);
}

// The base of the containers, which brings them this namespace's functions.
template <class Container> struct assignable {
#define CLETE_UPDATE(update, sign) \
    template <class A> typename only_if<is_operand<A>::value, Container &>::type operator update(const A &a) \
    { \
        Container &self = static_cast<Container &>(*this); \
        return self = self sign a; \
    }
    CLETE_UPDATE(+=, +)
    CLETE_UPDATE(-=, -)
    CLETE_UPDATE(*=, *)
    CLETE_UPDATE(/=, /)
    CLETE_UPDATE(%=, %)
    CLETE_UPDATE(&=, &)
    CLETE_UPDATE(|=, |)
    CLETE_UPDATE(^=, ^)
    CLETE_UPDATE(<<=, <<)
    CLETE_UPDATE(>>=, >>)
#undef CLETE_UPDATE
};

} // namespace clete

#endif
