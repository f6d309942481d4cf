//! Arrays of variable length, which COPRTHR's dialect has. Each takes a fixed amount of memory, and a hidden variable
//! holds the size that it is used with.

use super::Checker;
use crate::ast::*;
use crate::limits::VARIABLE_ARRAY_BYTES;
use crate::session::Result;
use crate::source::Pos;
use crate::symbol::sym;
use crate::types::Type;
use epicl_abi::trap::Cause;

impl Checker<'_> {
    /// Adds the statements that compute its size to `array_sizes`.
    pub fn variable_array(&mut self, element: Type, length: ExprId, pos: Pos) -> Result<Type> {
        let element_bytes = self.size_of(element, pos)?.max(1);
        if self.function.is_none() {
            return Err(self.error(pos, "only a function can have an array of variable length"));
        }
        if element_bytes > VARIABLE_ARRAY_BYTES {
            return Err(self.session.past_limit(pos, "the size of an array of variable length", VARIABLE_ARRAY_BYTES));
        }
        let length = self.coerce(length, self.types().size_type(false))?;
        let (count, bytes) = (self.hidden_local(self.ty(length), pos)?, self.hidden_local(self.ty(length), pos)?);
        let (length_again, size) = (self.local(count, pos)?, self.local(bytes, pos)?);
        let stride = self.variable_size(element, pos).unwrap_or_else(|| Ok(self.size_constant(element_bytes, pos)))?;
        let product = self.binary(Operator::Mul, length_again, stride, pos)?;
        let limit = self.size_constant(VARIABLE_ARRAY_BYTES, pos);
        let is_large = self.binary(Operator::Gt, size, limit, pos)?;
        let may_have_wrapped = self.binary(Operator::Gt, length_again, limit, pos)?;
        let is_too_large = self.binary(Operator::LogicalOr, is_large, may_have_wrapped, pos)?;
        let trap = self.value(ExprKind::Trap(Cause::ArrayLength), Type::Void, pos)?;
        self.array_sizes.extend([
            Stmt::Initialize(count, vec![(0, length)]),
            Stmt::Initialize(bytes, vec![(0, product)]),
            Stmt::If(vec![(is_too_large, vec![Stmt::Expr(trap)])], Vec::new()),
        ]);
        let ty = Type::Array(self.program.types.new_array(element, Some(VARIABLE_ARRAY_BYTES / element_bytes)));
        self.variable_sizes.insert(ty, bytes);
        Ok(ty)
    }

    pub(super) fn hidden_local(&mut self, ty: Type, pos: Pos) -> Result<LocalId> {
        self.add_local(sym::EMPTY, ty.into(), None, pos)
    }

    pub(super) fn has_variable_size(&self, ty: Type) -> bool {
        !self.variable_sizes.is_empty() && self.variable_sizes.contains_key(&ty)
    }

    /// `sizeof`, for an array of variable length.
    pub fn variable_size(&mut self, ty: Type, pos: Pos) -> Option<Result<ExprId>> {
        let &bytes = self.variable_sizes.get(&ty)?;
        Some(self.local(bytes, pos).and_then(|size| self.rvalue(size)))
    }
}
