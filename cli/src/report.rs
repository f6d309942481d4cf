//! The lines that `epicl doctor` and `epicl selftest` print as they go.

use std::fmt::Display;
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
    pub fn check(&mut self, subject: &str, outcome: Result<String, impl Display>) -> bool {
        match &outcome {
            Ok(text) => self.pass(subject, text),
            Err(problem) => self.fail(subject, problem),
        }
        outcome.is_ok()
    }

    pub fn pass(&self, subject: &str, text: &str) {
        line("ok", subject, text);
    }

    pub fn fail(&mut self, subject: &str, problem: impl Display) {
        line("FAIL", subject, &problem.to_string());
        self.failures += 1;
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
