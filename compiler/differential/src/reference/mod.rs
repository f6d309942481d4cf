//! Runs a case by the rules of OpenCL C, with no code of the compiler's.
//!
//! It refuses whatever those rules leave open, so the generator and the reducer need only aim at being well-defined.

mod arithmetic;
mod collective;
mod races;
mod steps;

pub use arithmetic::integer;

use crate::ast::*;
use arithmetic::wrap;
use collective::Share;
use races::{History, Now, Use};
use steps::{Label, Step, Steps};

/// The error says why the case has no one right result.
pub type Outcome<T> = Result<T, &'static str>;
type Lanes = [u64; MAX_LANES];

/// Of all work-items together. This keeps the emulator's runs short.
const MAX_STEPS: usize = 200_000;

pub struct Run {
    /// The final bytes of each object that the work-items share.
    pub bytes: Vec<Vec<u8>>,
    /// Those of the kernel itself that no work-item reached.
    pub statements_missed: usize,
    /// Work-items of one group took different paths.
    pub diverges: bool,
}

/// For each launch, the final bytes of each object.
pub type Expected = Vec<Vec<Vec<u8>>>;

pub fn expected(case: &Case) -> Outcome<Expected> {
    case.launches.iter().map(|launch| Ok(run(case, launch)?.bytes)).collect()
}

pub fn run(case: &Case, launch: &Launch) -> Outcome<Run> {
    let steps = Steps::of(case)?;
    let padded = |sizes: &[usize], or| [0, 1, 2].map(|d| sizes.get(d).copied().unwrap_or(or));
    let (global, local) = (padded(&launch.global, 1), padded(&launch.local, 1));
    let groups = [0, 1, 2].map(|d| global[d].div_ceil(local[d]));
    let offset = padded(&launch.offset, 0);
    let mut shared = Shared {
        bytes: case.objects.iter().map(|object| object.initial_in(launch)).collect(),
        histories: vec![Vec::new(); case.objects.len()],
        now: Now::default(),
        steps_taken: 0,
        reached: vec![false; steps.list.len()],
    };
    let (start, mut diverges) = (steps.labels[&Label::Function(case.functions.len() - 1)], false);
    for group in points(groups) {
        let size = [0, 1, 2].map(|d| local[d].min(global[d] - group[d] * local[d]));
        let item = |id: [usize; 3]| Item {
            case,
            queries: [
                [0, 1, 2].map(|d| offset[d] + group[d] * local[d] + id[d]),
                id,
                group,
                global,
                size,
                groups,
                offset,
            ],
            private: vec![Vec::new(); case.objects.len()],
            unset: vec![Vec::new(); case.objects.len()],
            pointers: vec![None; case.pointers.len()],
            at: start,
            path: 0,
            calls: Vec::new(),
        };
        let mut items: Vec<_> = points(size).map(item).collect();
        items.iter_mut().for_each(|item| item.enter(case.functions.len() - 1));
        run_group(case, &steps, &mut items, &mut shared)?;
        diverges |= items.iter().any(|item| item.path != items[0].path);
    }
    let is_missed = |&step: &usize| matches!(steps.list[step], Step::Do(_)) && !shared.reached[step];
    let statements_missed = (start..steps.list.len()).filter(is_missed).count();
    Ok(Run { bytes: shared.bytes, statements_missed, diverges })
}

pub fn points([x, y, z]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..x * y * z).map(move |n| [n % x, n / x % y, n / x / y])
}

fn is_local(home: Home) -> bool {
    matches!(home, Home::LocalArgument | Home::LocalVariable)
}

fn run_group(case: &Case, steps: &Steps, items: &mut [Item], shared: &mut Shared) -> Outcome<()> {
    for (histories, _) in shared.histories.iter_mut().zip(&case.objects).filter(|(_, object)| is_local(object.home)) {
        histories.clear();
    }
    let first_item = shared.now.item + 1;
    shared.now.first_phase_of_group = shared.now.phase + 1;
    shared.now.phase += 1;
    loop {
        let mut stops = Vec::new();
        for (number, item) in (first_item..).zip(&mut *items) {
            shared.now.item = number;
            stops.push(item.run_to_barrier(steps, shared)?.then(|| (item.at, item.calls.clone())));
        }
        if stops.iter().any(|stop| *stop != stops[0]) {
            return Err("a barrier is divergent");
        }
        let Some((next, _)) = stops[0] else { return Ok(()) };
        match steps.list[next - 1] {
            Step::Do(Stmt { action: Action::Collective(among, collective), exprs, .. }) => {
                let size = case.sub_group_size.filter(|_| *among != Among::WorkGroup).unwrap_or(items.len());
                for (first, members) in (first_item..).step_by(size).zip(items.chunks_mut(size)) {
                    run_collective((*among, *collective), exprs, first, members, shared)?;
                }
            }
            _ => shared.now.phase += 1,
        }
    }
}

