//! Nested scopes, and the types that the outermost one begins with.

use super::Checker;
use crate::ast::{LocalId, VariableId};
use crate::session::{Failed, Result};
use crate::source::Pos;
use crate::symbol::{Symbol, SymbolMap};
use crate::types::{IMAGES, Qualified, Scalar, Type, VECTOR_LENGTHS};
use epicl_abi::AccessQualifier;

#[derive(Clone, Copy, PartialEq)]
pub enum Entity {
    Local(LocalId),
    Variable(VariableId),
    /// See `Checker::functions`.
    Function,
    Typedef(Qualified),
    Enumerator(u64, Scalar),
    /// Its declaration had an error, so its uses report none.
    Invalid,
}

struct Binding<T> {
    name: Symbol,
    meaning: T,
    shadowed: Option<u32>,
}

pub struct Scopes<T> {
    bindings: Vec<Binding<T>>,
    newest: SymbolMap<Option<u32>>,
    /// Where each scope but the outermost begins in `bindings`.
    starts: Vec<usize>,
    /// Hides all but the outermost scope, which is the library's.
    pub outermost_only: bool,
}

impl<T: Copy> Scopes<T> {
    pub fn new() -> Self {
        Self { bindings: Vec::new(), newest: SymbolMap::default(), starts: Vec::new(), outermost_only: false }
    }

    pub fn depth(&self) -> usize {
        self.starts.len()
    }

    pub fn enter(&mut self) {
        self.starts.push(self.bindings.len());
    }

    pub fn leave(&mut self) {
        for binding in self.bindings.drain(self.starts.pop().unwrap_or(0)..).rev() {
            *self.newest.entry(binding.name) = binding.shadowed;
        }
    }

    pub fn bind(&mut self, name: Symbol, meaning: T) {
        let shadowed = self.newest.entry(name).replace(self.bindings.len() as u32);
        self.bindings.push(Binding { name, meaning, shadowed });
    }

    pub fn get(&self, name: Symbol) -> Option<T> {
        let mut index = (*self.newest.get(name)?)? as usize;
        while self.outermost_only && self.starts.first().is_some_and(|&start| index >= start) {
            index = self.bindings[index].shadowed? as usize;
        }
        Some(self.bindings[index].meaning)
    }

    pub fn in_innermost(&self, name: Symbol) -> Option<T> {
        let index = (*self.newest.get(name)?)? as usize;
        (index >= self.starts.last().copied().unwrap_or(0)).then(|| self.bindings[index].meaning)
    }
}

impl Checker<'_> {
    pub fn enter_scope(&mut self) {
        self.names.enter();
        self.tags.enter();
        self.local_labels.enter();
    }

    pub fn leave_scope(&mut self) {
        self.names.leave();
        self.tags.leave();
        self.local_labels.leave();
    }

    /// They are typedefs, not keywords, because programs define `uint` and its kin again.
    pub(super) fn declare_builtin_types(&mut self) {
        let (has_atomics, has_images) = (self.version() >= 200, self.session.supports("__opencl_c_images"));
        let mut declare = |name: &str, ty: Type| {
            let name = self.session.symbols.intern(name.as_bytes());
            self.names.bind(name, Entity::Typedef(ty.into()));
            name
        };
        for scalar in Scalar::ELEMENTS {
            if !scalar.is_signed() && !scalar.is_float() {
                declare(scalar.name(), Type::Scalar(scalar));
            }
            for lanes in VECTOR_LENGTHS {
                declare(&format!("{}{lanes}", scalar.name()), Type::Vector(scalar, lanes));
            }
            if has_atomics && scalar >= Scalar::Int {
                declare(&format!("atomic_{}", scalar.name()), Type::Atomic(scalar));
            }
        }
        for (name, signed) in [("size_t", false), ("ptrdiff_t", true), ("intptr_t", true), ("uintptr_t", false)] {
            let scalar = Scalar::integer(self.program.types.pointer_bytes, signed);
            self.size_names.insert(declare(name, Type::Scalar(scalar)));
            if has_atomics {
                declare(&format!("atomic_{name}"), Type::Atomic(scalar));
            }
        }
        if has_atomics {
            declare("atomic_flag", Type::AtomicFlag);
        }
        for &(kind, name) in IMAGES.iter().filter(|_| has_images) {
            declare(name, Type::Image(kind, AccessQualifier::ReadOnly));
        }
        declare("__int128_t", Type::Scalar(Scalar::Int128));
        declare("__uint128_t", Type::Scalar(Scalar::UInt128));
        declare("sampler_t", Type::Sampler);
        declare("event_t", Type::Event);
    }

    /// Programs use the specification's other reserved words, such as `complex` and `quad`, since clang lets them.
    pub fn require_unreserved(&mut self, name: Symbol, pos: Pos) -> Result<()> {
        let is_reserved = match self.session.symbols.bytes(name) {
            b"generic" => true,
            b"pipe" => self.version() >= 200 && !self.is_coprthr(),
            text => IMAGES.iter().any(|image| image.1.as_bytes() == text),
        };
        if is_reserved { Err(self.name_error(pos, name, "{} is a reserved word")) } else { Ok(()) }
    }

    /// Refuses a name that nothing declares, by the feature that it belongs to if it has one.
    pub fn undeclared(&mut self, name: Symbol, pos: Pos, message: &str) -> Failed {
        let text = self.session.name(name);
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
        let needs = match &*text {
            _ if IMAGES.iter().any(|image| image.1 == text) => Some((100, "__opencl_c_images")),
            _ if starts(&["read_image", "write_image", "get_image_"]) => Some((100, "__opencl_c_images")),
            "pipe" | "reserve_id_t" | "read_pipe" | "write_pipe" => Some((200, "__opencl_c_pipes")),
            "queue_t" | "ndrange_t" | "clk_event_t" | "enqueue_kernel" | "get_default_queue" => {
                Some((200, "__opencl_c_device_enqueue"))
            }
            "generic" | "to_global" | "to_local" | "to_private" => Some((200, "__opencl_c_generic_address_space")),
            _ if starts(&["work_group_"]) => Some((200, "__opencl_c_work_group_collective_functions")),
            _ if starts(&["atomic_", "memory_order", "memory_scope"]) => Some((200, "the atomics of OpenCL C 2.0")),
            _ => None,
        };
        match needs {
            Some((_, feature)) if feature.starts_with("__") && !self.session.supports(feature) => {
                self.error(pos, format!("'{text}' needs {feature}, which this device does not have"))
            }
            Some((version, feature)) if self.version() < version => {
                self.error(pos, format!("'{text}' needs {feature}: build with -cl-std=CL3.0"))
            }
            _ if crate::coprthr::declares(&text) => {
                self.name_error(pos, name, message);
                self.session.suggest_coprthr()
            }
            _ => self.name_error(pos, name, message),
        }
    }
}
