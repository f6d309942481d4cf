//! `__asm__`, where it needs no assembler: a statement without instructions, and the name of a symbol.

use super::Parser;
use crate::ast::{ExprId, ExprKind, Stmt};
use crate::session::Result;
use crate::symbol::{Symbol, sym};
use crate::types::Type;

impl Parser<'_> {
    /// `("name")`.
    pub(super) fn symbol_name(&mut self) -> Result<Symbol> {
        let bytes = self.parenthesised(Self::string_bytes)?;
        Ok(self.check.session.symbols.intern(&bytes))
    }

    /// Programs write these to keep an optimiser from moving code.
    pub(super) fn empty_assembly(&mut self, statements: &mut Vec<Stmt>) -> Result<()> {
        let pos = self.next().pos;
        while self.eat(sym::VOLATILE) || self.eat(sym::INLINE) {}
        self.parenthesised(|this| {
            if !this.string_bytes()?.trim_ascii().is_empty() {
                return Err(this.check.error(pos, "inline assembly is not supported"));
            }
            let (outputs, inputs) = (this.assembly_operands()?, this.assembly_operands()?);
            for (constraint, input) in inputs {
                // A number puts the input where that output is.
                let output = constraint.parse().ok().and_then(|index: usize| outputs.get(index));
                let effect = output.map_or(Ok(input), |&(_, output)| this.check.assign(output, input, pos))?;
                statements.push(Stmt::Expr(effect));
            }
            if this.eat(sym::COLON) {
                while !this.at(sym::RPAREN) {
                    if this.string_bytes()? == b"memory" {
                        let fence = ExprKind::Operation(epicl_ir::Op::Fence, [].into());
                        statements.push(Stmt::Expr(this.check.value(fence, Type::Void, pos)?));
                    }
                    this.eat(sym::COMMA);
                }
            }
            Ok(())
        })
    }

    /// `: "constraint"(operand), ...`, if it is there.
    fn assembly_operands(&mut self) -> Result<Vec<(String, ExprId)>> {
        let mut operands = Vec::new();
        let mut goes_on = self.eat(sym::COLON) && !self.at(sym::COLON) && !self.at(sym::RPAREN);
        while goes_on {
            let constraint = String::from_utf8_lossy(&self.string_bytes()?).into_owned();
            operands.push((constraint, self.parenthesised(Self::expression)?));
            goes_on = self.eat(sym::COMMA);
        }
        Ok(operands)
    }
}
