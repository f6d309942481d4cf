//! The calls that are particular to Linux, behind safe functions.
//!
//! epicl is a guest in someone's process. So nothing here installs a signal handler or changes the caller's state, and
//! a thread or process that is started here inherits no accident of the thread that happened to start it.

pub mod affinity;
pub mod child;
pub mod clock;
pub mod domains;
pub mod executable;
pub mod exit;
pub mod float;
pub mod fork;
pub mod futex;
pub mod pages;
pub mod perf;
pub mod thread;
pub mod topology;

/// Going past `ulimit -f` would raise a signal that ends the application, so ask before writing a file.
pub fn check_file_size(bytes: usize) -> std::io::Result<()> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` is a valid place.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    if bytes as libc::rlim_t > limit.rlim_cur { Err(std::io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
}
