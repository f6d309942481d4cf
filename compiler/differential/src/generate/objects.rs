//! Buffers, variables and the views of them.

use super::Generator;
use super::indices::{Bounded, Ownership, POINTER_REACH};
use super::style::Theme;
use super::synchronise::Lock;
use crate::ast::*;
use crate::print::literal;

/// What an array or a variable is made of.
#[derive(Clone)]
pub struct Element {
    name: String,
    bytes: usize,
    /// The text that selects it, its type, its offset, and its length if it is an array.
    members: Vec<(String, Type, usize, Option<usize>)>,
}

impl From<Type> for Element {
    fn from(ty: Type) -> Self {
        Self { name: ty.to_string(), bytes: ty.bytes(), members: vec![(String::new(), ty, 0, None)] }
    }
}

/// Elements at the end of an output that no work-item owns, where stray stores show.
const SLACK: usize = 32;
const RESTRICTED: &str = "* restrict ";

impl Generator {
    pub(super) fn scalar(&mut self) -> Scalar {
        self.scalars[self.rng.usize(..self.scalars.len())]
    }

    pub(super) fn ty(&mut self) -> Type {
        let lanes =
            if self.has_vectors { self.among([1, 1, 1, 2, 2, 3, 4, 4, 4, 8]).min(4 * self.size.most) } else { 1 };
        self.scalar().times(lanes)
    }

    /// The fourth lane of a 3-vector in memory may be written or not.
    fn unpadded_ty(&mut self) -> Type {
        let ty = self.ty();
        ty.scalar.times(ty.lanes.next_power_of_two())
    }

    pub(super) fn bits(&mut self, scalar: Scalar) -> u64 {
        let number = f64::from(self.rng.i32(-3000..3000)) / self.among([1.0, 16.0, 77.0]);
        let (sign, small, any) = (1 << (scalar.bits() - 1), self.rng.u64(..20), self.rng.u64(..));
        match scalar {
            Scalar::Half => crate::half::from_real(number / 16.0),
            Scalar::Float => (number as f32).to_bits().into(),
            Scalar::Double => number.to_bits(),
            _ => {
                let edge = self.among([0, 1, u64::MAX, sign, sign - 1, 0xff, 0xffff, 1 << small]);
                self.among([small, small, small.wrapping_neg(), edge, any, any]) & (sign | (sign - 1))
            }
        }
    }

    fn record(&mut self, is_union: bool) -> Element {
        let (name, mut text, mut members) = (format!("Record{}", self.case.records.len()), String::new(), Vec::new());
        let (mut bytes, mut align, union_bytes) = (0usize, 1, self.among([16, 16, 40, 160]));
        for index in 0..self.few() + 1 {
            let (ty, length) = match is_union {
                true => {
                    let ty = self.among(Scalar::INTEGERS).times(1);
                    (ty, Some(union_bytes / ty.bytes()))
                }
                false => (self.unpadded_ty(), self.one_in(3).then(|| self.among([2, 3, 4, 6, 9]))),
            };
            let offset = if is_union { 0 } else { bytes.next_multiple_of(ty.bytes()) };
            (bytes, align) = (offset + ty.bytes() * length.unwrap_or(1), align.max(ty.bytes()));
            text += &format!(" {ty} m{index}{};", length.map(|length| format!("[{length}]")).unwrap_or_default());
            members.push((format!(".m{index}"), ty, offset, length));
        }
        let keyword = if is_union { "union" } else { "struct" };
        self.case.records.push((name.clone(), format!("typedef {keyword} {{{text} }} {name};\n")));
        Element { name, bytes: bytes.next_multiple_of(align), members }
    }

