//! Derived types: pointers, arrays, and the layout of structs and unions.

use super::Checker;
use crate::limits;
use crate::session::Result;
use crate::source::Pos;
use crate::symbol::{Symbol, sym};
use crate::types::{Field, Qualified, Record, RecordId, Type};

pub struct Member {
    pub name: Option<Symbol>,
    pub ty: Qualified,
    /// The typedef that its declaration began with.
    pub written: Option<Symbol>,
    pub aligned: Option<u32>,
    pub is_packed: bool,
    pub pos: Pos,
}

impl Checker<'_> {
    fn within_limits(&mut self, ty: Type, pos: Pos) -> Result<Type> {
        if self.types().depth(ty) > limits::NESTING {
            return Err(self.session.past_limit(pos, "the nesting of the type", limits::NESTING));
        }
        if self.types().size(ty) > limits::OBJECT_BYTES {
            return Err(self.session.past_limit(pos, "the size of the type", limits::Bytes(limits::OBJECT_BYTES)));
        }
        Ok(ty)
    }

    pub fn pointer_to(&mut self, pointee: Qualified, pos: Pos) -> Result<Type> {
        if matches!(pointee.ty, Type::Image(..) | Type::Sampler) {
            return Err(self.error(pos, format!("a pointer to {} is not allowed", self.describe(pointee.ty))));
        }
        let space = pointee.space.or(Some(self.default_space()));
        let ty = self.program.types.pointer_to(Qualified { space, is_restrict: false, ..pointee });
        self.within_limits(ty, pos)
    }

    pub fn array_of(&mut self, element: Type, length: Option<u64>, pos: Pos) -> Result<Type> {
        if !self.types().is_complete(element) || matches!(element, Type::Image(..) | Type::Sampler) {
            return Err(self.error(pos, format!("an array of {} is not allowed", self.describe(element))));
        }
        if let Some(length) = length.filter(|_| self.has_variable_size(element)) {
            let length = self.size_constant(length, pos);
            return self.variable_array(element, length, pos);
        }
        let ty = self.program.types.array_of(element, length);
        self.within_limits(ty, pos)
    }

    /// `packing` is that of `#pragma pack`, or 0.
    pub fn define_record(
        &mut self,
        id: RecordId,
        members: &[Member],
        aligned: Option<u32>,
        packing: u32,
        pos: Pos,
    ) -> Result<()> {
        let Record { ref name, is_union, is_complete, .. } = self.types().records[id];
        if is_complete {
            return Err(self.error(pos, format!("redefinition of '{name}'")));
        }
        let mut record = Record {
            name: name.clone(),
            is_union,
            is_complete: true,
            align: aligned.unwrap_or(1),
            ..Record::default()
        };
        for (index, member) in members.iter().enumerate() {
            self.check_member(member, index > 0 && index + 1 == members.len() && !is_union)?;
            let types = self.types();
            let (ty, innermost) = (member.ty.ty, types.innermost(member.ty.ty));
            let inner = if let Type::Record(inner) = innermost { Some(&types.records[inner]) } else { None };
            let natural = if member.is_packed { 1 } else { types.align(member.ty) };
            let align = natural.max(member.aligned.unwrap_or(1)).min(if packing == 0 { u32::MAX } else { packing });
            let offset = if is_union { 0 } else { record.size.next_multiple_of(align.into()) };
            record.fields.push(Field { name: member.name, ty: member.ty, offset });
            record.size = record.size.max(offset + types.size(ty));
            record.align = record.align.max(align);
            record.depth = record.depth.max(if innermost.is_pointer() { 0 } else { types.depth(ty) } + 1);
            record.has_const |= member.ty.is_const || inner.is_some_and(|inner| inner.has_const);
            record.unpassable = record.unpassable.or(self.unpassable(ty, member.written));
            let anonymous =
                inner.filter(|_| member.name.is_none()).into_iter().flat_map(|inner| inner.names.keys().copied());
            if let Some(name) =
                member.name.into_iter().chain(anonymous).find(|&name| record.names.insert(name, index).is_some())
            {
                return Err(self.name_error(member.pos, name, "duplicate member {}"));
            }
        }
        record.size = record.size.next_multiple_of(record.align.into());
        self.program.types.records[id] = record;
        self.within_limits(Type::Record(id), pos).map(drop)
    }

    /// The name of a type in `ty` whose size differs between hosts and devices.
    pub(super) fn unpassable(&self, ty: Type, written: Option<Symbol>) -> Option<Symbol> {
        match self.types().innermost(ty) {
            Type::BOOL => Some(sym::BOOL),
            Type::Scalar(_) => written.filter(|name| self.size_names.contains(name)),
            Type::Record(id) => self.types().records[id].unpassable,
            _ => None,
        }
    }

    fn check_member(&mut self, member: &Member, may_be_flexible: bool) -> Result<()> {
        let ty = member.ty.ty;
        let is_flexible = may_be_flexible && matches!(ty, Type::Array(_));
        if (!self.types().is_complete(ty) && !is_flexible)
            || self.has_variable_size(ty)
            || self.types().innermost(ty).is_opaque()
        {
            return Err(self.error(member.pos, format!("a member cannot have the type {}", self.describe(ty))));
        }
        if member.ty.space.is_some() {
            return Err(self.error(member.pos, "a member cannot have an address space"));
        }
        Ok(())
    }
}
