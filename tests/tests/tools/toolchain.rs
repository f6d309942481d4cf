//! Finding and running gcc, and how often it runs.

use crate::sandbox::*;
use epicl_tests::*;

#[test]
fn a_missing_compiler_fails_the_build_and_says_how_to_get_it() {
    let sandbox = Sandbox::new();
    assert_has(&failure(&mut sandbox.bare_client(&["cpu", "k.cl"])), &["build: -11", "gcc was not found", "EPICL_GCC"]);
    assert_has(&failure(&mut sandbox.bare_client(&["accelerator", "k.cl"])), &["build: -11", "e-gcc was not found"]);
    let client = sandbox.client(&["cpu", "k.cl"]);
    let mut without_path = sandbox.enter(std::process::Command::new("sh"));
    without_path
        .args(["-c", "program=$(command -v \"$0\"); PATH=/absent; exec \"$program\" \"$@\""])
        .args(words(&client));
    assert_has(&failure(&mut without_path), &["build: -11", "apt install gcc"]);
}

#[test]
fn a_failing_gcc_fails_the_launch_with_its_words_even_if_sigchld_is_ignored() {
    let sandbox = Sandbox::new();
    let gcc = sandbox.script("gcc", "echo out of cheese >&2; exit 1");
    for variable in ["IGNORE_SIGCHLD", "UNUSED"] {
        let mut client = sandbox.client(&["cpu", "k.cl"]);
        assert_has(&failure(client.env("EPICL_GCC", &gcc).env(variable, "1")), &["read: -5", "`k`", "out of cheese"]);
    }
    for device in DEVICES {
        assert_eq!(output(sandbox.client(&[device, "k.cl"]).env("IGNORE_SIGCHLD", "1")), PRINTED);
    }
}

#[test]
fn gcc_gets_no_user_option_no_model_name_and_needs_no_c_library() {
    let sandbox = Sandbox::new();
    sandbox.count_gcc();
    let options = "-DSECRET=1 -I secret -cl-fast-relaxed-math -cl-strict-aliasing -Werror";
    assert_eq!(output(sandbox.client(&["cpu", "k.cl", options]).env("TMPDIR", sandbox.path("config"))), PRINTED);
    let [arguments] = &sandbox.gcc_runs()[..] else { panic!("one kernel takes one run") };
    assert_has(arguments, &["-nostdlib"]);
    for word in ["SECRET", "secret", "-cl-", "native", "-lc ", "fast-math"] {
        assert!(!arguments.contains(word), "{arguments}");
    }
    assert_eq!(sandbox.list("config"), ["epicl.toml"], "temporary files are removed");
}

#[test]
fn gcc_runs_for_used_kernels_only_and_for_a_bounded_number_of_local_sizes() {
    let sandbox = Sandbox::new();
    sandbox.count_gcc();
    let sized = "kernel void sized(global int *p) {
        local int last;
        if (get_local_id(0) == 0) last = get_local_size(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        p[get_global_id(0)] = last;
    }";
    sandbox.write("k.cl", format!("{SQUARES} {sized} kernel void unused(global int *p) {{ *p = 1; }}"));
    assert_eq!(output(&mut sandbox.client(&["cpu", "k.cl", "", "k:4", "k:8", "k"])), PRINTED.repeat(3));
    assert_eq!(sandbox.gcc_runs().len(), 1, "a kernel that cannot see its groups has one form");

    let sizes = [1, 2, 4, 8, 16, 32, 64, 2];
    let mut client = sandbox.client(&["cpu", "k.cl", ""]);
    client.args(sizes.map(|size| format!("sized:{size}")));
    assert_eq!(output(&mut client), sizes.map(|n| format!("{n} {n} {n} {n}\n")).concat());
    assert_eq!(sandbox.gcc_runs().len(), 5);
}

#[test]
fn code_with_one_local_size_folded_in_serves_no_other_from_memory_cache_or_binary() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        "kernel void k(global int *p) { p[get_global_id(0)] = 10 * get_local_size(0) + get_local_id(0); }",
    );
    output(&mut sandbox.epicl("build k.cl --local-size 1"));
    let expected = "10 10 10 10\n20 21 20 21\n";
    for device in DEVICES.repeat(2) {
        assert_eq!(output(&mut sandbox.client(&[device, "k.cl", "", "k:1", "k:2"])), expected);
    }
    assert_eq!(output(&mut sandbox.bare_client(&["cpu", "k.bin", "", "k:1", "k:2"])), expected);
}

