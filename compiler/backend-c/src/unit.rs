//! The translation unit: types, constants and functions.

use crate::debug::{self, Symbols};
use crate::function::{Callee, Printer, is_fibre};
use crate::names::{TYPES, identifier, list, string_literal, type_name, vector_types};
use epicl_abi::Target;
use epicl_abi::launch::{ENTRY_SYMBOL, fibre};
use epicl_ir::*;

#[derive(Clone, Debug, thiserror::Error)]
#[error("the function `{0}` is not defined")]
pub struct UndefinedFunction(String);

/// gcc may call these wherever it copies memory. Words move only between equally aligned places.
const MEMORY_FUNCTIONS: &str = r#"
typedef u64 __attribute__((may_alias)) word;
__attribute__((weak, visibility("hidden"))) void *memcpy(void *to, const void *from, __SIZE_TYPE__ n) {
  char *t = to; const char *f = from;
  if (!(((usize)t ^ (usize)f) & 7)) {
    for (; n && ((usize)t & 7); n--) *t++ = *f++;
    for (; n >= 8; n -= 8, t += 8, f += 8) *(word *)t = *(const word *)f;
  } else if (!(((usize)t | (usize)f) & 3))
    for (; n >= 4; n -= 4, t += 4, f += 4) *(u32 *)t = *(const u32 *)f;
  while (n--) *t++ = *f++;
  return to;
}
__attribute__((weak, visibility("hidden"))) void *memset(void *to, int byte, __SIZE_TYPE__ n) {
  char *t = to; u64 w = (u8)byte; w |= w << 8; w |= w << 16; w |= w << 32;
  for (; n && ((usize)t & 7); n--) *t++ = byte;
  for (; n >= 8; n -= 8, t += 8) *(word *)t = w;
  while (n--) *t++ = byte;
  return to;
}
"#;

const HIDDEN: &str = "__attribute__((visibility(\"hidden\")))";

/// In bytes. On x86, gcc moves a struct of this size without a call.
const SMALL_RESULTS: u32 = 32;

/// What the module's one kernel reaches.
pub fn print(module: &Module, target: Target, symbols: Symbols) -> Result<String, UndefinedFunction> {
    unit(module, target, symbols, None)
}

/// One of several units that are linked together. It defines `functions` and those that are always inlined. The part
/// with the entry has the constants.
pub fn print_part(module: &Module, target: Target, functions: &[FuncId]) -> Result<String, UndefinedFunction> {
    unit(module, target, Symbols::None, Some(functions))
}

