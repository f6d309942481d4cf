//! Turns the markers of a fully inlined kernel into checks.

use super::origins::{Origin, Origins};
use super::runtime::Runtime;
use super::shadow::{Shadows, shadow_type};
use super::{Marker, Markers, Step, accesses, keep, prepend, rewrite};
use crate::edit::{Replacements, when};
use epicl_abi::ArgKind;
use epicl_abi::check::{FaultKind, GROUP};
use epicl_ir::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// This and the next three are OpenCL C's numbers: a `memory_order`, two of `memory_scope`, and a flag.
pub const ACQUIRE: u64 = 2;
pub const DEVICE: u64 = 2;
const WORK_GROUP: u64 = 1;
const LOCAL_FENCE: u64 = 1;

pub struct Resolver<'m> {
    pub markers: &'m Markers,
    pub runtime: Runtime<'m>,
    pub origins: Origins,
    pub shadows: Shadows,
    pub replacements: Replacements,
    /// The objects of the pointers that selects and block parameters give.
    pub mixed_objects: FxHashMap<Value, Value>,
    pub private_objects: BTreeMap<Slot, Value>,
    pub shadow_slots: BTreeMap<Slot, Value>,
    /// An array in local memory, with an object for each of `group_origins`.
    pub group_objects: GlobalId,
    pub group_origins: Vec<Origin>,
    pub group_indices: FxHashMap<Origin, usize>,
    /// The operands of the annotation that the next barrier or atomic belongs to.
    pub annotated: Option<[Value; 2]>,
    barriers: u64,
}

/// The entry has every marker. Afterwards it calls the runtime's functions, which are as the library has them.
pub fn resolve(module: &mut Module, markers: &Markers) -> Result<(), crate::OptimiseError> {
    let (entry, pointer_bytes) = (module.kernels[0].function, module.pointer_bytes);
    let mut function = std::mem::take(&mut module.functions[entry]);
    let origins = Origins::new(&function, markers, &module.kernels[0].info);
    let mut runtime = Runtime::new(module, &mut function).ok_or(crate::OptimiseError::NoCheckRuntime)?;
    let mut resolver = Resolver {
        group_objects: runtime.add_global(AddressSpace::Local, Vec::new()),
        markers,
        runtime,
        origins,
        shadows: Shadows::default(),
        replacements: Replacements::default(),
        mixed_objects: FxHashMap::default(),
        private_objects: BTreeMap::new(),
        shadow_slots: BTreeMap::new(),
        group_origins: Vec::new(),
        group_indices: FxHashMap::default(),
        annotated: None,
        barriers: 0,
    };
    resolver.describe_local_memory(&function);
    resolver.add_params(&mut function, pointer_bytes);
    rewrite(&mut function, pointer_bytes, |builder, step| match step {
        Step::Inst(inst) => resolver.instruction(builder, inst),
        Step::End(terminator) => resolver.terminator(builder, terminator),
    });
    let location = function.location;
    prepend(&mut function, pointer_bytes, location, |builder| resolver.prologue(builder));
    resolver.replacements.apply(&mut function);
    module.functions[entry] = function;
    Ok(())
}

