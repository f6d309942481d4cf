//! The on-disk cache.

use crate::sandbox::*;
use epicl_tests::*;
use std::fs;
use std::os::unix::fs::MetadataExt;

fn entries(sandbox: &Sandbox) -> Vec<std::path::PathBuf> {
    let names = sandbox.list("cache/epicl").into_iter().filter(|name| name.len() == 64);
    names.map(|name| sandbox.path("cache/epicl").join(name)).collect()
}

#[test]
fn a_warm_cache_compiles_nothing_and_notices_every_change() {
    let sandbox = Sandbox::new();
    sandbox.count_gcc();
    sandbox.write("k.cl", "#include <value.h>\n#warning mind\nkernel void k(global int *p) { *p = VALUE + EXTRA; }");
    sandbox.write("second/value.h", "#define VALUE 10");
    let build = |extra: u32| {
        let finished =
            run(&mut sandbox.client(&["cpu", "k.cl", &format!("-I first -I second -DEXTRA={extra}")])).success();
        assert_has(&finished.stderr, &["mind"]);
        (finished.stdout.split(' ').next().unwrap().parse::<u32>().unwrap(), sandbox.gcc_runs().len())
    };
    assert_eq!(build(1), (11, 1));
    // A stage that ran would put a new file in its entry's place.
    let files = || entries(&sandbox).iter().map(|path| path.metadata().unwrap().ino()).collect::<Vec<_>>();
    let cold = files();
    assert_eq!((build(1), files()), ((11, 0), cold));
    assert_eq!(build(2), (12, 1));
    sandbox.write("second/value.h", "#define VALUE 20");
    assert_eq!(build(2), (22, 1));
    sandbox.write("first/value.h", "#define VALUE 30");
    assert_eq!(build(2), (32, 1));
    sandbox.count_gcc();
    assert_eq!(build(2), (32, 1), "another compiler");
}

#[test]
fn damaged_entries_are_rebuilt_and_only_the_owner_can_write_any() {
    let sandbox = Sandbox::new();
    sandbox.count_gcc();
    let damages: [fn(&mut Vec<u8>); 3] = [|bytes| bytes.truncate(bytes.len() / 2), Vec::clear, |bytes| bytes[100] ^= 1];
    for damage in damages {
        assert_eq!((&*output(&mut sandbox.client(&["cpu", "k.cl"])), sandbox.gcc_runs().len()), (PRINTED, 1));
        for path in entries(&sandbox) {
            assert_eq!(path.metadata().unwrap().mode() & 0o077, 0);
            let mut bytes = fs::read(&path).unwrap();
            damage(&mut bytes);
            fs::write(path, bytes).unwrap();
        }
    }
    assert_eq!((&*output(&mut sandbox.client(&["cpu", "k.cl"])), sandbox.gcc_runs().len()), (PRINTED, 1));
    assert_eq!(sandbox.path("cache/epicl").metadata().unwrap().mode() & 0o077, 0);
}

#[test]
fn processes_share_the_cache_while_it_is_cleared() {
    let sandbox = Sandbox::new();
    sandbox.write("cache/epicl/partial-epicl-killed", "half an entry");
    std::thread::scope(|scope| {
        for device in DEVICES.repeat(4) {
            let mut client = sandbox.client(&[device, "k.cl"]);
            scope.spawn(move || assert_eq!(output(&mut client), PRINTED));
        }
        for _ in 0..4 {
            output(&mut sandbox.epicl("cache clear"));
        }
    });
}

#[test]
fn a_cache_that_is_off_full_or_unwritable_only_costs_time() {
    let sandbox = Sandbox::new();
    for (variable, value) in [("EPICL_CACHE", "off"), ("EPICL_CACHE_MEGABYTES", "0"), ("EPICL_CACHE_DIR", "k.cl/below")]
    {
        let finished = run(sandbox.client(&["cpu", "k.cl"]).env(variable, value).env("TMPDIR", "/absent")).success();
        assert_eq!((&*finished.stdout, &*finished.stderr), (PRINTED, ""));
        assert!(entries(&sandbox).is_empty());
    }
}

#[test]
fn the_cap_holds_however_many_programs_are_built() {
    let sandbox = Sandbox::new();
    for round in 0..8 {
        let table = format!("constant char table[] = \"{}\";", round.to_string().repeat(200_000));
        sandbox.write("k.cl", format!("{table} kernel void k(global int *p) {{ *p = table[*p]; }}"));
        output(sandbox.epicl("build -c k.cl").env("EPICL_CACHE_MEGABYTES", "1"));
        let bytes: u64 = entries(&sandbox).iter().map(|path| path.metadata().unwrap().len()).sum();
        assert!((200_000..=1 << 20).contains(&bytes), "{bytes}");
    }
}

#[test]
fn the_command_shows_and_clears_only_epicls_files() {
    let sandbox = Sandbox::new();
    assert_has(&output(&mut sandbox.epicl("cache")), &["cache/epicl", "entries  0"]);
    output(&mut sandbox.client(&["cpu", "k.cl"]));
    sandbox.write("cache/epicl/notes", "mine");
    assert_has(&output(&mut sandbox.epicl("cache")), &["entries  2", "of 1024.0 MiB"]);
    assert_has(&output(&mut sandbox.epicl("cache clear")), &["Removed 2 entries"]);
    assert_eq!(sandbox.list("cache/epicl"), ["notes"]);
}
