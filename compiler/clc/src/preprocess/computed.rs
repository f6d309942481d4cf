//! The macros whose replacement is computed: `__LINE__`, `__has_include` and their kin.

use super::Preprocessor;
use super::expand::{escaped, truth};
use crate::extensions;
use crate::lexer::{Kind, Token};
use crate::session::Result;
use crate::symbol::sym;
use crate::warning::WarningSet;

impl Preprocessor<'_, '_> {
    pub(super) fn computed(&mut self, name: Token) -> Result<Token> {
        let place = self.session.sources.place(name.pos);
        let number = |value: usize| (Kind::Number, value.to_string().into_bytes());
        let string = |text: &str| (Kind::String, [b"\"", &escaped(text.as_bytes())[..], b"\""].concat());
        let (kind, text) = match name.symbol {
            sym::LINE_MACRO => number(place.line as usize),
            sym::FILE_MACRO => string(place.file),
            sym::FILE_NAME => string(place.file.rsplit('/').next().unwrap_or_default()),
            sym::BASE_FILE => string(&self.session.options.file_name),
            sym::INCLUDE_LEVEL => number(self.includers.len()),
            sym::COUNTER => {
                self.state.counter += 1;
                number(self.state.counter - 1)
            }
            _ => return self.has_operator(name),
        };
        Ok(Token { kind, symbol: self.session.symbols.intern(&text), ..name })
    }

    fn has_operator(&mut self, name: Token) -> Result<Token> {
        if self.raw()?.symbol != sym::LPAREN {
            return Err(self
                .session
                .error(name.pos, format!("expected '(' after '{}'", self.session.name(name.symbol))));
        }
        let operand = self.arguments(name, 1, true)?.remove(0);
        let text = self.spell(&operand)?;
        let (text, dialect) = (String::from_utf8_lossy(&text), self.session.dialect);
        let holds = match name.symbol {
            sym::HAS_INCLUDE | sym::HAS_INCLUDE_NEXT => self.has_include(&operand, name)?,
            sym::HAS_ATTRIBUTE => extensions::has_attribute(&text),
            sym::HAS_C_ATTRIBUTE => extensions::has_attribute(text.rsplit(':').next().unwrap_or_default().trim()),
            sym::HAS_BUILTIN => {
                let is_in_library = || !self.session.overloads(&text).is_empty();
                extensions::is_compiler_function(&text) || (extensions::is_clang_function(&text) && is_in_library())
            }
            sym::HAS_FEATURE => extensions::has_feature(&text),
            sym::HAS_EXTENSION => extensions::has_extension(&text),
            sym::HAS_WARNING => {
                WarningSet::named(text.trim_matches('"').trim_start_matches("-W")) != WarningSet::default()
            }
            sym::IS_IDENTIFIER => {
                matches!(operand[..], [word] if word.kind == Kind::Word && !word.symbol.canonical(dialect.version).is_keyword())
            }
            sym::HAS_DECLSPEC => false,
            _ => unreachable!("the other computed macros take no operand"),
        };
        Ok(truth(holds, name.pos))
    }
}
