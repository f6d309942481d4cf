//! Evaluation at compile time. Scalars are folded as they are built; vectors, addresses and aggregates on demand.

use super::Checker;
use crate::ast::*;
use crate::literal::{float_bits, float_value, greatest, round_binary, round_to};
use crate::session::Result;
use crate::types::{Scalar, Type};
use epicl_abi::AddressSpace;
use epicl_ir::Linkage;
use smallvec::SmallVec;
use std::cmp::Ordering;

/// `None` for a division by zero. The result is not yet cut to its type.
pub fn fold_integers(operator: Operator, a: u128, b: u128, ty: Scalar) -> Option<u128> {
    let (signed, count) = (ty.is_signed(), b as u32 % (8 * ty.bytes()));
    Some(match operator {
        Operator::Mul => a.wrapping_mul(b),
        Operator::Div | Operator::Rem if b == 0 => return None,
        Operator::Div if signed => (a as i128).wrapping_div(b as i128) as u128,
        Operator::Rem if signed => (a as i128).wrapping_rem(b as i128) as u128,
        Operator::Div => a / b,
        Operator::Rem => a % b,
        Operator::Add => a.wrapping_add(b),
        Operator::Sub => a.wrapping_sub(b),
        Operator::Shl => a << count,
        Operator::Shr if signed => (a as i128 >> count) as u128,
        Operator::Shr => a >> count,
        Operator::And => a & b,
        Operator::Xor => a ^ b,
        Operator::Or => a | b,
        Operator::LogicalAnd => (a != 0 && b != 0).into(),
        Operator::LogicalOr => (a != 0 || b != 0).into(),
        _ => compare(operator, Some(if signed { (a as i128).cmp(&(b as i128)) } else { a.cmp(&b) })),
    })
}

fn compare(operator: Operator, order: Option<Ordering>) -> u128 {
    let holds = match operator {
        Operator::Lt => Ordering::is_lt,
        Operator::Gt => Ordering::is_gt,
        Operator::Le => Ordering::is_le,
        Operator::Ge => Ordering::is_ge,
        Operator::Eq => Ordering::is_eq,
        _ => Ordering::is_ne,
    };
    order.map_or(operator == Operator::Ne, holds).into()
}

pub fn fold_binary(operator: Operator, a: u128, b: u128, ty: Scalar) -> Option<u128> {
    if !ty.is_float() {
        return fold_integers(operator, a, b, ty).map(|bits| ty.wrap(bits));
    }
    // A double has more than twice the digits of a float, so rounding twice gives what rounding once would.
    let (a, b) = (float_value(a, ty), float_value(b, ty));
    let value = match operator {
        Operator::Mul => a * b,
        Operator::Div => a / b,
        Operator::Add => a + b,
        Operator::Sub => a - b,
        _ => return Some(compare(operator, a.partial_cmp(&b))),
    };
    Some(float_bits(round_to(value, ty), ty))
}

pub fn fold_negation(bits: u128, ty: Scalar) -> u128 {
    if ty.is_float() { bits ^ 1 << (8 * ty.bytes() - 1) } else { ty.wrap(bits.wrapping_neg()) }
}

pub fn fold_conversion(bits: u128, from: Scalar, to: Scalar) -> u128 {
    match (from.is_float(), to.is_float()) {
        _ if from == to => bits,
        (true, _) if to == Scalar::Bool => (float_value(bits, from) != 0.0).into(),
        (false, _) if to == Scalar::Bool => (bits != 0).into(),
        (false, false) => to.wrap(bits),
        (true, true) => float_bits(round_to(float_value(bits, from), to), to),
        (true, false) if to == Scalar::UInt128 => float_value(bits, from) as u128,
        (true, false) => {
            let width = 8 * to.bytes() - u32::from(to.is_signed());
            let lowest = if to.is_signed() || to.bytes() < 8 { -1i128 << width } else { i64::MIN.into() };
            to.wrap((float_value(bits, from) as i128).clamp(lowest, greatest(to) as i128) as u128)
        }
        (false, true) if from.is_signed() && (bits as i128) < 0 => {
            float_bits(-round_binary(bits.wrapping_neg(), 0, to), to)
        }
        (false, true) => float_bits(round_binary(bits, 0, to), to),
    }
}

impl Program {
    pub fn as_constant(&self, id: ExprId) -> Option<u128> {
        if let ExprKind::Constant(Bits(bits)) = self.exprs[id].kind { Some(bits) } else { None }
    }

    pub fn truth(&self, id: ExprId) -> Option<bool> {
        Some(fold_conversion(self.as_constant(id)?, self.representation(self.exprs[id].ty.ty), Scalar::Bool) == 1)
    }

