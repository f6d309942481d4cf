//! Reads the library's prototypes, definitions and tables when they are first needed.

use super::Parser;
use crate::ast::FunctionId;
use crate::lexer::Kind;
use crate::library::Overload;
use crate::options::NoFiles;
use crate::preprocess::{self, Tokens};
use crate::session::Result;
use crate::symbol::{Symbol, sym};
use epicl_ir::Linkage;

impl Parser<'_> {
    /// Fills `Checker::builtins` for this name.
    pub fn load_builtin(&mut self, name: Symbol) -> Result<()> {
        if self.check.builtins.contains_key(&name) {
            return Ok(());
        }
        let overloads = self.check.session.overloads(&self.check.session.name(name));
        let mut functions = Vec::new();
        if !overloads.is_empty() {
            // The program's own macros and typedefs must not reach the prototypes.
            let text: String = overloads.iter().flat_map(|overload| [&overload.prototype, ";\n"]).collect();
            let file = self.check.session.sources.add("<library>".into(), text.as_bytes(), false);
            let tokens = preprocess::preprocess(&mut self.check.session, &mut Default::default(), &NoFiles, file)?;
            (self.check.names.outermost_only, self.check.tags.outermost_only) = (true, true);
            let result =
                self.parse(tokens, |this| overloads.into_iter().map(|overload| this.prototype(overload)).collect());
            (self.check.names.outermost_only, self.check.tags.outermost_only) = (false, false);
            functions = result?;
        }
        self.check.builtins.insert(name, functions);
        Ok(())
    }

    fn prototype(&mut self, overload: Overload) -> Result<FunctionId> {
        let specifiers = self.specifiers()?;
        let (declaration, parameters) = self.named_declarator(&specifiers)?;
        self.expect(sym::SEMICOLON)?;
        let id = self.check.new_function(&declaration, &parameters.unwrap_or_default(), Linkage::Builtin);
        self.overloads.insert(id, overload);
        Ok(id)
    }

    /// Every overload of a built-in, with its signature.
    pub fn signatures(&mut self, name: &str) -> Result<Vec<(String, FunctionId)>> {
        let symbol = self.check.session.symbols.intern(name.as_bytes());
        self.load_builtin(symbol)?;
        let program = &self.check.program;
        let signature = |&id: &FunctionId| (program.types.signature(name, &program.functions[id].parameters), id);
        Ok(self.check.builtins[&symbol].iter().map(signature).collect())
    }

    /// Gives a built-in its body.
    pub fn define_builtin(&mut self, id: FunctionId) -> Result<()> {
        let name = self.check.session.name(self.check.program.functions[id].name);
        let text =
            self.check.session.library.definition(&name, &self.overloads[&id], self.check.session.dialect.target);
        let tokens = self.library_text(&name, &text)?;
        self.defining = Some(id);
        let result = self.scoped(|this| this.parse(tokens, Self::translation_unit));
        (self.defining, self.check.contract) = (None, false);
        result?;
        let function = &self.check.program.functions[id];
        if function.body.is_none() {
            return Err(self.check.session.error(function.pos, "the library's text does not define this overload"));
        }
        Ok(())
    }

    /// Preprocesses it, and first declares the tables that it mentions.
    fn library_text(&mut self, name: &str, text: &str) -> Result<Tokens> {
        let tokens = self.preprocess(&format!("<library: {name}>"), text.as_bytes(), false)?;
        for token in tokens.iter() {
            if token.kind == Kind::Word && self.sought.insert(token.symbol) {
                let name = self.check.session.name(token.symbol);
                if let Some(text) = self.check.session.library.variable(&name, self.check.session.dialect.target) {
                    let tokens = self.library_text(&name, &text)?;
                    self.parse(tokens, Self::translation_unit)?;
                }
            }
        }
        Ok(tokens)
    }
}
