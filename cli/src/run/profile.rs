//! The table of `epicl run --profile`.

use epicl_abi::source::Estimate;
use epicl_journal::{Activity, Span, Subject};
use std::collections::BTreeMap;
use std::fmt;

/// A kernel with less of the time than this is listed without its lines.
const DETAILED_SHARE: f64 = 0.05;

#[derive(Clone, Copy, Default)]
struct Total {
    count: u64,
    nanoseconds: u64,
}

impl Total {
    fn add(&mut self, span: &Span) {
        self.count += 1;
        self.nanoseconds += span.nanoseconds;
    }
}

#[derive(Default)]
struct Kernel {
    launches: Total,
    compiling: Total,
    estimate: Option<Estimate>,
}

#[derive(Default)]
pub struct Profile {
    kernels: BTreeMap<Subject, Kernel>,
    activities: BTreeMap<Activity, Total>,
}

/// With three digits.
fn duration(nanoseconds: u64) -> String {
    let (unit, scale) =
        [("s", 1e9), ("ms", 1e6)].into_iter().find(|(_, scale)| nanoseconds as f64 >= *scale).unwrap_or(("us", 1e3));
    let amount = nanoseconds as f64 / scale;
    format!("{amount:.*} {unit}", usize::from(amount < 100.0) + usize::from(amount < 10.0))
}

impl Profile {
    pub fn add(&mut self, span: Span) {
        self.activities.entry(span.activity).or_default().add(&span);
        match span.activity {
            Activity::Launch => self.kernels.entry(span.subject.clone()).or_default().launches.add(&span),
            Activity::Compile | Activity::Gcc => {
                self.kernels.entry(span.subject.clone()).or_default().compiling.add(&span)
            }
            Activity::Command | Activity::Wait | Activity::Build => {}
        }
    }

    /// Later code takes the place of earlier.
    pub fn describe(&mut self, kernel: Subject, estimate: Estimate) {
        self.kernels.entry(kernel).or_default().estimate = Some(estimate);
    }

    fn total(&self, activity: Activity) -> Total {
        self.activities.get(&activity).copied().unwrap_or_default()
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut kernels: Vec<_> = self.kernels.iter().filter(|(_, kernel)| kernel.launches.count > 0).collect();
        if kernels.is_empty() {
            return writeln!(f, "epicl: nothing was profiled: the program launched no kernel on epicl");
        }
        kernels.sort_by_key(|(_, kernel)| std::cmp::Reverse(kernel.launches.nanoseconds));
        let all = self.total(Activity::Launch).nanoseconds;
        writeln!(f, "epicl: the kernels took {}", duration(all))?;
        writeln!(f, "share     time  launches     each  compile  width  kernel")?;
        for &(subject, Kernel { launches, compiling, estimate }) in &kernels {
            let share = launches.nanoseconds as f64 / all.max(1) as f64;
            let [time, each] = [launches.nanoseconds, launches.nanoseconds / launches.count].map(duration);
            let compile = if compiling.count == 0 { "cached".into() } else { duration(compiling.nanoseconds) };
            let width = estimate
                .iter()
                .find(|estimate| estimate.width > 0)
                .map_or("-".into(), |estimate| estimate.width.to_string());
            write!(
                f,
                "{:4.0}% {time:>8} {:9} {each:>8} {compile:>8} {width:>6}  {}",
                100.0 * share,
                launches.count,
                subject.name
            )?;
            if kernels.iter().any(|(other, _)| other.name == subject.name && *other != subject) {
                write!(f, " (program {}, {})", subject.program, subject.target)?;
            }
            writeln!(f)?;
            for line in estimate.iter().filter(|_| share >= DETAILED_SHARE).flat_map(|estimate| &estimate.lines) {
                writeln!(f, "      about {:2}% of it at {}: {}", line.percent, line.place, line.reason)?;
                line.place.text.iter().try_for_each(|text| writeln!(f, "          {text}"))?;
            }
        }
        let [commands, builds, waits] = [Activity::Command, Activity::Build, Activity::Wait]
            .map(|activity| duration(self.total(activity).nanoseconds));
        writeln!(f, "other commands took {commands}, building programs {builds}, and waiting for kernels' code {waits}")
    }
}