#[test]
fn each_instruction_set_and_width_has_its_own_cached_code() {
    let sandbox = Sandbox::new();
    sandbox.count_gcc();
    for (isa, width) in cpu_isas().into_iter().map(|isa| (isa, "")).chain([("", "1")]) {
        let mut client = sandbox.client(&["cpu", "k.cl"]);
        assert_eq!(output(client.env("EPICL_CPU_ISA", isa).env("EPICL_CPU_WIDTH", width)), PRINTED);
        assert_eq!(sandbox.gcc_runs().len(), 1);
    }
}

#[test]
fn explanations_are_in_the_log_of_a_warm_build_too() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", SQUARES.replace(" k(", " squares("));
    assert_eq!(run(&mut sandbox.client(&["cpu", "k.cl", "", "squares"])).success().stderr, "");
    let explained = run(sandbox.client(&["cpu", "k.cl", "", "squares"]).env("EPICL_EXPLAIN", "1")).success();
    assert_has(&explained.stderr, &["squares", "width"]);
}

#[test]
fn what_a_killed_process_leaves_is_removed_by_the_next_and_a_live_ones_files_stay() {
    let sandbox = Sandbox::new();
    sandbox.write("tmp/epicl-notes/mine", "");
    let client = |gcc: &str| {
        let mut client = sandbox.client(&["cpu", "k.cl"]);
        client.env("TMPDIR", sandbox.path("tmp")).env("EPICL_GCC", gcc).env("EPICL_CACHE", "0");
        client
    };
    // This gcc ends when the pipe is closed, and opening the pipe waits for it.
    output(std::process::Command::new("mkfifo").arg(sandbox.path("slow.pipe")));
    let slow = sandbox.script("slow", "exec cat \"$0.pipe\"");
    let mut compiling = client(slow.to_str().unwrap()).spawn().unwrap();
    let _pipe = std::fs::File::create(sandbox.path("slow.pipe")).unwrap();
    assert_eq!((&*output(&mut client("")), sandbox.list("tmp").len()), (PRINTED, 2));
    compiling.kill().unwrap();
    compiling.wait().unwrap();
    assert_eq!(output(&mut client("")), PRINTED);
    assert_eq!(sandbox.list("tmp"), ["epicl-notes"]);
}

#[test]
fn an_object_that_is_cut_short_is_refused_and_not_cached() {
    let sandbox = Sandbox::new();
    let cut = r#"[ -e "$0.mended" ] || for word; do case $word in */.output) truncate -s -40 "$word" ;; esac; done"#;
    let gcc = sandbox.script("gcc", &format!("{GCC} \"$@\" || exit\n{cut}"));
    let client = || {
        let mut client = sandbox.client(&["cpu", "k.cl"]);
        client.env("EPICL_GCC", &gcc);
        client
    };
    assert_has(&failure(&mut client()), &["cut short"]);
    sandbox.write("gcc.mended", "");
    assert_eq!(output(&mut client()), PRINTED);
}

#[test]
fn a_gcc_that_is_too_old_is_named_by_the_doctor_and_by_a_launch_that_fails() {
    let sandbox = Sandbox::new();
    let script = |rest| format!("case $1 in -dumpversion) echo 4.6.3 ;; *) {rest} ;; esac");
    let working = sandbox.script("working", &script(format!("exec {GCC} \"$@\"")));
    assert_has(&failure(sandbox.epicl("doctor").env("EPICL_GCC", working)), &["FAIL  gcc", "too old", "4.6.3"]);
    let failing = sandbox.script("failing", &script("exit 1".into()));
    assert_has(&failure(sandbox.client(&["cpu", "k.cl"]).env("EPICL_GCC", failing)), &["too old", "4.6.3"]);
}

#[test]
fn gcc_moves_on_from_a_full_folder_and_the_last_failure_names_tmpdir() {
    let sandbox = Sandbox::new();
    sandbox.write("full/notes", "");
    let refuse = "echo 'ld: final link failed: No space left on device' >&2; exit 1";
    let client = |gcc: std::path::PathBuf| {
        let mut client = sandbox.client(&["cpu", "k.cl"]);
        client.env("EPICL_GCC", gcc).env("TMPDIR", sandbox.path("full"));
        client
    };
    let here = sandbox.script("here", &format!("case $TMPDIR in */full/*) {refuse} ;; esac\nexec {GCC} \"$@\""));
    assert_eq!(output(&mut client(here)), PRINTED);
    assert_has(&failure(&mut client(sandbox.script("everywhere", refuse))), &["/full", "No space left", "TMPDIR"]);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn packed_relocations_are_applied() {
    let sandbox = Sandbox::new();
    // The entry is reached through a pointer that only such a relocation makes right.
    let wrapper = "void inner(void *, void *, void *, long, long) __attribute__((visibility(\"hidden\")));
        static __typeof__(inner) *volatile pointer = inner;
        #undef epicl_entry
        void epicl_entry(void *a, void *b, void *c, long d, long e) { pointer(a, b, c, d, e); }";
    sandbox.write("gcc.c", wrapper);
    let gcc = sandbox.script("gcc", r#"exec gcc -Depicl_entry=inner "$0.c" "$@" -Wl,-z,pack-relative-relocs"#);
    assert_eq!(output(sandbox.client(&["cpu", "k.cl"]).env("EPICL_GCC", gcc)), PRINTED);
}

#[test]
fn enqueueing_does_not_wait_for_gcc_and_its_failure_shows_in_the_event_and_the_next_blocking_call() {
    let sandbox = Sandbox::new();
    output(std::process::Command::new("mkfifo").arg(sandbox.path("gcc.pipe")));
    let gcc = sandbox.script("gcc", r#"[ ! -p "$0.pipe" ] || { cat "$0.pipe"; rm "$0.pipe"; }; exit 1"#);
    with_settings(&[("EPICL_GCC", gcc.to_str().unwrap()), ("EPICL_CPU_BACKEND", "gcc")], || {
        let device = cpu();
        let (kernel, out) = (device.kernel(SQUARES), device.zeros::<i32>(4));
        kernel.args(&[&out]);
        let (none, mut event) = (std::ptr::null(), std::ptr::null_mut());
        // SAFETY: the handles are good, and there is one size and no wait list.
        unsafe {
            check(cl::clEnqueueNDRangeKernel(device.queue, kernel.id, 1, none, &4, none, 0, none.cast(), &mut event));
            // Only now can gcc end.
            std::fs::write(std::env::var("EPICL_GCC").unwrap() + ".pipe", "").unwrap();
            assert_eq!(cl::clWaitForEvents(1, &event), cl::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
            assert_eq!([(); 2].map(|()| cl::clFinish(device.queue)), [cl::CL_OUT_OF_RESOURCES, cl::CL_SUCCESS]);
            // A read that is tried again, as PyOpenCL does, fails again.
            check(cl::clEnqueueNDRangeKernel(device.queue, kernel.id, 1, none, &4, none, 0, none.cast(), &mut event));
            let mut word = 0;
            let (place, no_event) = ((&raw mut word).cast(), std::ptr::null_mut());
            let read = |()| cl::clEnqueueReadBuffer(device.queue, out.id, 1, 0, 4, place, 0, none.cast(), no_event);
            assert_eq!([(); 3].map(read), [cl::CL_OUT_OF_RESOURCES, cl::CL_OUT_OF_RESOURCES, cl::CL_SUCCESS]);
        }
    });
}

#[test]
fn a_large_kernel_is_compiled_in_parts_that_share_its_constants() {
    let sandbox = Sandbox::new();
    sandbox.count_gcc();
    let rounds = "x = (x ^ x >> 7) * 3 + table[x & 3];".repeat(60);
    let function = |name: &str| {
        format!("__attribute__((noinline)) constant uint *{name}(uint x) {{ {rounds} return table + (x & 3); }}")
    };
    let kernel = "kernel void k(global int *p) {
        uint i = get_global_id(0);
        p[i] = *one(i) + 10 * (one(i) == other(i));
    }";
    let source = ["constant uint table[] = {5, 6, 7, 8};", &function("one"), &function("other"), kernel];
    sandbox.write("k.cl", source.concat());
    let end = |i: u32| (0..60).fold(i, |x, _| (x ^ x >> 7).wrapping_mul(3).wrapping_add(5 + (x & 3)));
    let expected = [0, 1, 2, 3].map(|i| (15 + (end(i) & 3)).to_string()).join(" ") + "\n";
    assert_eq!(output(&mut sandbox.client(&["cpu", "k.cl"])), expected);
    let parts = sandbox.gcc_runs().iter().filter(|arguments| arguments.contains(" -c ")).count();
    assert_eq!(parts > 1, std::thread::available_parallelism().unwrap().get() > 1, "{parts} parts");
}
