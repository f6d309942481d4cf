//! The translation unit: types, constants, called functions and the entry.

use crate::body::Body;
use crate::simd::Simd;
use crate::{entry, list, scalar};
use epicl_abi::Target;
use epicl_ir::*;
use epicl_workgroup::Plan;
use std::collections::BTreeSet;

/// What the functions of a unit share, and what they turn out to need.
pub struct Unit<'a> {
    pub plan: &'a Plan,
    pub target: Target,
    pub debug: bool,
    pub vector_widths: BTreeSet<u32>,
    pub copies_memory: bool,
    /// The arguments that are read, by offset. They are loaded once, ahead of all loops.
    pub arguments: BTreeSet<(u64, Type)>,
    /// Keeps the labels of the entry's bodies apart.
    pub bodies: u32,
    /// The parts of the entry that became functions.
    pub outlined: String,
}

pub const TYPES: &str = "\
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long long u64;
typedef signed char s8; typedef short s16; typedef int s32; typedef long long s64;
typedef float f32; typedef double f64; typedef char *ptr;
#define BITS(To, From, x) (((union { From from; To to; }){ .from = (x) }).to)
#define UNALIGNED(T, n, p) (((struct __attribute__((packed, aligned(n))) { T value; } *)(p))->value)
#define LIKELY(x) __builtin_expect(!!(x), 1)
#define STRING_(x) #x
#define STRING(x) STRING_(x)
";

/// gcc may call these wherever it copies memory. Words move only between equally aligned places.
pub const MEMORY_FUNCTIONS: &str = r#"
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

pub fn write(plan: &Plan, target: Target, debug: bool) -> Result<String, String> {
    let module = &plan.module;
    let (vector_widths, arguments, outlined) = Default::default();
    let mut unit = Unit { plan, target, debug, vector_widths, copies_memory: false, arguments, bodies: 0, outlined };
    let kernel = module.kernels[0].function;
    let reach = Reach::of(module, [kernel]);
    let mut code = String::new();
    for &id in reach.functions.iter().filter(|&&id| id != kernel) {
        unit.function(&mut code, id)?;
    }
    entry::write(&mut code, &mut unit);
    if debug {
        code = crate::debug::on_source_lines(&code);
    }

    let mut text = String::from(TYPES);
    let bits = 8 * module.pointer_bytes;
    put!(text, "typedef u{bits} usize; typedef s{bits} ssize;");
    for &width in &unit.vector_widths {
        text += &Simd::new(target, width).declarations();
    }
    if unit.copies_memory {
        text += MEMORY_FUNCTIONS;
    }
    if plan.sums.is_some() {
        put!(text, "#define SUMS {}{}", epicl_workgroup::SUMS, crate::sums::FUNCTIONS);
    }
    let constants =
        reach.globals.iter().map(|&(id, _)| id).filter(|&id| module.globals[id].space != AddressSpace::Local);
    let (declarations, definitions): (String, String) = constants.map(|id| constant(module, id)).unzip();
    Ok(text + &declarations + &definitions + &code)
}

impl Unit<'_> {
    fn function(&mut self, code: &mut String, id: FuncId) -> Result<(), String> {
        let function = &self.plan.module.functions[id];
        let returns = match function.returns[..] {
            [] => "void".into(),
            [one] => scalar::type_name(one).into(),
            ref several => {
                let fields =
                    list(several.iter().enumerate(), " ", |(n, &ty)| format!("{} r{n};", scalar::type_name(ty)));
                put!(code, "typedef struct {{ {fields} }} {id}_results;");
                self.copies_memory = true;
                format!("{id}_results")
            }
        };
        if function.is_declaration() {
            let name = &function.name;
            if function.linkage != Linkage::Native || identifier(name) != *name {
                return Err(format!("the function `{name}` is not defined"));
            }
            let params = list(&function.params, ", ", |&ty| scalar::type_name(ty).into());
            put!(code, "extern {returns} {id}({params}) __asm__(STRING(__USER_LABEL_PREFIX__) \"{name}\");");
            return Ok(());
        }
        let mut body = Body::new(self, function, None);
        let params = &function.blocks[Function::ENTRY].params;
        let params =
            list(params, "", |&param| format!(", {} {}", scalar::type_name(function.ty(param)), body.scalar(param, 0)));
        body.returned = format!("({returns})");
        let text = body.finish();
        let name = function_name(&self.plan.module, id);
        *code += &self.line_directive(function.location);
        put!(code, "static __attribute__((noinline)) {returns} {name}(ptr launch{params}) {{\n{text}}}");
        Ok(())
    }
}

/// With the source's name in it, for debuggers and profilers.
pub fn function_name(module: &Module, id: FuncId) -> String {
    let function = &module.functions[id];
    if function.is_declaration() { id.to_string() } else { format!("{id}_{}", identifier(&function.name)) }
}

/// Only what C allows in an identifier.
pub fn identifier(name: &str) -> String {
    name.chars().take(200).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
}

pub fn string_literal(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b' ' | b'.' | b'/' | b'_' | b'-' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", list(bytes, "", escape))
}

/// Its declaration and its definition: a packed struct of bytes and pointers.
fn constant(module: &Module, id: GlobalId) -> (String, String) {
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
            values.push(format!("(const char *)&{target} + {addend}"));
        }
        done = end + u64::from(module.pointer_bytes);
    }
    let ty = format!("static const struct {id}_type");
    (
        format!("struct __attribute__((packed, aligned({}))) {id}_type {{ {fields}}};\n{ty} {id};\n", global.align),
        format!("{ty} {id} = {{ {} }};\n", values.join(", ")),
    )
}