    /// Gives a view of each member. `count` is that of an array.
    pub(super) fn object(&mut self, home: Home, space: &str, element: &Element, count: Option<usize>) -> Vec<usize> {
        let (object, first_view) = (self.case.objects.len(), self.case.views.len());
        let prefix = match home {
            Home::Function(_) => 'v',
            Home::LocalArgument | Home::LocalVariable => 'l',
            Home::ValueArgument | Home::GroupWidth => 'u',
            Home::Buffer | Home::Image(_) | Home::ProgramConstant => 'g',
        };
        let name = format!("{prefix}{object}");
        for (member, ty, offset, length) in element.members.iter().cloned() {
            let (text, stride, count) = match (count, length) {
                (None, None) => (format!("{name}{member}"), 0, 1),
                (None, Some(length)) => (format!("{name}{member}[@]"), ty.bytes(), length),
                (Some(count), None) => (format!("{name}[@]{member}"), element.bytes, count),
                (Some(count), Some(_)) => (format!("{name}[@]{member}[0]"), element.bytes, count),
            };
            self.case.views.push(View { object, ty, offset, stride, count, text, store_text: None });
        }
        let is_plain_array = count.is_some() && element.members.len() == 1;
        let is_listed = home == Home::ProgramConstant || (prefix == 'v' && is_plain_array && self.one_in(3));
        let (mut initial, mut listed) = (vec![0; element.bytes * count.unwrap_or(1)], Vec::new());
        for start in (0..initial.len()).step_by(element.bytes).filter(|_| prefix != 'v' || is_listed) {
            for &(_, ty, offset, length) in &element.members {
                let width = ty.scalar.bytes();
                for lane in initial[start + offset..][..ty.bytes() * length.unwrap_or(1)].chunks_mut(width) {
                    let bits = self.bits(ty.scalar);
                    lane.copy_from_slice(&bits.to_le_bytes()[..width]);
                    listed.extend(is_listed.then(|| literal(ty, bits)));
                }
            }
        }
        let variable =
            format!("{} {name}{}", element.name, count.map(|count| format!("[{count}]")).unwrap_or_default());
        let parameter = if count.is_some() { format!("{space} {} *{name}", element.name) } else { variable.clone() };
        let declaration = match home {
            Home::Function(_) | Home::ProgramConstant if is_listed => {
                format!("{space} {variable} = {{{}}}", listed.join(", "))
            }
            Home::Function(_) if element.members.len() > 1 || count.is_some() => format!("{variable} = {{0}}"),
            Home::Function(_) => format!("{variable} = 0"),
            Home::LocalVariable => format!("local {variable}"),
            _ => parameter.clone(),
        };
        self.case.objects.push(Object {
            name,
            home,
            declaration,
            parameter,
            initial,
            storage: object,
            starts_unset: false,
        });
        (first_view..self.case.views.len()).collect()
    }

    /// An array that may be `restrict`, until it gets an alias.
    pub(super) fn buffer(&mut self, space: &str, element: &Element, count: usize) -> Vec<usize> {
        let views = self.object(Home::Buffer, space, element, Some(count));
        if self.one_in(6) {
            let object = &mut self.case.objects[self.case.views[views[0]].object];
            object.declaration = object.declaration.replace('*', RESTRICTED);
        }
        views
    }

    /// Another argument that gets the same buffer.
    pub(super) fn alias(&mut self, view: usize) -> usize {
        let (view, object) = (self.case.views[view].clone(), self.case.objects.len());
        let first = &mut self.case.objects[view.object];
        first.declaration = first.declaration.replace(RESTRICTED, "*");
        let name = format!("g{object}");
        let renamed = |text: &String| {
            let (before, after) = text.rsplit_once(&first.name).unwrap_or_default();
            format!("{before}{name}{after}")
        };
        let (text, store_text) = (renamed(&view.text), view.store_text.as_ref().map(renamed));
        let (declaration, parameter) = (renamed(&first.declaration), renamed(&first.parameter));
        let alias = Object { name, declaration, parameter, initial: Vec::new(), ..*first };
        self.case.objects.push(alias);
        self.case.views.push(View { object, text, store_text, ..view });
        self.case.views.len() - 1
    }

    fn here(&self) -> Home {
        Home::Function(self.case.functions.len())
    }

    pub(super) fn variable(&mut self, ty: Type) -> usize {
        self.object(self.here(), "", &ty.into(), None)[0]
    }

    pub(super) fn unset_array(&mut self) -> usize {
        let (ty, count) = (self.scalar().times(1), self.among([2, 3, 4, 8]));
        let view = self.object(self.here(), "", &ty.into(), Some(count))[0];
        let object = &mut self.case.objects[self.case.views[view].object];
        (object.declaration, object.starts_unset) = (format!("{ty} {}[{count}]", object.name), true);
        view
    }

    /// A `uint` in global memory that starts at 0.
    fn word(&mut self) -> usize {
        let view = self.object(Home::Buffer, "global", &UINT.into(), Some(1))[0];
        self.case.objects[self.case.views[view].object].initial.fill(0);
        self.case.views[view].text = self.case.views[view].text.replace('@', "0");
        view
    }

