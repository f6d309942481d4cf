//! What only vectors have: moving lanes, masks, and conversions that change the lanes' size.

use crate::function::{Translator, register_of};
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use epicl_abi::Target;
use epicl_ir::{Conversion, Value, VectorOp};

impl Translator<'_> {
    /// `None` means that the operation is not legal.
    pub fn rearrange(&mut self, op: VectorOp, args: &[Value], to: clif::Type) -> Option<clif::Value> {
        let is_of_scalars = !self.source.ty(args[0]).is_vector();
        if op == VectorOp::Concat && is_of_scalars {
            return Some(self.gather_scalars(args, to));
        }
        let a = self.value(args[0]);
        Some(match op {
            VectorOp::Splat if is_of_scalars => self.ins().splat(to, a),
            VectorOp::Slice { first, .. } if !to.is_vector() => self.ins().extractlane(a, first as u8),
            VectorOp::Shuffle => {
                let places = args[2..].iter().map(|&place| Some(self.source.as_const(place)? as u8));
                let (places, b) = (places.collect::<Option<Vec<_>>>()?, self.value(args[1]));
                self.shuffle(a, b, &places)
            }
            VectorOp::MaskBits => {
                let bits = self.ins().vhigh_bits(types::I32, a);
                self.resize(bits, to, false)
            }
            VectorOp::Any => self.ins().vany_true(a),
            VectorOp::All => self.ins().vall_true(a),
            VectorOp::MulWords { signed } => {
                let b = self.value(args[1]);
                let [a, b] = [a, b].map(|lanes| {
                    let words = self.bitcast(lanes, types::I32X4);
                    let low_words = self.shuffle(words, words, &[0, 2, 0, 2]);
                    self.widen(low_words, to, signed)
                });
                self.ins().imul(a, b)
            }
            _ => return None,
        })
    }

    /// A vector that begins with this scalar. Cranelift's own instruction for that takes no lane below 32 bits on x86.
    pub fn first_lane(&mut self, scalar: clif::Value) -> clif::Value {
        let ty = self.type_of(scalar);
        let word = if ty.bits() < 32 { self.resize(scalar, types::I32, false) } else { scalar };
        let words = register_of(self.type_of(word));
        let vector = self.ins().scalar_to_vector(words, word);
        self.bitcast(vector, register_of(ty))
    }

    /// The constant lanes come in one piece, and the others are put into that.
    fn gather_scalars(&mut self, lanes: &[Value], to: clif::Type) -> clif::Value {
        let (source, size) = (self.source, to.lane_type().bytes() as usize);
        let mut varying = (0..).zip(lanes).filter(|&(_, &lane)| source.as_const(lane).is_none());
        let mut vector = if varying.clone().count() == to.lane_count() as usize {
            varying.next();
            let first = self.value(lanes[0]);
            self.first_lane(first)
        } else {
            let bits = lanes.iter().map(|&lane| source.as_const(lane).unwrap_or(0));
            let mut bytes: Vec<_> = bits.flat_map(|bits| bits.to_le_bytes().into_iter().take(size)).collect();
            bytes.resize(16, 0);
            self.vector_constant(to, bytes)
        };
        for (place, &lane) in varying {
            let lane = self.value(lane);
            vector = self.ins().insertlane(vector, lane, place);
        }
        vector
    }

    /// `places` has one for each lane, and counts through `a` and then `b`.
    fn shuffle(&mut self, a: clif::Value, b: clif::Value, places: &[u8]) -> clif::Value {
        let ty = self.type_of(a);
        let (lanes, size) = (ty.lane_count() as u8, ty.lane_type().bytes() as u8);
        // Without SSSE3, Cranelift would call a library for all but a few patterns.
        if self.target == Target::Sse2 {
            return (0..).zip(places).filter(|&(lane, &place)| lane != place).fold(a, |vector, (lane, &place)| {
                let moved = self.ins().extractlane(if place < lanes { a } else { b }, place % lanes);
                self.ins().insertlane(vector, moved, lane)
            });
        }
        let bytes: Vec<_> = places.iter().flat_map(|place| (0..size).map(move |byte| place * size + byte)).collect();
        let pattern = self.cursor.func.dfg.immediates.push(bytes.into());
        let first = self.bitcast(a, types::I8X16);
        let second = if a == b { first } else { self.bitcast(b, types::I8X16) };
        let shuffled = self.ins().shuffle(first, second, pattern);
        self.bitcast(shuffled, ty)
    }

    pub fn blend(&mut self, mask: clif::Value, a: clif::Value, b: clif::Value) -> clif::Value {
        let ty = self.type_of(a);
        let has_blend = matches!(self.target, Target::Avx2 | Target::Avx512);
        let view = if has_blend && ty.lane_bits() >= 32 { types::I32X4 } else { types::I8X16 };
        let [mask, a, b] = [mask, a, b].map(|value| self.bitcast(value, view));
        let blended = if has_blend { self.ins().blendv(mask, a, b) } else { self.ins().bitselect(mask, a, b) };
        self.bitcast(blended, ty)
    }

    /// Extends the first lanes to the size of `to`'s.
    fn widen(&mut self, mut a: clif::Value, to: clif::Type, is_signed: bool) -> clif::Value {
        while self.type_of(a).lane_bits() < to.lane_bits() {
            a = if is_signed { self.ins().swiden_low(a) } else { self.ins().uwiden_low(a) };
        }
        a
    }

    /// Floats or doubles to signed words.
    pub fn truncate_lanes(&mut self, a: clif::Value) -> clif::Value {
        let whole = self.type_of(a).as_int();
        let lanes =
            if self.target.is_x86() { self.ins().x86_cvtt2dq(whole, a) } else { self.ins().fcvt_to_sint_sat(whole, a) };
        if whole == types::I32X4 {
            return lanes;
        }
        let zero = self.constant(whole, 0);
        self.ins().snarrow(lanes, zero)
    }

    pub fn convert_lanes(&mut self, conversion: Conversion, a: clif::Value, to: clif::Type) -> Option<clif::Value> {
        use Conversion::*;
        let from = self.type_of(a);
        let is_narrowing = to.lane_bits() < from.lane_bits();
        Some(match conversion {
            SExt | ZExt => self.widen(a, to, conversion == SExt),
            Narrow => {
                let step = from.lane_bits() / to.lane_bits();
                let places: Vec<_> = (0..to.lane_count()).map(|lane| (lane * step % to.lane_count()) as u8).collect();
                let parts = self.bitcast(a, register_of(to));
                self.shuffle(parts, parts, &places)
            }
            SToF | UToF if !is_narrowing => {
                let wide = self.widen(a, to, conversion == SToF);
                if conversion == SToF {
                    self.ins().fcvt_from_sint(to, wide)
                } else {
                    self.ins().fcvt_from_uint(to, wide)
                }
            }
            FToS if to == types::I32X4 => self.truncate_lanes(a),
            FToS if to == from.as_int() => self.ins().fcvt_to_sint_sat(to, a),
            FToU if to == from.as_int() => self.ins().fcvt_to_uint_sat(to, a),
            FToF if is_narrowing => self.ins().fvdemote(a),
            FToF => self.ins().fvpromote_low(a),
            _ => return None,
        })
    }
}
