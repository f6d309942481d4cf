//! Calls of the built-in library, whose functions are named by their signatures in OpenCL C.

use super::memory::Place;
use super::{Body, Operand, Parts};
use crate::Result;
use crate::types::{Scalar, Ty};
use epicl_ir::{AddressSpace, Op as IrOp, Value};
use smallvec::smallvec;
use spirv::FPRoundingMode;

/// An argument, with its type's name in OpenCL C.
#[derive(Clone)]
pub struct Argument(pub String, pub Parts);

impl Argument {
    /// `signed` matters to an integer.
    pub fn scalar(scalar: Scalar, signed: bool, value: Value) -> Self {
        Self(scalar.name(signed).into(), smallvec![value])
    }

    pub fn unsigned(scalar: Scalar, value: Value) -> Self {
        Self::scalar(scalar, false, value)
    }

    pub fn numbers(operand: &Operand, signed: bool) -> Result<Self> {
        let (scalar, count) = operand.ty.as_numbers()?;
        Ok(Self(scalar.vector_name(count, signed), operand.parts.clone()))
    }

    pub fn pointer(space: AddressSpace, pointee: &str, address: Value) -> Self {
        Self(format!("{} {pointee}*", space.name()), smallvec![address])
    }
}

pub fn rounding_suffix(mode: Option<FPRoundingMode>) -> &'static str {
    match mode {
        None => "",
        Some(FPRoundingMode::RTE) => "_rte",
        Some(FPRoundingMode::RTZ) => "_rtz",
        Some(FPRoundingMode::RTP) => "_rtp",
        Some(FPRoundingMode::RTN) => "_rtn",
    }
}

impl Body<'_, '_> {
    pub(super) fn library(&mut self, name: &str, arguments: &[Argument], result: Ty) -> Parts {
        let names: Vec<_> = arguments.iter().map(|argument| argument.0.as_str()).collect();
        let values: Vec<_> = arguments.iter().flat_map(|argument| &argument.1).copied().collect();
        let params = values.iter().map(|&value| self.code.function.ty(value)).collect();
        let returns: Vec<_> = result.parts().collect();
        let function = self.module.built_in(format!("{name}({})", names.join(",")), params, returns.clone());
        self.code.push(IrOp::Call(function), &values, &returns).into_iter().collect()
    }

    pub(super) fn library_scalar(&mut self, name: &str, arguments: &[Argument], result: Scalar) -> Value {
        self.library(name, arguments, Ty::numbers(result, 1))[0]
    }

    /// A private variable for a built-in to write a second result to.
    pub(super) fn temporary(&mut self, scalar: Scalar) -> (Place, Argument) {
        let address = self.code.function.add_slot(scalar.bytes(), scalar.bytes());
        let place = Place::new(address, AddressSpace::Private, scalar.bytes());
        (place, Argument::pointer(AddressSpace::Private, scalar.name(true), address))
    }

    /// A `half` as a `float`; any other number as it is.
    pub(super) fn widen(&mut self, scalar: Scalar, value: Value) -> Value {
        if scalar != Scalar::Half {
            return value;
        }
        self.library_scalar("__half_to_float", &[Argument::unsigned(Scalar::Int(2), value)], Scalar::Float)
    }

    /// Undoes [`Body::widen`].
    pub(super) fn narrow(&mut self, scalar: Scalar, value: Value) -> Value {
        if scalar == Scalar::Half { self.round_to_half(Scalar::Float, value, None) } else { value }
    }

    pub(super) fn round_to_half(&mut self, from: Scalar, value: Value, rounding: Option<FPRoundingMode>) -> Value {
        let suffix = rounding_suffix(rounding.filter(|&mode| mode != FPRoundingMode::RTE));
        let name = format!("__{}_to_half{suffix}", from.name(true));
        self.library_scalar(&name, &[Argument::unsigned(from, value)], Scalar::Half)
    }
}
