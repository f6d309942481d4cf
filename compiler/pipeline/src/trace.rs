//! What happens after each stage: its time is added up, its result verified, and its IR kept if that was asked for.

use epicl_ir::*;
use epicl_vectorise::Observer;
use std::cell::RefCell;
use std::time::{Duration, Instant};

#[derive(Default)]
pub struct Trace {
    /// A stage that breaks a rule of the IR panics with its name.
    pub verifies: bool,
    /// The stage whose IR is kept.
    pub wanted: Option<&'static str>,
    listing: RefCell<String>,
    /// The function as the last scalar pass left it.
    last: RefCell<String>,
    times: RefCell<Vec<(&'static str, Duration)>>,
}

impl Trace {
    /// It verifies in builds that have debug assertions, as the tests' do.
    pub fn new(wanted: Option<&'static str>) -> Self {
        Self { verifies: cfg!(debug_assertions), wanted, ..Self::default() }
    }

    pub fn time<T>(&self, stage: &'static str, run: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = run();
        self.add_time(stage, start.elapsed());
        result
    }

    fn add_time(&self, stage: &'static str, time: Duration) {
        let times = &mut *self.times.borrow_mut();
        match times.iter_mut().find(|(known, _)| *known == stage) {
            Some((_, total)) => *total += time,
            None => times.push((stage, time)),
        }
    }

    pub(crate) fn check<'f>(
        &self,
        stage: &'static str,
        module: &Module,
        functions: impl IntoIterator<Item = &'f Function>,
    ) {
        functions.into_iter().for_each(|function| self.look_at(stage, module, function, true));
    }

    fn look_at(&self, stage: &'static str, module: &Module, function: &Function, is_chosen: bool) {
        if let Some(Err(why)) = self.verifies.then(|| verify_function(module, function)) {
            panic!("after the stage `{stage}`: {why}\n{function}");
        }
        if is_chosen && self.wanted == Some(stage) {
            *self.listing.borrow_mut() += &format!("function {function}");
        }
    }

    /// A scalar pass runs many times, and is listed for those in which it changed something.
    pub fn after_pass(&self, pass: &'static str, time: Duration, module: &Module, function: &Function) {
        self.add_time(pass, time);
        let is_scalar = self.wanted.is_some_and(|wanted| epicl_passes::PASSES.contains(&wanted));
        let has_changed = is_scalar && self.last.replace(function.to_string()) != *self.last.borrow();
        self.look_at(pass, module, function, has_changed);
    }

    /// The functions after the wanted stage.
    pub fn listing(&self) -> String {
        self.listing.borrow().clone()
    }

    /// A line for each stage, with its time for all candidates together.
    pub fn times(&self) -> String {
        self.times
            .borrow()
            .iter()
            .map(|(stage, time)| format!("{stage:>12} {:9.3} ms\n", 1e3 * time.as_secs_f64()))
            .collect()
    }
}

impl Observer for Trace {
    fn after(&self, stage: &'static str, time: Duration, module: &Module, function: &Function, is_chosen: bool) {
        self.add_time(stage, time);
        self.look_at(stage, module, function, is_chosen);
    }

    fn wants_chosen(&self) -> bool {
        self.wanted.is_some()
    }
}
