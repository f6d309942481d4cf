//! Building composites and taking them apart. A vector is its parts; an aggregate is bytes.

use super::memory::Place;
use super::{Body, Computation, Operand, Parts};
use crate::Result;
use crate::types::Ty;
use epicl_ir::{Predicate, Value};
use smallvec::smallvec;
use spirv::Op;

impl<'b> Body<'_, 'b> {
    pub(super) fn composite(&mut self, Computation { op, ty, operands, .. }: Computation<'b>) -> Result<Option<Parts>> {
        Ok(Some(match op {
            Op::Undef if ty.is_aggregate() => smallvec![self.slot(ty, ty.align)?.address],
            Op::Undef => ty.parts().map(|part| self.code.constant(part, 0)).collect(),
            Op::CopyObject | Op::ExpectKHR => self.operand_of_type(operands.first::<1>()?[0], ty)?.parts,
            Op::CopyLogical => {
                let [from] = self.operands(operands)?;
                if from.ty.size != ty.size || !from.ty.is_aggregate() {
                    bail!("the two types differ in their layout");
                }
                from.parts
            }
            Op::CompositeConstruct => {
                let members = self.all_operands(operands)?;
                if ty.is_aggregate() {
                    self.aggregate(ty, &members)?
                } else {
                    members.into_iter().flat_map(|m| m.parts).collect()
                }
            }
            Op::CompositeExtract => {
                let [whole] = self.operands(operands)?;
                let offset = self.member_offset(whole.ty, operands.skip(1).operands, ty)?;
                if whole.ty.is_aggregate() {
                    let member = self.offset(Place::private(whole.parts[0], whole.ty), offset);
                    self.load(ty, member)?
                } else {
                    smallvec![whole.parts[(offset / ty.size) as usize]]
                }
            }
            Op::CompositeInsert => {
                let [member, whole] = operands.first()?;
                let (member, mut whole) = (self.operand(member)?, self.operand_of_type(whole, ty)?);
                let offset = self.member_offset(ty, operands.skip(2).operands, member.ty)?;
                if ty.is_aggregate() {
                    whole.parts = self.load(ty, Place::private(whole.parts[0], ty))?;
                    let place = self.offset(Place::private(whole.parts[0], ty), offset);
                    self.store(place, &member);
                } else {
                    whole.parts[(offset / member.ty.size) as usize] = member.parts[0];
                }
                whole.parts
            }
            Op::VectorShuffle => {
                let [a, b] = self.operands(operands)?;
                let both = [a.parts, b.parts].concat();
                let undefined = self.code.constant(ty.scalar()?.ir(), 0);
                operands.skip(2).operands.iter().map(|&index| *both.get(index as usize).unwrap_or(&undefined)).collect()
            }
            Op::VectorExtractDynamic => {
                let [vector, index] = self.operands(operands)?;
                smallvec![self.pick(&vector.parts, index.integer()?)?]
            }
            Op::VectorInsertDynamic => {
                let [vector, component, index] = self.operands(operands)?;
                let (component, index) = (component.single()?, index.integer()?);
                let replace = |(position, &old)| self.select_at(index, position, component, old);
                (0..).zip(&vector.parts).map(replace).collect()
            }
            Op::Select => {
                let [condition, a, b] = operands.first()?;
                let (condition, a, b) =
                    (self.operand(condition)?, self.operand_of_type(a, ty)?, self.operand_of_type(b, ty)?);
                let triples = condition.parts.iter().cycle().zip(a.parts).zip(b.parts);
                triples.map(|((&condition, a), b)| self.code.select(condition, a, b)).collect()
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn aggregate(&mut self, ty: Ty, members: &[Operand]) -> Result<Parts> {
        let whole = self.slot(ty, ty.align)?;
        for (index, member) in (0..).zip(members) {
            let offset = self.member_offset(ty, &[index], member.ty)?;
            let place = self.offset(whole, offset);
            self.store(place, member);
        }
        Ok(smallvec![whole.address])
    }

    /// Of the member that `indices` lead to, which must be an `expected`.
    fn member_offset(&self, whole: Ty, indices: &[u32], expected: Ty) -> Result<u64> {
        let (mut ty, mut offset) = (whole, 0);
        for &index in indices {
            let (member, start) = self.module.member(ty, index.into())?;
            (ty, offset) = (member, offset + start);
        }
        if indices.is_empty() || !ty.is_like(expected) {
            bail!("the member has another type");
        }
        Ok(offset)
    }

    /// `values[index]`, or the first if there is no such value.
    pub(super) fn pick(&mut self, values: &[Value], index: Value) -> Result<Value> {
        let Some((&first, rest)) = values.split_first() else { bail!("a vector is needed") };
        Ok((1..).zip(rest).fold(first, |picked, (position, &value)| self.select_at(index, position, value, picked)))
    }

    /// `index == position ? a : b`.
    fn select_at(&mut self, index: Value, position: u64, a: Value, b: Value) -> Value {
        let position = self.code.constant(self.code.function.ty(index), position);
        let is_there = self.code.compare(Predicate::Eq, index, position);
        self.code.select(is_there, a, b)
    }
}
