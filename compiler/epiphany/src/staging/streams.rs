//! Sorts a kernel's accesses into streams, and finds what each may not be reordered with.

use super::cover;
use super::expression::{Expression, Operator, Varies};
use super::linear::{Atom, Form, Linear};
use super::traffic::{Direction, Place, Scale, Stream, Work};
use crate::origins::{Arguments, Origins, Touched, argument_offset, may_be_buffer};
use crate::protocol::FIRST_FREE_PARAMETER;
use epicl_abi::KernelInfo;
use epicl_ir::*;
use std::ops::Range;

/// Addresses this close share a base, and steps this short stay in the code.
const NEAR: i32 = 128;
/// Each is copied at every step of a launch.
const MOST_PARAMETERS: u32 = 64;

/// One address of a load, a store, a copy or a fill.
pub struct Site {
    pub block: Block,
    pub inst: Inst,
    pub operand: usize,
    pub form: Form,
    pub is_store: bool,
    bytes: Range<i32>,
    /// The stream and the place in it.
    pub home: Result<(usize, usize), Refusal>,
}

/// Why an access always goes to DRAM.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("it is volatile, or its size varies")]
    Irregular,
    #[error("its pointer does not come from one argument")]
    NoBuffer,
    #[error("other accesses to its buffer must keep their order with it")]
    Ordered,
    #[error("which bytes get written depends on data, or they have gaps")]
    Sparse,
    #[error("the kernel has too many different addresses")]
    TooMany,
}

pub fn sites(function: &Function, info: &KernelInfo, linear: &Linear, origins: &Origins) -> Vec<Site> {
    let mut sites = Vec::new();
    for (block, inst) in instructions(function, linear) {
        let Instruction { op, args, results, .. } = &function.insts[inst];
        let size = |value| Some(function.ty(value).bytes(4).into());
        let accesses = match *op {
            Op::Load(from) if argument_offset(function, args[0]).is_none() => vec![(0, from, false, size(results[0]))],
            Op::Store(to) => vec![(0, to, true, size(args[1]))],
            Op::Fill(to) => vec![(0, to, true, function.as_const(args[2]))],
            Op::Copy { to, from } => {
                [(0, to, true), (1, from, false)].map(|(a, b, c)| (a, b, c, function.as_const(args[2]))).into()
            }
            _ => continue,
        };
        for (operand, access, is_store, size) in accesses {
            let (pointer, origin) = (args[operand], origins.of_pointer(args[operand]));
            if !may_be_buffer(access.space) || origin == Arguments::NONE {
                continue;
            }
            let mut form = linear.form(pointer);
            if form.buffer.is_none() {
                // The pointer itself is then the one term, and may lead anywhere in its buffer.
                let buffer = origin.single().filter(|_| access.space != AddressSpace::Generic);
                let address =
                    |index: usize| Expression::Argument { offset: info.args[index].offset, bytes: 4, is_signed: true };
                let offset = Expression::binary(
                    Operator::Mul,
                    buffer.map_or(Expression::ANY, address),
                    Expression::Constant(-1),
                );
                form = Form { buffer, offset, ..Form::of_atom(Atom::Value(pointer)) };
            }
            let end = size
                .filter(|&size| size < 1 << 12 && !access.volatile)
                .and_then(|size| form.constant.checked_add(size as i32));
            let refusal = match (end, form.buffer.filter(|&index| index < Arguments::OTHERS)) {
                (None, _) => Refusal::Irregular,
                (_, None) => Refusal::NoBuffer,
                _ => Refusal::TooMany,
            };
            let bytes = form.constant..end.unwrap_or(form.constant);
            sites.push(Site { block, inst, operand, form, is_store, bytes, home: Err(refusal) });
        }
    }
    sites
}

fn instructions<'a>(function: &'a Function, linear: &'a Linear) -> impl Iterator<Item = (Block, Inst)> + 'a {
    linear.cfg.order.iter().flat_map(|&block| function.blocks[block].insts.iter().map(move |&inst| (block, inst)))
}

/// What may have been written when each instruction starts, and what may be read after it.
fn surroundings(function: &Function, linear: &Linear, origins: &Origins) -> Table<Inst, Touched> {
    let (mut of_insts, mut of_blocks) =
        (function.insts.table(Touched::default()), function.blocks.table(Touched::default()));
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &linear.cfg.order {
            let insts = &function.blocks[block].insts;
            let mut written =
                linear.cfg.predecessors[block].iter().fold(Arguments::NONE, |all, &it| all | of_blocks[it].written);
            for &inst in insts {
                of_insts[inst].written = written;
                written = written | origins.touched(&function.insts[inst]).written;
            }
            let mut read = function.successors(block).fold(Arguments::NONE, |all, it| all | of_blocks[it].read);
            for &inst in insts.iter().rev() {
                of_insts[inst].read = read;
                read = read | origins.touched(&function.insts[inst]).read;
            }
            changed |= std::mem::replace(&mut of_blocks[block], Touched { read, written }) != Touched { read, written };
        }
    }
    of_insts
}

