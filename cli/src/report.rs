//! The lines that `epicl doctor` and `epicl selftest` print as they go.

use std::process::ExitCode;

#[derive(Default)]
pub struct Report {
    failures: usize,
}

fn line(verdict: &str, subject: &str, text: &str) {
    let _ = crate::print(format!("{verdict:<5} {subject}: {}\n", text.trim_end().replace('\n', "\n        ")));
}

impl Report {
    /// Says whether the check passed.
    pub fn check(&mut self, subject: &str, outcome: Result<String, String>) -> bool {
        match &outcome {
            Ok(text) => line("ok", subject, text),
            Err(text) => line("FAIL", subject, text),
        }
        self.failures += usize::from(outcome.is_err());
        outcome.is_ok()
    }

    /// Something to know that is no fault.
    pub fn note(&self, subject: &str, text: &str) {
        line("note", subject, text);
    }

    pub fn finish(self) -> crate::Outcome {
        crate::print(match self.failures {
            0 => "All checks passed.\n".into(),
            1 => "1 check failed.\n".into(),
            failures => format!("{failures} checks failed.\n"),
        })?;
        Ok(if self.failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
