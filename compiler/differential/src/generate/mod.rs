//! Makes a case from a seed.

mod cuts;
mod expressions;
mod images;
mod indices;
mod launches;
mod objects;
mod statements;
mod streams;
mod style;
mod synchronise;

use crate::ast::*;
use crate::reference::{self, Expected};
use fastrand::Rng;
use indices::{Bounded, Ownership};
use statements::Context;
pub use style::style_names;
use style::{Size, Theme};

const DRAWS_OF_ONE_SIZE: u32 = 100;

/// The size and the theme of `seed`, which are far cheaper to find than its case.
pub fn style(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    format!("{} {}", Size::draw(&mut rng).name, Theme::draw(&mut rng).name())
}

/// The case of `seed`, with the bytes that its objects must end with.
pub fn case(seed: u64) -> (Case, Expected) {
    let mut rng = Rng::with_seed(seed);
    let (mut size, theme) = (Size::draw(&mut rng), Theme::draw(&mut rng));
    let must_diverge = theme.is_about_flow() && rng.u32(..8) > 0;
    let mut draws = 0;
    loop {
        // Some themes hardly ever give a large case that ends in time.
        draws += 1;
        if draws % DRAWS_OF_ONE_SIZE == 0 {
            size.statements = (size.statements / 2).max(2);
        }
        let generator = Generator::new(rng.fork(), size, theme);
        let (other_launches, mut case) = (generator.other_launches, Case { style: style(seed), ..generator.case() });
        // Drawing again is far cheaper than compiling code that never runs.
        if let Ok(run) = reference::run(&case, &case.launch)
            && run.statements_missed <= size.statements / 3
            && (run.diverges || !must_diverge)
        {
            let mut runs = vec![(case.launch.clone(), run.bytes)];
            for _ in 0..other_launches {
                let launch = launches::smaller(&mut rng, &case.launch, case.is_version_3);
                if let Ok(run) = reference::run(&case, &launch) {
                    runs.insert(if rng.u32(..4) == 0 { runs.len() } else { 0 }, (launch, run.bytes));
                }
            }
            let expected;
            (case.launches, expected) = runs.into_iter().unzip();
            return (case, expected);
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
    has_images: bool,
    /// The kernel may ask about its work-group and have local memory. Without that, only barriers show the groups.
    sees_groups: bool,
    /// Each may cost a run of gcc.
    other_launches: usize,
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
    /// A global array through which neighbours talk, and the argument that says how far a group reaches.
    mailboxes: Option<(usize, usize)>,
    /// With a lock, the counters are updated under it.
    lock: Option<synchronise::Lock>,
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
        scalars.extend((rng.u32(..10) == 0).then_some([Scalar::Half; 2]).into_iter().flatten());
        let launch = launches::largest(&mut rng, theme);
        let mut has = |own: bool, odds: usize| own || rng.usize(..odds) < size.most - 1;
        let (has_barriers, has_gotos) = (has(theme.is_about_barriers(), 4), has(theme == Theme::Gotos, 8));
        let has_barriers = has_barriers || (matches!(theme, Theme::Locks | Theme::Collectives) && rng.bool());
        let is_blind = has_barriers && theme != Theme::Collectives && launch.has_whole_groups() && rng.u32(..3) == 0;
        let is_relaunched = rng.u32(
            ..if is_blind {
                1
            } else if has_barriers {
                4
            } else {
                8
            },
        ) == 0;
        Self {
            scalars,
            size,
            theme,
            has_vectors: rng.usize(..8) < size.most + usize::from(theme == Theme::Arithmetic),
            has_barriers: has_barriers && !launch.local.is_empty(),
            has_gotos,
            has_images: rng.u32(..16) == 0,
            sees_groups: !is_blind && !launch.local.is_empty(),
            other_launches: usize::from(is_relaunched) * [1, 1, 1, 2, 5][rng.usize(..5)],
            items: launch.global.iter().product(),
            group_items: launch.local.iter().product(),
            case: Case { launch, ..Case::default() },
            rng,
            scope: Scope::default(),
            inputs: Vec::new(),
            record_inputs: Vec::new(),
            record_element: None,
            outputs: Vec::new(),
            locals: Vec::new(),
            counters: Vec::new(),
            mailboxes: None,
            lock: None,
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
        let divides = self.case.launch.has_whole_groups();
        self.case.requires_size = divides && self.sees_groups && self.other_launches == 0 && self.one_in(4);
        self.case.is_version_3 = !divides || self.has_images || self.theme == Theme::Collectives || self.rng.bool();
        self.case.has_debug_option = self.one_in(if self.has_barriers { 6 } else { 16 });
        if self.theme == Theme::Collectives && !self.one_in(4) {
            self.case.sub_group_size = Some(self.among([4, 8, 8, 16, 32]));
        }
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
        // A function that asks for an id is inlined whatever it says.
        let stays_call = self.one_in(2);
        let may_query = !stays_call || self.one_in(8);
        self.begin_scope([params[0], params[1]], may_query);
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
        let attribute = if stays_call { "__attribute__((noinline)) " } else { self.among(["", "static "]) };
        self.case.functions.push(Function { attribute, params, pointer: Some(pointer), result: Some(result), body });
        self.is_collective.push(is_collective);
    }

    fn kernel(&mut self, hashes: usize) {
        self.scope = Scope::default();
        let ids = [self.variable(INT), self.variable(INT)];
        self.begin_scope(ids, true);
        let mut body = vec![self.whole(ids[0]).assign(self.linear_id(Query::GlobalId, Query::GlobalSize))];
        if self.sees_groups {
            body.push(self.whole(ids[1]).assign(self.linear_id(Query::LocalId, Query::LocalSize)));
        }
        let locals = std::mem::take(&mut self.locals);
        body.extend(self.private_objects());
        body.extend(self.fill_local_memory(locals));
        // Filling local memory counts as one.
        self.statements_left = self.size.statements - usize::from(self.has_barriers);
        let is_collective = self.has_barriers || self.theme == Theme::Collectives || self.one_in(3);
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