    /// The view of a variable that has no index.
    pub(super) fn whole(&self, view: usize) -> Expr {
        Form::View(view).of(self.case.views[view].ty, [])
    }

    pub(super) fn pointer(&mut self, space: &'static str) -> usize {
        self.case.pointers.push(Pointer { function: self.case.functions.len(), space });
        self.scope.pointers.push(self.case.pointers.len() - 1);
        self.case.pointers.len() - 1
    }

    /// A view of the whole structs that `member` is a member of.
    fn record_view(&mut self, member: usize, bytes: usize) -> usize {
        let view = self.case.views[member].clone();
        let text: String = view.text.split('.').take(1).collect();
        let count = if text.contains('@') { view.count } else { 1 };
        self.case.views.push(View { text, ty: Scalar::Uchar.times(1), offset: 0, stride: bytes, count, ..view });
        self.case.views.len() - 1
    }

    /// An array of scalars, through `vload` and `vstore`.
    pub(super) fn vector_view(&mut self, scalars: usize, lanes: usize) -> usize {
        let view = self.case.views[scalars].clone();
        let name = &self.case.objects[view.object].name;
        self.case.views.push(View {
            ty: view.ty.scalar.times(lanes),
            stride: view.stride * lanes,
            count: view.count / lanes,
            text: format!("vload{lanes}(@, {name})"),
            store_text: Some(format!("vstore{lanes}(#, @, {name})")),
            ..view
        });
        self.case.views.len() - 1
    }

    pub(super) fn small_arguments(&mut self) {
        for _ in 0..2 {
            let (view, value) = (self.object(Home::ValueArgument, "", &INT.into(), None)[0], self.rng.i32(0..12));
            self.case.objects[self.case.views[view].object].initial = value.to_le_bytes().into();
            self.arguments.push(Bounded {
                expr: self.whole(view),
                low: value.into(),
                high: value.into(),
                uniform: true,
            });
        }
    }

    /// Gives the view of the buffer for [`Generator::publish`].
    pub(super) fn shared_objects(&mut self) -> usize {
        let hashes = self.buffer("global", &UINT.into(), self.items + SLACK)[0];
        let input_count = 4 * self.items + 64;
        for _ in 0..self.rng.usize(1..4) {
            let (ty, space) = (self.unpadded_ty(), self.among(["global", "const global", "const global", "constant"]));
            let count = if space == "constant" { 64 } else { input_count };
            let view = self.array(space, ty, count);
            self.inputs.push(view);
            if ty.lanes == 1 && self.has_vectors && !self.is_image(view) {
                let lanes = self.among([2, 3, 4]);
                let vectors = self.vector_view(view, lanes);
                self.inputs.push(vectors);
            }
        }
        if self.features(Theme::Memory, 4) {
            let (element, count) = (self.scalar().times(1).into(), self.rng.usize(4..17));
            let table = self.object(Home::ProgramConstant, "constant", &element, Some(count));
            self.inputs.extend(table);
        }
        if self.features(Theme::Memory, 8) {
            let record = self.record(false);
            let members = self.object(Home::Buffer, "global", &record, Some(self.items + 8));
            let argument = self.object(Home::ValueArgument, "", &record, None);
            self.record_inputs = [members[0], argument[0]].map(|member| self.record_view(member, record.bytes)).into();
            self.inputs.extend(members.into_iter().chain(argument));
            self.record_element = Some(record);
        }
        self.output_objects();
        if self.has_barriers && self.sees_groups {
            self.local_objects();
        }
        if self.has_barriers && self.case.launch.has_whole_groups() {
            let mailboxes = self.buffer("global", &UINT.into(), self.items)[0];
            self.mailboxes = Some((mailboxes, self.object(Home::GroupWidth, "", &INT.into(), None)[0]));
        }
        // The members of a sub-group cannot wait for each other.
        if self.theme == Theme::Locks || (self.case.sub_group_size.is_none() && self.size.most > 1 && self.one_in(8)) {
            self.lock = Some(Lock { flag: self.word(), next_ticket: self.word(), sum: self.word() });
        }
        hashes
    }

