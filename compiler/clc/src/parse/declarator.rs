//! Declarators, parameters and type names.

use super::Parser;
use super::specifier::Specifiers;
use crate::ast::ExprId;
use crate::check::{Attributes, Declaration, Entity, Parameter, Storage};
use crate::lexer::{Kind, Token};
use crate::session::Result;
use crate::source::Pos;
use crate::symbol::sym;
use crate::types::{Identity, Qualified, Scalar, Type, VECTOR_LENGTHS};
use rustc_hash::FxHashSet;

enum Derivation {
    /// Only the qualifiers count.
    Pointer(Qualified),
    /// With the qualifiers of the pointer that a parameter becomes, if the brackets hold any or `static`.
    Array(Option<u64>, Option<Qualified>),
    /// With its length.
    VariableArray(ExprId),
    Function(Vec<Parameter>),
}

struct Declarator {
    name: Option<Token>,
    ty: Qualified,
    /// Present for a function, and then `ty` is what it returns.
    parameters: Option<Vec<Parameter>>,
    attributes: Attributes,
    derivations: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Context {
    Declaration,
    Parameter,
    TypeName,
}

impl Parser<'_> {
    /// With the parameters, for a function.
    pub(super) fn named_declarator(
        &mut self,
        specifiers: &Specifiers,
    ) -> Result<(Declaration, Option<Vec<Parameter>>)> {
        let Declarator { name, ty, parameters, attributes, .. } = self.declarator(specifiers, Context::Declaration)?;
        let Token { symbol: name, pos, .. } = name.ok_or_else(|| self.expected("a name"))?;
        let Specifiers { mut storage, is_inline, is_kernel, .. } = *specifiers;
        if attributes.is_internal && storage == Storage::None && self.check.function.is_none() {
            storage = Storage::Static;
        }
        Ok((Declaration { name, pos, ty, storage, is_inline, is_kernel, attributes }, parameters))
    }

    pub(super) fn type_name(&mut self) -> Result<Qualified> {
        let (pos, specifiers) = (self.peek().pos, self.specifiers()?);
        self.require_plain(&specifiers, "a type name", pos)?;
        Ok(self.declarator(&specifiers, Context::TypeName)?.ty)
    }

    fn declarator(&mut self, specifiers: &Specifiers, context: Context) -> Result<Declarator> {
        let (start, mut attributes, mut derivations) = (self.peek().pos, specifiers.attributes.clone(), Vec::new());
        let name = self.derivations(context, &mut attributes, &mut derivations)?;
        if context == Context::Declaration && self.eat(sym::ASM) {
            attributes.symbol = Some(self.symbol_name()?);
        }
        self.attributes(&mut attributes)?;
        let pos = name.map_or(start, |name| name.pos);
        let mut ty = self.mode_attribute(specifiers.ty, &attributes, pos)?;
        ty = self.vector_attribute(ty, &attributes, pos)?;
        if let Some(space) = attributes.space {
            ty = self.qualified(ty, Qualified::new(ty.ty, space), pos)?;
        }
        let (count, mut parameters) = (derivations.len(), None);
        let mut of_decayed = Type::Void.into();
        while let Some(derivation) = derivations.pop() {
            match derivation {
                Derivation::Pointer(qualifiers) => ty = Qualified { ty: self.check.pointer_to(ty, pos)?, ..qualifiers },
                Derivation::Array(_, Some(_)) if context != Context::Parameter || !derivations.is_empty() => {
                    return Err(self
                        .check
                        .error(pos, "only a parameter's first brackets can hold a qualifier or 'static'"));
                }
                Derivation::Array(length, qualifiers) => {
                    (ty.ty, of_decayed) = (self.check.array_of(ty.ty, length, pos)?, qualifiers.unwrap_or(of_decayed))
                }
                Derivation::VariableArray(length) if context == Context::Declaration => {
                    ty.ty = self.check.variable_array(ty.ty, length, pos)?
                }
                Derivation::VariableArray(_) => {
                    return Err(self.check.error(pos, "only a variable can be an array of variable length"));
                }
                Derivation::Function(list) if derivations.is_empty() && context == Context::Declaration => {
                    parameters = Some(list)
                }
                Derivation::Function(_) => return Err(self.check.error(pos, "OpenCL C has no pointers to functions")),
            }
        }
        if let Some(array) = self.check.types().array(ty.ty).filter(|_| context == Context::Parameter) {
            ty = Qualified { ty: self.check.pointer_to(Qualified { ty: array.element, ..ty }, pos)?, ..of_decayed };
        }
        Ok(Declarator { name, ty, parameters, attributes, derivations: count })
    }

    pub(super) fn mode_attribute(&mut self, ty: Qualified, attributes: &Attributes, pos: Pos) -> Result<Qualified> {
        let scalar = match (attributes.mode, ty.ty) {
            (None, _) => return Ok(ty),
            (Some(mode), Type::Scalar(written)) if mode.is_float() && written.is_float() => mode,
            (Some(mode), Type::Scalar(written)) if !mode.is_float() && !written.is_float() => {
                Scalar::integer(mode.bytes(), written.is_signed())
            }
            _ => {
                return Err(self
                    .check
                    .error(pos, format!("the machine mode does not suit {}", self.check.describe(ty.ty))));
            }
        };
        Ok(Qualified { ty: Type::Scalar(scalar), identity: Identity::PLAIN, ..ty })
    }