fn run_collective(
    (among, collective): (Among, Collective),
    exprs: &[Expr],
    first_item: u32,
    members: &mut [Item],
    shared: &mut Shared,
) -> Outcome<()> {
    let mut shares = Vec::new();
    for (number, item) in (first_item..).zip(&mut *members) {
        shared.now.item = number;
        let mut value = |index: usize| item.value(&exprs[index], shared).map(|lanes| lanes[0]);
        shares.push(if value(3)? == 0 { None } else { Some(Share { value: value(1)?, asked_member: value(2)? }) });
    }
    for (member, item) in members.iter_mut().enumerate().filter(|&(member, _)| shares[member].is_some()) {
        shared.now.item = first_item + member as u32;
        item.assign(&exprs[0], [collective::result(among, collective, &shares, member)?; MAX_LANES], shared)?;
    }
    Ok(())
}

struct Shared {
    bytes: Vec<Vec<u8>>,
    /// They grow as far as the accesses reach.
    histories: Vec<Vec<History>>,
    now: Now,
    steps_taken: usize,
    /// By step.
    reached: Vec<bool>,
}

#[derive(Clone, Copy)]
struct Place {
    view: usize,
    index: i128,
    /// From the start of the element.
    offset: usize,
}

struct Item<'c> {
    case: &'c Case,
    /// By [`Query`] and dimension.
    queries: [[usize; 3]; 7],
    private: Vec<Vec<u8>>,
    /// By object and byte. Empty for an object with an initialiser.
    unset: Vec<Vec<bool>>,
    pointers: Vec<Option<Place>>,
    at: usize,
    /// A hash of the steps so far.
    path: usize,
    /// The steps of the calls under way.
    calls: Vec<usize>,
}

