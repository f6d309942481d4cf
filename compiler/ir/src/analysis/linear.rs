//! The address analysis: a pointer or an index, scalar or vector, as a constant plus a sum of values.

use crate::{BinaryOp, Conversion, Function, NoWrap, Op, Type, Value};

/// How deep a value is taken apart.
const DEPTH: u32 = 10;

/// `value`, extended to the width of the sum, times `factor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term {
    pub value: Value,
    pub extension: Option<Conversion>,
    pub factor: i64,
}

#[derive(Clone, Debug, Default)]
pub struct Linear {
    /// Sorted, so that two addresses that differ by a constant have equal terms.
    pub terms: Vec<Term>,
    pub offset: i64,
    /// An extended index that was taken apart although it may wrap, and whether it is signed. Two such addresses
    /// differ by their offsets only if it does not wrap between them.
    pub may_wrap: Option<(Value, bool)>,
}

/// What becomes of a sum under an extension.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extensions {
    /// It stays one term.
    Keep,
    /// It is taken apart where it cannot wrap, or the source promises that.
    Split,
    /// As `Split`, and one [`Linear::may_wrap`] is allowed.
    Speculate,
}

impl Linear {
    pub fn of(function: &Function, address: Value, extensions: Extensions) -> Self {
        let mut linear = Self::default();
        linear.add(function, Term { value: address, extension: None, factor: 1 }, extensions, None, DEPTH);
        linear.terms.sort_unstable();
        linear
    }

    /// `index` is the operand of the extension that the term lies under.
    fn add(&mut self, function: &Function, term: Term, extensions: Extensions, index: Option<Value>, depth: u32) {
        let Term { value, extension, factor } = term;
        if let Some(constant) = function.as_signed(value) {
            let is_exact = extension == Some(Conversion::ZExt) && self.may_wrap.is_none();
            let constant = if is_exact { function.as_const(value).unwrap_or(0) as i64 } else { constant };
            self.offset = self.offset.wrapping_add(constant.wrapping_mul(factor));
            return;
        }
        let goes_on = depth > 0 && (extension.is_none() || extensions != Extensions::Keep);
        let Some(producer) = function.producer(value).filter(|_| goes_on) else { return self.terms.push(term) };
        let args = &producer.args;
        let constant = args.get(1).and_then(|&arg| function.as_signed(arg));
        let holds = |flags: NoWrap| match extension {
            None => true,
            Some(Conversion::SExt) => flags.signed,
            Some(_) => flags.unsigned,
        };
        let cannot_carry =
            || constant.is_some_and(|small| (0..1 << low_zeros(function, args[0], depth)).contains(&small));
        let part = |operand: usize, factor| Some(Term { value: args[operand], extension, factor });
        let suspect = index
            .filter(|&index| extensions == Extensions::Speculate && function.ty(index) == Type::I32)
            .map(|index| (index, extension == Some(Conversion::SExt)));
        let mut index = index;
        let parts = match (producer.op, constant) {
            (Op::PtrAdd, _) => [part(0, factor), part(1, factor)],
            (Op::Binary(BinaryOp::Add, flags), _) if holds(flags) || cannot_carry() => {
                [part(0, factor), part(1, factor)]
            }
            (Op::Binary(BinaryOp::Or, _), _) if cannot_carry() => [part(0, factor), part(1, factor)],
            (Op::Binary(BinaryOp::Add, _), _)
                if suspect.is_some() && self.may_wrap.is_none_or(|old| Some(old) == suspect) =>
            {
                self.may_wrap = suspect;
                [part(0, factor), part(1, factor)]
            }
            (Op::Binary(BinaryOp::Sub, flags), _) if holds(flags) => [part(0, factor), part(1, factor.wrapping_neg())],
            (Op::Binary(BinaryOp::Mul, flags), Some(by)) if holds(flags) && (by >= 0 || extension.is_none()) => {
                [part(0, factor.wrapping_mul(by)), None]
            }
            (Op::Binary(BinaryOp::Shl, flags), Some(by @ 0..31)) if holds(flags) => [part(0, factor << by), None],
            (Op::Convert(kind @ (Conversion::SExt | Conversion::ZExt)), _)
                if extension.is_none() && function.ty(args[0]).is_int() =>
            {
                index = Some(args[0]);
                [Some(Term { value: args[0], extension: Some(kind), factor }), None]
            }
            _ => return self.terms.push(term),
        };
        parts.into_iter().flatten().for_each(|part| self.add(function, part, extensions, index, depth - 1));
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
