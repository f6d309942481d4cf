//! Interned spellings. Every token has one, so comparing tokens is comparing numbers.

use rustc_hash::FxBuildHasher;
use std::borrow::Cow;
use std::hash::BuildHasher;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(pub u32);

macro_rules! predefined {
    ($($name:ident $text:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($name,)* }

        pub mod sym {
            $(pub const $name: super::Symbol = super::Symbol(super::Position::$name as u32);)*
        }

        const PREDEFINED: &[&str] = &[$($text,)*];
    };
}

predefined! {
    EMPTY ""
    LPAREN "(" RPAREN ")" LBRACKET "[" RBRACKET "]" LBRACE "{" RBRACE "}" DOT "." ARROW "->" ELLIPSIS "..."
    INCREMENT "++" DECREMENT "--" AMPERSAND "&" STAR "*" PLUS "+" MINUS "-" TILDE "~" BANG "!" SLASH "/" PERCENT "%"
    SHL "<<" SHR ">>" LT "<" GT ">" LE "<=" GE ">=" EQ "==" NE "!=" CARET "^" BAR "|" AND "&&" OR "||" QUESTION "?"
    COLON ":" SEMICOLON ";" COMMA "," HASH "#" PASTE "##" ASSIGN "=" STAR_ASSIGN "*=" SLASH_ASSIGN "/="
    PERCENT_ASSIGN "%=" PLUS_ASSIGN "+=" MINUS_ASSIGN "-=" SHL_ASSIGN "<<=" SHR_ASSIGN ">>=" AMPERSAND_ASSIGN "&="
    CARET_ASSIGN "^=" BAR_ASSIGN "|="

    // Keywords that may begin a declaration.
    TYPEDEF "typedef" EXTERN "extern" STATIC "static" AUTO "auto" REGISTER "register" INLINE "inline" KERNEL "kernel"
    NORETURN "_Noreturn" CONST "const" VOLATILE "volatile" RESTRICT "restrict" GLOBAL "global" LOCAL "local"
    CONSTANT "constant" PRIVATE "private" GENERIC "__generic" READ_ONLY "read_only" WRITE_ONLY "write_only"
    READ_WRITE "read_write" VOID "void" BOOL "bool" CHAR "char" SHORT "short" INT "int" LONG "long" HALF "half"
    FLOAT "float" DOUBLE "double" SIGNED "signed" UNSIGNED "unsigned" STRUCT "struct" UNION "union" ENUM "enum"
    INT128 "__int128" AUTO_TYPE "__auto_type" NULLABILITY "_Nullable" TYPEOF "__typeof__" ALIGNAS "_Alignas" ATTRIBUTE "__attribute__"
    // The other keywords.
    IF "if" ELSE "else" FOR "for" WHILE "while" DO "do" SWITCH "switch" CASE "case" DEFAULT "default" BREAK "break"
    CONTINUE "continue" RETURN "return" GOTO "goto" SIZEOF "sizeof" ALIGNOF "_Alignof" VEC_STEP "vec_step" TRUE "true"
    FALSE "false" STATIC_ASSERT "_Static_assert" GENERIC_SELECTION "_Generic" EXTENSION "__extension__" LABEL "__label__"
    ASM "__asm__"

    PLAIN_TYPEOF "typeof" DEFINED "defined" DEFINE "define" UNDEF "undef" INCLUDE "include" IFDEF "ifdef"
    IFNDEF "ifndef" ELIF "elif" ENDIF "endif" LINE "line" ERROR "error" WARNING "warning" PRAGMA "pragma"
    PRAGMA_OPERATOR "_Pragma" VA_ARGS "__VA_ARGS__" ZERO "0" ONE "1" PRINTF "printf" MAIN "main"
    ELIFDEF "elifdef" ELIFNDEF "elifndef" INCLUDE_NEXT "include_next" IMPORT "import" IDENT "ident" SCCS "sccs"
    VA_OPT "__VA_OPT__"

    // Macros whose replacement is computed.
    LINE_MACRO "__LINE__" FILE_MACRO "__FILE__" COUNTER "__COUNTER__" HAS_INCLUDE "__has_include"
    HAS_ATTRIBUTE "__has_attribute" HAS_BUILTIN "__has_builtin" HAS_FEATURE "__has_feature"
    FILE_NAME "__FILE_NAME__" BASE_FILE "__BASE_FILE__" INCLUDE_LEVEL "__INCLUDE_LEVEL__"
    HAS_INCLUDE_NEXT "__has_include_next" HAS_C_ATTRIBUTE "__has_c_attribute" HAS_WARNING "__has_warning"
    HAS_DECLSPEC "__has_declspec_attribute" IS_IDENTIFIER "__is_identifier" HAS_EXTENSION "__has_extension"
}

