//! Runs a program as a child, so that there is someone left to report when it has ended.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::sync::atomic::{AtomicI32, Ordering};

static CHILD: AtomicI32 = AtomicI32::new(0);

extern "C" fn pass_on(signal: i32) {
    // SAFETY: `kill` is async-signal-safe, and the number is the child's while this handler is installed.
    unsafe { libc::kill(CHILD.load(Ordering::Relaxed), signal) };
}

/// Gives the exit status as a shell does.
pub fn run(command: &mut Command) -> io::Result<u8> {
    let mut child = command.spawn()?;
    CHILD.store(child.id() as i32, Ordering::Relaxed);
    let pass_on = pass_on as extern "C" fn(i32) as libc::sighandler_t;
    // The terminal sends the first two to the child as well.
    let handlers = [
        (libc::SIGINT, libc::SIG_IGN),
        (libc::SIGQUIT, libc::SIG_IGN),
        (libc::SIGTERM, pass_on),
        (libc::SIGHUP, pass_on),
    ];
    // SAFETY: the handler is async-signal-safe.
    let install = |(signal, handler)| (signal, unsafe { libc::signal(signal, handler) });
    let before = handlers.map(install);
    let status = child.wait();
    let _ = before.map(install);
    status.map(|status| status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)) as u8)
}
