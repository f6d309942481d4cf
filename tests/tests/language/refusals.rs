//! Programs that the specification forbids, and the messages that they get.

use epicl_tests::{Device, cpu, epiphany, on_both};

/// A source with `@` before the place of its first error, and part of the message.
type Case = (&'static str, &'static str);

const IN_A_KERNEL: &[Case] = &[
    ("int a = @b;", "undeclared identifier 'b'"),
    ("@missing(1);", "undeclared function 'missing'"),
    ("@flaot x;", "unknown type name 'flaot'"),
    ("int a = 1@\nint b;", "expected ';'"),
    ("int a; int @a;", "redefinition of 'a'"),
    ("int a = @08;", "invalid digit"),
    ("int a = @0x100000000000000000000000000000000;", "too large"),
    ("char c = @\"open;", "missing the closing \""),
    ("int a = 1 @` 2;", "stray '`'"),
    ("float4 v; int4 i = @v;", "use convert_int4"),
    ("float4 v; int4 i = @(int4)v;", "cannot convert 'float4' to 'int4'"),
    ("float4 a; float3 b; a @+ b;", "invalid operands"),
    ("int4 a; a @* 1.5f;", "greater rank"),
    ("float4 a; double d; a @* d;", "greater rank"),
    ("uchar4 a; a @+ 1;", "greater rank than the elements of 'uchar4'; cast it to 'uchar'"),
    ("float4 a; a @*= 0.5;", "greater rank"),
    ("int4 a; *p @? a : 1u;", "greater rank"),
    ("float f; @f ? 1 : 2;", "condition of '?:' cannot be 'float'"),
    ("@convert_int4(1.0f);", "no overload matches"),
    ("int a = @p;", "without a cast"),
    ("p = @5;", "without a cast"),
    ("local int **a; global int **b; a = @b;", "address spaces differ"),
    ("@restrict int *a;", "only a pointer can be 'restrict'"),
    ("int @generic;", "reserved word"),
    ("int @image2d_t;", "reserved word"),
    ("@sizeof(void);", "has no size"),
    ("sampler_t s = @1L;", "cannot convert"),
    ("@(sampler_t)1;", "cannot convert"),
    ("@(local int){1};", "always in the private address space"),
    ("for (@typedef int t;;) {}", "cannot have a storage class"),
    ("extern constant int @a = 1;", "cannot have an initializer"),
    ("static void @f(void);", "static inside a function"),
    ("@enum missing e;", "has not been defined"),
    ("inline typedef int @t;", "only a function"),
    ("int @a[const 2];", "only a parameter's first brackets"),
    ("__attribute__((opencl_unroll_hint)) @if (*p) {}", "expected a loop"),
    ("float4 v = @(float4)(1, 2, 3);", "needs 4 components, not 3"),
    ("float2 v; v.@z;", "no component 'z'"),
    ("float4 v; v.@xg;", "no component 'xg'"),
    ("float4 v; v.xx @= 1;", "repeats a component"),
    ("float4 v; @&v.x;", "address of a vector's component"),
    ("float4 v; @v++;", "do not take 'float4'"),
    ("int4 v; if (@v) {}", "use any() or all()"),
    ("1.0f @% 2;", "invalid operands"),
    ("@as_int(1L);", "one size"),
    ("@max(1, 2u);", "more than one overload"),
    ("float4 v; @cross(v.xy, v.xy);", "no overload matches the call 'cross(float2, float2)'"),
    ("@get_global_id();", "takes 1 argument, not 0"),
    ("const int a = 1; a @= 2;", "const object"),
    ("constant int a = 1; a@++;", "constant address space"),
    ("int *q = @p;", "address spaces differ"),
    ("@(local int *)p;", "address spaces differ"),
    ("global int @a;", "cannot be in the global address space"),
    ("static int @a;", "program_scope_global_variables"),
    ("local int @a = 1;", "cannot have an initializer"),
    ("{ local int @a; }", "outermost block of a kernel"),
    ("@register int a;", "no storage class"),
    ("int n = 2; int a[@n];", "variable length"),
    ("int a[2] = {@[2] = 1};", "no element 2"),
    ("@__asm__(\"nop\");", "inline assembly"),
    ("@break;", "not inside a loop"),
    ("goto @nowhere;", "undeclared label"),
    ("@goto in; ({ in: 1; });", "into a statement expression"),
    ("switch (*p) { case 1: @case 1:; }", "duplicate case value 1"),
    ("@return 1;", "cannot return a value"),
    ("@printf(p);", "first argument of printf"),
    ("@generic int *q;", "-cl-std=CL3.0"),
    ("@work_group_reduce_add(1);", "-cl-std=CL3.0"),
];

