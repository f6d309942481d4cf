//! Each integer and pointer of a kernel as a sum of varying terms with factors that stay the same throughout a launch.
//! All of it is modulo 2^32, and so exact whatever wraps.

use super::expression::{Expression, Fact, Interval, Operator, Varies};
use super::traffic::{Loop, Test};
use crate::origins::{argument_offset, buffer_at};
use epicl_abi::KernelInfo;
use epicl_ir::*;
use std::ops::Range;

const MOST_TERMS: usize = 8;
/// [`Varies`] has a bit for each.
pub const MOST_LOOPS: usize = 32;

/// What a term varies with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Atom {
    Value(Value),
    Counter(u8),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    /// Of a pointer: the argument whose address the rest is added to.
    pub buffer: Option<usize>,
    pub constant: i32,
    pub offset: Expression,
    /// In the order of their atoms.
    pub terms: Vec<(Atom, Expression)>,
}

fn add(a: Expression, b: Expression) -> Expression {
    let negated = |x: &Expression| multiply(x.clone(), Expression::Constant(-1));
    // Two unknowns need not be the same one.
    if a == negated(&b) && !a.varies().data { Expression::Constant(0) } else { Expression::binary(Operator::Add, a, b) }
}

fn multiply(a: Expression, b: Expression) -> Expression {
    Expression::binary(Operator::Mul, a, b)
}

impl Form {
    fn uniform(value: Expression) -> Self {
        let (constant, offset) = match value {
            Expression::Constant(constant) => (constant, Expression::Constant(0)),
            offset => (0, offset),
        };
        Self { buffer: None, constant, offset, terms: Vec::new() }
    }

    pub fn of_atom(atom: Atom) -> Self {
        Self { terms: vec![(atom, Expression::Constant(1))], ..Self::uniform(Expression::Constant(0)) }
    }

    fn base(&self) -> Expression {
        add(self.offset.clone(), Expression::Constant(self.constant))
    }

    fn as_uniform(&self) -> Option<Expression> {
        (self.terms.is_empty() && self.buffer.is_none()).then(|| self.base())
    }

    fn plus(mut self, other: Self) -> Self {
        for (atom, factor) in other.terms {
            match self.terms.binary_search_by_key(&atom, |term| term.0) {
                Ok(index) => self.terms[index].1 = add(self.terms[index].1.clone(), factor),
                Err(index) => self.terms.insert(index, (atom, factor)),
            }
        }
        self.terms.retain(|(_, factor)| *factor != Expression::Constant(0));
        Self { constant: self.constant.wrapping_add(other.constant), offset: add(self.offset, other.offset), ..self }
    }

    fn times(self, factor: Expression) -> Self {
        let (constant, offset) = match factor {
            Expression::Constant(factor) => (self.constant.wrapping_mul(factor), self.offset),
            _ => (0, self.base()),
        };
        let terms = self.terms.into_iter().map(|(atom, old)| (atom, multiply(old, factor.clone()))).collect();
        Self { buffer: None, constant, offset: multiply(offset, factor), terms }
    }

    fn negated(self) -> Self {
        self.times(Expression::Constant(-1))
    }

    /// An expression that has grown too large is no longer known to be uniform.
    fn is_sound(&self) -> bool {
        let mut uniform = self.terms.iter().map(|(_, factor)| factor).chain([&self.offset]);
        self.terms.len() <= MOST_TERMS && uniform.all(|value| value.varies() == Varies::NOT)
    }
}

/// The test of a loop that counts upwards: its header ends in a branch on `variable predicate bound`.
#[derive(Clone, Copy)]
pub struct Rising {
    pub variable: Value,
    pub predicate: Predicate,
    pub bound: Value,
    /// The header's edge into the loop.
    pub staying_edge: usize,
}

pub struct Linear<'a> {
    function: &'a Function,
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub nest: Loops,
    /// The loops in the order of their numbers.
    pub ids: Vec<LoopId>,
    pub loops: Vec<Loop>,
    pub rising: Vec<Option<Rising>>,
    pub inputs: Vec<Range<u32>>,
    forms: Table<Value, Option<Form>>,
    /// Of the values that are atoms.
    atoms: Table<Value, Expression>,
    homes: Table<Value, Block>,
}

