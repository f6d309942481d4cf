//! The built-in library: OpenCL C text that is expanded only for the names that a program uses.
#![forbid(unsafe_code)]

mod notation;

use epicl_abi::{Target, check, features, image, printf};
use epicl_clc::{Dialect, Overload};
use epicl_ir::Module;
use notation::Template;

include!(concat!(env!("OUT_DIR"), "/index.rs"));

const PRELUDE: &str = include_str!("../prelude.h");

pub struct Library;

/// What an [`Overload::key`] holds.
struct Key {
    function: usize,
    instance: usize,
    form: usize,
}

impl Key {
    fn pack(self) -> u32 {
        (self.function << 20 | self.instance << 4 | self.form) as u32
    }

    fn unpack(key: u32) -> Self {
        let key = key as usize;
        Self { function: key >> 20, instance: key >> 4 & 0xFFFF, form: key & 0xF }
    }
}

fn find<T: Copy>(sorted: &[(&str, T)], name: &str) -> Option<T> {
    sorted.binary_search_by_key(&name, |entry| entry.0).ok().map(|index| sorted[index].1)
}

fn template(function: usize) -> Template<'static> {
    let (directives, text) = FUNCTIONS[function];
    Template::parse(directives, text)
}

/// The name of every function, the library's own helpers included.
pub fn names() -> impl Iterator<Item = &'static str> {
    NAMES.iter().map(|entry| entry.0)
}

/// What the library shares with the host.
fn abi_text(target: Target) -> String {
    let numbers = [
        ("EPICL_MAX_WORK_GROUP_SIZE__", target.max_work_group_size() as usize),
        ("PRINTF_RECORD_HEAD_BYTES", printf::RECORD_HEAD_BYTES),
        ("PRINTF_ITEM_BYTES", printf::ITEM_BYTES),
        ("PRINTF_STRING", printf::ItemKind::String as usize),
    ];
    let macros: String = numbers.iter().map(|(name, number)| format!("#define __{name} {number}\n")).collect();
    format!("{macros}typedef struct {{ {} }} __descriptor;\n{}", image::Descriptor::MEMBERS, check::DECLARATIONS)
}

impl epicl_clc::Library for Library {
    fn prelude(&self, dialect: Dialect) -> String {
        let public = [PRELUDE, image::sampler::MACROS, image::order::MACROS, image::channel_type::MACROS].concat();
        if dialect.in_library { public + &abi_text(dialect.target) + SHARED } else { public }
    }

    fn overloads(&self, name: &str, dialect: Dialect) -> Vec<Overload> {
        let mut overloads = Vec::new();
        if name.starts_with("__") && !dialect.in_library {
            return overloads;
        }
        let supports = |feature: &str| {
            features::supports(dialect.target, feature) || (dialect.in_library && feature == "cl_khr_fp16")
        };
        for &(function, first) in find(NAMES, name).unwrap_or_default() {
            let function = usize::from(function);
            let template = template(function);
            for number in template.instances(first.into(), false) {
                let instance = template.instance(number);
                if instance.exists(dialect.version, supports) {
                    overloads.extend(instance.prototypes().into_iter().enumerate().map(|(form, prototype)| Overload {
                        prototype,
                        key: Key { function, instance: number, form }.pack(),
                    }));
                }
            }
        }
        overloads
    }

    fn definition(&self, _name: &str, overload: &Overload, _target: Target) -> String {
        let Key { function, instance, form } = Key::unpack(overload.key);
        template(function).instance(instance).definition(form)
    }

    fn variable(&self, name: &str, _target: Target) -> Option<String> {
        find(VARIABLES, name).map(str::to_owned)
    }
}

/// Defines every `Linkage::Builtin` declaration of the module.
pub fn link(module: &mut Module, target: Target) -> Result<(), epicl_clc::LibraryError> {
    epicl_clc::link_builtins(module, target, &Library)
}
