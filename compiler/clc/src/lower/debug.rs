//! Types as the debugger shows them.

use super::Lowering;
use crate::ast::VariableId;
use crate::types::{RecordId, Type};
use epicl_ir::{Access, AddressSpace, Def, Function, Op, SlotData, SourceType, Value, Variable};

/// How many members one variable's type describes, since records inside records multiply.
const MEMBERS: usize = 1024;

/// A union, as the host's `cl_float4` is: `x` to `w` if they suffice, `s0` and so on, and the array `s`.
fn vector(element: &SourceType, bytes: u32, lanes: u8, stored_lanes: u8) -> SourceType {
    let size = bytes * u32::from(stored_lanes);
    let components = |name: &dyn Fn(u8) -> String| {
        let member = |lane| (bytes * u32::from(lane), Variable { name: name(lane), ty: element.clone() });
        (0, Variable { name: String::new(), ty: SourceType::Record(size, (0..lanes).map(member).collect()) })
    };
    let letters = (lanes <= 4).then(|| components(&|lane| "xyzw"[lane.into()..][..1].into()));
    let array = (0, Variable { name: "s".into(), ty: SourceType::Array(Box::new(element.clone()), lanes.into()) });
    SourceType::Record(size, letters.into_iter().chain([components(&|lane| format!("s{lane:x}")), array]).collect())
}

impl Lowering<'_, '_> {
    /// Gives the function a variable that refers to one in local memory, at its first use of that.
    pub(super) fn refer_to(&mut self, id: VariableId, address: Value) {
        let (variable, pointer_bytes) = (&self.program.variables[id], self.b.pointer_bytes);
        let is_known = |slot: &SlotData| {
            slot.variable
                .as_ref()
                .is_some_and(|known| known.name == variable.name && matches!(known.ty, SourceType::Reference(..)))
        };
        let size = u32::try_from(self.program.types.size(variable.ty.ty)).unwrap_or(u32::MAX);
        if self.b.function.slots.values().any(is_known) {
            return;
        }
        let target = Box::new(self.source_type(variable.ty.ty));
        let variable = Variable { name: variable.name.clone(), ty: SourceType::Reference(target, size) };
        let function = &mut *self.b.function;
        let slot = function.slots.push(SlotData {
            size: pointer_bytes,
            align: pointer_bytes,
            variable: Some(variable.into()),
        });
        let (place, location) = (function.intern(epicl_ir::Type::Ptr, Def::Slot(slot)), function.location);
        let store = function.add_inst(
            Op::Store(Access::new(AddressSpace::Private, pointer_bytes)),
            &[place, address],
            &[],
            location,
        );
        function.blocks[Function::ENTRY].insts.insert(0, store);
    }

    pub(super) fn source_type(&self, ty: Type) -> SourceType {
        self.described(ty, &mut Vec::new(), &mut { MEMBERS })
    }

    fn described(&self, ty: Type, open: &mut Vec<RecordId>, budget: &mut usize) -> SourceType {
        let types = &self.program.types;
        let ty = ty.split();
        match ty {
            Type::Vector(element, lanes) => {
                vector(&self.described(Type::Scalar(element), open, budget), element.bytes(), lanes, ty.stored_lanes())
            }
            _ if let Some(array) = types.array(ty) => SourceType::Array(
                Box::new(self.described(array.element, open, budget)),
                array.length.unwrap_or(0) as u32,
            ),
            _ if let Some(pointee) = types.pointee(ty) => {
                let is_open = matches!(types.innermost(pointee.ty), Type::Record(id) if open.contains(&id));
                let is_shown = types.is_complete(pointee.ty) && !is_open && open.len() < 4;
                SourceType::Pointer(is_shown.then(|| Box::new(self.described(pointee.ty, open, budget))))
            }
            Type::Record(id) => {
                let record = &types.records[id];
                let shown = record.fields.len().min(*budget);
                *budget -= shown;
                open.push(id);
                let members = record.fields[..shown].iter().enumerate().map(|(index, field)| {
                    let name = field.name.map_or_else(|| format!("_{index}"), |name| self.session.name(name));
                    (field.offset as u32, Variable { name, ty: self.described(field.ty.ty, open, budget) })
                });
                let members = members.collect();
                open.pop();
                SourceType::Record(record.size as u32, members)
            }
            Type::Image(..) | Type::Event => SourceType::Pointer(None),
            _ => match self.program.representation(ty) {
                scalar if scalar.ir().is_float() => SourceType::Float { bytes: scalar.bytes() },
                scalar => SourceType::Int { bytes: scalar.bytes(), signed: scalar.is_signed() },
            },
        }
    }
}
