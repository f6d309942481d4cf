//! `-g`, with gdb.
// gdb cannot follow a program under qemu-user.
#![cfg(target_arch = "x86_64")]

use crate::sandbox::*;
use std::process::Command;

const SOURCE: &str = "typedef struct { int count; float weight; } Pair;
kernel void weigh(global int *out) {
    int id = get_global_id(0);
    float4 v = (float4)(id, 2, 3, 4);
    Pair pair = {id * 10, 0.5f};
    out[id] = pair.count + v.y;
}
";

fn debug(sandbox: &Sandbox, client: &[&str], commands: &[&str]) -> String {
    let mut gdb = sandbox.enter(Command::new("gdb"));
    gdb.args(["-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "set breakpoint pending on"]);
    gdb.args(commands.iter().flat_map(|command| ["-ex", command]));
    let finished = epicl_tests::run(gdb.arg("--args").arg(client_path()).args(client).env("EPICL_CPU_THREADS", "1"));
    finished.stdout + &finished.stderr
}

#[test]
fn gdb_stops_at_a_line_of_the_users_file_and_prints_its_variables() {
    let sandbox = Sandbox::new();
    sandbox.write("weigh.cl", SOURCE);
    let commands = [
        "break weigh.cl:6 if id == 3",
        "run",
        "print v",
        "print v.x + v.s3",
        "print pair",
        "print out[2]",
        "delete",
        "continue",
    ];
    let session = debug(&sandbox, &["cpu", "weigh.cl", "-g", "weigh"], &commands);
    let parts = [
        "6\t    out[id] = pair.count + v.y;",
        "{3, 2, 3, 4}",
        "= 7",
        "{count = 30, weight = 0.5}",
        "= 22",
        "2 12 22 32",
    ];
    assert_has(&session, &parts);
}

#[test]
fn a_source_without_a_file_gets_one_and_its_code_is_in_a_file_named_for_the_kernel() {
    let sandbox = Sandbox::new();
    sandbox.write("text", SOURCE);
    let commands = ["break weigh", "run", "info sources source.cl", "info symbol $pc"];
    let session = debug(&sandbox, &["cpu", "text", "-g", "weigh"], &commands);
    assert_has(&session, &["Breakpoint 1, weigh (", "-debug-source.cl", "-debug-weigh.so"]);
    // perf reads these after the process has ended.
    let file = |ending| sandbox.list("cache/epicl").into_iter().find(|name| name.ends_with(ending)).unwrap();
    let read = |ending| std::fs::read(sandbox.path("cache/epicl").join(file(ending))).unwrap();
    assert!(read("-source.cl") == SOURCE.as_bytes() && read("-weigh.so").starts_with(b"\x7fELF"));
}

#[test]
fn gdb_follows_one_work_item_over_a_barrier_and_shows_only_the_sources_names() {
    let sandbox = Sandbox::new();
    let source = "int twice(int number) {
        return 2 * number; }
    kernel void reverse(global int *out) {
        local int tile[4];
        int id = get_local_id(0);
        tile[id] = twice(id);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = tile[3 - id];
    }";
    sandbox.write("reverse.cl", source);
    let commands = [
        "tbreak reverse.cl:2 if number == 1",
        "run",
        "bt",
        "tbreak reverse.cl:7",
        "continue",
        "next",
        "echo <\\n",
        "info locals",
        "echo >\\n",
        "print tile[3]",
        "continue",
    ];
    let session = debug(&sandbox, &["cpu", "reverse.cl", "-g", "reverse:4"], &commands);
    assert_has(
        &session,
        &["#0  twice (number=1)", " reverse (out=0x", "8\t        out[get_global_id(0)]", "$1 = 6", "6 4 2 0"],
    );
    let locals = session.split_once("<\n").and_then(|(_, rest)| rest.split_once(">\n")).unwrap().0;
    assert_has(locals, &["id = 1\n", "{0, 2, 4, 6}"]);
    assert!(locals.lines().count() == 2 && !session.contains("#3 "), "{session}");
}

#[test]
fn the_built_in_back_end_runs_under_perf() {
    let sandbox = Sandbox::new();
    sandbox.write("weigh.cl", SOURCE);
    let settings = [("EPICL_PERF", "1"), ("EPICL_CPU_BACKEND", "builtin")];
    assert_eq!(output(sandbox.client(&["cpu", "weigh.cl", "", "weigh"]).envs(settings)), "2 12 22 32\n");
}

#[test]
fn code_for_perf_has_the_kernels_name_and_lines() {
    let sandbox = Sandbox::new();
    sandbox.write("weigh.cl", SOURCE);
    assert_eq!(output(sandbox.client(&["cpu", "weigh.cl", "", "weigh"]).env("EPICL_PERF", "1")), "2 12 22 32\n");
    let code = sandbox.list("cache/epicl").into_iter().find(|name| name.ends_with("-weigh.so")).unwrap();
    let mut gdb = sandbox.enter(Command::new("gdb"));
    let line = output(gdb.args(["-nx", "-batch", "-ex", "info line weigh.cl:6"]).arg(format!("cache/epicl/{code}")));
    assert_has(&line, &["Line 6 of", "weigh.cl\" starts at address", "<weigh"]);
}
