//! `__attribute__((...))` and `[[...]]`. Those that could change what a program means are obeyed or refused, and the
//! rest are ignored.

use super::Parser;
use crate::check::Attributes;
use crate::extensions::{is_refused_attribute, plain};
use crate::lexer::Kind;
use crate::session::Result;
use crate::source::Pos;
use crate::symbol::sym;
use crate::types::{Scalar, Type};
use epicl_abi::{AddressSpace, KernelInfo};
use epicl_ir::Inlining;

/// What `aligned` without a number gives with clang and gcc, whose structs the host shares with kernels.
const DEFAULT_ALIGNMENT: u32 = 16;

/// No allocation of any device is aligned more strictly than a page.
const STRICTEST_ALIGNMENT: u32 = 4096;

/// Adds to what `CL_KERNEL_ATTRIBUTES` reports.
fn kernel_attribute<'a>(attributes: &'a mut Attributes, name: &str, arguments: &str) -> &'a mut KernelInfo {
    let kernel = attributes.kernel.get_or_insert_default();
    let space = if kernel.attributes.is_empty() { "" } else { " " };
    kernel.attributes += &format!("{space}{name}({arguments})");
    kernel
}

impl Parser<'_> {
    pub(super) fn at_attribute(&self) -> bool {
        self.at(sym::ATTRIBUTE) || (self.at(sym::LBRACKET) && self.ahead(1).symbol == sym::LBRACKET)
    }

    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Result<()> {
        while self.at_attribute() {
            let is_gnu = self.eat(sym::ATTRIBUTE);
            let (open, close) = if is_gnu { (sym::LPAREN, sym::RPAREN) } else { (sym::LBRACKET, sym::RBRACKET) };
            (0..2).try_for_each(|_| self.expect(open).map(drop))?;
            loop {
                let has_vendor = [1, 2].iter().all(|&count| self.ahead(count).symbol == sym::COLON);
                if has_vendor {
                    self.input.at += 3;
                }
                if self.peek().kind == Kind::Word && (is_gnu || has_vendor) {
                    self.nested(|this| this.attribute(attributes))?;
                } else if self.peek().kind == Kind::Word {
                    // C's own attributes only advise.
                    self.next();
                    self.skip_parenthesised()?;
                }
                if !self.eat(sym::COMMA) {
                    break;
                }
            }
            (0..2).try_for_each(|_| self.expect(close).map(drop))?;
        }
        Ok(())
    }

    fn attribute(&mut self, attributes: &mut Attributes) -> Result<()> {
        let token = self.next();
        let name = self.check.session.name(token.symbol);
        match plain(&name) {
            "aligned" => {
                let bytes = if self.at(sym::LPAREN) { self.parenthesised(Self::alignment)? } else { DEFAULT_ALIGNMENT };
                attributes.aligned = attributes.aligned.max(Some(bytes));
            }
            "packed" => attributes.is_packed = true,
            "always_inline" => attributes.inlining = Inlining::Always,
            "noinline" => attributes.inlining = Inlining::Never,
            "overloadable" => attributes.is_overloadable = true,
            "weak" | "selectany" => attributes.is_weak = true,
            "internal_linkage" => attributes.is_internal = true,
            "alias" => attributes.symbol = Some(self.symbol_name()?),
            "mode" => attributes.mode = Some(self.parenthesised(Self::mode)?),
            "opencl_global" => attributes.space = Some(AddressSpace::Global),
            "opencl_local" => attributes.space = Some(AddressSpace::Local),
            "opencl_constant" => attributes.space = Some(AddressSpace::Constant),
            "opencl_private" => attributes.space = Some(AddressSpace::Private),
            "opencl_generic" => {
                self.check.require(token.pos, "'generic'", 200, "__opencl_c_generic_address_space")?;
                attributes.space = Some(AddressSpace::Generic);
            }
            name if is_refused_attribute(name) => {
                return Err(self.check.error(token.pos, format!("the attribute '{name}' is not supported")));
            }
            "native" => attributes.is_native = true,
            name @ ("ext_vector_type" | "vector_size") => {
                attributes.vector = Some((self.parenthesised(Self::positive)?, name == "vector_size"));
            }
            "opencl_unroll_hint" => {
                attributes.unroll =
                    Some(if self.at(sym::LPAREN) { self.parenthesised(Self::positive)? } else { u32::MAX });
            }
            name @ ("reqd_work_group_size" | "work_group_size_hint") => {
                let [x, y, z] = self.parenthesised(Self::sizes)?;
                let kernel = kernel_attribute(attributes, name, &format!("{x},{y},{z}"));
                let size = if name == "reqd_work_group_size" {
                    &mut kernel.required_local_size
                } else {
                    &mut kernel.local_size_hint
                };
                *size = Some([x, y, z]);
            }
            name @ "intel_reqd_sub_group_size" => {
                let size = self.parenthesised(Self::positive)?;
                self.require_sub_group_size(size, token.pos)?;
                kernel_attribute(attributes, name, &size.to_string()).required_sub_group_size = Some(size);
            }
            name @ "vec_type_hint" => {
                let ty = self.parenthesised(Self::type_name)?.ty;
                if ty.element().is_none() || ty == Type::BOOL {
                    return Err(self
                        .check
                        .error(token.pos, "vec_type_hint takes a vector type, or that of its elements"));
                }
                kernel_attribute(attributes, name, &self.check.types().spell(ty));
            }
            _ => self.skip_parenthesised()?,
        }
        Ok(())
    }

    /// One of gcc's machine modes. An integer's sign comes from the declaration.
    fn mode(&mut self) -> Result<Scalar> {
        let name = self.identifier()?;
        Ok(match plain(&self.check.session.name(name.symbol)) {
            "QI" | "byte" => Scalar::Char,
            "HI" => Scalar::Short,
            "SI" => Scalar::Int,
            "DI" => Scalar::Long,
            "TI" => Scalar::Int128,
            "word" | "pointer" => Scalar::integer(self.check.types().pointer_bytes, true),
            "HF" => Scalar::Half,
            "SF" => Scalar::Float,
            "DF" => Scalar::Double,
            _ => return Err(self.check.name_error(name.pos, name.symbol, "the machine mode {} is not supported")),
        })
    }

    fn require_sub_group_size(&mut self, size: u32, pos: Pos) -> Result<()> {
        let sizes = self.check.session.dialect.target.sub_group_sizes();
        if sizes.contains(&size) {
            return Ok(());
        }
        Err(self.check.error(pos, format!("this device has the sub-group sizes {sizes:?}, not {size}")))
    }

    fn skip_parenthesised(&mut self) -> Result<()> {
        let mut depth = usize::from(self.eat(sym::LPAREN));
        while depth > 0 {
            match self.next() {
                token if token.kind == Kind::End => return Err(self.expected("')'")),
                token => {
                    depth = depth + usize::from(token.symbol == sym::LPAREN) - usize::from(token.symbol == sym::RPAREN)
                }
            }
        }
        Ok(())
    }

    fn positive(&mut self) -> Result<u32> {
        let pos = self.peek().pos;
        let value = u32::try_from(self.integer_constant("the attribute's argument")?).ok().filter(|&value| value > 0);
        value.ok_or_else(|| self.check.error(pos, "the attribute's argument must be positive and fit in 32 bits"))
    }

    fn sizes(&mut self) -> Result<[u32; 3]> {
        let mut sizes = [self.positive()?; 3];
        for size in &mut sizes[1..] {
            self.expect(sym::COMMA)?;
            *size = self.positive()?;
        }
        Ok(sizes)
    }

    /// A number of bytes, or a type.
    pub(super) fn alignment(&mut self) -> Result<u32> {
        if self.begins_type(self.peek()) {
            return self.type_name().map(|ty| self.check.types().align(ty));
        }
        let (pos, bytes) = (self.peek().pos, self.positive()?);
        if !bytes.is_power_of_two() || bytes > STRICTEST_ALIGNMENT {
            return Err(self
                .check
                .error(pos, format!("an alignment must be a power of two, up to {STRICTEST_ALIGNMENT}")));
        }
        Ok(bytes)
    }
}
