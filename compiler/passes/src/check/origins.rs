//! Where the pointers of a fully inlined kernel come from, and what is done through them.

use super::{Marker, Markers, accesses};
use crate::address;
use epicl_abi::check::Object;
use epicl_abi::{ArgKind, KernelInfo};
use epicl_ir::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Slot(Slot),
    Global(GlobalId),
    /// An index into the module's placed variables.
    Placed(usize),
    /// The argument block.
    Arguments,
    /// The argument with this index.
    Buffer(usize),
    Local(usize),
}

pub struct Origins {
    /// For a pointer that is an offset from one certain object.
    of: Table<Value, Option<Origin>>,
    /// The slots that may be written through a pointer whose origin is lost.
    pub escapes: Table<Slot, bool>,
    /// The bits of `Object::writers` that the kernel may write through.
    pub writers: u64,
}

/// The pointers that selects and block parameters mix, as a disjoint-set forest.
struct Classes(Table<Value, Value>);

impl Classes {
    fn find(&mut self, mut value: Value) -> Value {
        while self.0[value] != value {
            self.0[value] = self.0[self.0[value]];
            value = self.0[value];
        }
        value
    }

    fn join(&mut self, a: Value, b: Value) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a] = b;
    }
}

impl Origins {
    pub fn new(function: &Function, markers: &Markers, kernel: &KernelInfo) -> Self {
        let variable = |data: &ValueData| match data.def {
            Def::Slot(slot) => Some(Origin::Slot(slot)),
            Def::Global(id) => Some(Origin::Global(id)),
            _ => None,
        };
        let mut of: Table<Value, _> = function.values.values().map(variable).collect();
        let mut classes = Classes(function.values.ids().collect());
        let (mut escaping, mut written, mut unknown) = (Vec::new(), Vec::new(), Vec::new());
        let is_pointer = |value: &Value| function.ty(*value) == Type::Ptr;
        let is_null = |value: Value| function.as_const(value) == Some(0);
        for block in Cfg::of(function).order {
            for inst in function.block_insts(block) {
                let marker = markers.of(inst.op);
                let op = if let Some(Marker::Op(op)) = marker { op } else { inst.op };
                let origin = match marker {
                    Some(Marker::Variable(index)) => Some(Origin::Placed(index)),
                    _ => new_origin(function, inst, kernel),
                };
                let mut addresses = 0;
                match (op, origin) {
                    (_, Some(_)) => of[inst.results[0]] = origin,
                    (Op::PtrAdd | Op::Select, _) if is_pointer(&inst.results[0]) => {
                        of[inst.results[0]] = of[inst.args[0]];
                        for arg in inst.args.iter().copied().filter(is_pointer) {
                            match (is_null(arg), op) {
                                (false, _) => classes.join(arg, inst.results[0]),
                                (true, Op::PtrAdd) => unknown.push(inst.results[0]),
                                _ => {}
                            }
                        }
                        continue;
                    }
                    _ if marker == Some(Marker::Undefined) => {}
                    _ => unknown.extend(inst.results.iter().copied().filter(is_pointer)),
                }
                for (index, access, writes) in accesses(op) {
                    addresses += 1;
                    written.extend((writes && access.space != AddressSpace::Private).then_some(inst.args[index]));
                    escaping.extend((marker.is_none() && of[inst.args[index]].is_none()).then_some(inst.args[index]));
                }
                written.extend((op == Op::Annotate(Annotation::Transfer)).then(|| inst.args[0]));
                if !matches!(op, Op::Compare(_) | Op::InSpace(_) | Op::Annotate(_)) {
                    escaping.extend(inst.args[addresses..].iter().copied().filter(is_pointer));
                }
            }
            for edge in function.blocks[block].terminator.edges() {
                let pairs = edge.args.iter().zip(&function.blocks[edge.target].params);
                pairs.filter(|(arg, _)| is_pointer(arg) && !is_null(**arg)).for_each(|(&a, &b)| classes.join(a, b));
            }
        }
        let [is_escaping, is_written] = [escaping, written].map(|values| {
            let mut has = function.values.table(false);
            values.into_iter().for_each(|value| has[classes.find(value)] = true);
            has
        });
        let is_any_written = unknown.into_iter().any(|value| is_written[classes.find(value)]);
        let mut writers = if is_any_written { u64::MAX } else { Object::writer(usize::MAX) };
        let mut escapes = function.slots.table(false);
        for (value, origin) in of.iter() {
            match *origin {
                Some(Origin::Slot(slot)) => escapes[slot] |= is_escaping[classes.find(value)],
                Some(Origin::Buffer(index)) if is_written[classes.find(value)] => writers |= Object::writer(index),
                _ => {}
            }
        }
        Self { of, escapes, writers }
    }

    pub fn of(&self, pointer: Value) -> Option<Origin> {
        *self.of.get(pointer)?
    }
}

/// The object whose pointer `inst` takes from the launch.
fn new_origin(function: &Function, inst: &Instruction, kernel: &KernelInfo) -> Option<Origin> {
    let loaded_argument = |load: &Instruction, kinds: &[ArgKind]| {
        matches!(load.op, Op::Load(_)).then_some(())?;
        let (base, offset) = address::split_constant(function, load.args[0]);
        address::is_arguments(function, base).then_some(())?;
        kernel.args.iter().position(|arg| i64::from(arg.offset) == offset && kinds.contains(&arg.kind))
    };
    match inst.op {
        Op::Query(Query::Arguments, _) => Some(Origin::Arguments),
        Op::Load(_) if function.ty(inst.results[0]) == Type::Ptr => {
            loaded_argument(inst, &[ArgKind::Global, ArgKind::Constant]).map(Origin::Buffer)
        }
        Op::PtrAdd if function.producer(inst.args[0])?.op == Op::Query(Query::LocalArguments, 0) => {
            loaded_argument(function.producer(inst.args[1])?, &[ArgKind::Local]).map(Origin::Local)
        }
        _ => None,
    }
}