    fn output_objects(&mut self) {
        for _ in 0..self.few() {
            let ownership = self.ownership(self.items, false);
            let element = if self.one_in(6) { self.record(false) } else { self.unpadded_ty().into() };
            let is_vectored =
                self.has_vectors && element.bytes == element.members[0].1.scalar.bytes() && self.rng.bool();
            let lanes = if is_vectored { self.among([2, 3, 4]) } else { 1 };
            let count = (ownership.length() + SLACK) * lanes;
            let views = match element.members[..] {
                [(_, ty, ..)] if !is_vectored => vec![self.array("global", ty, count)],
                _ => self.buffer("global", &element, count),
            };
            for view in views {
                let view = if is_vectored { self.vector_view(view, lanes) } else { view };
                self.outputs.push(Ownership { view, ..ownership });
                if self.one_in(4) && !self.is_image(view) {
                    let view = self.alias(view);
                    self.outputs.push(Ownership { view, ..ownership });
                }
            }
        }
        if matches!(self.theme, Theme::Atomics | Theme::Locks) || self.features(Theme::Atomics, 4) {
            self.counter(Home::Buffer, "global");
        }
    }

    fn local_objects(&mut self) {
        for _ in 0..self.few().min(2) {
            let (ownership, home) =
                (self.ownership(self.group_items, true), self.among([Home::LocalArgument, Home::LocalVariable]));
            let ty = Some(self.unpadded_ty()).filter(|ty| ty.bytes() * ownership.length() <= 3072).unwrap_or(UINT);
            let view = self.object(home, "local", &ty.into(), Some(ownership.length()))[0];
            self.locals.push(Ownership { view, ..ownership });
        }
        if self.features(Theme::Atomics, 2) {
            self.counter(Home::LocalVariable, "local");
        }
    }

    fn counter(&mut self, home: Home, space: &str) {
        let count = self.among([1, 2, 4, 7]).min(3 * self.size.most);
        let view = self.object(home, space, &UINT.into(), Some(count))[0];
        let op = self.among([Atomic::Add, Atomic::Add, Atomic::Xor, Atomic::Or, Atomic::And, Atomic::Min, Atomic::Max]);
        self.counters.push((view, op));
    }

    /// Mostly the work-item's own element of an input, which is cheap and differs in every bit from lane to lane.
    fn first_value(&mut self, ty: Type, uniform: bool) -> Expr {
        let View { ty: stored, count, .. } = self.case.views[self.inputs[0]];
        if uniform || count < self.items || self.one_in(3) {
            return self.expr(ty, self.size.depth / 2, uniform);
        }
        self.adapt(Form::View(self.inputs[0]).of(stored, [self.scope.ids[0].clone()]), ty)
    }

    /// Gives the statements that set the variables.
    pub(super) fn private_objects(&mut self) -> Vec<Stmt> {
        let mut body = Vec::new();
        for index in 0..self.few() + self.few() - usize::from(self.rng.bool()) {
            let (ty, is_uniform) =
                (if index == 0 && self.rng.bool() { UINT } else { self.ty() }, index > 0 && self.one_in(3));
            let (view, value) = (self.variable(ty), self.first_value(ty, is_uniform));
            body.push(self.whole(view).assign(value));
            if is_uniform { &mut self.scope.uniform } else { &mut self.scope.private }.push(view);
        }
        let count = self.rng.usize(2 * POINTER_REACH..10);
        let target = self.object(self.here(), "", &UINT.into(), Some(count))[0];
        self.scope.targets.push(target);
        let mut arrays = Vec::from_iter(self.features(Theme::Memory, 3).then_some(target));
        if self.features(Theme::Memory, 4) || (self.has_barriers && self.one_in(4)) {
            let (element, count) = (self.scalar().times(1).into(), self.among([2, 4, 5, 8, 16]));
            arrays.extend(self.object(self.here(), "", &element, Some(count)));
        }
        if self.features(Theme::Memory, 6) {
            let union = self.record(true);
            arrays.extend(self.object(self.here(), "", &union, None));
        }
        if let Some(record) = self.record_element.clone() {
            for count in [None, self.one_in(3).then_some(2)] {
                let members = self.object(self.here(), "", &record, count);
                let whole = self.record_view(members[0], record.bytes);
                self.scope.records.push(whole);
                arrays.extend(members);
            }
        }
        self.scope.private.extend(arrays);
        if self.features(Theme::Memory, 5) {
            let space = if self.case.is_version_3 && self.rng.bool() { "" } else { "private" };
            let pointer = self.pointer(space);
            body.push(Action::Point(pointer).of([Form::View(target).of(UINT, [Expr::constant(INT, 0)])]));
        }
        body
    }
}
