//! Follows each pointer's object through offsets, selects and block parameters, and resolves the markers with it.

use super::report::{Fault, Reporter};
use super::{Markers, keep, rewrite, when};
use crate::address;
use crate::edit::Replacements;
use epicl_abi::ArgKind;
use epicl_abi::check::{RANGE_BYTES, UNKNOWN, VARIABLE, field};
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// Its start, its size, its number for the fault record and its description.
type Object = [Value; 4];

pub fn check_bounds(function: &mut Function, markers: Markers, reporter: &mut Reporter) {
    let pointer_bytes = reporter.module.pointer_bytes;
    let mut objects = Objects { known: FxHashMap::default(), reporter };
    let mut pointer_params = function.blocks.table(Vec::new());
    for block in Cfg::of(function).order {
        for (index, param) in function.blocks[block].params.clone().into_iter().enumerate() {
            if function.ty(param) == Type::Ptr {
                let types = [Type::Ptr, Type::int(pointer_bytes), Type::I32, Type::Ptr];
                objects.known.insert(param, types.map(|ty| function.add_param(block, ty)));
                pointer_params[block].push(index);
            }
        }
    }
    let mut replacements = Replacements::default();
    rewrite(function, pointer_bytes, |builder, inst| {
        let data = builder.function.insts[inst].clone();
        if data.op == Op::Call(markers.access) {
            return replacements.insert(data.results[0], objects.allows(builder, &data.args));
        }
        if data.op == Op::Call(markers.variable) {
            replacements.insert(data.results[0], data.args[0]);
            let index = builder.function.as_const(data.args[1]).unwrap_or(0) as usize;
            let PlacedVariable { name, size, .. } = objects.reporter.module.placed_variables[index].clone();
            let object = objects.variable(builder, data.args[0], size, &format!("the variable '{name}'"));
            objects.known.insert(data.results[0], object);
            return;
        }
        keep(builder, inst);
        if let [result] = data.results[..]
            && builder.function.ty(result) == Type::Ptr
            && let Some(object) = objects.of_result(builder, &data)
        {
            objects.known.insert(result, object);
        }
    });
    for block in Cfg::of(function).order {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        for edge in terminator.edges_mut() {
            for &index in pointer_params.get(edge.target).into_iter().flatten() {
                edge.args.extend(objects.of(&mut Builder::new(function, block, pointer_bytes), edge.args[index]));
            }
        }
        function.blocks[block].terminator = terminator;
    }
    replacements.apply(function);
}

struct Objects<'r, 'm> {
    known: FxHashMap<Value, Object>,
    reporter: &'r mut Reporter<'m>,
}

impl Objects<'_, '_> {
    fn object(&mut self, builder: &mut Builder, start: Value, size: Value, number: u32, description: &str) -> Object {
        [start, size, builder.constant(Type::I32, number.into()), self.reporter.text(builder, description)]
    }

    fn variable(&mut self, builder: &mut Builder, start: Value, size: u64, description: &str) -> Object {
        let size = builder.size(size);
        self.object(builder, start, size, VARIABLE, description)
    }

    fn of(&mut self, builder: &mut Builder, pointer: Value) -> Object {
        let (size, description) = match builder.function.def(pointer) {
            Def::Slot(slot) => match &builder.function.slots[slot] {
                SlotData { size, variable: Some(variable), .. } => {
                    ((*size).into(), format!("the private variable '{}'", variable.name))
                }
                SlotData { size, .. } => ((*size).into(), "a private variable".into()),
            },
            Def::Global(id) => {
                let Global { name, space, size, .. } = &self.reporter.module.globals[id];
                (
                    *size,
                    format!(
                        "the {} '{name}'",
                        if *space == AddressSpace::Local { "local variable" } else { "constant" }
                    ),
                )
            }
            _ => {
                let (null, nothing) = (builder.constant(Type::Ptr, 0), builder.size(0));
                return self
                    .known
                    .get(&pointer)
                    .copied()
                    .unwrap_or_else(|| self.object(builder, null, nothing, UNKNOWN, ""));
            }
        };
        self.variable(builder, pointer, size, &description)
    }

