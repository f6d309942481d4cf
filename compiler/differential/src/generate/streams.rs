//! Kernels of the commonest sort: each work-item combines a few elements near its own, as image and array code does.
//! They reach what random statements seldom do: narrow lanes, whole vectors, row loops and buffers that are the same.

use super::Generator;
use super::indices::retyped;
use crate::ast::Operator::*;
use crate::ast::*;

/// The most turns of a loop, and the most elements between those of two work-items.
const SPAN: i64 = 9;

struct Stream {
    /// Of the arithmetic, which may be wider than the elements.
    ty: Type,
    /// The linear global id, in the type of the indices.
    id: Expr,
    /// Views.
    inputs: Vec<usize>,
    /// The element that is being computed, under each name that its buffer has.
    own: Vec<Expr>,
    counter: Option<Expr>,
}

impl Generator {
    pub(super) fn stream(&mut self) -> Vec<Stmt> {
        use Scalar::*;
        let lanes = self.weighted(&[(28, 1), (4, 2), (3, 3), (12, 4), (2, 8), (1, 16)]);
        let scalars =
            [(5, Uchar), (2, Char), (2, Ushort), (2, Short), (2, Int), (2, Uint), (1, Ulong), (5, Float), (1, Double)];
        let stored = if self.one_in(16) { Half } else { self.weighted(&scalars) };
        let computed = match stored.bytes() {
            _ if stored == Half => self.among([Half, Float]),
            1 => self.among([stored, Short, Ushort, Int, Int, Uint, Float]),
            2 => self.among([stored, Int, Int, Uint]),
            _ => stored,
        };
        let written = if self.one_in(4) { computed } else { stored };
        let inputs = (0..self.rng.usize(1..3)).map(|_| self.stream_buffer("const global", stored.times(lanes)));
        let mut inputs: Vec<_> = inputs.collect();
        if self.one_in(8) && !self.is_image(inputs[0]) {
            inputs.push(self.alias(inputs[0]));
        }
        let mut outputs = vec![self.stream_buffer("global", written.times(lanes))];
        if self.one_in(3) && !self.is_image(outputs[0]) {
            outputs.push(self.alias(outputs[0]));
        }
        let index = self.index_scalar();
        let id = retyped(self.linear_id(Query::GlobalId, Query::GlobalSize), index);
        let mut stream = Stream { ty: computed.times(lanes), id, inputs, own: Vec::new(), counter: None };
        match self.rng.u32(..8) {
            0 => self.grid_stride_loop(&mut stream, &outputs),
            1 | 2 => {
                let is_inside = stream.id.clone().binary(Lt, self.nearly(self.items as i64).to(index));
                vec![Action::If.with([is_inside], [self.stream_body(&mut stream, &outputs), Vec::new()])]
            }
            _ => self.stream_body(&mut stream, &outputs),
        }
    }

    fn stream_buffer(&mut self, space: &str, ty: Type) -> usize {
        let count = SPAN as usize * (self.items + 16);
        if ty.lanes == 3 || (ty.lanes > 1 && self.one_in(4)) {
            let scalars = self.buffer(space, &ty.scalar.times(1).into(), count * ty.lanes)[0];
            return self.vector_view(scalars, ty.lanes);
        }
        self.array(space, ty, count)
    }

    /// An `int` a little below `number`, which the compiler cannot know.
    fn nearly(&self, number: i64) -> Expr {
        Expr::constant(INT, number.max(11)).binary(Sub, self.arguments[0].expr.clone())
    }

    fn grid_stride_loop(&mut self, stream: &mut Stream, outputs: &[usize]) -> Vec<Stmt> {
        let (ty, items) = (stream.id.ty, self.items as i64);
        let (index, turns) = (self.variable(ty), self.rng.i64(1..4));
        let (index, end) = (self.whole(index), self.nearly(turns * items).to(ty.scalar));
        let first = index.clone().assign(std::mem::replace(&mut stream.id, index.clone()));
        let size = |dimension| Form::Query(Query::GlobalSize, dimension).of(ty, []);
        let stride = (1..self.case.launch.global.len()).fold(size(0), |product, d| product.binary(Mul, size(d)));
        let step = index.clone().assign(index.clone().binary(Add, stride));
        let bodies = [self.stream_body(stream, outputs), vec![step]];
        vec![first, Action::For { pragma: None }.with([index.binary(Lt, end)], bodies)]
    }