impl Resolver<'_> {
    /// A pointer whose origin is lost finds its local variable by address, so all of them need an object.
    fn describe_local_memory(&mut self, function: &Function) {
        let module = &self.runtime.module;
        let variables = References::of(function).globals.into_iter().map(|(id, _)| id);
        let variables = variables.filter(|&id| module.globals[id].space == AddressSpace::Local).map(Origin::Global);
        let arguments = module.kernels[0].info.args.iter().enumerate().filter(|(_, arg)| arg.kind == ArgKind::Local);
        for origin in variables.chain(arguments.map(|(index, _)| Origin::Local(index))).collect::<Vec<_>>() {
            self.describe_for_group(origin);
        }
    }

    /// After a block's own parameters come, for each in turn, its shadow and, for a pointer, its object.
    fn add_params(&mut self, function: &mut Function, pointer_bytes: u32) {
        for block in Cfg::of(function).order {
            for param in function.blocks[block].params.clone() {
                self.shadows.set(param, function.add_param(block, shadow_type(function.ty(param), pointer_bytes)));
                if function.ty(param) == Type::Ptr {
                    self.mixed_objects.insert(param, function.add_param(block, Type::Ptr));
                }
            }
        }
    }

    fn terminator(&mut self, builder: &mut Builder, terminator: &mut Terminator) {
        if terminator.edges().is_empty() {
            self.runtime.call(builder, "end", &[]);
        }
        for edge in terminator.edges_mut() {
            for arg in edge.args.clone() {
                edge.args.push(self.shadows.of(builder, arg));
                if builder.function.ty(arg) == Type::Ptr {
                    edge.args.push(self.object(builder, arg));
                }
            }
        }
    }

    fn instruction(&mut self, builder: &mut Builder, inst: Inst) {
        let data = builder.function.insts[inst].clone();
        match self.markers.of(data.op) {
            Some(Marker::Op(Op::Annotate(annotation))) => self.annotation(builder, annotation, &data),
            Some(Marker::Op(op)) => self.access(builder, op, &data),
            Some(Marker::Variable(_)) => self.replacements.insert(data.results[0], data.args[0]),
            Some(Marker::Undefined) => {
                let (result, ty) = (data.results[0], builder.function.ty(data.results[0]));
                self.replacements.insert(result, builder.constant(ty, 0));
                self.shadows.set(result, builder.constant(shadow_type(ty, builder.pointer_bytes), u64::MAX));
            }
            Some(Marker::Condition) => {
                let Some(is_undefined) = self.shadows.is_undefined(builder, data.args[0]) else { return };
                when(builder, is_undefined, Vec::new(), |builder| {
                    let args =
                        [builder.constant(Type::I32, FaultKind::UndefinedBranch as u64), self.runtime.how(builder, 0)];
                    self.runtime.call(builder, "undefined", &args).into_vec()
                });
            }
            None => self.unmarked(builder, inst, &data),
        }
    }

    fn unmarked(&mut self, builder: &mut Builder, inst: Inst, data: &Instruction) {
        match data.op {
            Op::Barrier => {
                let [flags, scope] = self.barrier_operands(builder);
                self.barriers += 1;
                let number = builder.constant(Type::I32, self.barriers);
                self.runtime.call_here(builder, "arrive", &[number, flags, scope]);
                keep(builder, inst);
                self.runtime.call_here(builder, "depart", &[]);
            }
            Op::SubGroupBarrier => {
                let operands = self.barrier_operands(builder);
                keep(builder, inst);
                self.runtime.call_here(builder, "sub_group_barrier", &operands);
            }
            op if !accesses(op).is_empty() => {
                keep(builder, inst);
                self.follow_plain_access(builder, op, data);
            }
            op => {
                keep(builder, inst);
                self.shadows.follow(builder, data);
                if op == Op::Select && builder.function.ty(data.results[0]) == Type::Ptr {
                    let [a, b] = [1, 2].map(|side| self.object(builder, data.args[side]));
                    self.mixed_objects.insert(data.results[0], builder.select(data.args[0], a, b));
                }
            }
        }
    }

    /// A barrier without an annotation is inside a work-group function, which orders none of the user's memory.
    fn barrier_operands(&mut self, builder: &mut Builder) -> [Value; 2] {
        self.annotated.take().unwrap_or_else(|| [0, WORK_GROUP].map(|number| builder.constant(Type::I32, number)))
    }

    fn annotation(&mut self, builder: &mut Builder, annotation: Annotation, inst: &Instruction) {
        let args = &inst.args[..];
        match annotation {
            Annotation::Barrier | Annotation::SubGroupBarrier | Annotation::Atomic => {
                self.annotated = Some([args[0], args[1]]);
            }
            Annotation::Fence | Annotation::Subscript | Annotation::Pixel => {
                self.runtime.call_here(builder, annotation.name(), args);
            }
            Annotation::AsyncCopy => {
                let event = self.runtime.call_here(builder, "async_copy", args)[0];
                self.replacements.insert(inst.results[0], event);
            }
            Annotation::Transfer => {
                let [target, source] = [0, 1].map(|side| self.object(builder, args[side]));
                let start = [self.runtime.how(builder, GROUP), target, args[0], source];
                self.runtime.call(builder, "transfer", &[&start, &args[1..]].concat());
            }
            Annotation::WaitEvents => {
                self.runtime.call_here(builder, "wait", args);
                self.annotated = Some([LOCAL_FENCE, WORK_GROUP].map(|number| builder.constant(Type::I32, number)));
            }
        }
    }

    /// The first work-item sets up the group's state while the others wait.
    fn prologue(&mut self, builder: &mut Builder) {
        let shared: Vec<_> =
            self.group_origins.clone().into_iter().map(|origin| self.size_and_name(builder, origin)).collect();
        for slot in self.private_objects.clone().into_keys() {
            self.size_and_name(builder, Origin::Slot(slot));
        }
        let [places, texts] = self.runtime.tables(builder.function);
        let objects = builder.function.intern(Type::Ptr, Def::Global(self.group_objects));
        let (writers, zero) = (builder.constant(Type::I64, self.origins.writers), builder.constant(Type::I32, 0));
        let verdict = self.runtime.call(builder, "begin", &[objects, places, texts, writers])[0];
        let is_first = builder.compare(Predicate::Ne, verdict, zero);
        when(builder, is_first, Vec::new(), |builder| {
            self.describe_shared(builder, &shared);
            Vec::new()
        });
        builder.push(Op::Barrier, &[], &[]);
        self.describe_private(builder);
    }
}