pub struct Sorter<'a> {
    function: &'a Function,
    linear: &'a Linear<'a>,
    origins: &'a Origins,
    synchronises: bool,
    around: Table<Inst, Touched>,
    pub sites: Vec<Site>,
    pub streams: Vec<Stream>,
    pub parameters: u32,
}

/// Splits indices into the sets whose members are alike their first.
fn cluster(indices: impl IntoIterator<Item = usize>, alike: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    let mut sets: Vec<Vec<usize>> = Vec::new();
    for index in indices {
        match sets.iter_mut().find(|set| alike(set[0], index)) {
            Some(set) => set.push(index),
            None => sets.push(vec![index]),
        }
    }
    sets
}

impl<'a> Sorter<'a> {
    pub fn sort(
        function: &'a Function,
        linear: &'a Linear,
        origins: &'a Origins,
        sites: Vec<Site>,
        synchronises: bool,
    ) -> Self {
        let (around, parameters) = (surroundings(function, linear, origins), FIRST_FREE_PARAMETER);
        let mut sorter =
            Self { function, linear, origins, synchronises, around, sites, streams: Vec::new(), parameters };
        let sites = &sorter.sites;
        let usable = (0..sites.len()).filter(|&index| sites[index].home == Err(Refusal::TooMany));
        let mut planned = Vec::new();
        for of_buffer in cluster(usable, |a, b| sites[a].form.buffer == sites[b].form.buffer) {
            let (stores, loads): (Vec<_>, Vec<_>) = of_buffer.iter().partition(|&&index| sites[index].is_store);
            let follows_store =
                |&index: &usize| sorter.around[sites[index].inst].written.contains(sorter.buffer(index));
            if loads.iter().any(follows_store) && of_buffer.iter().all(|&index| sorter.share_place(of_buffer[0], index))
            {
                planned.push((Direction::Update, of_buffer));
                continue;
            }
            let alike = |a, b| sorter.motion(a) == sorter.motion(b) && follows_store(&a) == follows_store(&b);
            planned.extend(cluster(loads.clone(), alike).into_iter().map(|set| (Direction::Load, set)));
            planned.extend(
                cluster(stores, |a, b| sorter.share_place(a, b)).into_iter().map(|set| (Direction::Store, set)),
            );
        }
        for (direction, members) in planned {
            if let Err(refusal) = sorter.add(direction, &members) {
                members.iter().for_each(|&index| sorter.sites[index].home = Err(refusal));
            }
        }
        sorter.order_stores();
        sorter
    }

    fn buffer(&self, site: usize) -> usize {
        self.sites[site].form.buffer.unwrap_or(Arguments::OTHERS)
    }

    fn terms(&self, site: usize) -> impl Iterator<Item = (Expression, &Expression)> {
        let Site { block, form, .. } = &self.sites[site];
        form.terms.iter().map(|(atom, factor)| (self.linear.seen_from(*block, self.linear.atom(*atom)), factor))
    }

    /// What the address varies with, and by which steps.
    fn motion(&self, site: usize) -> std::collections::HashSet<(Varies, &Expression)> {
        self.terms(site).map(|(term, factor)| (term.varies(), factor)).collect()
    }

    fn share_place(&self, a: usize, b: usize) -> bool {
        let [first, second] = [a, b].map(|index| &self.sites[index].form);
        (&first.offset, &first.terms) == (&second.offset, &second.terms)
            && first.constant.abs_diff(second.constant) < NEAR as u32
            && self.terms(a).eq(self.terms(b))
    }

    /// What all accesses touch, but for those of the sites that `skips` names.
    fn touched_elsewhere(&self, skips: impl Fn(usize) -> bool) -> Touched {
        let mut all = self.function.insts.table(Touched::default());
        instructions(self.function, self.linear)
            .for_each(|(_, inst)| all[inst] = self.origins.touched(&self.function.insts[inst]));
        for site in (0..self.sites.len()).filter(|&index| skips(index)).map(|index| &self.sites[index]) {
            *(if site.is_store { &mut all[site.inst].written } else { &mut all[site.inst].read }) = Arguments::NONE;
        }
        all.into_values().fold(Touched::default(), |all, one| all | one)
    }

