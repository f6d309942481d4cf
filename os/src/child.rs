//! Starts other programs.
//!
//! `std::process` falls back to a full `fork` on old C libraries, which fails in a large process on a small board and
//! runs the application's fork handlers. It also passes on the signal mask, and epicl's threads block every signal.

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, OsString};
use std::io::{self, PipeReader, PipeWriter, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};

/// Linux's number, which the `libc` crate lacks for glibc.
const F_SETSIG: libc::c_int = 10;

/// A process that has been started. Wait for it, or it stays a zombie.
#[derive(Debug)]
pub struct Child(libc::pid_t);

/// Ties a child and its descendants to this process. They get `SIGTERM` when the tether is cut or dropped, and when
/// this process ends in any way, by `SIGKILL` too.
///
/// The child has a process group of its own and inherits the reading end of a pipe, on which Linux signals the group
/// when the other end is written or closed. So no process id is kept that another process could come to have. The group
/// can only be named once the child runs, so a child outlives a process that dies while it is starting that child.
#[derive(Debug)]
pub struct Tether {
    writer: PipeWriter,
    _reader: PipeReader,
}

impl Tether {
    pub fn cut(&self) {
        // The pipe has a reader, so this raises no SIGPIPE.
        let _ = (&self.writer).write(&[0]);
    }
}

impl Child {
    /// Runs the program, arguments and changes to the environment that `command` holds; nothing else of it counts. A
    /// bare name is looked for on `PATH`. `streams` are the standard input, output and error.
    pub fn spawn(command: &Command, streams: [BorrowedFd; 3]) -> io::Result<Self> {
        spawn(command, &streams, 0)
    }

    /// As [`Child::spawn`], for a child that needs no terminal.
    pub fn spawn_tethered(command: &Command, [input, output, errors]: [BorrowedFd; 3]) -> io::Result<(Self, Tether)> {
        // A copy never has the number of a standard stream, which the application may have closed and still write to.
        let (reader, writer) =
            io::pipe().and_then(|(reader, writer)| Ok((reader.try_clone()?, writer.try_clone()?)))?;
        let child = spawn(command, &[input, output, errors, reader.as_fd()], libc::POSIX_SPAWN_SETPGROUP)?;
        for (request, value) in [(libc::F_SETOWN, -child.0), (F_SETSIG, libc::SIGTERM), (libc::F_SETFL, libc::O_ASYNC)]
        {
            // SAFETY: the descriptor is open, and each request takes a number.
            unsafe { libc::fcntl(reader.as_raw_fd(), request, value) };
        }
        Ok((child, Tether { writer, _reader: reader }))
    }

    /// `None` where the application ignores `SIGCHLD` or has reaped the child itself.
    pub fn wait(self) -> Option<ExitStatus> {
        let mut status = 0;
        // SAFETY: `status` is a valid place.
        while unsafe { libc::waitpid(self.0, &mut status, 0) } == -1 {
            if io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
                return None;
            }
        }
        Some(ExitStatus::from_raw(status))
    }

    /// Ends the child, unless it has ended, and waits for it.
    pub fn kill(self) -> Option<ExitStatus> {
        let mut status = 0;
        // SAFETY: `status` is a valid place, and the id is still that of our child when it is signalled.
        match unsafe { libc::waitpid(self.0, &mut status, libc::WNOHANG) } {
            -1 => None,
            0 => {
                // SAFETY: as above.
                unsafe { libc::kill(self.0, libc::SIGKILL) };
                self.wait()
            }
            _ => Some(ExitStatus::from_raw(status)),
        }
    }
}

impl Drop for Tether {
    fn drop(&mut self) {
        // A child of the application's `fork` may hold the writing end too.
        self.cut();
    }
}

fn c_strings<T: AsRef<OsStr>>(words: impl Iterator<Item = T>) -> io::Result<Vec<CString>> {
    words.map(|word| Ok(CString::new(word.as_ref().as_bytes())?)).collect()
}

fn pointers(words: &[CString]) -> Vec<*mut libc::c_char> {
    words.iter().map(|word| word.as_ptr().cast_mut()).chain([std::ptr::null_mut()]).collect()
}