    /// The scalar that has the bits of each component.
    pub fn representation(&self, ty: Type) -> Scalar {
        match ty {
            Type::Scalar(scalar) | Type::Vector(scalar, _) | Type::Atomic(scalar) => scalar,
            _ => Scalar::integer(self.types.ir(ty).bytes(self.types.pointer_bytes), false),
        }
    }

    /// The components of a constant that is no aggregate.
    pub fn evaluate(&self, id: ExprId) -> Option<Vec<u128>> {
        let ty = self.exprs[id].ty.ty;
        let (scalar, lanes) = (self.representation(ty), usize::from(ty.lanes()));
        let of = |id: ExprId| self.representation(self.exprs[id].ty.ty);
        let zip = |operator, a: Vec<u128>, b: Vec<u128>, ty| -> Option<Vec<u128>> {
            a.into_iter().zip(b).map(|(a, b)| fold_binary(operator, a, b, ty)).collect()
        };
        let mut result = match self.exprs[id].kind {
            _ if ty.is_aggregate() || ty == Type::Void => return None,
            ExprKind::Constant(Bits(bits)) => vec![bits],
            ExprKind::Load(place) => self.evaluate(place)?,
            ExprKind::Local(local) => self.evaluate(self.locals[local].constant?)?,
            ExprKind::Variable(_) | ExprKind::Deref(_) | ExprKind::Member(..) | ExprKind::Element(..) => {
                self.read(id)?
            }
            ExprKind::Temporary(_, ref values) => {
                values.last().map_or(Some(Vec::new()), |last| self.evaluate(last.1))?
            }
            ExprKind::Swizzle(vector, chosen) => {
                let vector = self.evaluate(vector)?;
                chosen.get().iter().map(|&lane| vector.get(usize::from(lane)).copied().unwrap_or(0)).collect()
            }
            ExprKind::Convert(a) => self
                .evaluate(a)?
                .into_iter()
                .map(|bits| fold_conversion(bits, of(a), scalar))
                .cycle()
                .take(lanes)
                .collect(),
            ExprKind::Reinterpret(a) => from_bytes(&to_bytes(&self.evaluate(a)?, of(a)), scalar, lanes),
            ExprKind::Negate(a) => self.evaluate(a)?.into_iter().map(|bits| fold_negation(bits, scalar)).collect(),
            ExprKind::Binary(operator, a, b) if !operator.is_logical() => {
                let result = zip(operator, self.evaluate(a)?, self.evaluate(b)?, of(a))?;
                let negate = operator.is_comparison() && ty.is_vector();
                result.into_iter().map(|bits| if negate { bits.wrapping_neg() } else { bits }).collect()
            }
            ExprKind::MulAdd([a, b, c]) => {
                let product = zip(Operator::Mul, self.evaluate(a)?, self.evaluate(b)?, scalar)?;
                zip(Operator::Add, product, self.evaluate(c)?, scalar)?
            }
            ExprKind::Vector(ref parts) => {
                parts.iter().map(|&part| self.evaluate(part)).collect::<Option<Vec<_>>>()?.concat()
            }
            _ => match self.address(id)? {
                (None, offset) => vec![scalar.wrap(offset as u128)],
                _ => return None,
            },
        };
        result.resize(lanes, 0);
        Some(result)
    }

    /// What an lvalue holds, if it is part of a variable that never changes.
    pub fn read(&self, place: ExprId) -> Option<Vec<u128>> {
        let ty = self.exprs[place].ty.ty;
        let (data, offset) = self.unchanging(place)?;
        let bytes = data.bytes.get(offset..).unwrap_or_default();
        data.pointers.is_empty().then(|| from_bytes(bytes, self.representation(ty), ty.lanes().into()))
    }

    fn unchanging(&self, place: ExprId) -> Option<(&Data, usize)> {
        let (variable, offset) = self.place_address(place)?;
        let variable = &self.variables[variable?];
        let fixed = variable.ty.is_const || variable.ty.space() == AddressSpace::Constant;
        let end = u64::try_from(offset).ok()? + self.types.size(self.exprs[place].ty.ty);
        // Another unit may replace a weak variable, but its samplers are that unit's own.
        let is_final = variable.linkage != Linkage::Weak || variable.ty.ty == Type::Sampler;
        let known = fixed && is_final && variable.is_initialized && !self.exprs[place].ty.is_volatile;
        Some((variable.data.as_ref().filter(|_| known && end <= self.types.size(variable.ty.ty))?, offset as usize))
    }

