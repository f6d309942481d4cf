//! Runs gcc. No shell is involved, and its streams are files: a broken pipe would raise a signal in the application,
//! and a child that the application forks meanwhile would hold one open.

use super::scratch::{self, Scratch};
use super::{Toolchain, slots};
use crate::{Cancellation, ToolchainError};
use epicl_os::child::Child;
use goblin::elf::Elf;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::Arc;

const MAX_MESSAGE_LINES: usize = 30;
/// A process that still lives this long after its exit began is waiting for the thread that was stopped.
const LONGEST_EXIT: std::time::Duration = std::time::Duration::from_secs(5);
const INPUT: &str = ".input";
const OUTPUT: &str = ".output";
const MESSAGES: &str = ".messages";
/// gcc takes its working directory's name from `PWD`. This one is the same in every process, so no object records it.
const WORKING_DIRECTORY: &str = "/proc/self/cwd";
/// These would load other code into gcc, change its output, or have it read and write the application's folder.
const REMOVED_VARIABLES: [&str; 7] = [
    "LD_PRELOAD",
    "LD_RUN_PATH",
    "LIBRARY_PATH",
    "GCC_EXEC_PREFIX",
    "GCC_COMPARE_DEBUG",
    "DEPENDENCIES_OUTPUT",
    "SUNPRO_DEPENDENCIES",
];

/// What a run left.
struct Finished {
    /// Absent where the application ignores `SIGCHLD` or reaps every child. gcc leaves no output when it fails.
    status: Option<ExitStatus>,
    output: Vec<u8>,
    messages: String,
}

impl Toolchain {
    /// `input` is what `-` reads. Gives the output file.
    pub(crate) fn run(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>, ToolchainError> {
        self.run_unless(&Cancellation::new(), args, input, &[])
    }

    /// `objects` are for the linker.
    pub(crate) fn run_unless(
        &self,
        cancellation: &Arc<Cancellation>,
        args: &[&str],
        input: &[u8],
        objects: &[Vec<u8>],
    ) -> Result<Vec<u8>, ToolchainError> {
        let Finished { status, output, messages } = self.finish(cancellation, args, input, objects)?;
        let path = self.path.clone();
        if !status.map_or(!output.is_empty(), |status| status.success()) {
            self.check_version_unless(cancellation)?;
            let messages = messages.lines().take(MAX_MESSAGE_LINES).collect::<Vec<_>>().join("\n");
            return Err(ToolchainError::Failed { path, status, messages });
        }
        if args.contains(&"-S") || is_whole(&output) { Ok(output) } else { Err(ToolchainError::Truncated { path }) }
    }

    /// What gcc prints for an option such as `-dumpversion`.
    pub(super) fn query(&self, cancellation: &Arc<Cancellation>, option: &str) -> Result<String, ToolchainError> {
        Ok(self.finish(cancellation, &[option], &[], &[])?.messages)
    }

    fn finish(
        &self,
        cancellation: &Arc<Cancellation>,
        args: &[&str],
        input: &[u8],
        objects: &[Vec<u8>],
    ) -> Result<Finished, ToolchainError> {
        let finished = slots::take(input.len(), cancellation)
            .and_then(|_slot| self.finish_anywhere(cancellation, args, input, objects));
        if matches!(finished, Err(ToolchainError::Cancelled)) && epicl_os::exit::has_begun() {
            // An error would reach the application's other threads, which could then change its exit status.
            std::thread::sleep(LONGEST_EXIT);
        }
        finished
    }

    /// Runs in the first temporary folder that has room.
    fn finish_anywhere(
        &self,
        cancellation: &Cancellation,
        args: &[&str],
        input: &[u8],
        objects: &[Vec<u8>],
    ) -> Result<Finished, ToolchainError> {
        let attempt = |parent: &Path| {
            let no_room = |cause| ToolchainError::NoRoom { folder: parent.into(), cause: Arc::new(cause) };
            let folder = Scratch::new_in(parent, INPUT, input).map_err(no_room)?;
            let messages = File::create(folder.path().join(MESSAGES)).map_err(no_room)?;
            let mut command = Command::new(&self.path);
            for (index, object) in objects.iter().enumerate() {
                command.arg(folder.add(&format!("{index}.o"), object).map_err(no_room)?);
            }
            let finished = Self::finish_in(folder.path(), cancellation, command, args, &messages);
            if cancellation.is_requested() {
                return Err(ToolchainError::Cancelled);
            }
            let finished =
                finished.map_err(|cause| ToolchainError::CannotRun { path: self.path.clone(), cause: cause.into() })?;
            finished.lack_of_room(&folder).map_or(Ok(finished), |cause| Err(no_room(cause)))
        };
        let lacks_room = |result: &Result<_, _>| matches!(result, Err(ToolchainError::NoRoom { .. }));
        let first = attempt(&std::env::temp_dir());
        if !lacks_room(&first) {
            return first;
        }
        scratch::other_parents().map(|parent| attempt(&parent)).find(|result| !lacks_room(result)).unwrap_or(first)
    }

    fn finish_in(
        folder: &Path,
        cancellation: &Cancellation,
        mut command: Command,
        args: &[&str],
        messages: &File,
    ) -> io::Result<Finished> {
        command.args(args).args(["-pipe", "-o"]).arg(folder.join(OUTPUT));
        if args.iter().any(|arg| arg.starts_with("-g")) {
            command.arg(format!("-fdebug-prefix-map={WORKING_DIRECTORY}=."));
        }
        command.env("LC_ALL", "C").env("TMPDIR", folder).env("PWD", WORKING_DIRECTORY);
        REMOVED_VARIABLES.into_iter().for_each(|variable| _ = command.env_remove(variable));
        let input = File::open(folder.join(INPUT))?;
        let (child, tether) = Child::spawn_tethered(&command, [input.as_fd(), messages.as_fd(), messages.as_fd()])?;
        Ok(Finished {
            status: cancellation.guard(tether, || child.wait()),
            output: fs::read(folder.join(OUTPUT)).unwrap_or_default(),
            messages: String::from_utf8_lossy(&fs::read(folder.join(MESSAGES))?).into_owned(),
        })
    }
}

impl Finished {
    /// On a full disk gcc may not even be able to say so, and it frees what it had written.
    fn lack_of_room(&self, folder: &Scratch) -> Option<io::Error> {
        const PROBE_BYTES: usize = 256 << 10;
        if self.status.map_or(!self.output.is_empty(), |status| status.success()) {
            return None;
        }
        let said =
            [("No space left on device", io::ErrorKind::StorageFull), ("quota exceeded", io::ErrorKind::QuotaExceeded)];
        if let Some((words, kind)) = said.into_iter().find(|(words, _)| self.messages.contains(words)) {
            return Some(io::Error::new(kind, words));
        }
        let probe = || fs::write(folder.path().join(OUTPUT), vec![1; PROBE_BYTES]);
        epicl_os::check_file_size(PROBE_BYTES).and_then(|()| probe()).err().filter(|_| self.messages.is_empty())
    }
}

fn is_whole(object: &[u8]) -> bool {
    Elf::parse(object).is_ok_and(|elf| {
        let segments = elf.program_headers.iter().map(|segment| segment.file_range());
        let sections = elf.section_headers.iter().filter_map(|section| section.file_range());
        // The table of sections comes last, and the parser has read all of it.
        !elf.section_headers.is_empty() && segments.chain(sections).all(|range| range.end <= object.len())
    })
}