impl<'a> Linear<'a> {
    /// `None` if it has too many loops.
    pub fn of(function: &'a Function, info: &KernelInfo) -> Option<Self> {
        let cfg = Cfg::of(function);
        let dominators = Dominators::of(&cfg);
        let nest = Loops::of(&cfg, &dominators);
        let ids: Vec<_> = cfg.order.iter().filter_map(|&block| nest.headed_by(block)).collect();
        if ids.len() > MOST_LOOPS || !nest.reducible {
            return None;
        }
        let (values, order) = (&function.values, cfg.order.clone());
        let (forms, atoms, homes) = (values.table(None), values.table(Expression::ANY), values.table(Function::ENTRY));
        let (loops, rising, inputs) = Default::default();
        let mut linear = Self { function, cfg, dominators, nest, ids, loops, rising, inputs, forms, atoms, homes };
        for block in order {
            for (index, &param) in function.blocks[block].params.iter().enumerate() {
                linear.homes[param] = block;
                linear.parameter(block, index, param);
            }
            for instruction in function.block_insts(block) {
                instruction.results.iter().for_each(|&result| linear.homes[result] = block);
                if let [result] = instruction.results[..] {
                    linear.instruction(instruction, result, info);
                }
            }
            if let Some(id) = linear.nest.headed_by(block) {
                let (test, rising) = linear.test(id).unzip();
                linear.loops.push(Loop { parent: linear.nest.all[id].parent.map(|id| linear.number(id)), test });
                linear.rising.push(rising.flatten());
            }
        }
        Some(linear)
    }

    pub fn number(&self, id: LoopId) -> u8 {
        self.ids.iter().take_while(|&&other| other != id).count() as u8
    }

    pub fn loop_of(&self, block: Block) -> Option<u8> {
        self.nest.innermost[block].map(|id| self.number(id))
    }

    pub fn form(&self, value: Value) -> Form {
        match (&self.forms[value], self.function.as_const(value)) {
            (Some(form), _) => form.clone(),
            (None, Some(bits)) => Form::uniform(Expression::Constant(bits as i32)),
            (None, None) => Form::of_atom(Atom::Value(value)),
        }
    }

    pub fn is_sum(&self, value: Value) -> bool {
        self.forms[value].is_some()
    }

    pub fn atom(&self, atom: Atom) -> Expression {
        match atom {
            Atom::Value(value) => self.atoms[value].clone(),
            Atom::Counter(number) => Expression::Counter(number),
        }
    }

    fn sum(&self, form: &Form) -> Expression {
        form.terms.iter().fold(form.base(), |sum, (atom, factor)| add(multiply(self.atom(*atom), factor.clone()), sum))
    }

    /// Of an `I32` or a `Bool`.
    pub fn expression(&self, value: Value) -> Expression {
        self.sum(&self.form(value))
    }

    /// A counter has the range of its loop's turns only in that loop's body.
    pub fn seen_from(&self, block: Block, expression: Expression) -> Expression {
        let within = self.nest.around(block).filter(|&id| self.nest.all[id].header != block);
        let valid = within.fold(0, |valid, id| valid | 1u32 << self.number(id));
        if expression.varies().loops & !valid == 0 { expression } else { Expression::ANY }
    }

    fn define(&mut self, value: Value, expression: Expression) {
        match expression.varies() {
            Varies::NOT => self.forms[value] = Some(Form::uniform(expression)),
            _ => self.atoms[value] = expression,
        }
    }

    fn is_number(&self, value: Value) -> bool {
        matches!(self.function.ty(value), Type::I32 | Type::Bool)
    }

    /// Each edge into a block, as its source and what it passes to one parameter.
    fn incoming(&self, block: Block, index: usize) -> Vec<(Block, Value)> {
        let edges = |&from: &Block| {
            let all = self.function.blocks[from].terminator.edges().iter();
            all.filter(move |edge| edge.target == block).map(move |edge| (from, edge.args[index]))
        };
        self.cfg.predecessors[block].iter().flat_map(edges).collect()
    }

    /// The first value of a header's parameter, and what each turn adds.
    fn induction(&self, id: LoopId, param: Value) -> Option<(Form, Expression)> {
        let header = self.nest.all[id].header;
        let index = self.function.blocks[header].params.iter().position(|&other| other == param)?;
        let (back, outer): (Vec<_>, Vec<_>) =
            self.incoming(header, index).into_iter().partition(|&(from, _)| self.nest.contains(id, from));
        let only = |all: &[(Block, Value)]| all.iter().all(|it| it.1 == all[0].1).then_some(all.first()?.1);
        let (mut next, mut step) = (only(&back)?, Expression::Constant(0));
        while next != param {
            let Instruction { op, args, .. } = self.function.producer(next)?;
            let uniform = |index: usize| self.form(args[index]).as_uniform();
            let (rest, more) = match op {
                Op::Binary(BinaryOp::Add, _) if uniform(0).is_some() => (args[1], uniform(0)?),
                Op::Binary(BinaryOp::Add, _) | Op::PtrAdd => (args[0], uniform(1)?),
                Op::Binary(BinaryOp::Sub, _) => (args[0], multiply(uniform(1)?, Expression::Constant(-1))),
                _ => return None,
            };
            (next, step) = (rest, add(step, more));
        }
        Some((self.form(only(&outer)?), step))
    }