fn unit(
    module: &Module,
    target: Target,
    symbols: Symbols,
    part: Option<&[FuncId]>,
) -> Result<String, UndefinedFunction> {
    let reach = Reach::of(module, [module.kernels[0].function]);
    let linkage = if part.is_some() { HIDDEN } else { "static" };
    let is_elsewhere = |id: FuncId| part.is_some_and(|functions| !functions.contains(&id));
    let (mut code, mut callees, mut names) =
        (String::new(), module.functions.table(Callee::default()), debug::Names::default());
    let (mut widest, mut copies_memory) = (0, false);
    // The kernel may be inlined into the entry, whose name a profiler then shows.
    let kernel = &module.kernels[0].info.name;
    let is_apart =
        |&id: &FuncId| module.functions[id].name == *kernel && module.functions[id].inlining != Inlining::Always;
    let suffix = if reach.functions.iter().any(is_apart) { "_groups" } else { "" };
    let entry_name = (symbols == Symbols::Lines).then(|| names.unused(&format!("{kernel}{suffix}")));
    let has_fibres = reach.functions.iter().any(|&id| is_fibre(&module.functions[id]));
    for &id in &reach.functions {
        let function = &module.functions[id];
        let name = match function.linkage {
            Linkage::Export if id == module.kernels[0].function => {
                entry_name.as_ref().unwrap_or(&function.name).clone()
            }
            _ if is_fibre(function) || (has_fibres && function.name == fibre::PAUSE && function.is_declaration()) => {
                function.name.clone()
            }
            // The linker also sees libgcc's names.
            _ if function.is_declaration() || part.is_some() => format!("epicl_{id}"),
            _ => names.unused(&function.name),
        };
        let returns = match function.returns[..] {
            [] => "void".into(),
            [one] => type_name(one),
            ref several => {
                put!(
                    code,
                    "typedef struct {{ {} }} epicl_{id}_results;",
                    list(several.iter().zip(0..), " ", |(&ty, n)| format!("{} r{n};", type_name(ty)))
                );
                format!("epicl_{id}_results")
            }
        };
        if function.linkage == Linkage::Native && function.name == epicl_abi::features::CLOCK_FUNCTION {
            put!(code, "static {returns} {name}(void) {{ {} }}", crate::clock::body(target));
        } else if function.is_declaration() && name != fibre::PAUSE {
            if function.linkage != Linkage::Native || identifier(&function.name) != function.name {
                return Err(UndefinedFunction(function.name.clone()));
            }
            let params = list(&function.params, ", ", |&ty| type_name(ty));
            put!(
                code,
                "extern {returns} {name}({params}) __asm__(STRING(__USER_LABEL_PREFIX__) \"{}\");",
                function.name
            );
        }
        let is_entry = id == module.kernels[0].function;
        let is_inlined = function.inlining == Inlining::Always && !is_entry;
        let is_defined = !function.is_declaration() && (is_inlined || !is_elsewhere(id));
        if !is_defined && !function.is_declaration() && !is_entry {
            put!(code, "{HIDDEN} {returns} {name}({});", list(&function.params, ", ", |&ty| type_name(ty)));
        }
        callees[id] = Callee { name, returns };
        if is_defined {
            Printer { module, function, id, target, symbols, callees: &callees, text: &mut code }
                .function(names.clone(), linkage);
        }
        let vectors = function.values.values().map(|value| value.ty).filter(|ty| ty.is_vector() && !ty.is_bool());
        widest = vectors.map(|ty| ty.bytes(8)).fold(widest, u32::max);
        let result_bytes: u32 = function.returns.iter().map(|ty| ty.bytes(8)).sum();
        copies_memory |= (function.returns.len() > 1 && (result_bytes > SMALL_RESULTS || !target.is_x86()))
            || function.insts.values().any(|inst| matches!(inst.op, Op::Copy { .. } | Op::Fill(_)));
    }

    if let Some(name) = entry_name {
        put!(
            code,
            "extern __typeof({name}) {ENTRY_SYMBOL} __attribute__((weak, alias(\"{name}\"), visibility(\"default\")));"
        );
    }

    let mut text = String::from(TYPES);
    put!(text, "typedef u{0} usize; typedef s{0} ssize;", 8 * module.pointer_bytes);
    // Some scalar operations exist only as vector instructions.
    text += &vector_types(if target.is_x86() { widest.max(16) } else { widest });
    if has_fibres {
        text += &crate::fibre::support(target);
    }
    if copies_memory {
        text += MEMORY_FUNCTIONS;
    }
    let constants =
        reach.globals.iter().map(|&(id, _)| id).filter(|&id| module.globals[id].space != AddressSpace::Local);
    let (mut declarations, mut definitions) = (String::new(), String::new());
    for id in constants {
        let (fields, values) = global(module, id);
        let (align, name) = (module.globals[id].align, format!("const struct {id}_type epicl_{id}"));
        put!(declarations, "struct __attribute__((packed, aligned({align}))) {id}_type {{ {fields}}};");
        put!(declarations, "{}{linkage} {name};", if part.is_some() { "extern " } else { "" });
        if !is_elsewhere(module.kernels[0].function) {
            put!(definitions, "{linkage} {name} = {{ {values} }};");
        }
    }
    Ok(text
        + &declarations
        + &definitions
        + &if symbols == Symbols::None { code } else { debug::on_source_lines(&code) })
}

/// Its fields and their values, as a packed struct of bytes and pointers.
fn global(module: &Module, id: GlobalId) -> (String, String) {
    let global = &module.globals[id];
    let mut relocations = global.relocations.clone();
    relocations.sort_by_key(|relocation| relocation.offset);
    let (mut fields, mut values, mut done) = (String::new(), Vec::new(), 0);
    for relocation in relocations.iter().map(Some).chain([None]) {
        let end = relocation.map_or(global.size.max(1), |relocation| relocation.offset);
        if end > done {
            let known = |offset: u64| offset.min(global.bytes.len() as u64) as usize;
            fields += &format!("u8 bytes{done}[{}]; ", end - done);
            values.push(string_literal(&global.bytes[known(done)..known(end)]));
        }
        if let Some(Relocation { target, addend, .. }) = relocation {
            fields += &format!("const char *pointer{}; ", values.len());
            values.push(format!("(const char *)&epicl_{target} + {addend}"));
        }
        done = end + u64::from(module.pointer_bytes);
    }
    (fields, values.join(", "))
}
