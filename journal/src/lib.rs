//! What the driver tells `epicl run` about the processes under it, through the folder that `journal_dir` names.
//!
//! A record is a line of JSON in a mapped file, so that it costs no system call and outlasts a process that is killed.

mod timer;

pub use timer::{Activity, Span, Subject, Timer};

use epicl_abi::check::Fault;
use epicl_abi::source::Estimate;
use epicl_os::fork::PerProcess;
use memmap2::MmapMut;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

const FILE_BYTES: usize = 256 << 10;

#[derive(Debug, Serialize, Deserialize)]
pub enum Record {
    /// The process has launched a checked kernel.
    Checked,
    Fault(Fault),
    Span(Span),
    /// A kernel has new code.
    Code(Subject, Estimate),
}

#[derive(Default)]
struct Writer {
    file: Option<MmapMut>,
    used: usize,
    files: u32,
}

impl Writer {
    fn append(&mut self, folder: &Path, line: &[u8]) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) if line.len() <= file.len() - self.used => file,
            _ => {
                let new = self.create(folder, line.len().max(FILE_BYTES))?;
                self.used = 0;
                self.file.insert(new)
            }
        };
        file[self.used..][..line.len()].copy_from_slice(line);
        self.used += line.len();
        Ok(())
    }

    fn create(&mut self, folder: &Path, bytes: usize) -> io::Result<MmapMut> {
        epicl_os::check_file_size(bytes)?;
        let mut file = loop {
            self.files += 1;
            match File::create_new(folder.join(format!("{}-{:08}", std::process::id(), self.files))) {
                // `exec` keeps a process's number.
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                outcome => break outcome?,
            }
        };
        // A hole would raise SIGBUS once the disk is full.
        file.write_all(&vec![0; bytes])?;
        // SAFETY: the file is new, and no other process changes it.
        unsafe { MmapMut::map_mut(&file) }
    }
}

/// Does nothing without a journal.
pub fn write(record: &Record) -> io::Result<()> {
    static WRITER: PerProcess<Mutex<Writer>> = PerProcess::new();
    let Some(folder) = &epicl_config::settings().journal_dir else { return Ok(()) };
    let mut line = serde_json::to_vec(record)?;
    line.push(b'\n');
    WRITER.get_or_init(Mutex::default).lock().unwrap_or_else(PoisonError::into_inner).append(folder, &line)
}

/// Gives each record with the number of its process. A line that a process did not finish is left out.
pub fn read(folder: &Path, mut visit: impl FnMut(u32, Record)) -> io::Result<()> {
    let mut paths = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        let process = path.file_name().and_then(|name| name.to_str()?.split_once('-')?.0.parse().ok());
        let Some(process) = process else { continue };
        let bytes = fs::read(&path)?;
        let records = bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
        records.for_each(|record| visit(process, record));
    }
    Ok(())
}