const PROGRAMS: &[Case] = &[
    ("kernel int @k() { return 0; }", "must return void"),
    ("kernel void k(int *@p) {}", "global, constant or local"),
    ("kernel void k(global int *global *@p) {}", "pointer to a pointer"),
    ("kernel void k(bool @b) {}", "cannot have the type 'bool'"),
    ("kernel void k(size_t @n) {}", "cannot have the type 'size_t'"),
    ("typedef size_t count; kernel void k(count @n) {}", "cannot have the type 'count'"),
    ("struct s { ptrdiff_t n[2]; }; kernel void k(struct s @a) {}", "a member of type 'ptrdiff_t'"),
    ("private int @f();", "cannot have an address space"),
    ("sampler_t @f();", "cannot return"),
    ("typedef write_only image2d_t out; void f(@read_only out i);", "more than one access qualifier"),
    ("void f(image2d_t a, image2d_t b, int c) { c @? a : b; }", "invalid operands"),
    ("void f(int a, int @a);", "redefinition of the parameter"),
    ("void f(@inline int a);", "cannot be 'kernel' or 'inline'"),
    ("void f(); static void @f() {}", "first declared without 'static'"),
    ("extern constant int a; static constant int @a = 1;", "first declared without 'static'"),
    ("extern constant int a; extern volatile constant int @a;", "conflicting types"),
    ("__attribute__((reqd_work_group_size(1, 1, 1))) constant int @a = 1;", "only a kernel can have"),
    ("__attribute__((@vec_type_hint(bool))) kernel void k() {}", "vec_type_hint"),
    ("union u { int a, @b[]; };", "a member cannot have the type"),
    ("void f(global int @n) {}", "private address space"),
    ("void f() { local int @a; }", "outermost block of a kernel"),
    ("void f(int, @...);", "variadic"),
    ("void (*@f)(int);", "no pointers to functions"),
    ("int f(int); float @f(int);", "conflicting types"),
    ("void f() {} void @f() {}", "redefinition"),
    ("struct s { int @a : 3; };", "bit-fields"),
    ("struct s { int a, @a; };", "duplicate member"),
    ("struct s { image2d_t @i; };", "a member cannot have the type"),
    ("int @a = 1;", "is 'constant' missing?"),
    ("constant int @a;", "needs an initializer"),
    ("int f(); constant int a = @f();", "not a constant"),
    ("kernel void k(@read_write image2d_t i) {}", "-cl-std=CL3.0"),
    ("kernel void k(write_only image2d_t i, sampler_t s) { @read_imagef(i, s, (int2)0); }", "no overload"),
    ("kernel void k(@pipe int p) {}", "__opencl_c_pipes"),
    ("void f(); kernel void k() { @f(); }", "f"),
    ("@_Static_assert(sizeof(long) == 4, \"narrow\");", "static assertion failed: narrow"),
    ("#@error stop here", "#error stop here"),
    ("#include @\"absent.h\"", "cannot find the include file 'absent.h'"),
    ("#@if 1\n", "no #endif"),
    ("#@else", "without #if"),
    ("#if 1 @/ 0\n#endif", "division by zero"),
    ("int f(int) __attribute__((@weakref(\"g\")));", "the attribute 'weakref' is not supported"),
    ("typedef int t __attribute__((mode(@V4SI)));", "machine mode"),
    ("#@pragma redefine_extname a b", "not supported"),
    ("#@pragma STDC FENV_ROUND FE_UPWARD", "rounding mode"),
    ("#@pragma GCC error \"stop\"", "stop"),
    ("enum e : char { @A = 128 };", "cannot hold"),
    ("#@unknown", "unknown directive"),
    ("#define F(a, b) a\n@F(1)", "takes 2 arguments, not 1"),
    ("#define F(a) a ## +\n@F(x)", "not one token"),
    ("#define BAD (1 + nothing)\n\nconstant int a = @BAD;", "undeclared identifier 'nothing'"),
    ("#define ID(x) x\nconstant int a = ID(\n  @nothing);", "undeclared identifier 'nothing'"),
    ("/* one\ntwo */ constant int a = \\\n\t@b;", "undeclared identifier 'b'"),
    ("\n@/* open", "unterminated comment"),
];

