//! Runs each work-group on several cores, as slices that are work-groups themselves to the rest of the compiler.
//!
//! The ids and sizes become those of the whole group. A barrier also waits for the other cores. `local` memory is that
//! of the group's first core, and a store to it waits until it has landed.

use crate::natives;
use epicl_ir::*;

/// Only the entry knows where `local` memory lies, and its test of a generic pointer would look at the wrong core.
pub fn is_possible(module: &Module) -> bool {
    module
        .functions
        .values()
        .flat_map(|function| function.insts.values())
        .all(|inst| !matches!(inst.op, Op::InSpace(_)))
}

struct Calls {
    /// From the number of a core to the global address of its SRAM, which it remembers as the group's.
    home: Op,
    land: Op,
    /// Takes how many barriers the work-item has reached.
    meet: Op,
}

pub fn lower(module: &mut Module, slices: [u32; 3]) {
    let calls = Calls {
        home: natives::call(module, "epicl_spread_home", &[Type::I32], &[Type::I32]),
        land: natives::call(module, "epicl_spread_land", &[], &[]),
        meet: natives::call(module, "epicl_spread_meet", &[Type::I32], &[]),
    };
    let entry = module.kernels[0].function;
    module.kernels[0].info.required_local_size = None;
    let locals: Vec<_> = module.globals.ids().filter(|&id| module.globals[id].space == AddressSpace::Local).collect();
    let has_local = !locals.is_empty()
        || module.functions[entry].insts.values().any(|inst| inst.op == Op::Query(Query::LocalArguments, 0));
    for id in module.functions.ids() {
        let function = &mut module.functions[id];
        if function.is_declaration() {
            continue;
        }
        let (barriers, body) = (function.add_slot(4, 4), std::mem::take(&mut function.blocks[Function::ENTRY].insts));
        let mut builder = Builder::new(function, Function::ENTRY, 4);
        let zero = builder.size(0);
        builder.store(barriers, zero, COUNT);
        let home = if id == entry && has_local { home(&mut builder, slices, calls.home) } else { zero };
        let moved = locals.iter().filter(|_| id == entry).map(|&id| {
            let variable = builder.function.intern(Type::Ptr, Def::Global(id));
            (variable, builder.ptr_add(variable, home))
        });
        let moved: Vec<_> = moved.collect();
        let prologue = std::mem::replace(&mut function.blocks[Function::ENTRY].insts, body);
        for block in Cfg::of(function).order {
            function.map_uses(block, |value| moved.iter().find(|pair| pair.0 == value).map_or(value, |pair| pair.1));
            for inst in std::mem::take(&mut function.blocks[block].insts) {
                let builder = Builder { location: function.insts[inst].location, function, block, pointer_bytes: 4 };
                Slicer { builder, slices, calls: &calls, home, barriers, has_local }.rewrite(inst);
            }
        }
        function.blocks[Function::ENTRY].insts.splice(..0, prologue);
    }
}

const COUNT: Access = Access { space: AddressSpace::Private, align: 4, volatile: false };

/// Slices go to the cores in order, so the group's first core is that of its first slice.
fn home(builder: &mut Builder, slices: [u32; 3], call: Op) -> Value {
    let mut core = builder.size(0);
    for dimension in (0..3).rev() {
        let [slice, count] = [Query::GroupId, Query::NumGroups].map(|query| builder.query(query, dimension));
        let per_group = builder.size(slices[usize::from(dimension)].into());
        let (within, before) =
            (builder.binary(BinaryOp::URem, slice, per_group), builder.binary(BinaryOp::Mul, core, count));
        let first = builder.binary(BinaryOp::Sub, slice, within);
        core = builder.binary(BinaryOp::Add, before, first);
    }
    builder.value(call, &[core], Type::I32)
}

struct Slicer<'a> {
    builder: Builder<'a>,
    slices: [u32; 3],
    calls: &'a Calls,
    home: Value,
    barriers: Value,
    has_local: bool,
}

impl Slicer<'_> {
    fn keep(&mut self, inst: Inst, op: Op) {
        self.builder.function.insts[inst].op = op;
        self.builder.function.blocks[self.builder.block].insts.push(inst);
    }

    fn replace(&mut self, inst: Inst, op: Op, args: [Value; 2]) {
        self.builder.function.insts[inst].args = args[..].into();
        self.keep(inst, op);
    }

    fn rewrite(&mut self, inst: Inst) {
        let (op, builder) = (self.builder.function.insts[inst].op, &mut self.builder);
        let binary = |op| Op::Binary(op, NoWrap::NONE);
        match op {
            Op::Query(Query::LocalArguments, _) => {
                let own = builder.query(Query::LocalArguments, 0);
                self.replace(inst, Op::PtrAdd, [own, self.home]);
            }
            Op::Query(query @ (Query::GroupId | Query::NumGroups | Query::LocalSize | Query::EnqueuedLocalSize), d) => {
                let args = [builder.query(query, d), builder.size(self.slices[usize::from(d)].into())];
                let counts_groups = matches!(query, Query::GroupId | Query::NumGroups);
                self.replace(inst, binary(if counts_groups { BinaryOp::UDiv } else { BinaryOp::Mul }), args);
            }
            Op::Query(Query::LocalId, d) => {
                let [slice, size, id] =
                    [Query::GroupId, Query::LocalSize, Query::LocalId].map(|query| builder.query(query, d));
                let per_group = builder.size(self.slices[usize::from(d)].into());
                let within = builder.binary(BinaryOp::URem, slice, per_group);
                let before = builder.binary(BinaryOp::Mul, within, size);
                self.replace(inst, binary(BinaryOp::Add), [before, id]);
            }
            Op::Barrier => {
                builder.push(Op::Fence, &[], &[]);
                builder.push(Op::Barrier, &[], &[]);
                let (passed, one) = (builder.load(Type::I32, self.barriers, COUNT), builder.size(1));
                let reached = builder.binary(BinaryOp::Add, passed, one);
                builder.store(self.barriers, reached, COUNT);
                builder.push(self.calls.meet, &[reached], &[]);
            }
            Op::Atomic(atomic, AddressSpace::Local) => self.keep(inst, Op::Atomic(atomic, AddressSpace::Global)),
            Op::Store(to) | Op::Fill(to) | Op::Copy { to, .. }
                if self.has_local && matches!(to.space, AddressSpace::Local | AddressSpace::Generic) =>
            {
                self.keep(inst, op);
                self.builder.push(self.calls.land, &[], &[]);
            }
            _ => self.keep(inst, op),
        }
    }
}
