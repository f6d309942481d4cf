//! `__attribute__((...))`. Unknown attributes are ignored.

use super::Parser;
use crate::check::Attributes;
use crate::lexer::Kind;
use crate::session::Result;
use crate::source::Pos;
use crate::symbol::sym;
use crate::types::Type;
use epicl_abi::{KernelInfo, launch};
use epicl_ir::Inlining;

const KNOWN: &str = "aligned packed always_inline noinline overloadable ext_vector_type vector_size opencl_unroll_hint \
    reqd_work_group_size work_group_size_hint intel_reqd_sub_group_size vec_type_hint endian nosvm const pure unused \
    noreturn fallthrough convergent";

/// No allocation of any device is aligned more strictly than a page.
const STRICTEST_ALIGNMENT: u32 = 4096;

fn plain(name: &str) -> &str {
    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name)
}

pub fn is_known_attribute(name: &str) -> bool {
    KNOWN.split_whitespace().any(|known| known == plain(name))
}

/// Adds to what `CL_KERNEL_ATTRIBUTES` reports.
fn kernel_attribute<'a>(attributes: &'a mut Attributes, name: &str, arguments: &str) -> &'a mut KernelInfo {
    let kernel = attributes.kernel.get_or_insert_default();
    let space = if kernel.attributes.is_empty() { "" } else { " " };
    kernel.attributes += &format!("{space}{name}({arguments})");
    kernel
}

impl Parser<'_> {
    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Result<()> {
        while self.eat(sym::ATTRIBUTE) {
            self.expect(sym::LPAREN)?;
            self.parenthesised(|this| {
                loop {
                    if this.peek().kind == Kind::Word {
                        this.attribute(attributes)?;
                    }
                    if !this.eat(sym::COMMA) {
                        return Ok(());
                    }
                }
            })?;
            self.expect(sym::RPAREN)?;
        }
        Ok(())
    }

    fn attribute(&mut self, attributes: &mut Attributes) -> Result<()> {
        let token = self.next();
        let name = self.check.session.name(token.symbol);
        match plain(&name) {
            "aligned" => {
                let bytes = if self.at(sym::LPAREN) { self.parenthesised(Self::alignment)? } else { launch::ALIGNMENT };
                attributes.aligned = attributes.aligned.max(Some(bytes));
            }
            "packed" => attributes.is_packed = true,
            "always_inline" => attributes.inlining = Inlining::Always,
            "noinline" => attributes.inlining = Inlining::Never,
            "overloadable" => attributes.is_overloadable = true,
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
