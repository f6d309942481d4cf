//! Makes a case from a seed.

mod expressions;
mod indices;
mod objects;
mod statements;
mod streams;
mod style;
mod synchronise;

use crate::ast::*;
use crate::reference;
use fastrand::Rng;
use indices::{Bounded, Ownership};
use statements::Context;
use style::{Size, Theme};

/// The case of `seed`, with the bytes that its objects must end with.
pub fn case(seed: u64) -> (Case, Vec<Vec<u8>>) {
    let mut rng = Rng::with_seed(seed);
    let (size, theme) = (Size::draw(&mut rng), Theme::draw(&mut rng));
    let must_diverge = theme.is_about_flow() && rng.u32(..8) > 0;
    loop {
        let case = Generator::new(rng.fork(), size, theme).case();
        // Drawing again is far cheaper than compiling code that never runs.
        if let Ok(run) = reference::run(&case)
            && run.statements_missed <= size.statements / 3
            && (run.diverges || !must_diverge)
        {
            return (case, run.bytes);
        }
    }
}

/// What the function being made can name.
#[derive(Clone, Default)]
struct Scope {
    /// Views that may be read and written at will.
    private: Vec<usize>,
    /// Variables that all work-items of a group hold alike.
    uniform: Vec<usize>,
    /// Of all the loops so far, which only those loops may write.
    counters: Vec<usize>,
    /// Views of whole structs.
    records: Vec<usize>,
    /// Private arrays of `uint`, for pointers.
    targets: Vec<usize>,
    pointers: Vec<usize>,
    /// Ids, sizes, and the counters of some loops that have ended.
    terms: Vec<Bounded>,
    /// The counters of the loops around.
    loops: Vec<Bounded>,
    /// The variables that hold the linear global id and the linear local id.
    ids: Vec<Expr>,
}

struct Generator {
    rng: Rng,
    case: Case,
    size: Size,
    theme: Theme,
    scope: Scope,
    /// The scalar types of this case. Each case leaves out some types and features, which sharpens the others.
    scalars: Vec<Scalar>,
    has_vectors: bool,
    has_barriers: bool,
    has_gotos: bool,
    /// Of the whole range, and of a whole work-group.
    items: usize,
    group_items: usize,
    inputs: Vec<usize>,
    /// Arrays of whole structs.
    record_inputs: Vec<usize>,
    /// The struct of those arrays, which functions have variables of.
    record_element: Option<objects::Element>,
    outputs: Vec<Ownership>,
    /// Local arrays, which may be read anywhere but between the barriers around their writes.
    locals: Vec<Ownership>,
    /// Each with the one operation that it takes.
    counters: Vec<(usize, Atomic)>,
    /// The kernel's small `int` arguments.
    arguments: Vec<Bounded>,
    /// For each finished function, whether all work-items must call it together.
    is_collective: Vec<bool>,
    statements_left: usize,
    labels: usize,
}