fn environment(command: &Command) -> impl Iterator<Item = OsString> {
    let mut variables: BTreeMap<_, _> = std::env::vars_os().map(|(name, value)| (name, Some(value))).collect();
    variables.extend(command.get_envs().map(|(name, value)| (name.to_owned(), value.map(OsStr::to_owned))));
    variables.into_iter().filter_map(|(name, value)| Some([name, value?].join(OsStr::new("="))))
}

/// A copy whose number is at least `least`, so that putting one descriptor in its place cannot overwrite another.
fn duplicate(descriptor: BorrowedFd, least: usize) -> io::Result<OwnedFd> {
    // SAFETY: the descriptor is open, and the new one is nobody else's.
    unsafe {
        match libc::fcntl(descriptor.as_raw_fd(), libc::F_DUPFD_CLOEXEC, least as libc::c_int) {
            -1 => Err(io::Error::last_os_error()),
            copy => Ok(std::os::fd::FromRawFd::from_raw_fd(copy)),
        }
    }
}

/// The child gets `descriptors` as its first ones.
fn spawn(command: &Command, descriptors: &[BorrowedFd], flags: libc::c_int) -> io::Result<Child> {
    let words = c_strings(std::iter::once(command.get_program()).chain(command.get_args()))?;
    let variables = c_strings(environment(command))?;
    let (argv, envp) = (pointers(&words), pointers(&variables));
    let copies = descriptors.iter().map(|&one| duplicate(one, descriptors.len())).collect::<io::Result<Vec<_>>>()?;
    // glibc before 2.24 forks unless it is told not to.
    let flags = flags | libc::POSIX_SPAWN_SETSIGMASK | libc::POSIX_SPAWN_SETSIGDEF;
    let flags = flags as libc::c_short | libc::POSIX_SPAWN_USEVFORK;
    let (mut actions, mut attributes, mut signals) =
        (MaybeUninit::uninit(), MaybeUninit::uninit(), MaybeUninit::uninit());
    let (actions, attributes, signals) = (actions.as_mut_ptr(), attributes.as_mut_ptr(), signals.as_mut_ptr());
    let mut id = 0;
    // SAFETY: each object is initialised before use and destroyed after it. Both lists end with a null pointer, and
    // their strings outlive the call.
    let error = unsafe {
        libc::posix_spawn_file_actions_init(actions);
        libc::posix_spawnattr_init(attributes);
        libc::posix_spawnattr_setflags(attributes, flags);
        libc::sigemptyset(signals);
        libc::posix_spawnattr_setsigmask(attributes, signals);
        // What the application ignores would stay ignored: gcc could not wait for its own children, nor be ended.
        [libc::SIGCHLD, libc::SIGTERM, libc::SIGPIPE]
            .into_iter()
            .for_each(|signal| _ = libc::sigaddset(signals, signal));
        libc::posix_spawnattr_setsigdefault(attributes, signals);
        let mut added = copies
            .iter()
            .zip(0..)
            .map(|(copy, place)| libc::posix_spawn_file_actions_adddup2(actions, copy.as_raw_fd(), place));
        let error = added.find(|&error| error != 0);
        let error = error
            .unwrap_or_else(|| libc::posix_spawnp(&mut id, argv[0], actions, attributes, argv.as_ptr(), envp.as_ptr()));
        libc::posix_spawnattr_destroy(attributes);
        libc::posix_spawn_file_actions_destroy(actions);
        error
    };
    if error == 0 { Ok(Child(id)) } else { Err(io::Error::from_raw_os_error(error)) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::{BufRead, BufReader, Read};

    #[test]
    fn a_child_of_our_threads_blocks_no_signal_and_a_cut_tether_ends_its_descendants() {
        let test = || {
            let (output, writer) = io::pipe().unwrap();
            let mut command = Command::new("sh");
            command.args(["-c", "sleep 600 & echo $WORD; wait"]).env("WORD", "ready");
            let (child, tether) = Child::spawn_tethered(&command, [writer.as_fd(); 3]).unwrap();
            drop(writer);
            let (mut output, mut text) = (BufReader::new(output), String::new());
            output.read_line(&mut text).unwrap();
            tether.cut();
            assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
            // The pipe ends when `sleep` has gone too.
            output.read_to_string(&mut text).unwrap();
            assert_eq!(text, "ready\n");
        };
        crate::thread::spawn("test", 1 << 20, test).unwrap().join().unwrap();
    }
}