impl Item<'_> {
    fn enter(&mut self, function: usize) {
        for (id, object) in self.case.objects.iter().enumerate().filter(|(_, o)| o.home == Home::Function(function)) {
            self.private[id].clone_from(&object.initial);
            self.unset[id] = vec![true; if object.starts_unset { object.initial.len() } else { 0 }];
        }
        let own = self.pointers.iter_mut().zip(&self.case.pointers).filter(|(_, data)| data.function == function);
        own.for_each(|(pointer, _)| *pointer = None);
    }

    /// Also stops at a collective function. Gives false at the kernel's end.
    fn run_to_barrier(&mut self, steps: &Steps, shared: &mut Shared) -> Outcome<bool> {
        loop {
            shared.steps_taken += 1;
            if shared.steps_taken > MAX_STEPS {
                return Err("it runs too long");
            }
            shared.reached[self.at] = true;
            self.path = self.path.wrapping_mul(31).wrapping_add(self.at);
            self.at += 1;
            let target = match steps.list[self.at - 1] {
                Step::Jump(label) => Some(label),
                Step::JumpIf(test, truth, label) => ((self.value(test, shared)?[0] != 0) == truth).then_some(label),
                Step::JumpIfEqual(value, case, label) => (self.value(value, shared)?[0] == case).then_some(label),
                Step::End | Step::Do(Stmt { action: Action::Return, .. }) if self.calls.is_empty() => return Ok(false),
                Step::End => return Err("a function gives no result"),
                Step::Do(Stmt { action: Action::Barrier | Action::Collective(..), .. }) => return Ok(true),
                Step::Do(Stmt { action: Action::Return, exprs, .. }) => {
                    let (result, call) = (self.value(&exprs[0], shared)?, self.calls.pop().unwrap_or(0));
                    if let Step::Do(call) = steps.list[call] {
                        self.assign(&call.exprs[0], result, shared)?;
                    }
                    self.at = call + 1;
                    None
                }
                Step::Do(stmt) => self.act(stmt, shared)?,
            };
            self.at = target.map_or(self.at, |label| steps.labels[&label]);
        }
    }

    fn act(&mut self, Stmt { action, exprs, .. }: &Stmt, shared: &mut Shared) -> Outcome<Option<Label>> {
        match *action {
            Action::Assign => {
                let value = self.value(&exprs[1], shared)?;
                self.assign(&exprs[0], value, shared)?;
            }
            Action::Copy(length) => {
                let (to, from) = (self.place(&exprs[0], shared)?, self.place(&exprs[1], shared)?);
                let bytes = self.bytes(from, length, Use::Read, shared)?.to_vec();
                self.bytes(to, length, Use::Write, shared)?.copy_from_slice(&bytes);
            }
            Action::Atomic(op, _) => drop(self.update(op, Use::Update(op), exprs, shared)?),
            Action::Fetch(op) => {
                let old = self.update(op, Use::Write, &exprs[1..], shared)?;
                self.assign(&exprs[0], [old.into(); MAX_LANES], shared)?;
            }
            // The generator uses tickets only in ways that their order cannot change.
            Action::Ticket(_) => {
                let next = [exprs[1].clone(), Expr::constant(UINT, 1)];
                let ticket = self.update(Atomic::Add, Use::Update(Atomic::Add), &next, shared)?;
                self.assign(&exprs[0], [ticket.into(); MAX_LANES], shared)?;
            }
            Action::Point(pointer) => self.pointers[pointer] = Some(self.place(&exprs[0], shared)?),
            Action::Advance(pointer) => self.pointers[pointer] = Some(self.pointee(pointer, &exprs[0], shared)?),
            Action::Call(callee) => {
                let function = &self.case.functions[callee];
                self.enter(callee);
                if let Some(pointer) = function.pointer {
                    self.pointers[pointer] = Some(self.place(&exprs[1], shared)?);
                }
                for (&param, arg) in function.params.iter().zip(&exprs[2..]) {
                    let value = self.value(arg, shared)?;
                    self.assign(&Form::View(param).of(arg.ty, []), value, shared)?;
                }
                self.calls.push(self.at - 1);
                return Ok(Some(Label::Function(callee)));
            }
            _ => {}
        }
        Ok(None)
    }

    fn update(&mut self, op: Atomic, kind: Use, exprs: &[Expr], shared: &mut Shared) -> Outcome<u32> {
        let (place, by) = (self.place(&exprs[0], shared)?, self.value(&exprs[1], shared)?[0]);
        let bytes = self.bytes(place, 4, kind, shared)?;
        let old = u32::from_le_bytes(std::array::from_fn(|index| bytes[index]));
        bytes.copy_from_slice(&arithmetic::atomic(op, old.into(), by).to_le_bytes()[..4]);
        Ok(old)
    }

    fn assign(&mut self, target: &Expr, value: Lanes, shared: &mut Shared) -> Outcome<()> {
        let (place, width) = (self.place(target, shared)?, target.ty.scalar.bytes());
        let bytes = self.bytes(place, width * target.ty.lanes, Use::Write, shared)?;
        bytes.chunks_mut(width).zip(value).for_each(|(lane, bits)| lane.copy_from_slice(&bits.to_le_bytes()[..width]));
        Ok(())
    }

    fn bytes<'m>(
        &'m mut self,
        place: Place,
        length: usize,
        kind: Use,
        shared: &'m mut Shared,
    ) -> Outcome<&'m mut [u8]> {
        let view = &self.case.views[place.view];
        let start = view.offset + view.stride * place.index as usize + place.offset;
        let Object { home, storage, .. } = self.case.objects[view.object];
        if let Home::Function(_) = home {
            let unset = self.unset[view.object].get_mut(start..start + length).unwrap_or_default();
            if kind != Use::Write && unset.contains(&true) {
                return Err("private memory is read before it is written");
            }
            unset.fill(false);
            return Ok(&mut self.private[view.object][start..][..length]);
        }
        let histories = &mut shared.histories[storage];
        histories.resize(histories.len().max(start + length), History::default());
        for history in &mut histories[start..][..length] {
            if is_local(home) && kind != Use::Write && !history.is_written() {
                return Err("local memory is read before it is written");
            }
            history.note(kind, shared.now)?;
        }
        Ok(&mut shared.bytes[storage][start..][..length])
    }

    fn moved(&mut self, place: Place, by: &Expr, shared: &mut Shared) -> Outcome<Place> {
        let index = place.index + integer(by.ty.scalar, self.value(by, shared)?[0]);
        let is_inside = (0..self.case.views[place.view].count as i128).contains(&index);
        if is_inside { Ok(Place { index, ..place }) } else { Err("an index is out of bounds") }
    }

    fn pointee(&mut self, pointer: usize, index: &Expr, shared: &mut Shared) -> Outcome<Place> {
        self.moved(self.pointers[pointer].ok_or("a pointer is not set")?, index, shared)
    }

    fn place(&mut self, expr: &Expr, shared: &mut Shared) -> Outcome<Place> {
        match (&expr.form, &expr.args[..]) {
            (&Form::View(view), []) => Ok(Place { view, index: 0, offset: 0 }),
            (&Form::View(view), [index]) => self.moved(Place { view, index: 0, offset: 0 }, index, shared),
            (&Form::Pointee(pointer), [index]) => self.pointee(pointer, index, shared),
            (Form::Swizzle(lanes), [whole]) => {
                Ok(Place { offset: lanes[0] * expr.ty.bytes(), ..self.place(whole, shared)? })
            }
            _ => Err("a value stands for a place"),
        }
    }

    fn value(&mut self, expr: &Expr, shared: &mut Shared) -> Outcome<Lanes> {
        let (Expr { ty, form, args }, mut result) = (expr, [0; MAX_LANES]);
        match *form {
            Form::View(_) | Form::Pointee(_) => {
                let (place, width) = (self.place(expr, shared)?, ty.scalar.bytes());
                let lanes = self.bytes(place, width * ty.lanes, Use::Read, shared)?.chunks(width);
                for (bits, lane) in result.iter_mut().zip(lanes) {
                    *bits = lane.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
                }
            }
            Form::Binary(operator @ (Operator::AndThen | Operator::OrElse)) => {
                let first = self.value(&args[0], shared)?[0] != 0;
                let is_decided = first == (operator == Operator::OrElse);
                result[0] = if is_decided { first } else { self.value(&args[1], shared)?[0] != 0 }.into();
            }
            Form::Choice if args[0].ty.lanes == 1 => {
                let chosen = if self.value(&args[0], shared)?[0] != 0 { 1 } else { 2 };
                result = self.value(&args[chosen], shared)?;
            }
            Form::Query(query, dimension) => {
                result[0] = wrap(ty.scalar, self.queries[query as usize][dimension] as i128)
            }
            _ => {
                let values = args.iter().map(|arg| self.value(arg, shared)).collect::<Outcome<Vec<_>>>()?;
                for (lane, bits) in result[..ty.lanes].iter_mut().enumerate() {
                    *bits = lane_of(expr, &values, lane)?;
                }
            }
        }
        Ok(result)
    }
}

