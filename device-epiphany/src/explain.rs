//! What `EPICL_EXPLAIN` adds to the build log at a launch.

use crate::course::Course;
use crate::placement::relocatable;
use crate::staging::Service;
use epicl_abi::KernelInfo;
use epicl_chip::CLOCK_HZ;
use epicl_emulator::Usage;
use epicl_lower_epiphany::argument_name;
use epicl_lower_epiphany::staging::Direction;
use std::fmt::Write;

fn sizes<T: ToString>(all: &[T]) -> String {
    all.iter().map(T::to_string).collect::<Vec<_>>().join(" x ")
}

pub fn course(info: &KernelInfo, course: &Course) -> String {
    let (form, cut) = (course.placement.object.options.chip, &course.placement.cut);
    let dimensions = cut.dimensions as usize;
    let mut text = format!("note: a launch of `{}` over {} runs", info.name, sizes(&cut.global_size[..dimensions]));
    if let Some(slices) = form.slices {
        _ = write!(text, " with each work-group on {} cores,", slices.iter().product::<u32>());
    }
    match course.choice.as_ref().and_then(|choice| choice.shape) {
        Some(shape) => {
            _ = write!(text, " in tiles of {}", sizes(&shape.tiling.size[..dimensions]));
            shape.strip.into_iter().for_each(|turns| _ = write!(text, " and strips of {turns} turns"));
        }
        None => text += " without staging",
    }
    text += "\n";
    let traffic = relocatable(&course.placement.object).ok().and_then(|code| code.summary.staged());
    let streams = traffic.iter().flat_map(|traffic| &traffic.streams);
    for (stream, service) in streams.zip(course.choice.iter().flat_map(|choice| &choice.services)) {
        let accesses = match stream.direction {
            Direction::Load => "loads",
            Direction::Store => "stores",
            Direction::Update => "updates",
        };
        let is_cached = stream.direction == Direction::Load && form.cached >> stream.argument & 1 != 0;
        let slow = if is_cached { "go through the cache" } else { "go to DRAM" };
        let served = match *service {
            Service::Staged { slot, sharers, .. } => {
                let counts: Vec<_> = slot.counts.into_iter().skip_while(|&count| count == 1).collect();
                let shared = if sharers > 1 { format!(", which {sharers} cores share") } else { String::new() };
                format!("are staged in boxes of {} bytes{shared}", sizes(&counts))
            }
            Service::Overlaps => {
                format!("{slow}, because its buffer is null, or overlaps one that must keep its order")
            }
            Service::TooLarge => format!("{slow}, because their box does not fit in SRAM"),
            Service::NotCovered => format!("{slow}, because a tile may not write all of its box"),
            Service::NoGain => format!("{slow}, because staging would not be faster"),
        };
        _ = writeln!(
            text,
            "note:   line {}: {accesses} of {} {served}",
            stream.line,
            argument_name(info, stream.argument)
        );
    }
    text
}

/// Of the emulator, from a launch's start to its end.
pub fn usage(info: &KernelInfo, before: Usage, after: Usage, cores: u32) -> String {
    let all = (after.cycles - before.cycles).max(1) as f64;
    let percent = |cycles: u64, among: u32| 100.0 * cycles as f64 / f64::from(among) / all;
    let computing = percent(after.computing - before.computing, cores);
    format!(
        "note: a launch of `{}` took an estimated {:.0} µs: the link was busy for {:.0}% of that, and its {cores} cores \
         computed for {computing:.0}% and waited for {:.0}%\n",
        info.name,
        all * 1e6 / CLOCK_HZ as f64,
        percent(after.link - before.link, 1),
        100.0 - computing,
    )
}
