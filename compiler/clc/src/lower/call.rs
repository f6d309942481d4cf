//! Calls, `printf`, and the operations that the library names.

use super::place::{Memory, Place};
use super::{Lowering, Values, components};
use crate::ast::*;
use crate::types::{Scalar, Type};
use epicl_abi::{AddressSpace, trap};
use epicl_ir::{self as ir, Builder, Op, PrintfArg, Value};

impl Lowering<'_, '_> {
    /// `result` is where an aggregate is returned.
    pub(super) fn call(
        &mut self,
        call: ExprId,
        callee: FunctionId,
        arguments: &[ExprId],
        result: Option<Memory>,
    ) -> Values {
        let mut values: Vec<Value> = result.iter().map(|memory| memory.address).collect();
        for &argument in arguments {
            let ty = self.ty(argument);
            if !ty.is_aggregate() {
                values.extend(self.values(argument));
            } else if matches!(self.program.exprs[argument].kind, ExprKind::Call(..)) {
                values.push(self.memory(argument).address);
            } else {
                // The callee may reach the original by another way, and change it.
                let copy = self.temporary(ty);
                self.evaluate_into(copy, argument);
                values.push(copy.address);
            }
        }
        self.locate(self.program.exprs[call].pos);
        let callee = self.unit.function(self.program, self.session, callee, self.b.location);
        let results: Vec<_> =
            components(self.program, if result.is_some() { Type::Void } else { self.ty(call) }).collect();
        self.b.push(Op::Call(callee), &values, &results).into_iter().collect()
    }

    pub(super) fn call_library(&mut self, signature: &str, arguments: &[Value], results: &[ir::Type]) -> Values {
        let params = arguments.iter().map(|&argument| self.b.function.ty(argument)).collect();
        let callee = self.unit.builtin(signature, params, results.into(), self.b.location);
        self.b.push(Op::Call(callee), arguments, results).into_iter().collect()
    }

    pub(super) fn call_helper(&mut self, signature: &str, arguments: &[Value], result: ir::Type) -> Value {
        self.call_library(signature, arguments, &[result])[0]
    }

    pub(super) fn trap(&mut self, cause: trap::Cause) {
        let record = self.b.constant(ir::Type::I32, trap::record(cause, self.b.location.line).into());
        self.call_library(trap::BUILTIN, &[record], &[]);
        self.leave_block(ir::Terminator::Unreachable);
    }

    pub(super) fn printf(&mut self, call: ExprId, arguments: &[ExprId]) -> Value {
        let format = self.scalar(arguments[0]);
        let mut items = Vec::new();
        for &argument in &arguments[1..] {
            let ty = self.ty(argument);
            let is_string = self.program.types.pointee(ty).is_some_and(|pointee| {
                matches!(pointee.ty, Type::Scalar(Scalar::Char | Scalar::UChar))
                    && (pointee.space() == AddressSpace::Constant || self.session.options.coprthr)
            });
            // No conversion prints more than 64 bits.
            let count = ty.lanes().into();
            let ty = if ty.is_128_bits() { Type::Scalar(Scalar::Long) } else { ty };
            for value in self.values(argument).into_iter().take(count) {
                items.push(match self.program.representation(ty) {
                    _ if is_string => (PrintfArg::String, value),
                    scalar if scalar.is_float() => {
                        (PrintfArg::Double, self.convert_scalar(value, scalar, Scalar::Double))
                    }
                    _ => (PrintfArg::Int, self.convert(value, ty, Type::Scalar(Scalar::Long))),
                });
            }
        }
        self.locate(self.program.exprs[call].pos);
        let (array, count) = (self.b.printf_items(&items), self.b.constant(ir::Type::I32, items.len() as u64));
        self.call_helper(Builder::PRINTF, &[format, array, count], ir::Type::I32)
    }

    /// Lane by lane, for vectors.
    pub(super) fn operation(&mut self, id: ExprId, op: Op, arguments: &[ExprId]) -> Values {
        let operand = |&id: &ExprId| {
            if op == Op::SubGroupBallot { Values::from_elem(self.condition(id), 1) } else { self.values(id) }
        };
        let operands: Vec<Values> = arguments.iter().map(operand).collect();
        let ty = self.ty(id);
        self.locate(self.program.exprs[id].pos);
        let mut results = Values::new();
        for lane in 0..usize::from(ty.lanes()) {
            let operands: Values = operands.iter().map(|values| values[lane.min(values.len() - 1)]).collect();
            match op {
                _ if ty == Type::Void => drop(self.b.push(op, &operands, &[])),
                Op::InSpace(_) => {
                    let holds = self.b.value(op, &operands, ir::Type::Bool);
                    results.push(self.b.resize(holds, false, ir::Type::I8));
                }
                _ => results.push(self.b.value(op, &operands, self.program.types.ir(ty))),
            }
        }
        results
    }

    /// Gives the parameters their places.
    pub(super) fn receive(&mut self, body: &Body) {
        let mut incoming = self.b.function.blocks[ir::Function::ENTRY].params.clone().into_iter();
        let types = &self.program.types;
        let pointed =
            |address, ty: Type, space| Memory { address, access: ir::Access::new(space, types.align(ty.into())) };
        if self.returns.is_aggregate() {
            self.result =
                incoming.next().map(|address| Place::Memory(pointed(address, self.returns, AddressSpace::Private)));
        }
        // A kernel's struct is in the argument block, which no work-item changes; another caller's is its own copy.
        let space = if body.sources.is_empty() { AddressSpace::Private } else { AddressSpace::Generic };
        for &id in &body.parameters {
            let ty = self.program.locals[id].ty.ty;
            let values: Values = incoming.by_ref().take(ty.split().lanes().into()).collect();
            let given =
                if ty.is_aggregate() { Place::Memory(pointed(values[0], ty, space)) } else { Place::Values(values) };
            if self.is_fixed(id) {
                self.locals.insert(id, given);
                continue;
            }
            match (self.local(id), given) {
                (Place::Memory(to), Place::Memory(from)) => self.copy(to, from, ty),
                (own, given) => {
                    let values = self.load(&given, ty);
                    self.store(&own, ty, &values);
                }
            }
        }
    }
}
