//! Private variables, and what lets a debugger show the user's own source: line numbers, names and types.

use crate::body::Body;
use crate::list;
use crate::unit::{Unit, identifier, string_literal};
use epicl_ir::*;
use rustc_hash::FxHashSet;

/// What C or gcc reserves and OpenCL C does not.
const RESERVED: [&str; 6] = ["asm", "typeof", "linux", "unix", "ptr", "word"];

impl Unit<'_> {
    pub fn line_directive(&self, location: Location) -> String {
        let file = self.plan.module.files.get(usize::from(location.file)).filter(|_| self.debug && location.line > 0);
        file.map_or(String::new(), |file| format!("#line {} {}\n", location.line, string_literal(file.as_bytes())))
    }
}

/// Joins the lines between directives, so that all of them count as the line that the directive names.
pub fn on_source_lines(code: &str) -> String {
    list(code.lines(), "", |line| if line.starts_with('#') { format!("\n{line}\n") } else { format!("{line} ") })
}

impl Body<'_, '_> {
    pub fn mark_line(&mut self, location: Location) {
        if location.line > 0 {
            self.line = location;
        }
        self.text += &self.unit.line_directive(self.line);
    }

    /// Declares the private variables that stay on the stack, under names that `code` does not use otherwise.
    pub fn slots(&self, code: &str) -> String {
        let words = words(if self.unit.debug { code } else { "" });
        let mut taken: FxHashSet<String> = words.chain(RESERVED).map(String::from).collect();
        let mut text = String::new();
        for (value, data) in self.function.values.iter() {
            let Def::Slot(slot) = data.def else { continue };
            if !self.demand.needs(value) {
                continue;
            }
            let SlotData { size, align, variable } = &self.function.slots[slot];
            let (name, declaration) = match variable.as_deref().filter(|variable| {
                self.unit.debug && bytes(&variable.ty, self.simd.target.pointer_bytes()) == u64::from(*size)
            }) {
                Some(variable) => {
                    let name = unused(&mut taken, &variable.name);
                    (name.clone(), declare(&variable.ty, &name, self.simd.target.pointer_bytes()))
                }
                None => (format!("epicl_{slot}_bytes"), format!("u8 epicl_{slot}_bytes[{}]", size.max(&1))),
            };
            // gcc takes it that no pointer lies before its variable, so that `p + 32` misses the first 32 bytes. The
            // optimiser moves constants out of indices and makes such pointers, so gcc is not told where any lies.
            let unknown_zero = "({ usize epicl_zero = 0; __asm__(\"\" : \"+r\"(epicl_zero)); epicl_zero; })";
            put!(
                text,
                "{declaration} __attribute__((aligned({align}))); const ptr epicl_{slot} = (ptr)&{name} + {unknown_zero};"
            );
            if self.unit.debug {
                put!(text, "__asm__ volatile(\"\" : : \"r\"(epicl_{slot}) : \"memory\");");
            }
        }
        text
    }
}

fn bytes(ty: &SourceType, pointer_bytes: u32) -> u64 {
    match ty {
        SourceType::Int { bytes, .. } | SourceType::Float { bytes } | SourceType::Record(bytes, _) => (*bytes).into(),
        SourceType::Pointer(_) => pointer_bytes.into(),
        SourceType::Array(element, count) => bytes(element, pointer_bytes).saturating_mul((*count).into()),
    }
}

/// The kernel's own name, unless C or the code before it has a use for that.
pub fn function_name(kernel: &str, before: &str) -> String {
    let common = [
        crate::unit::TYPES,
        crate::unit::MEMORY_FUNCTIONS,
        "usize ssize launch scratch first_group group_count epicl_entry",
    ];
    let words = common.into_iter().chain([before]).flat_map(words).chain(RESERVED);
    let mut taken = words.map(String::from).collect();
    let is_vector_type = |name: &str| {
        name.starts_with(['u', 's', 'f']) && name[1..].split('x').all(|number| number.parse::<u8>().is_ok())
    };
    unused(&mut taken, &if is_vector_type(kernel) { format!("{kernel}_") } else { kernel.into() })
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !(c.is_ascii_alphanumeric() || c == '_'))
}

fn unused(taken: &mut FxHashSet<String>, wanted: &str) -> String {
    let plain = identifier(wanted);
    let base = if plain.starts_with(|c: char| c.is_ascii_alphabetic()) { plain } else { format!("v{plain}") };
    let numbered = (2..).map(|number| format!("{base}_{number}"));
    std::iter::once(base.clone()).chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or(base)
}

/// In C's own words, since the source's names may hide the unit's typedefs.
fn declare(ty: &SourceType, declarator: &str, pointer_bytes: u32) -> String {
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
        SourceType::Pointer(Some(target)) => declare(target, &format!("(*{declarator})")),
        SourceType::Array(element, count) => declare(element, &format!("{declarator}[{count}]")),
        // Packed, with nameless bit fields for padding, which puts each member at its offset whatever gcc would choose.
        SourceType::Record(size, members) => {
            let is_union = members.len() > 1 && members.iter().all(|&(offset, _)| offset == 0);
            let padding = |bytes: u64| "char : 8; ".repeat(bytes.min(1 << 16) as usize);
            let mut taken: FxHashSet<String> = RESERVED.map(String::from).into_iter().collect();
            let mut end = 0;
            let fields = list(members, " ", |(offset, member)| {
                let gap = padding(u64::from(*offset).saturating_sub(end));
                end = end.max(u64::from(*offset) + bytes(&member.ty, pointer_bytes));
                format!("{gap}{};", declare(&member.ty, &unused(&mut taken, &member.name)))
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
