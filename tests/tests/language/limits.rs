//! The limits of `docs/language.md`, from a host thread with a small stack, in a process that may map 1 GB.

use epicl_tests::{cpu, with_settings};

fn on_a_small_host(test: impl FnOnce() + Send + 'static) {
    with_settings(&[], || {
        let cap = libc::rlimit { rlim_cur: 1_000_000_000, rlim_max: 1_000_000_000 };
        // SAFETY: the limit is a live value of the right type.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &cap) }, 0);
        std::thread::Builder::new().stack_size(128 << 10).spawn(test).unwrap().join().unwrap();
    });
}

fn kernel(body: &str) -> String {
    format!("kernel void k(global int *p) {{ int x = *p; {body} }}")
}

fn nest(open: &str, middle: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + middle + &close.repeat(depth)
}

/// `M0` is `seed`, and each next macro is the one before it twice.
fn doubling(seed: &str, levels: usize) -> String {
    let macros: String = (1..=levels).map(|level| format!("#define M{level} M{0} M{0}\n", level - 1)).collect();
    format!("\n#define M0 {seed}\n{macros}M{levels}")
}

#[test]
fn input_past_a_limit_is_refused_by_its_name() {
    on_a_small_host(|| {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("again.h"), "#include \"again.h\"").unwrap();
        let arrays: String = (1..300).map(|level| format!("typedef t{} t{level}[1];", level - 1)).collect();
        let cases = [
            (" ".repeat(33 << 20), "the size of the source"),
            ("#include <again.h>".into(), "the depth of #include"),
            (doubling("", 40), "macro expansion"),
            (doubling(&"; ".repeat(100), 40), "the number of tokens"),
            (format!("#define F(x) x\n{}", nest("F(", "1", ")", 300)), "nesting"),
            (format!("#if {}\n#endif", nest("(", "1", ")", 100_000)), "nesting"),
            (kernel(&nest("(", "x", ")", 100_000)), "nesting"),
            (kernel(&nest("{", "", "}", 100_000)), "nesting"),
            (kernel(&nest("if (x) ", ";", "", 100_000)), "nesting"),
            (kernel(&nest("!", "x;", "", 100_000)), "nesting"),
            (nest("struct {", "int a;", "} a;", 100_000), "nesting"),
            (format!("typedef int t0; {arrays}"), "the nesting of the type"),
            (kernel(&nest("x + ", "x;", "", 100_000)), "the depth of the expression"),
            (kernel(&nest("x = ", "x;", "", 100_000)), "the depth of the expression"),
            (kernel(&nest("x ? 1 : ", "x;", "", 100_000)), "the depth of the expression"),
            (kernel(&format!("float16 v = x; {}", doubling("v = v * v + v;", 18))), "the number of operations"),
            (kernel(&doubling("if (x);", 19)), "the number of operations"),
            (kernel(&doubling("if (x) x++;", 19)), "the number of terms"),
            ("constant char a[] = {[0 ... 100000000] = 1};".into(), "the repetition of designated ranges"),
            (kernel("char a[65 << 20];"), "private memory"),
            (kernel("int a[1L << 40][1L << 40];"), "the size of the type"),
        ];
        let device = cpu();
        for (source, limit) in cases {
            let log = device.build_failure(&source, &format!("-I {}", folder.path().display()));
            assert!(
                log.contains(limit) && log.contains("exceeds the limit of") && log.len() < 1000,
                "{limit}: {log:.2000}"
            );
        }
    });
}

#[test]
fn input_within_the_limits_builds() {
    on_a_small_host(|| {
        let chain: String = (0..20_000).map(|value| format!("if (x == {value}) *p = 1; else ")).collect();
        let labels: String = (0..20_000).map(|value| format!("case {value}: ")).collect();
        let bodies = [
            format!("*p = {};", nest("(", "x", ")", 250)),
            format!("*p = {};", nest("x + ", "x", "", 9_900)),
            format!("*p = {};", nest("p[1] && ", "x", "", 9_900)),
            format!("*p = {};", nest("x ? p[1] : ", "x", "", 9_900)),
            format!("*p = {};", nest("x += ", "x", "", 4_900)),
            format!("{chain};"),
            format!("switch (x) {{ {labels} *p = 1; }}"),
        ];
        let device = cpu();
        bodies.iter().for_each(|body| assert_eq!(device.program(kernel(body), "").log(), ""));
    });
}

#[test]
fn a_table_of_a_million_numbers_builds_in_200_mb_of_address_space() {
    with_settings(&[], || {
        let numbers: String = (0..1_000_000).map(|number| format!("{number},")).collect();
        let source = format!("constant uint t[] = {{{numbers}}}; kernel void k(global uint *p) {{ *p = t[*p]; }}");
        let (device, status) = (cpu(), std::fs::read_to_string("/proc/self/status").unwrap());
        let used = status.split_once("VmSize:").unwrap().1.split_whitespace().next().unwrap();
        let bytes = (used.parse::<libc::rlim_t>().unwrap() << 10) + (200 << 20);
        // SAFETY: the limit is a live value of the right type.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: bytes, rlim_max: bytes }) }, 0);
        assert_eq!(device.program(source, "").log(), "");
    });
}
