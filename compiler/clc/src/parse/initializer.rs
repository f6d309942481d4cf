//! Initializers, with designators and elided braces, flattened to values at offsets.

use super::Parser;
use crate::ast::{ExprId, Initializer};
use crate::check::InitialValues;
use crate::limits;
use crate::session::Result;
use crate::symbol::sym;
use crate::types::Type;
use crate::warning::Warning;

/// An aggregate, and which of its parts is next.
#[derive(Clone, Copy)]
struct Cursor {
    ty: Type,
    offset: u64,
    index: u64,
}

impl Cursor {
    fn new((ty, offset): (Type, u64)) -> Self {
        Self { ty, offset, index: 0 }
    }
}

/// Where a designator `[first ... last]` has got to. Its value is read again for each element.
#[derive(Default)]
struct Range {
    done: i128,
    has_more: bool,
}

impl Parser<'_> {
    /// Also gives the type, with the length of an array filled in.
    pub(super) fn initializer(&mut self, ty: Type) -> Result<(Type, Initializer)> {
        let (pos, mut values) = (self.peek().pos, InitialValues::default());
        let length = self.any_initializer(ty, 0, &mut values)?;
        let values = values.finish(&mut self.check)?;
        match self.check.types().array(ty) {
            Some(array) if array.length.is_none() => {
                Ok((self.check.array_of(array.element, Some(length), pos)?, values))
            }
            _ => Ok((ty, values)),
        }
    }

    /// Gives how many elements of an array it covered.
    fn any_initializer(&mut self, ty: Type, offset: u64, values: &mut InitialValues) -> Result<u64> {
        if self.eat(sym::LBRACE) {
            let length = self.nested(|this| this.braced(ty, offset, values))?;
            self.eat(sym::COMMA);
            return self.expect(sym::RBRACE).map(|_| length);
        }
        let (mark, value) = (self.check.mark(), self.assignment()?);
        let (value, length) = match self.check.string_initializer(value, ty)? {
            Some(string) => string,
            None => (self.check.initial_value(value, ty)?, 0),
        };
        values.push(&mut self.check, offset, value, mark)?;
        Ok(length)
    }

    fn at_list_end(&self) -> bool {
        self.at(sym::RBRACE) || (self.at(sym::COMMA) && self.ahead(1).symbol == sym::RBRACE)
    }

    fn braced(&mut self, ty: Type, offset: u64, values: &mut InitialValues) -> Result<u64> {
        let pos = self.peek().pos;
        let holds_characters = self.check.types().array(ty).is_some_and(|array| array.element.is_integer());
        match ty {
            _ if self.at(sym::RBRACE) => Ok(0),
            Type::Vector(..) => {
                let (mark, mut parts) = (self.check.mark(), vec![self.assignment()?]);
                while !self.at_list_end() && self.eat(sym::COMMA) {
                    parts.push(self.assignment()?);
                }
                let vector = self.check.vector_literal(ty, parts, pos)?;
                values.push(&mut self.check, offset, vector, mark).map(|()| 0)
            }
            _ if !ty.is_aggregate() => self.any_initializer(ty, offset, values),
            _ if holds_characters
                && self.peek().kind == crate::lexer::Kind::String
                && self.ahead(1).symbol != sym::LBRACKET =>
            {
                self.any_initializer(ty, offset, values)
            }
            _ => self.aggregate(Cursor::new((ty, offset)), values),
        }
    }

    /// The type and offset of the next part, unless there is no more.
    fn part(&self, cursor: Cursor) -> Option<(Type, u64)> {
        let types = self.check.types();
        if let Type::Record(record) = cursor.ty {
            let field = types.records[record].fields.get(usize::try_from(cursor.index).ok()?)?;
            return Some((field.ty.ty, cursor.offset + field.offset));
        }
        let array = types.array(cursor.ty).filter(|array| array.length.is_none_or(|length| cursor.index < length))?;
        Some((array.element, cursor.offset + cursor.index * types.size(array.element)))
    }

    fn aggregate(&mut self, whole: Cursor, values: &mut InitialValues) -> Result<u64> {
        let (mut path, mut length) = (vec![whole], 0);
        let mut range = Range::default();
        loop {
            let (start, pos) = (self.input.at, self.peek().pos);
            if self.at_identifier() && self.ahead(1).symbol == sym::COLON {
                // gcc's older form of `.name =`.
                path.truncate(1);
                self.member_designator(&mut path)?;
                self.next();
            } else if self.at(sym::DOT) || self.at(sym::LBRACKET) {
                path.truncate(1);
                self.designation(&mut path, &mut range)?;
            }
            match self.part(path[path.len() - 1]) {
                Some((ty, _)) if !self.check.types().is_complete(ty) => {
                    return Err(self.check.error(pos, "a flexible array member cannot be initialised"));
                }
                Some((ty, offset)) if self.at(sym::LBRACE) => drop(self.any_initializer(ty, offset, values)?),
                Some(_) => {
                    let (mark, value) = (self.check.mark(), self.assignment()?);
                    let (offset, value) = self.place_value(&mut path, value)?;
                    values.push(&mut self.check, offset, value, mark)?;
                }
                None if self.at(sym::LBRACE) => {
                    return Err(self.check.error(pos, "too many elements in the initializer"));
                }
                None => {
                    self.check.session.warn(Warning::ExcessInitializer, pos, "too many elements in the initializer");
                    self.assignment()?;
                }
            }
            length = length.max(path[0].index.saturating_add(1));
            if std::mem::take(&mut range.has_more) {
                self.repeated_tokens += std::mem::replace(&mut self.input.at, start) - start;
                if self.repeated_tokens > limits::EXPANSION_TOKENS {
                    let limit = format_args!("{} tokens", limits::EXPANSION_TOKENS);
                    return Err(self.check.session.past_limit(pos, "the repetition of designated ranges", limit));
                }
                range.done += 1;
                continue;
            }
            range.done = 0;
            self.advance(&mut path);
            if self.at_list_end() || !self.eat(sym::COMMA) {
                return Ok(length);
            }
        }
    }

    /// Goes down to the first part that `value` can initialise.
    fn place_value(&mut self, path: &mut Vec<Cursor>, value: ExprId) -> Result<(u64, ExprId)> {
        loop {
            let part = self.part(path[path.len() - 1]).filter(|&(ty, _)| self.check.types().is_complete(ty));
            let Some((ty, offset)) = part else {
                return Err(self.check.error(self.check.pos(value), "there is nothing for this value to initialise"));
            };
            if let Some((string, _)) = self.check.string_initializer(value, ty)? {
                return Ok((offset, string));
            }
            if !ty.is_aggregate() || (matches!(ty, Type::Record(_)) && self.check.ty(value) == ty) {
                return Ok((offset, self.check.initial_value(value, ty)?));
            }
            path.push(Cursor::new((ty, offset)));
        }
    }

    fn advance(&self, path: &mut Vec<Cursor>) {
        loop {
            let last = path.len() - 1;
            let is_union = matches!(path[last].ty, Type::Record(id) if self.check.types().records[id].is_union);
            path[last].index = if is_union { u64::MAX } else { path[last].index.saturating_add(1) };
            if last == 0 || self.part(path[last]).is_some() {
                return;
            }
            path.pop();
        }
    }

    fn designation(&mut self, path: &mut Vec<Cursor>, range: &mut Range) -> Result<()> {
        let mut range = Some(range);
        loop {
            let is_element = !self.eat(sym::DOT);
            if !is_element {
                self.member_designator(path)?
            } else {
                self.index_designator(path, &mut range)?
            }
            match self.part(path[path.len() - 1]) {
                Some(part) if self.at(sym::DOT) || self.at(sym::LBRACKET) => path.push(Cursor::new(part)),
                _ if is_element && !self.at(sym::ASSIGN) => return Ok(()),
                _ => return self.expect(sym::ASSIGN).map(drop),
            }
        }
    }

    fn member_designator(&mut self, path: &mut Vec<Cursor>) -> Result<()> {
        let name = self.identifier()?;
        loop {
            let last = path.len() - 1;
            let record =
                if let Type::Record(id) = path[last].ty { Some(&self.check.types().records[id]) } else { None };
            let Some((record, &index)) = record.and_then(|record| Some((record, record.names.get(&name.symbol)?)))
            else {
                let message = format!("{} has no member {{}}", self.check.describe(path[last].ty));
                return Err(self.check.name_error(name.pos, name.symbol, &message));
            };
            path[last].index = index as u64;
            if record.fields[index].name.is_some() {
                return Ok(());
            }
            path.extend(self.part(path[last]).map(Cursor::new));
        }
    }

    fn index_designator(&mut self, path: &mut [Cursor], range: &mut Option<&mut Range>) -> Result<()> {
        let (pos, last) = (self.next().pos, path.len() - 1);
        let mut index = self.integer_constant("a designator")?;
        if self.eat(sym::ELLIPSIS) {
            let end = self.integer_constant("a designator")?;
            let Some(range) = range.take().filter(|_| index <= end) else {
                return Err(self.check.error(pos, "a designator may have one range, which must not be empty"));
            };
            index += range.done;
            range.has_more = index < end;
        }
        let array = self.check.types().array(path[last].ty).filter(|array| last == 0 || array.length.is_some());
        if !array.is_some_and(|array| (0..array.length.unwrap_or(limits::OBJECT_BYTES).into()).contains(&index)) {
            return Err(self
                .check
                .error(pos, format!("{} has no element {index}", self.check.describe(path[last].ty))));
        }
        path[last].index = index as u64;
        self.expect(sym::RBRACKET).map(drop)
    }
}
