//! The `OpenCL.std` instructions, and the LLVM intrinsics that DPC++ leaves as imports.

use super::built_in::Argument;
use super::memory::Place;
use super::{Body, Computation, Operand, Parts};
use crate::Result;
use crate::annotations::rounding_mode;
use crate::instruction::Instruction;
use crate::types::{Kind, Scalar, Ty};
use epicl_ir::{AddressSpace, BinaryOp, Builder, Conversion, Op as IrOp, Predicate, PrintfArg, Type};
use smallvec::smallvec;
use spirv::CLOp;

/// Looks an instruction up in groups of them that have the same operands. Each has its built-in's name, or `=` gives it.
macro_rules! look_up {
    ($op:expr; $($operands:literal: $($instruction:ident $(= $name:ident)?)*;)*) => {
        match $op {
            $($(CLOp::$instruction => Some(([$(stringify!($name),)? stringify!($instruction)][0], $operands)),)*)*
            _ => None,
        }
    };
}

/// The built-in that does `op` for one component, and a letter for each of its operands.
///
/// An operand is `f` for a float, `s` or `u` for an integer, `i` for an `int`, and `F` or `I` for a pointer to the
/// second result. All but `i` and `I` have the first operand's width.
fn component_wise(op: CLOp) -> Option<(&'static str, &'static str)> {
    look_up! { op;
        "f": acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erfc erf exp exp2 exp10
            expm1 fabs floor ilogb lgamma log log2 log10 log1p logb rint round rsqrt sin sinh sinpi sqrt tan tanh
            tanpi tgamma trunc degrees radians sign half_cos half_exp half_exp2 half_exp10 half_log half_log2
            half_log10 half_recip half_rsqrt half_sin half_sqrt half_tan native_cos native_exp native_exp2
            native_exp10 native_log native_log2 native_log10 native_recip native_rsqrt native_sin native_sqrt
            native_tan;
        "ff": atan2 atan2pi copysign fdim fmax fmin fmod hypot maxmag minmag nextafter pow powr remainder half_divide
            half_powr native_divide native_powr step fmax_common=max fmin_common=min;
        "fff": fma mad mix smoothstep fclamp=clamp;
        "fi": ldexp pown rootn;
        "fF": fract modf sincos;
        "fI": frexp lgamma_r;
        "ffI": remquo;
        "s": s_abs=abs;
        "u": clz ctz popcount nan u_abs=abs;
        "su": s_upsample=upsample;
        "ss": s_abs_diff=abs_diff s_add_sat=add_sat s_hadd=hadd s_rhadd=rhadd s_max=max s_min=min s_mul_hi=mul_hi
            s_sub_sat=sub_sat s_mul24=mul24;
        "sss": s_clamp=clamp s_mad_hi=mad_hi s_mad_sat=mad_sat s_mad24=mad24;
        "uu": u_abs_diff=abs_diff u_add_sat=add_sat u_hadd=hadd u_rhadd=rhadd u_max=max u_min=min u_mul_hi=mul_hi
            u_sub_sat=sub_sat u_mul24=mul24 u_upsample=upsample rotate;
        "uuu": u_clamp=clamp u_mad_hi=mad_hi u_mad_sat=mad_sat u_mad24=mad24;
    }
}

/// The built-in that does `op` for whole vectors.
fn geometric_name(op: CLOp) -> Option<&'static str> {
    let found = look_up! { op; "": cross length distance normalize fast_length fast_distance fast_normalize; };
    found.map(|(name, _)| name)
}

fn result_scalar(op: CLOp, first: Scalar) -> Option<Scalar> {
    Some(match (op, first) {
        (CLOp::s_upsample | CLOp::u_upsample, Scalar::Int(bytes @ ..8)) => Scalar::Int(2 * bytes),
        (CLOp::nan, Scalar::Int(2)) => Scalar::Half,
        (CLOp::nan, Scalar::Int(4)) => Scalar::Float,
        (CLOp::nan, Scalar::Int(8)) => Scalar::Double,
        (CLOp::s_upsample | CLOp::u_upsample | CLOp::nan, _) => return None,
        (CLOp::s_mad24 | CLOp::u_mad24 | CLOp::s_mul24 | CLOp::u_mul24, _) => {
            (first == Scalar::INT).then_some(first)?
        }
        (CLOp::ilogb, _) => Scalar::INT,
        _ => first,
    })
}