    fn stream_body(&mut self, stream: &mut Stream, outputs: &[usize]) -> Vec<Stmt> {
        let each = self.among([1, 1, 1, 1, 1, 2, 3]);
        let first = if each == 1 { stream.id.clone() } else { stream.id.clone().by(Mul, each) };
        let mut body = Vec::new();
        for _ in 0..self.rng.usize(1..=self.size.most.max(each.min(2) as usize)) {
            let index = first.clone().by(Add, self.rng.i64(0..each));
            let element = |&view: &usize| Form::View(view).of(self.case.views[view].ty, [index.clone()]);
            stream.own = outputs.iter().map(element).collect();
            let target = stream.own[self.rng.usize(..outputs.len())].clone();
            if self.one_in(3) {
                body.extend(self.accumulation(stream, target));
                continue;
            }
            let value = self.pixel(stream, self.size.depth + u32::from(stream.ty.lanes <= 4));
            let store = self.narrowed(target, value);
            body.push(match self.one_in(6) {
                true => Action::If.with([self.pixel_test(stream)], [vec![store], Vec::new()]),
                false => store,
            });
        }
        body
    }

    /// Sums in a variable or in the element itself, which the terms may read under another name.
    fn accumulation(&mut self, stream: &mut Stream, target: Expr) -> Vec<Stmt> {
        let (counter, sum) = (self.variable(stream.id.ty), self.variable(stream.ty));
        let (counter, is_in_place) = (self.whole(counter), stream.own.len() > 1 || self.one_in(3));
        let sum = if is_in_place { target.clone() } else { self.whole(sum) };
        let end = match self.one_in(4) {
            true => Expr::constant(INT, self.rng.i64(2..5)),
            false => self.arguments[1].expr.clone().by(Rem, SPAN).by(Add, 1),
        };
        stream.counter = Some(counter.clone());
        let total = sum.clone().to(stream.ty.scalar).binary(Add, self.pixel(stream, self.size.depth));
        stream.counter = None;
        let bodies =
            [vec![self.narrowed(sum.clone(), total)], vec![counter.clone().assign(counter.clone().by(Add, 1))]];
        let first = counter.clone().assign(Expr::constant(counter.ty, 0));
        let test = counter.clone().binary(Lt, end.to(counter.ty.scalar));
        let mut body = vec![first, Action::For { pragma: None }.with([test], bodies)];
        body.extend((!is_in_place).then(|| self.narrowed(target, sum)));
        body
    }

    fn narrowed(&mut self, target: Expr, value: Expr) -> Stmt {
        let (from, to) = (value.ty.scalar, target.ty.scalar);
        let is_narrower = !from.is_float() && to.bytes() < from.bytes();
        let value = match self.rng.u32(..3) {
            0 if is_narrower => Form::Saturate.of(target.ty, [value]),
            1 if is_narrower => value.clamp(0, (1 << (to.bits() - u32::from(to.is_signed()))) - 1).to(to),
            _ => value.to(to),
        };
        target.assign(value)
    }

    fn neighbour(&mut self, stream: &Stream) -> Expr {
        let (id, near, items) = (stream.id.clone(), self.rng.i64(0..SPAN), self.items as i64);
        let scalar = id.ty.scalar;
        let index = match (stream.counter.clone(), self.rng.u32(..10)) {
            (Some(counter), 0..3) => id.by(Mul, SPAN).binary(Add, counter),
            (Some(counter), 3..5) => id.binary(Add, counter),
            (Some(counter), 5..7) => counter.by(Mul, items).binary(Add, id),
            (Some(counter), 7 | 8) => counter,
            (_, 0) => id.to(Scalar::Int).by(Add, near - SPAN / 2).clamp(0, items - 1),
            (_, 1) => id.by(Mul, self.rng.i64(2..5)).by(Add, near / 3),
            (_, 2) => id.by(Add, near),
            (_, 3) => id.binary(Add, self.arguments[1].expr.clone().to(scalar)),
            (_, 4) if self.case.launch.global.len() > 1 => {
                id.binary(Add, Form::Query(Query::GlobalSize, 0).of(scalar.times(1), []))
            }
            _ => id,
        };
        let view = stream.inputs[self.rng.usize(..stream.inputs.len())];
        Form::View(view).of(self.case.views[view].ty, [index])
    }