    fn parameter(&mut self, block: Block, index: usize, param: Value) {
        if let Some(id) = self.nest.headed_by(block) {
            let induction =
                self.induction(id, param).filter(|_| matches!(self.function.ty(param), Type::I32 | Type::Ptr));
            let turns = Form::of_atom(Atom::Counter(self.number(id)));
            self.forms[param] = induction.map(|(start, step)| start.plus(turns.times(step))).filter(Form::is_sound);
        } else if self.is_number(param) {
            let all = self.incoming(block, index).into_iter().map(|(_, value)| self.expression(value));
            let either = all.reduce(|a, b| Expression::select(Expression::MAYBE, a, b));
            self.define(param, either.unwrap_or(Expression::ANY));
        }
    }

    fn argument(&mut self, load: &Instruction, is_signed: bool) -> Option<Expression> {
        let offset = argument_offset(self.function, *load.args.first().filter(|_| matches!(load.op, Op::Load(_)))?)?;
        let bytes = self.function.ty(load.results[0]).bytes(4);
        self.inputs.push(offset..offset + bytes);
        Some(Expression::Argument { offset, bytes: bytes as u8, is_signed })
    }

    fn instruction(&mut self, instruction: &Instruction, result: Value, info: &KernelInfo) {
        let (ty, args) = (self.function.ty(result), &instruction.args);
        let form = |index: usize| self.form(args[index]);
        let linear = match (instruction.op, ty) {
            (Op::Load(_), Type::Ptr) => buffer_at(self.function, info, args[0])
                .map(|index| Form { buffer: Some(index), ..Form::uniform(Expression::Constant(0)) }),
            (Op::PtrAdd, _) | (Op::Binary(BinaryOp::Add, _), Type::I32) => Some(form(0).plus(form(1))),
            (Op::Binary(BinaryOp::Sub, _), Type::I32) => Some(form(0).plus(form(1).negated())),
            (Op::Binary(BinaryOp::Mul, _), Type::I32) => {
                [(0, 1), (1, 0)].into_iter().find_map(|(a, b)| Some(form(a).times(form(b).as_uniform()?)))
            }
            (Op::Binary(BinaryOp::Shl, _), Type::I32) => (form(1).as_uniform())
                .map(|count| form(0).times(Expression::binary(Operator::Shl, Expression::Constant(1), count))),
            _ => None,
        };
        self.forms[result] = linear.filter(Form::is_sound);
        if self.forms[result].is_none() && self.is_number(result) {
            let unknown = if ty == Type::Bool { Expression::MAYBE } else { Expression::ANY };
            // The last group may be smaller than the size that the host knows.
            let may_differ = matches!(instruction.op, Op::Query(Query::LocalSize, _)) && !info.uniform_groups;
            let expression = self.non_linear(instruction).filter(|_| !may_differ).unwrap_or(unknown);
            self.define(result, expression);
        }
    }

    fn non_linear(&mut self, instruction @ Instruction { op, args, .. }: &Instruction) -> Option<Expression> {
        let operand = |index: usize| self.is_number(args[index]).then(|| self.expression(args[index]));
        let binary = |operator, a, b| Some(Expression::binary(operator, operand(a)?, operand(b)?));
        match *op {
            Op::Load(_) => self.argument(instruction, true),
            Op::Query(query, dimension) => Some(Expression::Fact(fact(query)?, dimension)),
            Op::Binary(op, _) => binary(operator(op)?, 0, 1),
            Op::Unary(UnaryOp::Not) if self.function.ty(args[0]) == Type::Bool => Some(operand(0)?.inverse()),
            Op::Unary(UnaryOp::Abs) => {
                Some(Expression::binary(Operator::Max, operand(0)?, multiply(operand(0)?, Expression::Constant(-1))))
            }
            Op::Select => Some(Expression::select(operand(0)?, operand(1)?, operand(2)?)),
            Op::Compare(Predicate::Eq) => binary(Operator::Equal, 0, 1),
            Op::Compare(Predicate::Ne) => Some(binary(Operator::Equal, 0, 1)?.inverse()),
            Op::Compare(predicate) => {
                let Order { is_unsigned, is_less, includes_equal } = Order::of(predicate)?;
                let (a, b) = if is_less != includes_equal { (0, 1) } else { (1, 0) };
                let less = binary(if is_unsigned { Operator::ULess } else { Operator::Less }, a, b)?;
                Some(if includes_equal { less.inverse() } else { less })
            }
            Op::Convert(conversion @ (Conversion::SExt | Conversion::ZExt)) => {
                let (is_signed, bits) = (conversion == Conversion::SExt, self.function.ty(args[0]).bits(4));
                if bits == 1 {
                    return Some(multiply(operand(0)?, Expression::Constant(if is_signed { -1 } else { 1 })));
                }
                let low = if is_signed { -(1 << (bits - 1)) } else { 0 };
                let argument = self.function.producer(args[0]).and_then(|load| self.argument(load, is_signed));
                argument.or(Some(Expression::Unknown(Interval::new(low, low + (1 << bits) - 1))))
            }
            _ => None,
        }
    }

