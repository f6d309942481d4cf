//! Writes spans in the JSON trace event format, which Perfetto opens.

use epicl_journal::{Activity, Span};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

pub struct Trace {
    file: BufWriter<File>,
    /// When the program started.
    origin: u64,
    is_empty: bool,
}

impl Trace {
    pub fn create(path: &Path) -> io::Result<Self> {
        let mut file = BufWriter::new(File::create(path)?);
        file.write_all(b"{\"traceEvents\":[")?;
        Ok(Self { file, origin: epicl_runtime::process::now(), is_empty: true })
    }

    pub fn add(&mut self, process: u32, span: &Span) -> io::Result<()> {
        let (category, prefix) = match span.activity {
            Activity::Launch => ("launch", ""),
            Activity::Command => ("command", ""),
            Activity::Wait => ("wait", "wait for "),
            Activity::Build => ("build", ""),
            Activity::Compile => ("build", "compile "),
            Activity::Gcc => ("build", "gcc "),
        };
        let [start, length] = [span.start.saturating_sub(self.origin), span.nanoseconds].map(|time| time as f64 / 1e3);
        let event = serde_json::json!({
            "ph": "X", "cat": category, "name": prefix.to_owned() + &span.subject.name,
            "pid": process, "tid": span.thread, "ts": start, "dur": length,
        });
        write!(self.file, "{}\n{event}", if std::mem::take(&mut self.is_empty) { "" } else { "," })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.file.write_all(b"\n]}\n")?;
        self.file.flush()
    }
}
