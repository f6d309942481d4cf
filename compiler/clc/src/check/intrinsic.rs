//! The functions that the front end provides itself: `as_type`, `printf` and the library's `__ir_*`.

use super::{Checker, Entity};
use crate::ast::*;
use crate::extensions::is_compiler_function;
use crate::session::Result;
use crate::source::Pos;
use crate::symbol::Symbol;
use crate::types::{Qualified, Scalar, Type};
use epicl_abi::AddressSpace;
use epicl_ir::{Access, Annotation, AtomicOp, BinaryOp, Conversion, NoWrap, Op, Query, UnaryOp};

fn named_space(name: &str) -> Option<AddressSpace> {
    [AddressSpace::Global, AddressSpace::Local, AddressSpace::Private].into_iter().find(|&space| space.name() == name)
}

impl Checker<'_> {
    /// The arguments are rvalues.
    pub(super) fn intrinsic(&mut self, name: Symbol, arguments: Vec<ExprId>, pos: Pos) -> Result<ExprId> {
        let text = self.session.name(name);
        if let Some(ty) = text.strip_prefix("as_").and_then(|ty| self.numeric_type_named(ty)) {
            self.require_count(name, 1, &arguments, pos)?;
            return self.reinterpret(arguments[0], ty, pos);
        }
        if let Some(space) = text.strip_prefix("to_").and_then(named_space).filter(|_| self.version() >= 200) {
            self.require_count(name, 1, &arguments, pos)?;
            let pointee = self.pointer_argument(arguments[0])?;
            let generic = self.pointer_to(Qualified { space: Some(AddressSpace::Generic), ..pointee }, pos)?;
            let pointer = self.coerce(arguments[0], generic)?;
            let ty = self.pointer_to(Qualified { space: Some(space), ..pointee }, pos)?;
            return self.value(ExprKind::ToSpace(pointer), ty, pos);
        }
        if matches!(&*text, "printf" | "__builtin_printf") {
            return self.printf(arguments, pos);
        }
        let result = match (text.strip_prefix("__builtin_"), text.strip_prefix("__ir_")) {
            (Some(function), _) => self.compiler_function(function, &arguments, pos)?,
            (_, Some(operation)) if self.in_library() => self.ir_operation(operation, &arguments, pos)?,
            _ => None,
        };
        match result {
            Some(result) => Ok(result),
            None if is_compiler_function(&text) => Err(self.name_error(pos, name, "wrong arguments for {}")),
            None => Err(self.undeclared(name, pos, "call of undeclared function {}")),
        }
    }

    fn numeric_type_named(&mut self, name: &str) -> Option<Type> {
        if let Some(scalar) = Scalar::ELEMENTS.into_iter().find(|scalar| scalar.name() == name) {
            return Some(Type::Scalar(scalar));
        }
        let name = self.session.symbols.intern(name.as_bytes());
        self.names.outermost_only = true;
        let entity = self.names.get(name);
        self.names.outermost_only = false;
        if let Some(Entity::Typedef(ty)) = entity { ty.ty.element().map(|_| ty.ty) } else { None }
    }

    pub(super) fn pointer_argument(&mut self, id: ExprId) -> Result<Qualified> {
        self.types().pointee(self.ty(id)).ok_or_else(|| self.type_error(id, "the argument must be a pointer, not {}"))
    }

    fn printf(&mut self, arguments: Vec<ExprId>, pos: Pos) -> Result<ExprId> {
        let format = arguments.first().and_then(|&format| self.types().pointee(self.ty(format)));
        if !format.is_some_and(|format| format.ty == Type::CHAR && format.space() == AddressSpace::Constant) {
            return Err(self.error(pos, "the first argument of printf must be a string in the constant address space"));
        }
        match arguments.iter().find(|&&id| self.ty(id).element().is_none() && !self.ty(id).is_pointer()) {
            Some(&wrong) => Err(self.type_error(wrong, "printf cannot print {}")),
            None => self.value(ExprKind::Printf(arguments.into()), Type::INT, pos),
        }
    }

    /// One instruction, its arguments converted to these types.
    pub(super) fn instruction(
        &mut self,
        op: Op,
        arguments: &[(ExprId, Type)],
        result: Type,
        pos: Pos,
    ) -> Result<ExprId> {
        let arguments = arguments.iter().map(|&(id, ty)| self.coerce(id, ty)).collect::<Result<_>>()?;
        self.value(ExprKind::Operation(op, arguments), result, pos)
    }

    pub(super) fn access(&mut self, pointer: ExprId) -> Result<Access> {
        Ok(Access::new(self.pointer_argument(pointer)?.space(), 1))
    }

    pub(super) fn copy(&mut self, to: ExprId, from: ExprId, bytes: ExprId, pos: Pos) -> Result<ExprId> {
        let op = Op::Copy { to: self.access(to)?, from: self.access(from)? };
        let arguments = [(to, self.ty(to)), (from, self.ty(from)), (bytes, self.types().size_type(false))];
        self.instruction(op, &arguments, Type::Void, pos)
    }

    /// See [`crate::Library`].
    fn ir_operation(&mut self, name: &str, arguments: &[ExprId], pos: Pos) -> Result<Option<ExprId>> {
        let first = arguments.first().map_or(Type::Void, |&id| self.ty(id));
        let (half, float) = (Type::Scalar(Scalar::UShort), Type::Scalar(Scalar::Float));
        let (op, parameters, result) = match (name, arguments) {
            (_, [_]) if let Some(op) = UnaryOp::from_name(name) => (Op::Unary(op), vec![first], first),
            (_, [_, _]) if let Some(op) = BinaryOp::from_name(name) => {
                (Op::Binary(op, NoWrap::NONE), vec![first; 2], first)
            }
            ("fma", [_, _, _]) => (Op::Fma, vec![first; 3], first),
            ("muladd", [_, _, _]) => (Op::MulAdd, vec![first; 3], first),
            ("half_to_float", [_]) => (Op::Convert(Conversion::HalfToFloat), vec![half], float),
            ("float_to_half", [_]) => (Op::Convert(Conversion::FloatToHalf), vec![float], half),
            ("barrier", []) => (Op::Barrier, Vec::new(), Type::Void),
            ("fence", []) => (Op::Fence, Vec::new(), Type::Void),
            ("sub_group_barrier", []) => (Op::SubGroupBarrier, Vec::new(), Type::Void),
            ("sub_group_shuffle", [_, _]) => (Op::SubGroupShuffle, vec![first, Type::UINT], first),
            ("sub_group_ballot", [_]) => (Op::SubGroupBallot, vec![Type::BOOL], Type::UINT),
            ("copy", &[to, from, bytes]) => return self.copy(to, from, bytes, pos).map(Some),
            (_, [_]) if let Some(space) = name.strip_prefix("in_").and_then(named_space) => {
                (Op::InSpace(space), vec![first], Type::BOOL)
            }
            (_, &[pointer, ..]) if let Some(op) = name.strip_prefix("atomic_").and_then(AtomicOp::from_name) => {
                let pointee = self.pointer_argument(pointer)?;
                let value = Type::Scalar(self.program.representation(pointee.ty));
                let mut parameters = vec![first];
                parameters.resize(arguments.len(), value);
                (Op::Atomic(op, pointee.space()), parameters, if op == AtomicOp::Store { Type::Void } else { value })
            }
            _ if let Some(annotation) = name.strip_prefix("annotate_").and_then(Annotation::from_name) => {
                let (types, has_result) = annotation.signature(self.types().pointer_bytes);
                let parameter = |(&id, ty): (&ExprId, epicl_ir::Type)| match ty {
                    epicl_ir::Type::Ptr => self.ty(id),
                    ty => Type::Scalar(Scalar::integer(ty.bytes(0), false)),
                };
                let parameters: Vec<_> = arguments.iter().zip(types).map(parameter).collect();
                let result = parameters.last().copied().filter(|_| has_result).unwrap_or(Type::Void);
                (Op::Annotate(annotation), parameters, result)
            }
            _ if let Some(query) = Query::from_name(name) => {
                let dimension = arguments.first().map(|&id| self.integer_constant(id, "a dimension")).transpose()?;
                let result = match query.result_type(self.types().pointer_bytes) {
                    epicl_ir::Type::Ptr => self.pointer_to(Qualified::new(Type::Void, AddressSpace::Global), pos)?,
                    ty => Type::Scalar(Scalar::integer(ty.bytes(0), false)),
                };
                (Op::Query(query, dimension.unwrap_or(0) as u8), Vec::new(), result)
            }
            _ => return Ok(None),
        };
        let arguments: Vec<_> = arguments.iter().copied().zip(parameters).collect();
        self.instruction(op, &arguments, result, pos).map(Some)
    }
}