/// Other spellings of keywords.
const ALIASES: &[(&str, Symbol)] = &[
    ("__kernel", sym::KERNEL),
    ("__global", sym::GLOBAL),
    ("__local", sym::LOCAL),
    ("__constant", sym::CONSTANT),
    ("__private", sym::PRIVATE),
    ("__read_only", sym::READ_ONLY),
    ("__write_only", sym::WRITE_ONLY),
    ("__read_write", sym::READ_WRITE),
    ("__inline", sym::INLINE),
    ("__inline__", sym::INLINE),
    ("__const", sym::CONST),
    ("__const__", sym::CONST),
    ("__volatile", sym::VOLATILE),
    ("__volatile__", sym::VOLATILE),
    ("__restrict", sym::RESTRICT),
    ("__restrict__", sym::RESTRICT),
    ("__signed", sym::SIGNED),
    ("__signed__", sym::SIGNED),
    ("_Bool", sym::BOOL),
    ("__typeof", sym::TYPEOF),
    ("__attribute", sym::ATTRIBUTE),
    ("__alignof", sym::ALIGNOF),
    ("__alignof__", sym::ALIGNOF),
    ("__asm", sym::ASM),
    ("_Float16", sym::HALF),
    ("_Nonnull", sym::NULLABILITY),
    ("_Null_unspecified", sym::NULLABILITY),
    // Last, because it is an ordinary name before OpenCL C 2.0.
    ("generic", sym::GENERIC),
];

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_keyword(self) -> bool {
        (sym::TYPEDEF..=sym::ASM).contains(&self)
    }

    pub fn is_computed_macro(self) -> bool {
        (sym::LINE_MACRO..=sym::HAS_EXTENSION).contains(&self)
    }

    pub fn begins_declaration(self) -> bool {
        (sym::TYPEDEF..=sym::ATTRIBUTE).contains(&self)
    }

    /// The keyword that this spells, or itself.
    pub fn canonical(self, version: u32) -> Self {
        let aliases = &ALIASES[..ALIASES.len() - usize::from(version < 200)];
        aliases.get(self.index().wrapping_sub(PREDEFINED.len())).map_or(self, |&(_, keyword)| keyword)
    }
}

/// A table of a million numbers has a million spellings, so each costs little more than its bytes.
pub struct Symbols {
    /// All the spellings, one after another.
    text: Vec<u8>,
    /// Where each begins, and where the last ends.
    starts: Vec<u32>,
    /// A hash table with linear probing, at most half full.
    buckets: Vec<Symbol>,
}

const VACANT: Symbol = Symbol(u32::MAX);

impl Symbols {
    pub fn new() -> Self {
        let mut symbols = Self { text: Vec::new(), starts: vec![0], buckets: vec![VACANT; 4096] };
        for text in PREDEFINED.iter().chain(ALIASES.iter().map(|(text, _)| text)) {
            symbols.intern(text.as_bytes());
        }
        symbols
    }

    /// The bucket that has this spelling, or the vacant one that is to have it.
    fn bucket(&self, text: &[u8]) -> usize {
        let mask = self.buckets.len() - 1;
        let mut bucket = FxBuildHasher.hash_one(text) as usize & mask;
        while self.buckets[bucket] != VACANT && self.bytes(self.buckets[bucket]) != text {
            bucket = (bucket + 1) & mask;
        }
        bucket
    }

    pub fn intern(&mut self, text: &[u8]) -> Symbol {
        let bucket = self.bucket(text);
        if self.buckets[bucket] != VACANT {
            return self.buckets[bucket];
        }
        let symbol = Symbol(self.starts.len() as u32 - 1);
        self.text.extend_from_slice(text);
        self.starts.push(self.text.len() as u32);
        self.buckets[bucket] = symbol;
        if 2 * self.starts.len() > self.buckets.len() {
            self.buckets = vec![VACANT; 2 * self.buckets.len()];
            for known in (0..=symbol.0).map(Symbol) {
                let bucket = self.bucket(self.bytes(known));
                self.buckets[bucket] = known;
            }
        }
        symbol
    }

    pub fn bytes(&self, symbol: Symbol) -> &[u8] {
        &self.text[self.starts[symbol.index()] as usize..self.starts[symbol.index() + 1] as usize]
    }

    pub fn text(&self, symbol: Symbol) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(symbol))
    }
}

/// A value for each symbol, the default for most.
#[derive(Default)]
pub struct SymbolMap<T>(Vec<T>);

impl<T: Default + Clone> SymbolMap<T> {
    pub fn get(&self, symbol: Symbol) -> Option<&T> {
        self.0.get(symbol.index())
    }

    pub fn entry(&mut self, symbol: Symbol) -> &mut T {
        if symbol.index() >= self.0.len() {
            self.0.resize(symbol.index() + 1, T::default());
        }
        &mut self.0[symbol.index()]
    }
}