    fn add(&mut self, direction: Direction, members: &[usize]) -> Result<(), Refusal> {
        let argument = self.buffer(members[0]);
        let around = members.iter().fold(Touched::default(), |all, &index| all | self.around[self.sites[index].inst]);
        let elsewhere = self.touched_elsewhere(|index| members.contains(&index));
        let conflicts = match direction {
            Direction::Load if self.synchronises => elsewhere.written,
            Direction::Load => around.written,
            _ if self.synchronises => Arguments::ALL,
            Direction::Store => around.read,
            Direction::Update => elsewhere.read | elsewhere.written,
        };
        if conflicts.contains(argument) {
            return Err(Refusal::Ordered);
        }
        let stores = members.iter().map(|&index| &self.sites[index]).filter(|site| site.is_store);
        let stores: Vec<_> = stores.map(|site| (site.block, site.bytes.clone())).collect();
        let is_exact = || self.terms(members[0]).all(|(term, _)| !term.varies().data);
        let cover = match direction {
            Direction::Load => None,
            _ => Some(cover::of(self.function, self.linear, &stores).filter(|_| is_exact()).ok_or(Refusal::Sparse)?),
        };
        let line = self.function.insts[self.sites[members[0]].inst].location.line;
        let mut stream =
            Stream { argument, direction, line, places: Vec::new(), strides: Vec::new(), conflicts, cover };
        let (mut parameters, sets) =
            (self.parameters.., cluster(members.iter().copied(), |a, b| self.share_place(a, b)));
        let mut next_parameter = || parameters.next().filter(|&next| next < MOST_PARAMETERS).ok_or(Refusal::TooMany);
        for set in &sets {
            let mut terms = Vec::new();
            for (term, factor) in self.terms(set[0]) {
                let scale = match (factor, stream.strides.iter().position(|(known, _)| known == factor)) {
                    (&Expression::Constant(step), _) if (1 - NEAR..NEAR).contains(&step) => Scale::Fixed(step),
                    (_, Some(index)) => Scale::Stride(index),
                    (_, None) => {
                        stream.strides.push((factor.clone(), next_parameter()?));
                        Scale::Stride(stream.strides.len() - 1)
                    }
                };
                terms.push((term, scale));
            }
            // The first constant goes into the base, so that the code's are short.
            let Form { constant, offset, .. } = self.sites[set[0]].form.clone();
            let offset = Expression::Binary(Operator::Add, [offset, Expression::Constant(constant)].into());
            let sites = || set.iter().map(|&index| &self.sites[index]);
            let bytes = sites()
                .fold(0..0, |all, it| all.start.min(it.bytes.start - constant)..all.end.max(it.bytes.end - constant));
            stream
                .cover
                .iter_mut()
                .for_each(|cover| cover.bytes = cover.bytes.start - constant..cover.bytes.end - constant);
            let accesses = sites().map(|site| self.linear.loop_of(site.block)).collect();
            stream.places.push(Place { parameter: next_parameter()?, offset, terms, bytes, accesses });
        }
        self.parameters += (stream.places.len() + stream.strides.len()) as u32;
        for (place, set) in sets.into_iter().enumerate() {
            let constant = self.sites[set[0]].form.constant;
            for index in set {
                self.sites[index].home = Ok((self.streams.len(), place));
                self.sites[index].form.constant -= constant;
            }
        }
        self.streams.push(stream);
        Ok(())
    }

    /// A box of stores may pass no other store to its bytes. The device compares it with its own buffer's other streams.
    fn order_stores(&mut self) {
        for index in 0..self.streams.len() {
            let Stream { argument, direction, conflicts, .. } = self.streams[index];
            if direction == Direction::Store {
                let others =
                    self.touched_elsewhere(|site| self.sites[site].home.is_ok() && self.buffer(site) == argument);
                self.streams[index].conflicts = conflicts | others.written;
            }
        }
    }

    pub fn work(&self) -> Vec<Work> {
        let nests = [None].into_iter().chain((0..self.linear.loops.len() as u8).map(Some));
        let mut work: Vec<_> = nests.map(|inside| Work { inside, ..Work::default() }).collect();
        let index = |block| self.linear.loop_of(block).map_or(0, |number| usize::from(number) + 1);
        for (block, inst) in instructions(self.function, self.linear) {
            // These are routines.
            let is_slow = matches!(
                self.function.insts[inst].op,
                Op::Call(_)
                    | Op::Binary(BinaryOp::FDiv | BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem, _)
            );
            let (work, op) = (&mut work[index(block)], self.function.insts[inst].op);
            // Most sums are addresses, which e-gcc folds into the accesses and the loops' counters.
            let is_sum = self.function.insts[inst].results.first().is_some_and(|&result| self.linear.is_sum(result));
            work.cycles += if is_slow {
                60.0
            } else if is_sum {
                0.1
            } else {
                0.9
            };
            work.barriers += u32::from(op == Op::Barrier);
            work.local_accesses += match op {
                Op::Load(access) | Op::Store(access) => u32::from(access.space == AddressSpace::Local),
                // It takes a lock and a fence.
                Op::Atomic(_, AddressSpace::Local) => 20,
                _ => 0,
            };
            work.loads += 2 * u32::from(matches!(op, Op::Atomic(_, space) if may_be_buffer(space)));
        }
        for site in self.sites.iter().filter(|site| site.home.is_err()) {
            let work = &mut work[index(site.block)];
            *(if site.is_store { &mut work.stores } else { &mut work.loads }) += 1;
        }
        work
    }
}