fn lane_of(Expr { ty, form, args }: &Expr, values: &[Lanes], lane: usize) -> Outcome<u64> {
    let from = args.first().map_or(*ty, |arg| arg.ty);
    let [a, b, c] = [0, 1, 2].map(|index| values.get(index).map_or(0, |value| value[lane]));
    let is_negative = |bits: &u64| bits >> (from.scalar.bits() - 1) != 0;
    Ok(match form {
        Form::Constant(bits) => *bits,
        Form::Swizzle(lanes) => values[0][lanes[lane]],
        Form::Compose => values[lane][0],
        Form::Invert if ty.scalar.is_float() => a ^ 1 << (ty.scalar.bits() - 1),
        Form::Invert => wrap(ty.scalar, (!a).into()),
        Form::Not => (a == 0).into(),
        &Form::Binary(operator) => match arithmetic::compare(operator, from.scalar, a, b) {
            Some(truth) => wrap(ty.scalar, if ty.lanes == 1 { truth.into() } else { -i128::from(truth) }),
            None => {
                let shift_bits = if ty.lanes == 1 { ty.scalar.bits().max(32) } else { ty.scalar.bits() };
                arithmetic::binary(operator, ty.scalar, shift_bits, a, b)?
            }
        },
        Form::Choice if is_negative(&a) => b,
        Form::Choice => c,
        Form::Convert => arithmetic::convert(from.scalar, ty.scalar, a)?,
        Form::Saturate => arithmetic::saturate(ty.scalar, integer(from.scalar, a)),
        Form::Builtin(Builtin::Any) => values[0][..from.lanes].iter().any(is_negative).into(),
        Form::Builtin(Builtin::All) => values[0][..from.lanes].iter().all(is_negative).into(),
        &Form::Builtin(builtin) => arithmetic::builtin(builtin, from.scalar, [a, b, c])?,
        Form::Reinterpret | Form::Query(..) | Form::View(_) | Form::Pointee(_) => a,
    })
}
