//! An address as a constant plus a sum of values.

use crate::access::ADDRESS_DEPTH;
use epicl_ir::*;

/// A value, how it is extended, and its factor.
pub type Part = (Value, Option<Conversion>, i64);

#[derive(Default)]
pub struct Linear {
    pub parts: Vec<Part>,
    pub offset: i64,
    /// An extended index that was taken apart although it may wrap, and whether it is signed. Two such addresses
    /// differ by their offsets only if it does not wrap between them.
    pub doubt: Option<(Value, bool)>,
}

impl Linear {
    /// `may_doubt` allows one [`Linear::doubt`].
    pub fn of(function: &Function, address: Value, may_doubt: bool) -> Self {
        let mut linear = Self::default();
        linear.add(function, (address, None, 1), may_doubt, None, ADDRESS_DEPTH);
        linear.parts.sort_unstable();
        linear
    }

    /// `index` is the operand of the extension that `value` lies under.
    fn add(
        &mut self,
        function: &Function,
        part @ (value, extension, factor): Part,
        may_doubt: bool,
        index: Option<Value>,
        depth: u32,
    ) {
        if let Some(constant) = function.as_signed(value) {
            let is_exact = extension == Some(Conversion::ZExt) && self.doubt.is_none();
            let constant = if is_exact { function.as_const(value).unwrap_or(0) as i64 } else { constant };
            self.offset = self.offset.wrapping_add(constant.wrapping_mul(factor));
            return;
        }
        let Some(producer) = function.producer(value).filter(|_| depth > 0) else { return self.parts.push(part) };
        let args = &producer.args;
        let constant = args.get(1).and_then(|&arg| function.as_signed(arg));
        let holds = |flags: NoWrap| match extension {
            None => true,
            Some(Conversion::SExt) => flags.signed,
            Some(_) => flags.unsigned,
        };
        let cannot_carry =
            || constant.is_some_and(|small| (0..1 << low_zeros(function, args[0], depth)).contains(&small));
        let both = || vec![(args[0], extension, factor), (args[1], extension, factor)];
        let doubt = index
            .filter(|&index| function.ty(index) == Type::I32)
            .map(|index| (index, extension == Some(Conversion::SExt)));
        let mut index = index;
        let parts = match (producer.op, constant) {
            (Op::PtrAdd, _) => both(),
            (Op::Binary(BinaryOp::Add, flags), _) if holds(flags) || cannot_carry() => both(),
            (Op::Binary(BinaryOp::Or, _), _) if cannot_carry() => both(),
            (Op::Binary(BinaryOp::Add, _), _)
                if may_doubt && doubt.is_some() && self.doubt.is_none_or(|old| Some(old) == doubt) =>
            {
                self.doubt = doubt;
                both()
            }
            (Op::Binary(BinaryOp::Mul, flags), Some(by @ 0..)) if holds(flags) => {
                vec![(args[0], extension, factor.wrapping_mul(by))]
            }
            (Op::Binary(BinaryOp::Shl, flags), Some(by @ 0..31)) if holds(flags) => {
                vec![(args[0], extension, factor << by)]
            }
            (Op::Convert(kind @ (Conversion::SExt | Conversion::ZExt)), _) if extension.is_none() => {
                index = Some(args[0]);
                vec![(args[0], Some(kind), factor)]
            }
            _ => return self.parts.push(part),
        };
        parts.into_iter().for_each(|part| self.add(function, part, may_doubt, index, depth - 1));
    }
}

/// How many of the lowest bits are known to be 0, up to 6.
fn low_zeros(function: &Function, value: Value, depth: u32) -> u32 {
    let zeros = match (function.as_const(value), function.producer(value)) {
        (Some(bits), _) => bits.trailing_zeros(),
        (_, Some(producer)) if depth > 0 => {
            let of = |index: usize| low_zeros(function, producer.args[index], depth - 1);
            match producer.op {
                Op::Binary(BinaryOp::Add | BinaryOp::Sub, _) => of(0).min(of(1)),
                Op::Binary(BinaryOp::Mul, _) => of(0) + of(1),
                Op::Binary(BinaryOp::Shl, _) => function.as_const(producer.args[1]).map_or(0, |by| by as u32 % 8),
                Op::Convert(Conversion::Narrow | Conversion::SExt | Conversion::ZExt) => of(0),
                _ => 0,
            }
        }
        _ => 0,
    };
    zeros.min(6)
}
