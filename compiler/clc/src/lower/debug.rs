//! Types as the debugger shows them.

use super::Lowering;
use crate::types::{RecordId, Type};
use epicl_ir::{SourceType, Variable};

/// How many members one variable's type describes, since records inside records multiply.
const MEMBERS: usize = 1024;

impl Lowering<'_, '_> {
    pub(super) fn source_type(&self, ty: Type) -> SourceType {
        self.described(ty, &mut Vec::new(), &mut { MEMBERS })
    }

    fn described(&self, ty: Type, open: &mut Vec<RecordId>, budget: &mut usize) -> SourceType {
        let types = &self.program.types;
        let ty = ty.split();
        match ty {
            Type::Vector(element, _) => SourceType::Array(
                Box::new(self.described(Type::Scalar(element), open, budget)),
                ty.stored_lanes().into(),
            ),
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