    fn test(&self, id: LoopId) -> Option<(Test, Option<Rising>)> {
        let header = self.nest.all[id].header;
        let Terminator::Branch(condition, ref edges) = self.function.blocks[header].terminator else { return None };
        let stays = edges.each_ref().map(|edge| self.nest.contains(id, edge.target));
        let Instruction { op: Op::Compare(predicate), args, .. } = self.function.producer(condition)? else {
            return None;
        };
        let is_invariant = |value: Value| !self.nest.contains(id, self.homes[value]);
        let side = (0..2).find(|&side| !is_invariant(args[side]) && is_invariant(args[1 - side]))?;
        let (variable, bound) = (args[side], args[1 - side]);
        if stays[0] == stays[1] || self.function.ty(variable) != Type::I32 {
            return None;
        }
        let order = Order::of(*predicate)?;
        let (rises, includes_bound) = (order.is_less ^ (side == 1) ^ stays[1], order.includes_equal ^ stays[1]);
        let (start, step) = self.induction(id, variable)?;
        // Counting down without a sign may wrap past 0.
        if !rises && order.is_unsigned && (includes_bound || step != Expression::Constant(-1)) {
            return None;
        }
        let sign = Expression::Constant(if rises { 1 } else { -1 });
        let distance = self.form(bound).plus(start.clone().negated()).times(sign.clone());
        let [start, end, distance] =
            [start, self.form(bound), distance].map(|it| self.seen_from(header, self.sum(&it)));
        let is_unsigned = order.is_unsigned;
        let predicate = [[Predicate::SLt, Predicate::SLe], [Predicate::ULt, Predicate::ULe]][usize::from(is_unsigned)]
            [usize::from(includes_bound)];
        Some((
            Test { start, bound: end, distance, step: multiply(step, sign), is_unsigned, includes_bound },
            rises.then_some(Rising { variable, predicate, bound, staying_edge: stays[1].into() }),
        ))
    }
}

struct Order {
    is_unsigned: bool,
    is_less: bool,
    includes_equal: bool,
}

impl Order {
    fn of(predicate: Predicate) -> Option<Self> {
        use Predicate::*;
        let index = [SLt, SLe, SGt, SGe, ULt, ULe, UGt, UGe].iter().position(|&other| other == predicate)?;
        Some(Self { is_unsigned: index & 4 != 0, is_less: index & 2 == 0, includes_equal: index & 1 != 0 })
    }
}

fn fact(query: Query) -> Option<Fact> {
    Some(match query {
        Query::GlobalId => Fact::GlobalId,
        Query::LocalId => Fact::LocalId,
        Query::GroupId => Fact::GroupId,
        Query::GlobalSize => Fact::GlobalSize,
        Query::LocalSize | Query::EnqueuedLocalSize => Fact::LocalSize,
        Query::NumGroups => Fact::Groups,
        Query::GlobalOffset => Fact::GlobalOffset,
        _ => return None,
    })
}

fn operator(op: BinaryOp) -> Option<Operator> {
    Some(match op {
        BinaryOp::Add => Operator::Add,
        BinaryOp::Mul => Operator::Mul,
        BinaryOp::SDiv => Operator::Div,
        BinaryOp::SRem => Operator::Rem,
        BinaryOp::UDiv => Operator::UDiv,
        BinaryOp::URem => Operator::URem,
        BinaryOp::And => Operator::And,
        BinaryOp::Or => Operator::Or,
        BinaryOp::Xor => Operator::Xor,
        BinaryOp::Shl => Operator::Shl,
        BinaryOp::AShr => Operator::AShr,
        BinaryOp::LShr => Operator::LShr,
        BinaryOp::SMin => Operator::Min,
        BinaryOp::SMax => Operator::Max,
        BinaryOp::UMin => Operator::UMin,
        BinaryOp::UMax => Operator::UMax,
        _ => return None,
    })
}