    fn pixel_test(&mut self, stream: &Stream) -> Expr {
        let [a, b] = [(); 2].map(|()| self.pixel(stream, 0));
        self.lane_of(a).binary(self.relation(), self.lane_of(b))
    }

    fn pixel(&mut self, stream: &Stream, depth: u32) -> Expr {
        use Builtin::*;
        let ty = stream.ty;
        if depth == 0 {
            let is_own = self.one_in(if stream.own.len() > 1 { 2 } else { 8 });
            let own = stream.own[self.rng.usize(..stream.own.len())].clone();
            let element = if is_own { own } else { self.neighbour(stream) }.to(ty.scalar);
            return if ty.lanes > 1 && self.one_in(8) { self.shuffled(element) } else { element };
        }
        let a = self.pixel(stream, depth - 1);
        let b = match self.rng.u32(..8) {
            0 | 1 => Expr::constant(ty, self.among([1, 2, 3, 5, 16, 77, 100, 127])),
            2 => self.adapt(self.arguments[1].expr.clone(), ty),
            3 if ty.lanes > 1 => {
                let parts = (0..ty.lanes).map(|_| Expr::constant(ty.scalar.times(1), self.rng.i64(1..9)));
                Form::Compose.of(ty, Vec::from_iter(parts))
            }
            _ => {
                let depth = self.rng.u32(..depth);
                self.pixel(stream, depth)
            }
        };
        // Only a type wider than the elements has room for signed sums.
        let is_roomy = ty.scalar.is_float() || ty.scalar.bytes() > self.case.views[stream.inputs[0]].ty.scalar.bytes();
        let wrapping = if is_roomy { ty.scalar } else { ty.scalar.integer(false) };
        match self.rng.u32(..16) {
            0..7 => a.to(wrapping).binary(self.among([Add, Add, Sub, Mul]), b.to(wrapping)).to(ty.scalar),
            7 | 8 => {
                let test = a.clone().binary(self.relation(), b.clone());
                Form::Choice.of(ty, [test, if self.rng.bool() { a } else { self.pixel(stream, 0) }, b])
            }
            9 | 10 if ty.scalar.is_float() => Form::Builtin(Fma).of(ty, [a, b, self.pixel(stream, 0)]),
            _ if ty.scalar.is_float() => Form::Builtin(self.among([Fabs, Floor])).of(ty, [a.binary(Sub, b)]),
            9 => a.to(wrapping).binary(Add, b.to(wrapping)).to(ty.scalar).by(Shr, self.rng.i64(1..8)),
            10 => a.binary(self.among([And, Or, Xor]), b),
            11 if self.rng.bool() => a.to(ty.scalar.integer(false)).by(Shl, self.rng.i64(1..8)).to(ty.scalar),
            11 => a.by(self.among([Div, Rem]), self.among([2, 3, 9, 16])),
            12 if is_roomy => Form::Builtin(Abs).of(ty.integer(false), [a.binary(Sub, b)]).to(ty.scalar),
            12 | 13 => Form::Builtin(AbsDiff).of(ty.integer(false), [a, b]).to(ty.scalar),
            _ => Form::Builtin(self.among([Min, Max, AddSat, SubSat, Hadd, Rhadd, MulHi])).of(ty, [a, b]),
        }
    }

    fn shuffled(&mut self, value: Expr) -> Expr {
        let mut lanes: Vec<_> = (0..value.ty.lanes).collect();
        if self.rng.bool() {
            self.rng.shuffle(&mut lanes)
        } else {
            lanes.fill(self.rng.usize(..value.ty.lanes))
        }
        Form::Swizzle(lanes).of(value.ty, [value])
    }
}
