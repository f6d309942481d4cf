//! Declaration specifiers: what comes before the declarators.

use super::Parser;
use crate::check::{Attributes, Entity, Storage};
use crate::lexer::Token;
use crate::session::{Failed, Result};
use crate::source::Pos;
use crate::symbol::{Symbol, sym};
use crate::types::{Identity, Qualified, Scalar, Type};
use epicl_abi::image::ImageKind;
use epicl_abi::{AccessQualifier, AddressSpace};

pub struct Specifiers {
    pub ty: Qualified,
    /// The typedef's name, or `enum` and its tag.
    pub written: Option<Symbol>,
    pub storage: Storage,
    pub is_inline: bool,
    pub is_kernel: bool,
    /// `__auto_type`. The type is `void` until the initializer has been read.
    pub is_inferred: bool,
    pub attributes: Attributes,
}

/// The words of a type, so far.
#[derive(Default)]
struct Words {
    base: Option<Qualified>,
    signed: Option<bool>,
    shorts: usize,
    longs: usize,
}

impl Words {
    fn is_empty(&self) -> bool {
        self.base.is_none() && self.signed.is_none() && self.shorts + self.longs == 0
    }

    fn resolve(&self, long_long: Scalar) -> Option<Qualified> {
        let bytes = match (self.base.map_or(Type::INT, |base| base.ty), self.shorts, self.longs) {
            (_, 0, 0) if self.signed.is_none() => return self.base,
            (Type::CHAR, 0, 0) if self.signed == Some(true) => {
                return Some(Qualified { identity: Identity::SIGNED_CHAR, ..Type::CHAR.into() });
            }
            (Type::CHAR, 0, 0) => 1,
            (Type::INT, 1, 0) => 2,
            (Type::INT, 0, 0) => 4,
            (Type::INT, 0, 1) => 8,
            (Type::INT, 0, 2) => long_long.bytes(),
            (Type::Scalar(Scalar::Int128), 0, 0) => 16,
            _ => return None,
        };
        Some(Type::Scalar(Scalar::integer(bytes, self.signed.unwrap_or(true))).into())
    }
}

