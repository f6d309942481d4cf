//! Specifiers of structs, unions and enums.

use super::Parser;
use super::specifier::Specifiers;
use crate::check::{Attributes, Entity, Member, Storage};
use crate::lexer::Token;
use crate::session::Result;
use crate::symbol::{Symbol, sym};
use crate::types::{Record, Type};

/// Stands for the tag in the name of a type that has none.
pub const UNNAMED: &str = "(unnamed)";

impl Parser<'_> {
    /// The tag if there is one, and the type that it names already.
    fn tag(&mut self, keyword: Token, attributes: &mut Attributes) -> Result<(Option<Symbol>, Option<Type>)> {
        self.attributes(attributes)?;
        if self.at(sym::LBRACE) {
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
        let id = if let Some(Type::Record(id)) = known {
            id
        } else {
            let record = Record {
                name: self.tagged_name(keyword, name),
                is_union: keyword.symbol == sym::UNION,
                ..Record::default()
            };
            let id = self.check.program.types.records.push(record);
            name.into_iter().for_each(|name| self.check.tags.bind(name, (keyword.symbol, Type::Record(id))));
            id
        };
        if self.at(sym::LBRACE) {
            self.obey_pragmas();
            let packing = self.packing.last().copied().unwrap_or(0);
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

    pub(super) fn enumeration(&mut self, keyword: Token, specifiers: &mut Specifiers) -> Result<Type> {
        let mut attributes = Attributes::default();
        let (name, known) = self.tag(keyword, &mut attributes)?;
        let full_name = self.tagged_name(keyword, name);
        specifiers.written = Some(self.check.session.symbols.intern(full_name.as_bytes()));
        if !self.eat(sym::LBRACE) {
            // A typedef or a pointer may name it early, as with clang.
            if known.is_none() && self.at_identifier() && specifiers.storage != Storage::Typedef {
                return Err(self.check.error(keyword.pos, format!("'{full_name}' has not been defined")));
            }
            return Ok(known.unwrap_or(Type::INT));
        }
        if known.is_some() {
            return Err(self.check.error(keyword.pos, format!("redefinition of '{full_name}'")));
        }
        let (mut next, mut lowest, mut highest) = (0, 0, 0);
        loop {
            let enumerator = self.identifier()?;
            self.attributes(&mut Attributes::default())?;
            let value = if self.eat(sym::ASSIGN) { self.integer_constant("the value of an enumerator")? } else { next };
            let ty = self.check.enum_type(value, value, false, enumerator.pos)?;
            self.check.bind(enumerator.symbol, Entity::Enumerator(value as u64, ty), enumerator.pos)?;
            (next, lowest, highest) = (value + 1, value.min(lowest), value.max(highest));
            if !self.eat(sym::COMMA) || self.at(sym::RBRACE) {
                break;
            }
        }
        self.expect(sym::RBRACE)?;
        self.attributes(&mut attributes)?;
        let ty = Type::Scalar(self.check.enum_type(lowest, highest, attributes.is_packed, keyword.pos)?);
        name.into_iter().for_each(|name| self.check.tags.bind(name, (sym::ENUM, ty)));
        Ok(ty)
    }
}