    fn of_result(&mut self, builder: &mut Builder, inst: &Instruction) -> Option<Object> {
        let range = |builder: &mut Builder, index: u32, part: u32, ty| {
            let table = builder.query(Query::CheckTable, 0);
            let address = builder.offset(table, (field::RANGES + index * RANGE_BYTES + part).into());
            builder.load(ty, address, Access::new(AddressSpace::Constant, 8))
        };
        let (start, index) = match (inst.op, &inst.args[..]) {
            (Op::Select, &[condition, a, b]) => {
                let (a, b) = (self.of(builder, a), self.of(builder, b));
                return Some(std::array::from_fn(|part| builder.select(condition, a[part], b[part])));
            }
            (Op::PtrAdd, &[base, offset]) => match builder.function.producer(base).map(|base| base.op) {
                Some(Op::Query(Query::LocalArguments, _)) => {
                    (inst.results[0], self.argument(builder.function, offset)?)
                }
                _ => return Some(self.of(builder, base)),
            },
            (Op::Load(_), _) => {
                let index = self.argument(builder.function, inst.results[0])?;
                (range(builder, index, 0, Type::Ptr), index)
            }
            (Op::Query(Query::Arguments, _), _) => {
                let size = self.reporter.module.kernels[0].info.args_bytes();
                return Some(self.variable(builder, inst.results[0], size.into(), "the kernel's arguments"));
            }
            _ => return None,
        };
        let size = range(builder, index, 8, Type::int(builder.pointer_bytes));
        Some(self.object(builder, start, size, index, ""))
    }

    /// The index of the buffer or `local` argument that `value` was loaded from.
    fn argument(&self, function: &Function, value: Value) -> Option<u32> {
        let load = function.producer(value).filter(|inst| matches!(inst.op, Op::Load(_)))?;
        let (base, offset) = address::split_constant(function, load.args[0]);
        let index = self.reporter.module.kernels[0].info.args.iter().position(|arg| {
            i64::from(arg.offset) == offset && matches!(arg.kind, ArgKind::Global | ArgKind::Constant | ArgKind::Local)
        })?;
        address::is_arguments(function, base).then_some(index as u32)
    }

    /// The result of an access's marker.
    fn allows(&mut self, builder: &mut Builder, marker: &[Value]) -> Value {
        let (address, length, kind, is_listed) = (marker[0], marker[1], marker[2], marker[3]);
        let [start, size, object, description] = self.of(builder, address);
        let offset = match address::split_constant(builder.function, address) {
            // A slot whose address is never made an integer can still become values.
            (base, offset) if base == start => builder.size(offset as u64),
            _ => {
                let int = Type::int(builder.pointer_bytes);
                let [address, start] =
                    [address, start].map(|pointer| builder.convert(Conversion::Bitcast, pointer, int));
                builder.binary(BinaryOp::Sub, address, start)
            }
        };
        let room = builder.binary(BinaryOp::Sub, size, offset);
        let tests = [builder.compare(Predicate::UGt, offset, size), builder.compare(Predicate::UGt, length, room)];
        let is_outside = builder.binary(BinaryOp::Or, tests[0], tests[1]);
        let unknown = builder.constant(Type::I32, UNKNOWN.into());
        let is_known = builder.compare(Predicate::Ne, object, unknown);
        let can_tell = builder.binary(BinaryOp::Or, is_known, is_listed);
        let is_suspect = builder.binary(BinaryOp::And, is_outside, can_tell);
        let (allowed, fault) =
            (builder.constant(Type::Bool, 1), Fault { kind, object, description, size, offset, length });
        when(builder, is_suspect, vec![allowed], |builder| vec![self.reporter.report(builder, fault)])[0]
    }
}