    fn vector_attribute(&mut self, ty: Qualified, attributes: &Attributes, pos: Pos) -> Result<Qualified> {
        let Some((size, in_bytes)) = attributes.vector else { return Ok(ty) };
        if let Type::Scalar(element) = ty.ty
            && Scalar::ELEMENTS.contains(&element)
            && let Some(&lanes) = VECTOR_LENGTHS
                .iter()
                .find(|&&lanes| u32::from(lanes) * if in_bytes { element.bytes() } else { 1 } == size)
        {
            return Ok(Qualified { ty: Type::Vector(element, lanes), identity: Identity::PLAIN, ..ty });
        }
        Err(self.check.error(pos, "a vector has 2, 3, 4, 8 or 16 numbers"))
    }

    /// Lists them from the name outward.
    fn derivations(
        &mut self,
        context: Context,
        attributes: &mut Attributes,
        list: &mut Vec<Derivation>,
    ) -> Result<Option<Token>> {
        self.attributes(attributes)?;
        if self.eat(sym::STAR) {
            let mut qualifiers = Type::Void.into();
            self.qualifiers(&mut qualifiers, attributes)?;
            let name = self.nested(|this| this.derivations(context, attributes, list))?;
            list.push(Derivation::Pointer(qualifiers));
            return Ok(name);
        }
        let after = self.ahead(1);
        let name = match self.peek().symbol {
            sym::LPAREN
                if context == Context::Declaration || !(self.begins_type(after) || after.symbol == sym::RPAREN) =>
            {
                self.parenthesised(|this| this.derivations(context, attributes, list))?
            }
            sym::CARET => {
                let pos = self.peek().pos;
                return self.check.require(pos, "a block", 200, "__opencl_c_device_enqueue").map(|()| None);
            }
            _ if context != Context::TypeName && self.at_identifier() => {
                let name = self.next();
                self.check.require_unreserved(name.symbol, name.pos)?;
                Some(name)
            }
            _ if context == Context::Declaration => return Err(self.expected("a name")),
            _ => None,
        };
        loop {
            let derivation = match self.peek().symbol {
                sym::LBRACKET if self.at_attribute() => {
                    self.attributes(attributes)?;
                    continue;
                }
                sym::LBRACKET => self.nested(Self::array_bounds)?,
                sym::LPAREN => {
                    let is_printf = name.is_some_and(|name| name.symbol == sym::PRINTF);
                    Derivation::Function(self.parenthesised(|this| this.parameters(is_printf))?)
                }
                _ => return Ok(name),
            };
            list.push(derivation);
        }
    }

    fn array_bounds(&mut self) -> Result<Derivation> {
        self.next();
        let (start, mut qualifiers) = (self.input.at, Type::Void.into());
        self.eat(sym::STATIC);
        self.qualifiers(&mut qualifiers, &mut Attributes::default())?;
        self.eat(sym::STATIC);
        let (qualifiers, mut length) = ((self.input.at > start).then_some(qualifiers), None);
        if !self.at(sym::RBRACKET) {
            let pos = self.peek().pos;
            let value = self.conditional().and_then(|value| self.check.rvalue(value))?;
            if self.check.ty(value).is_integer() && self.check.program.evaluate(value).is_none() {
                if self.check.is_coprthr() {
                    return self.expect(sym::RBRACKET).map(|_| Derivation::VariableArray(value));
                }
                let message = "OpenCL C has no arrays of variable length: the size must be an integer constant";
                self.check.error(self.check.pos(value), message);
                return Err(self.check.session.suggest_coprthr());
            }
            let value = self.check.integer_constant(value, "the size of an array")?.min(u64::MAX.into());
            length =
                Some(u64::try_from(value).map_err(|_| self.check.error(pos, "the size of the array is negative"))?);
        }
        self.expect(sym::RBRACKET)?;
        Ok(Derivation::Array(length, qualifiers))
    }

    fn parameters(&mut self, may_be_variadic: bool) -> Result<Vec<Parameter>> {
        let (mut parameters, mut names) = (Vec::new(), FxHashSet::default());
        let first = self.peek();
        let is_void =
            first.symbol == sym::VOID || self.check.names.get(first.symbol) == Some(Entity::Typedef(Type::Void.into()));
        if is_void && self.ahead(1).symbol == sym::RPAREN {
            self.next();
        }
        while !self.at(sym::RPAREN) && self.peek().kind != Kind::End {
            if !parameters.is_empty() && !self.eat(sym::COMMA) {
                return Err(self.expected("',' or ')'"));
            }
            let start = self.peek().pos;
            if self.eat(sym::ELLIPSIS) {
                return if may_be_variadic {
                    Ok(parameters)
                } else {
                    Err(self.check.error(start, "OpenCL C has no variadic functions"))
                };
            }
            let specifiers = self.specifiers()?;
            self.require_plain(&specifiers, "a parameter", start)?;
            let Declarator { name, ty, derivations, .. } = self.declarator(&specifiers, Context::Parameter)?;
            let (name, pos) = (name.map(|name| name.symbol), name.map_or(start, |name| name.pos));
            if let Some(name) = name.filter(|&name| !names.insert(name)) {
                return Err(self.check.name_error(pos, name, "redefinition of the parameter {}"));
            }
            parameters.push(Parameter { name, ty, pos, written: (specifiers.written, derivations) });
        }
        Ok(parameters)
    }
}