const IN_VERSION_3: &[Case] = &[
    ("kernel void k(size_t @n) {}", "cannot have the type 'size_t'"),
    ("void f(int *any) { global int *p = @any; }", "address spaces differ"),
    ("void f(constant int *p) { @(int *)p; }", "address spaces differ"),
    ("void f(local int **a, int **b) { b = @a; }", "address spaces differ"),
    ("void f(atomic_int *a) { *a @= 1; }", "use atomic_store"),
    ("void f() { atomic_int @a = ATOMIC_VAR_INIT(1); }", "needs atomic_init"),
    ("void f(read_write image2d_t i, sampler_t s) { @read_imagef(i, s, (int2)0); }", "no overload"),
    ("int @pipe;", "reserved word"),
];

/// What is wrong with the log, if anything.
fn complaint(device: &Device, marked: &str, options: &str, message: &str) -> Option<String> {
    let (before, _) = marked.split_once('@').unwrap();
    let place = format!(":{}:{}: error: ", before.split('\n').count(), before.rsplit('\n').next().unwrap().len() + 1);
    let log = device.build_failure(marked.replace('@', ""), options);
    let first = log.lines().find(|line| line.contains("error")).unwrap_or_default();
    (!first.split_once(&place).is_some_and(|(_, text)| text.contains(message))).then(|| format!("{marked}\n{log}"))
}

#[test]
fn each_fault_is_named_at_its_place() {
    let device = cpu();
    let bodies =
        IN_A_KERNEL.iter().map(|(body, message)| (format!("kernel void k(global int *p) {{ {body} }}"), message));
    let sources = bodies.chain(PROGRAMS.iter().map(|(source, message)| (source.to_string(), message)));
    let mut complaints: Vec<_> =
        sources.filter_map(|(source, message)| complaint(&device, &source, "", message)).collect();
    complaints.extend(
        IN_VERSION_3.iter().filter_map(|(source, message)| complaint(&device, source, "-cl-std=CL3.0", message)),
    );
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn a_feature_that_the_device_lacks_is_named() {
    assert_eq!(complaint(&epiphany(), "kernel void k(read_only @image2d_t i) {}", "", "__opencl_c_images"), None);
}

#[test]
fn the_log_has_every_error_with_its_line_and_a_caret() {
    let source = "kernel void k(global int *p) {\n\tp[0] = first;\n#line 40 \"other.cl\"\n  /* é */ p[1] = second;\n}";
    let log = "<source>:2:9: error: use of undeclared identifier 'first'\n\tp[0] = first;\n\t       ^\n\
               other.cl:40:18: error: use of undeclared identifier 'second'\n  /* é */ p[1] = second;\n                 ^\n";
    on_both(|device| assert_eq!(device.build_failure(source, "-DA=1 -DB=2"), log));
}

#[test]
fn warnings_can_be_silenced_or_made_errors() {
    let (device, source) = (cpu(), "kernel void k(global int *p) { global float *q = p; }");
    assert!(device.program(source, "").log().contains(":1:50: warning: "));
    assert_eq!(device.program(source, "-w").log(), "");
    assert!(device.build_failure(source, "-Werror").contains(":1:50: error: "));
}

#[test]
fn recursion_is_refused() {
    let source =
        "int f(int n) { return n > 1 ? f(n - 1) + f(n - 2) : n; }\nkernel void k(global int *p) { *p = f(*p); }";
    assert!(cpu().build_failure(source, "").contains("recurs"));
}