impl<'b> Body<'_, 'b> {
    pub(super) fn extended(&mut self, Computation { ty, operands, .. }: Computation<'b>) -> Result<Parts> {
        let [_, number] = operands.first()?;
        let Some(op) = CLOp::from_u32(number) else { bail!("OpenCL.std has no instruction {number}") };
        self.standard(op, ty, operands.skip(2)).map_err(|why| crate::Fault(format!("{op:?}: {why}")))
    }

    pub(super) fn intrinsic(&mut self, name: &str, call: Computation<'b>) -> Result<Option<Parts>> {
        let op = match name.strip_prefix("llvm.").and_then(|name| name.rsplit_once('.')).map(|(name, _type)| name) {
            Some("uadd.sat") => CLOp::u_add_sat,
            Some("sadd.sat") => CLOp::s_add_sat,
            Some("usub.sat") => CLOp::u_sub_sat,
            Some("ssub.sat") => CLOp::s_sub_sat,
            _ => return Ok(None),
        };
        self.standard(op, call.ty, call.operands).map(Some)
    }

    fn standard(&mut self, op: CLOp, ty: Ty, operands: Instruction) -> Result<Parts> {
        use CLOp::*;
        match op {
            vloadn | vload_half | vload_halfn | vloada_halfn => self.vector_load(op, ty, operands),
            vstoren | vstore_half | vstore_half_r | vstore_halfn | vstore_halfn_r | vstorea_halfn | vstorea_halfn_r => {
                self.vector_store(op, operands).map(|()| Parts::new())
            }
            prefetch => Ok(Parts::new()),
            printf => self.printf(operands),
            _ if let Some(name) = geometric_name(op) => {
                let arguments = self.all_operands(operands)?;
                self.geometric(name, &arguments, ty)
            }
            shuffle | shuffle2 => {
                let mut sources = self.all_operands(operands)?;
                let Some(mask) = sources.pop() else { bail!("the mask is missing") };
                let values: Vec<_> = sources.into_iter().take(2).flat_map(|source| source.parts).collect();
                let pick = |&index| {
                    let index = self.with_constant(BinaryOp::And, index, (values.len() as u64).wrapping_sub(1));
                    self.pick(&values, index)
                };
                mask.parts.iter().map(pick).collect()
            }
            select | bitselect => {
                let ([a, b, mask], (scalar, count)) = (self.operands(operands)?, ty.as_numbers()?);
                let choose = |((a, b), mask)| match (op, count) {
                    (bitselect, _) => self.select_bits(scalar, [a, b, mask]),
                    _ => {
                        let is_set =
                            self.compare_with_zero(if count == 1 { Predicate::Ne } else { Predicate::SLt }, mask);
                        self.code.select(is_set, b, a)
                    }
                };
                Ok(a.parts.into_iter().zip(b.parts).zip(mask.parts).map(choose).collect())
            }
            _ => {
                let arguments = self.all_operands(operands)?;
                self.each_component(op, ty, &arguments)
            }
        }
    }

    fn each_component(&mut self, op: CLOp, ty: Ty, operands: &[Operand]) -> Result<Parts> {
        let Some((name, letters)) = component_wise(op) else { bail!("the instruction is not supported") };
        let (result, count) = ty.as_numbers()?;
        if operands.len() != letters.len() {
            bail!("it takes {} operands", letters.len());
        }
        let first = operands[0].ty.scalar()?;
        let is_single_only = name.starts_with("half_") || name.starts_with("native_");
        let fits = |(letter, operand): (u8, &Operand)| match (letter, operand.ty.kind) {
            (b'F' | b'I', kind) => matches!(kind, Kind::Pointer(..)),
            // LLVM's translator leaves the scalar in `clamp(float4, float, float)` and its kin.
            (_, Kind::Numbers(_, own)) if own != count && own != 1 => false,
            (b'i', Kind::Numbers(scalar, _)) => scalar == Scalar::INT,
            (b'f', Kind::Numbers(scalar, _)) => {
                scalar == first && first.is_float() && (!is_single_only || first == Scalar::Float)
            }
            (_, Kind::Numbers(scalar, _)) => scalar == first && matches!(first, Scalar::Int(_)),
            _ => false,
        };
        if !letters.bytes().zip(operands).all(fits) || result_scalar(op, first) != Some(result) {
            bail!("it does not take these types");
        }
        let component = |index: usize| {
            let (mut arguments, mut second_result) = (Vec::new(), None);
            for (letter, operand) in letters.bytes().zip(operands) {
                arguments.push(if let Kind::Pointer(space, _) = operand.ty.kind {
                    let scalar = if letter == b'F' { first } else { Scalar::INT };
                    let (temporary, pointer) = self.temporary(scalar);
                    second_result = Some((scalar, temporary, Place::new(operand.parts[0], space, scalar.bytes())));
                    pointer
                } else {
                    Argument::scalar(operand.ty.scalar()?, letter != b'u', operand.parts[index % operand.parts.len()])
                });
            }
            // This is how clang passes on a contraction, which the optimiser must see as one.
            if op == CLOp::mad && first != Scalar::Half {
                let values: Vec<_> = arguments.iter().map(|argument| argument.1[0]).collect();
                return Ok(self.code.value(IrOp::MulAdd, &values, first.ir()));
            }
            let value = self.library_scalar(name, &arguments, result);
            if let Some((scalar, temporary, vector)) = second_result {
                let value = self.code.load(scalar.ir(), temporary.address, temporary.access);
                let place = self.offset(vector, index as u64 * u64::from(scalar.bytes()));
                self.code.store(place.address, value, place.access);
            }
            Ok(value)
        };
        (0..count).map(component).collect()
    }

    pub(super) fn geometric(&mut self, name: &str, operands: &[Operand], ty: Ty) -> Result<Parts> {
        let Some(first) = operands.first() else { bail!("it needs an operand") };
        let (scalar, count) = first.ty.as_numbers()?;
        let gives_vector = name == "cross" || name.ends_with("normalize");
        let takes_two = matches!(name, "cross" | "dot") || name.ends_with("distance");
        if !scalar.is_float()
            || operands.len() != 1 + usize::from(takes_two)
            || operands.iter().any(|operand| operand.ty != first.ty)
            || ty != Ty::numbers(scalar, if gives_vector { count } else { 1 })
            || (name == "cross" && count < 3)
            || (name != "dot" && count > 4)
        {
            bail!("it does not take these types");
        }
        if count > 4 {
            // `OpDot` takes longer vectors than OpenCL C's `dot` does.
            let products = self.zip(first, &operands[1], |body, a, b| {
                let [a, b] = [a, b].map(|value| body.widen(scalar, value));
                body.code.binary(BinaryOp::FMul, a, b)
            });
            let sum = products.into_iter().reduce(|a, b| self.code.binary(BinaryOp::FAdd, a, b));
            return Ok(sum.into_iter().map(|sum| self.narrow(scalar, sum)).collect());
        }
        let arguments = operands.iter().map(|operand| Argument::numbers(operand, true)).collect::<Result<Vec<_>>>()?;
        Ok(self.library(name, &arguments, ty))
    }

    /// Where `vload` or `vstore` finds a `ty`, given its offset and pointer.
    fn vector_place(&mut self, ty: Ty, is_aligned: bool, operands: Instruction) -> Result<Place> {
        let [offset, pointer] = operands.first()?;
        let (scalar, count) = ty.as_numbers()?;
        let unit = if is_aligned { ty } else { Ty::numbers(scalar, 1) };
        let stride = if is_aligned { ty.size } else { unit.size * count as u64 };
        let (offset, place) = (self.operand(offset)?, self.place(pointer, unit)?);
        let offset = self.as_size(&offset, false)?;
        Ok(Place { address: self.index(place.address, offset, stride), ..place })
    }

    fn vector_load(&mut self, op: CLOp, ty: Ty, operands: Instruction) -> Result<Parts> {
        let (scalar, count) = ty.as_numbers()?;
        let stored = Ty::numbers(if op == CLOp::vloadn { scalar } else { Scalar::Half }, count);
        let place = self.vector_place(stored, op == CLOp::vloada_halfn, operands)?;
        let parts = self.load(stored, place)?;
        Ok(if op == CLOp::vloadn {
            parts
        } else {
            parts.into_iter().map(|half| self.widen(Scalar::Half, half)).collect()
        })
    }

    fn vector_store(&mut self, op: CLOp, operands: Instruction) -> Result<()> {
        let [mut value] = self.operands(operands)?;
        if op != CLOp::vstoren {
            let (scalar @ (Scalar::Float | Scalar::Double), count) = value.ty.as_numbers()? else {
                bail!("it does not take this type");
            };
            let rounding = operands.operands.get(3).copied().map(rounding_mode).transpose()?;
            let parts = self.map(&value, |body, part| body.round_to_half(scalar, part, rounding));
            value = Operand { ty: Ty::numbers(Scalar::Half, count), parts };
        }
        let is_aligned = matches!(op, CLOp::vstorea_halfn | CLOp::vstorea_halfn_r);
        let place = self.vector_place(value.ty, is_aligned, operands.skip(1))?;
        self.store(place, &value);
        Ok(())
    }

    fn printf(&mut self, operands: Instruction) -> Result<Parts> {
        let format = self.operands::<1>(operands)?[0].single()?;
        let mut items = Vec::new();
        for operand in self.all_operands(operands.skip(1))? {
            let is_text = matches!(operand.ty.kind, Kind::Pointer(AddressSpace::Constant, _))
                && self.module.pointee(operand.ty)?.align == 1;
            for &part in &operand.parts {
                items.push(match operand.ty.kind {
                    _ if is_text => (PrintfArg::String, part),
                    Kind::Pointer(..) => {
                        let address = self.bitcast(part, self.size_scalar().ir());
                        (PrintfArg::Int, self.code.resize(address, false, Type::I64))
                    }
                    Kind::Numbers(Scalar::Double, _) => (PrintfArg::Double, part),
                    Kind::Numbers(scalar, _) if scalar.is_float() => {
                        let single = self.widen(scalar, part);
                        (PrintfArg::Double, self.code.convert(Conversion::FToF, single, Type::F64))
                    }
                    Kind::Numbers(scalar, _) => {
                        (PrintfArg::Int, self.code.resize(part, scalar != Scalar::Bool, Type::I64))
                    }
                    _ => bail!("only numbers and pointers can be printed"),
                });
            }
        }
        let arguments = [format, self.code.printf_items(&items), self.code.constant(Type::I32, items.len() as u64)];
        let function =
            self.module.built_in(Builder::PRINTF.into(), vec![Type::Ptr, Type::Ptr, Type::I32], vec![Type::I32]);
        Ok(smallvec![self.code.value(IrOp::Call(function), &arguments, Type::I32)])
    }
}
