//! What lets a debugger or a profiler show the user's own source: line numbers, names and types.

use crate::names::{identifier, list, string_literal};
use epicl_abi::CodegenOptions;
use epicl_ir::*;
use rustc_hash::FxHashSet;

/// What C, gcc or the unit reserves and OpenCL C does not. Names in capitals may be macros.
const RESERVED: &str = "asm typeof linux unix i386 main ptr usize ssize word memcpy memset BITS UNALIGNED STRING STRING_ \
    auto break case char const continue default do double else enum extern float for goto if inline int long register \
    restrict return short signed sizeof static struct switch typedef union unsigned void volatile while";

/// What is declared on this line is the back end's own. The compiler driver finds it by the size of the number, hides
/// the variables from a debugger, and makes references of the typedefs.
pub const OWN_LINE: &str = "#line 100000";

/// What the C tells of its source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Symbols {
    None,
    /// The kernel's name and lines, in code that is optimised as usual.
    Lines,
    Variables,
}

impl Symbols {
    pub fn of(options: &CodegenOptions) -> Self {
        match (options.debug, options.lines) {
            (true, _) => Self::Variables,
            (false, true) => Self::Lines,
            (false, false) => Self::None,
        }
    }
}

/// Hands out the source's names, changed where C or the unit has another use for them.
#[derive(Clone, Default)]
pub struct Names(FxHashSet<String>);

impl Names {
    /// As [`Names::unused`], but a member such as `s0` hides nothing.
    fn member(&mut self, wanted: &str) -> String {
        let is_component =
            wanted.len() == 2 && wanted.starts_with('s') && wanted.ends_with(|c: char| c.is_ascii_digit());
        if is_component && self.0.insert(wanted.into()) { wanted.into() } else { self.unused(wanted) }
    }

    pub fn unused(&mut self, wanted: &str) -> String {
        let plain = identifier(wanted);
        // Such as `u32x4`, `v12` and `b3`.
        let is_numbered = plain.len() > 1
            && plain.starts_with(['u', 's', 'f', 'v', 'b'])
            && plain[1..].split('x').all(|number| number.parse::<u32>().is_ok());
        let is_foreign = !plain.starts_with(|c: char| c.is_ascii_alphabetic())
            || plain.starts_with("epicl_")
            || plain.starts_with("e_");
        let base = match is_numbered || RESERVED.split(' ').any(|word| word == plain) {
            _ if is_foreign => format!("k{plain}"),
            true => plain + "_0",
            false => plain,
        };
        let numbered = (2..).map(|number| format!("{base}_{number}"));
        std::iter::once(base.clone()).chain(numbered).find(|name| self.0.insert(name.clone())).unwrap_or(base)
    }
}

pub fn line_directive(module: &Module, location: Location) -> String {
    let file = module.files.get(usize::from(location.file)).filter(|_| location.line > 0);
    file.map_or(String::new(), |file| format!("#line {} {}\n", location.line, string_literal(file.as_bytes())))
}

/// Joins the lines between directives, so that all of them count as the line that the directive names.
pub fn on_source_lines(code: &str) -> String {
    list(code.lines(), "", |line| if line.starts_with('#') { format!("\n{line}\n") } else { format!("{line} ") })
}

pub fn bytes(ty: &SourceType, pointer_bytes: u32) -> u64 {
    match ty {
        SourceType::Int { bytes, .. } | SourceType::Float { bytes } | SourceType::Record(bytes, _) => (*bytes).into(),
        SourceType::Pointer(_) | SourceType::Reference(..) => pointer_bytes.into(),
        SourceType::Array(element, count) => bytes(element, pointer_bytes).saturating_mul((*count).into()),
    }
}

/// In C's own words, since the source's names may hide the unit's typedefs.
pub fn declare(ty: &SourceType, declarator: &str, pointer_bytes: u32) -> String {
    let declare = |ty: &SourceType, declarator: &str| declare(ty, declarator, pointer_bytes);
    match ty {
        SourceType::Float { bytes: 4 } => format!("float {declarator}"),
        SourceType::Float { bytes: 8 } => format!("double {declarator}"),
        SourceType::Float { bytes } => declare(&SourceType::Int { bytes: *bytes, signed: false }, declarator),
        SourceType::Int { bytes, signed } => {
            let name = ["char", "short", "int", "long long"][bytes.max(&1).ilog2().min(3) as usize];
            format!("{} {name} {declarator}", if *signed { "signed" } else { "unsigned" })
        }
        SourceType::Pointer(None) => format!("void *{declarator}"),
        SourceType::Pointer(Some(target)) | SourceType::Reference(target, _) => {
            declare(target, &format!("(*{declarator})"))
        }
        SourceType::Array(element, count) => declare(element, &format!("{declarator}[{count}]")),
        // Packed, with nameless bit fields for padding, which puts each member at its offset whatever gcc would choose.
        SourceType::Record(size, members) => {
            let is_union = members.len() > 1 && members.iter().all(|&(offset, _)| offset == 0);
            let padding = |bytes: u64| "char : 8; ".repeat(bytes.min(1 << 16) as usize);
            let mut names = Names::default();
            let mut end = 0;
            let fields = list(members, " ", |(offset, member)| {
                let gap = padding(u64::from(*offset).saturating_sub(end));
                end = end.max(u64::from(*offset) + bytes(&member.ty, pointer_bytes));
                let name = if member.name.is_empty() { String::new() } else { names.member(&member.name) };
                format!("{gap}{};", declare(&member.ty, &name))
            });
            let tail = match u64::from(*size).saturating_sub(end) {
                0 => String::new(),
                _ if is_union => format!("char _bytes[{size}];"),
                missing => padding(missing),
            };
            format!(
                "{} __attribute__((packed)) {{ {fields} {tail} }} {declarator}",
                if is_union { "union" } else { "struct" }
            )
        }
    }
}