    /// A constant pointer: its variable, unless it is a plain number, and an offset.
    pub fn address(&self, id: ExprId) -> Option<(Option<VariableId>, i64)> {
        let is_wide = |id: ExprId| {
            let ty = self.exprs[id].ty.ty;
            (ty.is_pointer() || ty.is_integer()) && self.types.size(ty) == u64::from(self.types.pointer_bytes)
        };
        match self.exprs[id].kind {
            ExprKind::Constant(Bits(bits)) => Some((None, bits as i64)),
            ExprKind::AddressOf(place) => self.place_address(place),
            ExprKind::Convert(a) if is_wide(id) && is_wide(a) => self.address(a),
            ExprKind::Offset(pointer, index, scale) => self.offset(self.address(pointer)?, index, scale),
            _ => None,
        }
    }

    fn offset(
        &self,
        (base, offset): (Option<VariableId>, i64),
        index: ExprId,
        scale: i64,
    ) -> Option<(Option<VariableId>, i64)> {
        Some((base, offset.wrapping_add((self.as_constant(index)? as i64).wrapping_mul(scale))))
    }

    pub fn place_address(&self, place: ExprId) -> Option<(Option<VariableId>, i64)> {
        match self.exprs[place].kind {
            ExprKind::Variable(id) if self.variables[id].ty.space() != AddressSpace::Local => Some((Some(id), 0)),
            ExprKind::Deref(pointer) => self.address(pointer),
            ExprKind::Member(record, by) => {
                self.place_address(record).map(|(base, offset)| (base, offset.wrapping_add(by as i64)))
            }
            ExprKind::Element(array, index) => {
                self.offset(self.place_address(array)?, index, self.types.size(self.exprs[place].ty.ty) as i64)
            }
            _ => None,
        }
    }

    /// Of a constant that is no aggregate.
    pub fn constant_bytes(&self, id: ExprId) -> Option<SmallVec<[u8; 16]>> {
        let scalar = self.representation(self.exprs[id].ty.ty);
        // A table's numbers must not allocate: where address space is short, glibc maps each block anew.
        Some(match self.as_constant(id) {
            Some(bits) => SmallVec::from_slice(&bits.to_le_bytes()[..scalar.bytes() as usize]),
            None => to_bytes(&self.evaluate(id)?, scalar).into(),
        })
    }

    fn write(&self, data: &mut Data, offset: u64, id: ExprId) -> Option<()> {
        let ty = self.exprs[id].ty.ty;
        let bytes = match self.exprs[id].kind {
            ExprKind::Bytes(ref bytes) => bytes.to_vec(),
            ExprKind::Load(place) if ty.is_aggregate() => {
                if let ExprKind::Temporary(_, values) = &self.exprs[place].kind {
                    return values.iter().try_for_each(|&(inner, value)| self.write(data, offset + inner, value));
                }
                let (source, begin) = self.unchanging(place).filter(|(source, _)| source.pointers.is_empty())?;
                source.bytes.iter().skip(begin).take(self.types.size(ty) as usize).copied().collect()
            }
            _ if let Some((Some(target), addend)) = self.address(id) => {
                data.pointers.push((offset, target, addend));
                vec![0; self.types.pointer_bytes as usize]
            }
            _ => self.constant_bytes(id)?.into_vec(),
        };
        let range = offset as usize..offset as usize + bytes.len();
        data.bytes.resize(data.bytes.len().max(range.end), 0);
        data.bytes[range].copy_from_slice(&bytes);
        Some(())
    }
}

/// The error is the first value that is not constant.
pub fn initial_data(program: &Program, values: &Initializer) -> std::result::Result<Data, ExprId> {
    let mut data = Data::default();
    for &(offset, value) in values {
        program.write(&mut data, offset, value).ok_or(value)?;
    }
    Ok(data)
}

fn to_bytes(components: &[u128], ty: Scalar) -> Vec<u8> {
    components.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(ty.bytes() as usize)).collect()
}

/// Missing bytes are zero.
fn from_bytes(bytes: &[u8], ty: Scalar, lanes: usize) -> Vec<u128> {
    let component = |chunk: &[u8]| ty.wrap(chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte)));
    bytes.chunks(ty.bytes() as usize).map(component).chain(std::iter::repeat(0)).take(lanes).collect()
}

impl Checker<'_> {
    /// An integer constant expression.
    pub fn integer_constant(&mut self, id: ExprId, what: &str) -> Result<i128> {
        let id = self.rvalue(id)?;
        match (self.ty(id), self.program.evaluate(id)) {
            (Type::Scalar(ty), Some(bits)) if ty.is_signed() => Ok(bits[0] as i128),
            (ty, Some(bits)) if ty.is_integer() => Ok(bits[0].try_into().unwrap_or(i128::MAX)),
            _ => Err(self.error(self.pos(id), format!("{what} must be an integer constant"))),
        }
    }
}