impl Generator {
    fn new(mut rng: Rng, size: Size, theme: Theme) -> Self {
        let mut scalars = vec![Scalar::Int, Scalar::Uint];
        let odds = [0, 4, 8][rng.usize(..3)];
        scalars.extend(Scalar::INTEGERS.into_iter().chain([Scalar::Double]).filter(|_| rng.u32(..10) < odds));
        scalars.extend(rng.bool().then_some([Scalar::Float; 2]).into_iter().flatten());
        let launch = launch(&mut rng, theme);
        let mut has = |own: Theme, odds: usize| theme == own || rng.usize(..odds) < size.most - 1;
        let (has_barriers, has_gotos) = (has(Theme::Barriers, 4), has(Theme::Gotos, 8));
        Self {
            scalars,
            size,
            theme,
            has_vectors: rng.usize(..8) < size.most + usize::from(theme == Theme::Arithmetic),
            has_barriers: has_barriers && !launch.local.is_empty(),
            has_gotos,
            items: launch.global.iter().product(),
            group_items: launch.local.iter().product(),
            case: Case { style: format!("{} {theme:?}", size.name).to_lowercase(), launch, ..Case::default() },
            rng,
            scope: Scope::default(),
            inputs: Vec::new(),
            record_inputs: Vec::new(),
            record_element: None,
            outputs: Vec::new(),
            locals: Vec::new(),
            counters: Vec::new(),
            arguments: Vec::new(),
            is_collective: Vec::new(),
            statements_left: 0,
            labels: 0,
        }
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    fn among<T: Copy, const N: usize>(&mut self, items: [T; N]) -> T {
        items[self.rng.usize(..N)]
    }

    fn weighted<T: Copy>(&mut self, choices: &[(usize, T)]) -> T {
        style::weighted(&mut self.rng, choices)
    }

    /// From one to as many as the case's size allows.
    fn few(&mut self) -> usize {
        self.rng.usize(1..=self.size.most)
    }

    /// Whether the case has something that belongs to the theme `own`. Larger cases have more of the others'.
    fn features(&mut self, own: Theme, odds: u32) -> bool {
        self.one_in(if self.theme == own { 2 } else { 3 * odds / self.size.most as u32 })
    }

    fn case(mut self) -> Case {
        let Launch { global, local, .. } = &self.case.launch;
        let divides = local.iter().zip(global).all(|(local, global)| global % local == 0);
        self.case.requires_size = divides && !local.is_empty() && self.rng.u32(..4) == 0;
        self.case.options = if divides && self.rng.bool() { "-cl-std=CL1.2" } else { "-cl-std=CL3.0" };
        self.small_arguments();
        if self.theme == Theme::Streams {
            let body = self.stream();
            self.case.functions.push(Function { body, ..Function::default() });
            return self.case;
        }
        let hashes = self.shared_objects();
        for _ in 0..if self.theme == Theme::Calls { self.few() } else { self.rng.usize(..self.size.most) } {
            self.helper();
        }
        self.kernel(hashes);
        self.case
    }

    fn helper(&mut self) {
        self.scope = Scope::default();
        let mut params: Vec<_> = (0..2).map(|_| self.variable(INT)).collect();
        self.begin_scope([params[0], params[1]]);
        for _ in 0..self.few() {
            let ty = self.ty();
            params.push(self.variable(ty));
        }
        self.scope.private.extend(&params[2..]);
        let pointer = self.pointer("private");
        let (result, is_collective) = (self.ty(), self.has_barriers && self.one_in(3));
        self.statements_left = self.rng.usize(1..=self.size.statements / 2);
        let mut body = self.private_objects();
        body.extend(self.statements(&Context::function(Some(result), is_collective)));
        body.push(Action::Return.of([self.expr(result, 3, false)]));
        let attribute = self.among(["", "static ", "__attribute__((noinline)) "]);
        self.case.functions.push(Function { attribute, params, pointer: Some(pointer), result: Some(result), body });
        self.is_collective.push(is_collective);
    }

    fn kernel(&mut self, hashes: usize) {
        self.scope = Scope::default();
        let ids = [self.variable(INT), self.variable(INT)];
        self.begin_scope(ids);
        let mut body = vec![self.whole(ids[0]).assign(self.linear_id(Query::GlobalId, Query::GlobalSize))];
        if !self.case.launch.local.is_empty() {
            body.push(self.whole(ids[1]).assign(self.linear_id(Query::LocalId, Query::LocalSize)));
        }
        let locals = std::mem::take(&mut self.locals);
        body.extend(self.private_objects());
        body.extend(self.fill_local_memory(locals));
        // Filling local memory counts as one.
        self.statements_left = self.size.statements - usize::from(self.has_barriers);
        let is_collective = self.has_barriers || self.one_in(3);
        body.extend(self.statements(&Context::function(None, is_collective)));
        body.extend(self.read_local_counters());
        if self.has_barriers && self.one_in(6) {
            self.statements_left = self.size.most;
            body.extend(self.statements(&Context::function(None, false)));
        }
        body.extend(self.publish(hashes, &body));
        self.case.functions.push(Function { body, ..Function::default() });
    }
}

fn launch(rng: &mut Rng, theme: Theme) -> Launch {
    let dimensions = [1, 1, 1, 2, 2, 3][rng.usize(..6)];
    let widths: &[usize] = match dimensions {
        1 if theme == Theme::Streams => &[7, 16, 33, 64, 64, 100, 128, 256],
        1 => &[1, 3, 4, 7, 8, 13, 16, 16, 16, 24, 32, 32, 33, 48, 64, 64, 100, 128],
        2 => &[1, 2, 4, 5, 8, 8, 16, 16, 19, 32, 32],
        _ => &[1, 2, 4, 7, 8, 16],
    };
    let (is_uniform, has_offset) = (rng.u32(..4) > 0, rng.u32(..4) == 0);
    let mut launch = Launch::default();
    for dimension in 0..dimensions {
        let local = if dimension == 0 { widths[rng.usize(..widths.len())] } else { rng.usize(1..=7 - dimensions) };
        let groups = rng.usize(1..=if dimension == 0 && local < 64 { 3 } else { 2 });
        launch.local.push(local);
        launch.global.push(local * groups + if is_uniform { 0 } else { rng.usize(..local) });
        launch.offset.push(if has_offset { rng.usize(..40) } else { 0 });
    }
    if rng.u32(..5) == 0 && theme != Theme::Barriers {
        launch.local.clear();
    }
    launch
}
