//! The `__builtin_` functions that no OpenCL C could define, and the values of the library's for constants.

use super::Checker;
use crate::ast::*;
use crate::literal::{self, Number, float_bits};
use crate::session::Result;
use crate::source::Pos;
use crate::symbol::Symbol;
use crate::types::{Qualified, Scalar, Type, Types};
use epicl_abi::trap::Cause;
use epicl_ir::Op;

/// gcc's numbers for kinds of type.
fn type_class(ty: Type, types: &Types) -> u128 {
    match ty {
        Type::Void => 0,
        Type::BOOL => 4,
        Type::Scalar(scalar) if scalar.is_float() => 8,
        Type::Pointer(_) => 5,
        Type::Record(id) => 12 + u128::from(types.records[id].is_union),
        Type::Vector(..) => 19,
        _ => 1,
    }
}

impl Checker<'_> {
    /// `name` lacks its `__builtin_`. `None` if there is no such function, or the arguments do not suit it.
    pub(super) fn compiler_function(&mut self, name: &str, arguments: &[ExprId], pos: Pos) -> Result<Option<ExprId>> {
        let mut float = |value, ty| self.constant(float_bits(value, ty), Type::Scalar(ty), pos);
        Ok(Some(match (name, arguments) {
            ("inf" | "huge_val", []) => float(f64::INFINITY, Scalar::Double),
            ("inff" | "huge_valf", []) => float(f64::INFINITY, Scalar::Float),
            ("nan", &[payload]) => return Ok(self.nan(payload, Scalar::Double, 52, pos)),
            ("nanf", &[payload]) => return Ok(self.nan(payload, Scalar::Float, 23, pos)),
            ("expect", &[value, hint]) | ("expect_with_probability", &[value, hint, _]) => {
                let value = self.coerce(value, Type::Scalar(Scalar::Long))?;
                if self.program.as_constant(hint).is_some() { value } else { self.comma(hint, value, pos)? }
            }
            ("unpredictable", &[value]) => self.coerce(value, Type::Scalar(Scalar::Long))?,
            ("assume_aligned", &[pointer, _, ..]) => self.void_pointer(pointer, pos)?,
            ("assume", [_]) => {
                let nothing = self.constant(0, Type::INT, pos);
                self.convert(nothing, Type::Void)?
            }
            ("prefetch", &[pointer, ..]) => self.convert(pointer, Type::Void)?,
            ("unreachable", []) => self.value(ExprKind::Unreachable, Type::Void, pos)?,
            ("trap" | "debugtrap", []) => self.value(ExprKind::Trap(Cause::Call), Type::Void, pos)?,
            ("constant_p", &[value]) => self.constant(self.program.evaluate(value).is_some().into(), Type::INT, pos),
            // These answers say that the size is unknown.
            ("object_size" | "dynamic_object_size", &[_, kind]) => {
                let wants_maximum = self.integer_constant(kind, "the kind of size")? < 2;
                self.size_constant(if wants_maximum { u64::MAX } else { 0 }, pos)
            }
            ("memcpy" | "memcpy_inline", &[to, from, bytes]) => {
                self.giving_pointer(to, pos, |this, to| this.copy(to, from, bytes, pos))?
            }
            ("memset" | "memset_inline", &[to, byte, bytes]) => self.giving_pointer(to, pos, |this, to| {
                let arguments = [(to, this.ty(to)), (byte, Type::CHAR), (bytes, this.types().size_type(false))];
                let op = Op::Fill(this.access(to)?);
                this.instruction(op, &arguments, Type::Void, pos)
            })?,
            ("nontemporal_load", &[pointer]) => self.dereference(pointer, pos).and_then(|place| self.rvalue(place))?,
            ("nontemporal_store", &[value, pointer]) => {
                let store = self.dereference(pointer, pos).and_then(|place| self.assign(place, value, pos))?;
                self.convert(store, Type::Void)?
            }
            ("shufflevector", &[a, b, ref indices @ ..]) => return self.shuffle(a, b, indices, pos),
            ("LINE", []) => self.constant(self.session.sources.place(pos).line.into(), Type::UINT, pos),
            ("COLUMN", []) => self.constant(self.session.sources.place(pos).offset as u128 + 1, Type::UINT, pos),
            ("classify_type", &[value]) => self.constant(type_class(self.ty(value), self.types()), Type::INT, pos),
            ("FILE", []) => self.string(self.session.sources.place(pos).file.as_bytes().into(), pos)?,
            ("FUNCTION", []) => self.function_name(pos)?,
            (_, &[a, b, result]) if let Some(operation) = name.strip_suffix("_overflow") => {
                return self.checked_arithmetic(operation, [a, b], result, pos);
            }
            _ => return Ok(None),
        }))
    }

    fn nan(&mut self, text: ExprId, ty: Scalar, fraction_bits: u32, pos: Pos) -> Option<ExprId> {
        let (Some(string), 0) = self.program.address(text)? else { return None };
        let payload = match self.program.variables[string].data.as_ref()?.bytes.strip_suffix(&[0])? {
            [] => 0,
            digits if let Ok(Number::Int(value, _)) = literal::number(digits, ty, Scalar::Int128) => value,
            _ => return None,
        };
        let quiet = float_bits(f64::INFINITY, ty) | 1 << (fraction_bits - 1);
        Some(self.constant(quiet | (payload % (1 << fraction_bits)), Type::Scalar(ty), pos))
    }

    fn void_pointer(&mut self, pointer: ExprId, pos: Pos) -> Result<ExprId> {
        let pointee = Qualified::new(Type::Void, self.pointer_argument(pointer)?.space());
        let ty = self.pointer_to(pointee, pos)?;
        self.convert(pointer, ty)
    }

    /// Gives what evaluates `value`, and what reads it again afterwards.
    fn saved(&mut self, value: ExprId, pos: Pos) -> Result<(ExprId, ExprId)> {
        let variable = self.hidden_local(self.ty(value), pos).and_then(|local| self.local(local, pos))?;
        Ok((self.assign(variable, value, pos)?, self.rvalue(variable)?))
    }

    /// Does something with a pointer, and has it for its value.
    fn giving_pointer(
        &mut self,
        pointer: ExprId,
        pos: Pos,
        effect: impl FnOnce(&mut Self, ExprId) -> Result<ExprId>,
    ) -> Result<ExprId> {
        let (first, again) = self.void_pointer(pointer, pos).and_then(|pointer| self.saved(pointer, pos))?;
        let effect = effect(self, first)?;
        self.comma(effect, again, pos)
    }

    /// Computes exactly in 128 bits, stores what fits, and tells whether that was not all.
    fn checked_arithmetic(
        &mut self,
        operation: &str,
        operands: [ExprId; 2],
        result: ExprId,
        pos: Pos,
    ) -> Result<Option<ExprId>> {
        let operator = match operation {
            "add" => Operator::Add,
            "sub" => Operator::Sub,
            "mul" => Operator::Mul,
            _ => return Ok(None),
        };
        let place = self.dereference(result, pos)?;
        if [operands[0], operands[1], place].iter().any(|&id| !self.plain_type(id).is_integer())
            || self.ty(place).is_128_bits()
        {
            return Ok(None);
        }
        // The product of two `ulong` may wrap to a negative number, but not to one that 64 bits hold.
        let wide = Type::Scalar(Scalar::Int128);
        let (a, b) = (self.convert(operands[0], wide)?, self.convert(operands[1], wide)?);
        let (exact, again) = self.binary(operator, a, b, pos).and_then(|exact| self.saved(exact, pos))?;
        let stored = self.assign(place, exact, pos)?;
        let differs = self.binary(Operator::Ne, stored, again, pos)?;
        self.convert(differs, Type::BOOL).map(Some)
    }

    fn shuffle(&mut self, a: ExprId, b: ExprId, indices: &[ExprId], pos: Pos) -> Result<Option<ExprId>> {
        let count = u8::try_from(indices.len()).ok().filter(|count| crate::types::VECTOR_LENGTHS.contains(count));
        let (Type::Vector(element, width), Some(count), true) = (self.ty(a), count, self.ty(a) == self.ty(b)) else {
            return Ok(None);
        };
        let mut lanes = Lanes { indices: [0; 16], count };
        for (lane, &index) in lanes.indices.iter_mut().zip(indices) {
            *lane = self.integer_constant(index, "a lane")?.rem_euclid(2 * i128::from(width)) as u8;
        }
        let both = self.value(ExprKind::Vector([a, b].into()), Type::Vector(element, 2 * width), pos)?;
        self.value(ExprKind::Swizzle(both, lanes), Type::Vector(element, count), pos).map(Some)
    }

    /// `__builtin_convertvector`.
    pub fn convert_vector(&mut self, id: ExprId, to: Type) -> Result<ExprId> {
        let id = self.rvalue(id)?;
        if !to.is_vector() || self.ty(id).lanes() != to.lanes() {
            return Err(self.type_error(id, &format!("cannot convert {{}} to {}", self.describe(to))));
        }
        self.convert(id, to)
    }

    /// The value of one of the library's `__builtin_` functions of bits, so that it may stand in a constant expression.
    pub(super) fn fold_bit_function(&self, name: Symbol, arguments: &[ExprId]) -> Option<u128> {
        let name = std::str::from_utf8(self.session.symbols.bytes(name).strip_prefix(b"__builtin_")?).ok()?;
        let ty = Some(self.ty(*arguments.first()?)).filter(|ty| ty.is_integer())?.element()?;
        let (width, value) = (8 * ty.bytes(), self.program.as_constant(arguments[0])?);
        let (bits, spare) = (Scalar::integer(ty.bytes(), false).wrap(value), 128 - width);
        let count = || Some(self.program.as_constant(*arguments.get(1)?)? as u32 % width);
        let rotated = |left: u32| bits << left | bits >> ((width - left) % width);
        Some(match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == 'l') {
            "clz" => (bits.leading_zeros() - spare).into(),
            "ctz" => bits.trailing_zeros().min(width).into(),
            "ffs" => {
                if bits == 0 {
                    0
                } else {
                    (bits.trailing_zeros() + 1).into()
                }
            }
            "popcount" => bits.count_ones().into(),
            "parity" => (bits.count_ones() % 2).into(),
            "bswap" => bits.swap_bytes() >> spare,
            "bitreverse" => bits.reverse_bits() >> spare,
            "rotateleft" => rotated(count()?),
            "rotateright" => rotated((width - count()?) % width),
            "abs" | "labs" | "llabs" => (value as i128).unsigned_abs(),
            _ => return None,
        })
    }
}
