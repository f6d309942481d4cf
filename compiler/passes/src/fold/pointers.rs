//! Rules for addresses. The constant part ends up outermost, so that neighbouring accesses share their base.

use super::Folder;
use super::evaluate::signed;
use crate::address;
use epicl_ir::*;

impl Folder<'_> {
    pub(super) fn ptr_add(&mut self, pointer: Value, offset: Value) -> Value {
        self.number(Op::PtrAdd, &[pointer, offset], Type::Ptr, None)
    }

    pub(super) fn simplify_ptr_add(&mut self, pointer: Value, offset: Value) -> Option<Value> {
        let ty = self.function.ty(offset);
        let (base, outer) = address::split_constant(self.function, pointer);
        let (base, inner) = match self.function.as_const(offset) {
            Some(0) => return Some(pointer),
            Some(_) if base == pointer => return None,
            Some(bits) => (base, bits),
            None => {
                let (variable, bits) = self.peel_constant(offset, 3).or((base != pointer).then_some((offset, 0)))?;
                (self.ptr_add(base, variable), bits)
            }
        };
        let constant = self.constant(ty, inner.wrapping_add_signed(outer));
        Some(self.ptr_add(base, constant))
    }

    /// An offset as a variable plus a constant. Only an address may rely on `NoWrap` as this does.
    fn peel_constant(&mut self, offset: Value, depth: u32) -> Option<(Value, u64)> {
        let ty = self.function.ty(offset);
        if let Some((extension, narrow)) = self.as_convert(offset) {
            let (BinaryOp::Add, flags, x, bits) = self.as_with_constant(narrow)? else { return None };
            let bits = match extension {
                Conversion::SExt if flags.signed => signed(self.function.ty(x), bits) as u64,
                Conversion::ZExt if flags.unsigned => bits,
                _ => return None,
            };
            return Some((self.convert(extension, x, ty), bits));
        }
        match self.as_with_constant(offset)? {
            (BinaryOp::Add, _, x, bits) => Some((x, bits)),
            (op @ (BinaryOp::Mul | BinaryOp::Shl), _, x, scale) => {
                let (variable, bits) = self.peel_constant(x, depth.checked_sub(1)?)?;
                let factor = if op == BinaryOp::Mul { scale } else { 1 << (scale % u64::from(ty.bits(8))) };
                Some((self.with_constant(op, NoWrap::NONE, variable, scale), bits.wrapping_mul(factor)))
            }
            _ => None,
        }
    }
}
