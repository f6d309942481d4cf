//! Specifiers of structs, unions and enums.

use super::Parser;
use super::specifier::Specifiers;
use crate::check::{Attributes, Entity, Member, Storage};
use crate::lexer::Token;
use crate::session::Result;
use crate::symbol::{Symbol, sym};
use crate::types::{Qualified, Record, Scalar, Type};

/// Stands for the tag in the name of a type that has none.
pub const UNNAMED: &str = "(unnamed)";

impl Parser<'_> {
    /// The tag if there is one, and the type that it names already.
    fn tag(&mut self, keyword: Token, attributes: &mut Attributes) -> Result<(Option<Symbol>, Option<Qualified>)> {
        self.attributes(attributes)?;
        if self.at(sym::LBRACE) || self.at(sym::COLON) {
            return Ok((None, None));
        }
        let Token { symbol: name, pos, .. } = self.identifier()?;
        let declares = self.at(sym::LBRACE) || self.at(sym::SEMICOLON);
        match if declares { self.check.tags.in_innermost(name) } else { self.check.tags.get(name) } {
            Some((kind, _)) if kind != keyword.symbol => {
                Err(self.check.name_error(pos, name, "{} is another kind of tag"))
            }
            known => Ok((Some(name), known.map(|(_, ty)| ty))),
        }
    }

    fn tagged_name(&self, keyword: Token, name: Option<Symbol>) -> String {
        let session = &self.check.session;
        format!("{} {}", session.name(keyword.symbol), name.map_or(UNNAMED.into(), |name| session.name(name)))
    }

    pub(super) fn record(&mut self, keyword: Token) -> Result<Type> {
        let mut attributes = Attributes::default();
        let (name, known) = self.tag(keyword, &mut attributes)?;
        let id = if let Some(Type::Record(id)) = known.map(|known| known.ty) {
            id
        } else {
            let record = Record {
                name: self.tagged_name(keyword, name),
                is_union: keyword.symbol == sym::UNION,
                ..Record::default()
            };
            let id = self.check.program.types.records.push(record);
            name.into_iter().for_each(|name| self.check.tags.bind(name, (keyword.symbol, Type::Record(id).into())));
            id
        };
        // A declaration's attributes hold for the definition that follows.
        if let record @ Record { is_complete: false, .. } = &mut self.check.program.types.records[id] {
            record.is_packed |= attributes.is_packed;
            record.align = record.align.max(attributes.aligned.unwrap_or(1));
            (attributes.is_packed, attributes.aligned) = (record.is_packed, Some(record.align));
        }
        if self.at(sym::LBRACE) {
            self.obey_pragmas();
            let packing = self.packing;
            self.next();
            let mut members = Vec::new();
            while !self.eat(sym::RBRACE) {
                self.members(&mut members)?;
            }
            self.attributes(&mut attributes)?;
            members.iter_mut().for_each(|member| member.is_packed |= attributes.is_packed);
            self.check.define_record(id, &members, attributes.aligned, packing, keyword.pos)?;
        }
        Ok(Type::Record(id))
    }

    fn members(&mut self, members: &mut Vec<Member>) -> Result<()> {
        if self.eat(sym::SEMICOLON) || self.eat(sym::EXTENSION) {
            return Ok(());
        }
        if self.at(sym::STATIC_ASSERT) {
            return self.static_assertion();
        }
        let (pos, first_new) = (self.peek().pos, self.check.types().records.len() as u32);
        let specifiers = self.specifiers()?;
        self.require_plain(&specifiers, "a member", pos)?;
        let written = specifiers.written;
        if self.eat(sym::SEMICOLON) {
            if let Type::Record(id) = specifiers.ty.ty
                && id.0 >= first_new
                && self.check.types().records[id].name.ends_with(UNNAMED)
            {
                let Attributes { aligned, is_packed, .. } = specifiers.attributes;
                members.push(Member { name: None, ty: specifiers.ty, written, aligned, is_packed, pos });
            }
            return Ok(());
        }
        loop {
            let (declaration, parameters) = self.named_declarator(&specifiers)?;
            let (pos, Attributes { aligned, is_packed, .. }) = (declaration.pos, declaration.attributes);
            if parameters.is_some() {
                return Err(self.check.error(pos, "a member cannot be a function"));
            }
            if self.at(sym::COLON) {
                return Err(self.check.error(pos, "OpenCL C has no bit-fields"));
            }
            members.push(Member { name: Some(declaration.name), ty: declaration.ty, written, aligned, is_packed, pos });
            if !self.eat(sym::COMMA) {
                return if self.at(sym::RBRACE) { Ok(()) } else { self.expect(sym::SEMICOLON).map(drop) };
            }
        }
    }

    pub(super) fn enumeration(&mut self, keyword: Token, specifiers: &mut Specifiers) -> Result<Qualified> {
        let mut attributes = Attributes::default();
        let (name, known) = self.tag(keyword, &mut attributes)?;
        let full_name = self.tagged_name(keyword, name);
        specifiers.written = Some(self.check.session.symbols.intern(full_name.as_bytes()));
        let fixed = self.underlying_type()?;
        if !self.eat(sym::LBRACE) {
            // A typedef or a pointer may name it early, as with clang.
            if known.is_none() && self.at_identifier() && specifiers.storage != Storage::Typedef {
                return Err(self.check.error(keyword.pos, format!("'{full_name}' has not been defined")));
            }
            return Ok(known.unwrap_or(Type::Scalar(fixed.unwrap_or(Scalar::UInt)).into()));
        }
        if known.is_some() {
            return Err(self.check.error(keyword.pos, format!("redefinition of '{full_name}'")));
        }
        let enumerators = self.enumerators(fixed)?;
        self.attributes(&mut attributes)?;
        let values = || enumerators.iter().map(|&(_, value)| value);
        let range = (values().min().unwrap_or(0), values().max().unwrap_or(0));
        // The library's enums are `int` in the signatures that program binaries store.
        let is_users = self.check.session.sources.file(keyword.pos).is_users;
        let scalar = match fixed {
            Some(scalar) => scalar,
            None => self.check.enum_type(range, !is_users, attributes.is_packed, keyword.pos)?,
        };
        for &(name, value) in enumerators.iter().filter(|&&(_, value)| !Scalar::Int.holds(value)) {
            self.check.names.bind(name, Entity::Enumerator(value as u64, scalar));
        }
        let mut ty = self.mode_attribute(Type::Scalar(scalar).into(), &attributes, keyword.pos)?;
        ty.align = attributes.aligned.map(|bytes| bytes.ilog2() as u8);
        if is_users {
            // The first enumerator tells apart those that have no tag.
            let spelling = format!("enum {}", self.check.session.name(name.unwrap_or(enumerators[0].0)));
            ty.identity = self.check.program.types.new_enum(spelling);
        }
        name.into_iter().for_each(|name| self.check.tags.bind(name, (sym::ENUM, ty)));
        Ok(ty)
    }

    /// The `: uchar` of `enum small : uchar { ... }`.
    fn underlying_type(&mut self) -> Result<Option<Scalar>> {
        if !self.at(sym::COLON) || !self.begins_type(self.ahead(1)) {
            return Ok(None);
        }
        match (self.next().pos, self.specifiers()?.ty.ty) {
            (_, Type::Scalar(scalar)) if scalar <= Scalar::ULong => Ok(Some(scalar)),
            (pos, _) => Err(self.check.error(pos, "an enum's type must be an integer of up to 64 bits")),
        }
    }

    /// Reads up to the closing brace. There is at least one.
    fn enumerators(&mut self, fixed: Option<Scalar>) -> Result<Vec<(Symbol, i128)>> {
        let mut enumerators: Vec<(Symbol, i128)> = Vec::new();
        loop {
            let Token { symbol, pos, .. } = self.identifier()?;
            self.attributes(&mut Attributes::default())?;
            let next = enumerators.last().map_or(0, |last| last.1 + 1);
            let value = if self.eat(sym::ASSIGN) { self.integer_constant("the value of an enumerator")? } else { next };
            let ty = match fixed {
                Some(ty) if ty.holds(value) => ty,
                Some(_) => return Err(self.check.name_error(pos, symbol, "the enum's type cannot hold {}")),
                None => self.check.enum_type((value, value), true, false, pos)?,
            };
            self.check.bind(symbol, Entity::Enumerator(value as u64, ty), pos)?;
            enumerators.push((symbol, value));
            if !self.eat(sym::COMMA) || self.at(sym::RBRACE) {
                return self.expect(sym::RBRACE).map(|_| enumerators);
            }
        }
    }
}