impl Parser<'_> {
    pub(super) fn specifiers(&mut self) -> Result<Specifiers> {
        let start = self.peek().pos;
        let (mut words, mut access) = (Words::default(), None);
        let mut found = Specifiers {
            ty: Type::Void.into(),
            written: None,
            storage: Storage::None,
            is_inline: false,
            is_kernel: false,
            is_inferred: false,
            attributes: Attributes::default(),
        };
        loop {
            self.qualifiers(&mut found.ty, &mut found.attributes)?;
            let token = self.peek();
            if !(token.symbol.begins_declaration() || (words.is_empty() && self.begins_type(token))) {
                break;
            }
            self.next();
            match token.symbol {
                sym::TYPEDEF | sym::EXTERN | sym::STATIC => found.storage = self.storage(token, found.storage)?,
                sym::AUTO | sym::REGISTER if self.check.version() >= 120 && !self.check.is_coprthr() => {
                    return Err(self.check.name_error(token.pos, token.symbol, "OpenCL C has no storage class {}"));
                }
                sym::AUTO | sym::REGISTER | sym::NORETURN => {}
                sym::INLINE => found.is_inline = true,
                sym::KERNEL => found.is_kernel = true,
                sym::ALIGNAS => {
                    found.attributes.aligned = found.attributes.aligned.max(Some(self.parenthesised(Self::alignment)?))
                }
                sym::READ_ONLY | sym::WRITE_ONLY | sym::READ_WRITE => {
                    if access.replace(token).is_some_and(|earlier| earlier.symbol != token.symbol) {
                        return Err(self.check.error(token.pos, "more than one access qualifier"));
                    }
                }
                sym::SIGNED | sym::UNSIGNED if words.signed != Some(token.symbol != sym::SIGNED) => {
                    words.signed = Some(token.symbol == sym::SIGNED);
                }
                sym::SHORT => words.shorts += 1,
                sym::LONG => words.longs += 1,
                _ if words.base.is_some() || matches!(token.symbol, sym::SIGNED | sym::UNSIGNED) => {
                    return Err(self.check.name_error(
                        token.pos,
                        token.symbol,
                        "{} cannot follow another type; is a ';' missing?",
                    ));
                }
                _ => words.base = Some(self.base_type(token, &mut found)?),
            }
        }
        if words.is_empty() {
            return Err(self.missing_type());
        }
        let base = words
            .resolve(self.check.session.long_long())
            .ok_or_else(|| self.check.error(start, "these words do not make a type of OpenCL C"))?;
        found.ty = self.qualified(base, found.ty, start)?;
        if found.ty.is_restrict && !self.check.types().innermost(found.ty.ty).is_pointer() {
            return Err(self.check.error(start, "only a pointer can be 'restrict'; put it after the '*'"));
        }
        if let Some(access) = access {
            found.ty.ty = self.with_access(found.ty.ty, access)?;
        }
        Ok(found)
    }

    /// Refuses the specifiers that are not part of a type.
    pub(super) fn require_plain(&mut self, specifiers: &Specifiers, what: &str, pos: Pos) -> Result<()> {
        let problem = match specifiers {
            Specifiers { storage: Storage::None, is_inline: false, is_kernel: false, .. } => return Ok(()),
            Specifiers { storage: Storage::None, .. } => "be 'kernel' or 'inline'",
            _ => "have a storage class",
        };
        Err(self.check.error(pos, format!("{what} cannot {problem}")))
    }

    fn missing_type(&mut self) -> Failed {
        let token = self.peek();
        match self.check.names.get(token.symbol) {
            Some(Entity::Invalid) => Failed,
            _ if self.at_identifier() && self.ahead(1).symbol != sym::LPAREN => {
                self.check.undeclared(token.symbol, token.pos, "unknown type name {}")
            }
            _ => self.expected("a type"),
        }
    }

    fn storage(&mut self, token: Token, earlier: Storage) -> Result<Storage> {
        let storage = match token.symbol {
            sym::TYPEDEF => Storage::Typedef,
            sym::EXTERN => Storage::Extern,
            _ => Storage::Static,
        };
        if earlier != Storage::None && earlier != storage {
            return Err(self.check.error(token.pos, "more than one storage class"));
        }
        if storage != Storage::Typedef && self.check.version() < 120 {
            return Err(self.check.name_error(token.pos, token.symbol, "{} needs OpenCL C 1.2 or later"));
        }
        Ok(storage)
    }

    fn base_type(&mut self, token: Token, found: &mut Specifiers) -> Result<Qualified> {
        let ty = match token.symbol {
            sym::VOID => Type::Void,
            sym::BOOL => Type::BOOL,
            sym::CHAR => Type::CHAR,
            sym::INT => Type::INT,
            sym::INT128 => Type::Scalar(Scalar::Int128),
            sym::AUTO_TYPE => {
                found.is_inferred = true;
                Type::Void
            }
            sym::HALF => Type::Scalar(Scalar::Half),
            sym::FLOAT => Type::Scalar(Scalar::Float),
            sym::DOUBLE => Type::Scalar(Scalar::Double),
            sym::STRUCT | sym::UNION => self.nested(|this| this.record(token))?,
            sym::ENUM => return self.nested(|this| this.enumeration(token, found)),
            name if let Some(Entity::Typedef(ty)) = self.check.names.get(name) => {
                found.written = Some(name);
                return Ok(ty);
            }
            name if let Some(ty) = self.tag_as_type(name) => return Ok(ty),
            _ => return self.parenthesised(Self::type_of),
        };
        Ok(ty.into())
    }

    fn type_of(&mut self) -> Result<Qualified> {
        if self.begins_type(self.peek()) {
            return self.type_name();
        }
        let value = self.expression()?;
        Ok(Qualified { space: None, ..self.check.expr(value).ty })
    }

    fn with_access(&mut self, ty: Type, token: Token) -> Result<Type> {
        let Type::Image(kind, earlier) = ty else {
            return Err(self.check.name_error(token.pos, token.symbol, "only an image can be {}"));
        };
        let access = match token.symbol {
            sym::READ_ONLY => AccessQualifier::ReadOnly,
            sym::WRITE_ONLY => AccessQualifier::WriteOnly,
            _ => AccessQualifier::ReadWrite,
        };
        if earlier != AccessQualifier::ReadOnly && earlier != access {
            return Err(self.check.error(token.pos, "more than one access qualifier"));
        }
        if access == AccessQualifier::ReadWrite {
            self.check.require(token.pos, "a read_write image", 200, "__opencl_c_read_write_images")?;
        }
        if access != AccessQualifier::ReadOnly && kind == ImageKind::Image3d {
            self.check.require(token.pos, "writing a 3D image", 100, "cl_khr_3d_image_writes")?;
        }
        Ok(Type::Image(kind, access))
    }

    /// Any run of type qualifiers, address spaces and attributes.
    pub(super) fn qualifiers(&mut self, ty: &mut Qualified, attributes: &mut Attributes) -> Result<()> {
        loop {
            self.attributes(attributes)?;
            let token = self.peek();
            let mut added = Qualified::from(ty.ty);
            match token.symbol {
                sym::CONST => added.is_const = true,
                sym::VOLATILE => added.is_volatile = true,
                sym::RESTRICT => added.is_restrict = true,
                sym::NULLABILITY => {}
                sym::GLOBAL => added.space = Some(AddressSpace::Global),
                sym::LOCAL => added.space = Some(AddressSpace::Local),
                sym::CONSTANT => added.space = Some(AddressSpace::Constant),
                sym::PRIVATE => added.space = Some(AddressSpace::Private),
                sym::GENERIC => {
                    self.check.require(token.pos, "'generic'", 200, "__opencl_c_generic_address_space")?;
                    added.space = Some(AddressSpace::Generic);
                }
                _ => return Ok(()),
            }
            self.next();
            *ty = self.qualified(*ty, added, token.pos)?;
        }
    }

    /// `ty` with the qualifiers of `added` too.
    pub(super) fn qualified(&mut self, ty: Qualified, added: Qualified, pos: Pos) -> Result<Qualified> {
        if ty.space.zip(added.space).is_some_and(|(a, b)| a != b) {
            return Err(self.check.error(pos, "more than one address space"));
        }
        Ok(Qualified {
            space: ty.space.or(added.space),
            is_const: ty.is_const || added.is_const,
            is_volatile: ty.is_volatile || added.is_volatile,
            is_restrict: ty.is_restrict || added.is_restrict,
            ..ty
        })
    }
}
