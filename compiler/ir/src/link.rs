//! Joins modules by the names of their symbols.
//!
//! Built-ins, native functions and the user's symbols have separate names. An exported definition replaces a weak one;
//! of several weak or built-in definitions the first stays.

use crate::*;
use rustc_hash::FxHashMap;

/// Imports that no module defines stay, as a library needs. [`check_resolved`] reports them.
pub fn link(modules: impl IntoIterator<Item = Module>) -> Result<Module, LinkError> {
    let mut modules = modules.into_iter().peekable();
    let mut linked = Module::new(modules.peek().ok_or(LinkFault::Nothing)?.pointer_bytes);
    modules.try_for_each(|module| link_into(&mut linked, module))?;
    Ok(linked)
}

/// Adds `other` to `module`, whose functions and variables keep their ids. After an error `module` is of no use.
fn link_into(module: &mut Module, other: Module) -> Result<(), LinkError> {
    if module.pointer_bytes != other.pointer_bytes {
        return Err(LinkFault::PointerWidths.into());
    }
    let files = merge_files(&mut module.files, other.files)?;
    let functions = resolve(&module.functions, &other.functions);
    let globals = resolve(&module.globals, &other.globals);
    for (mut global, &id) in other.globals.into_values().zip(globals.values()) {
        global.relocations.iter_mut().for_each(|relocation| relocation.target = globals[relocation.target]);
        place(&mut module.globals, id, global)?;
    }
    for (mut function, &id) in other.functions.into_values().zip(functions.values()) {
        function.map_symbols(|callee| functions[callee], |global| globals[global]);
        function.map_locations(|location| Location {
            file: files.get(usize::from(location.file)).copied().unwrap_or(0),
            ..location
        });
        let location = function.location;
        place(&mut module.functions, id, function).map_err(|fault| LinkError::at(module, [(location, fault)]))?;
    }
    for mut kernel in other.kernels {
        kernel.function = functions[kernel.function];
        match module.kernel(&kernel.info.name) {
            None => module.kernels.push(kernel),
            Some(known) if known.function == kernel.function => {}
            Some(_) => return Err(LinkFault::RedefinedKernel(kernel.info.name).into()),
        }
    }
    Ok(())
}

fn merge_files(files: &mut Vec<String>, others: Vec<String>) -> Result<Vec<u16>, LinkFault> {
    let mut numbers: FxHashMap<String, usize> = files.iter().cloned().zip(0..).collect();
    let number = |file: String| {
        let number = *numbers.entry(file.clone()).or_insert_with(|| {
            files.push(file);
            files.len() - 1
        });
        u16::try_from(number).map_err(|_| LinkFault::TooManyFiles)
    };
    others.into_iter().map(number).collect()
}

#[derive(PartialEq, PartialOrd)]
enum Strength {
    Declared,
    Weak,
    Strong,
}

trait Symbol {
    fn name(&self) -> &str;
    fn linkage(&self) -> Linkage;
    fn is_defined(&self) -> bool;
    fn agrees_with(&self, other: &Self) -> bool;

    fn key(&self) -> Option<(u8, &str)> {
        match self.linkage() {
            Linkage::Internal => None,
            Linkage::Export | Linkage::Weak | Linkage::Import => Some((0, self.name())),
            Linkage::Builtin => Some((1, self.name())),
            Linkage::Native => Some((2, self.name())),
        }
    }

    fn strength(&self) -> Strength {
        match self.linkage() {
            _ if !self.is_defined() => Strength::Declared,
            Linkage::Export => Strength::Strong,
            _ => Strength::Weak,
        }
    }
}

impl Symbol for Function {
    fn name(&self) -> &str {
        &self.name
    }

    fn linkage(&self) -> Linkage {
        self.linkage
    }

    fn is_defined(&self) -> bool {
        !self.is_declaration()
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.params == other.params && self.returns == other.returns
    }
}

impl Symbol for Global {
    fn name(&self) -> &str {
        &self.name
    }

    fn linkage(&self) -> Linkage {
        self.linkage
    }

    fn is_defined(&self) -> bool {
        self.linkage != Linkage::Import && (self.linkage != Linkage::Builtin || !self.bytes.is_empty())
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.space == other.space
    }
}

/// The id that each of `added` will have: that of its namesake, or the next free one.
fn resolve<K: Id, S: Symbol>(present: &Arena<K, S>, added: &Arena<K, S>) -> Table<K, K> {
    let mut ids: FxHashMap<_, K> = present.iter().filter_map(|(id, symbol)| Some((symbol.key()?, id))).collect();
    let mut count = present.len();
    let mut fresh = || {
        count += 1;
        K::new(count - 1)
    };
    let mut resolved = Table::default();
    for symbol in added.values() {
        resolved.push(match symbol.key() {
            Some(key) => *ids.entry(key).or_insert_with(&mut fresh),
            None => fresh(),
        });
    }
    resolved
}

fn place<K: Id, S: Symbol>(symbols: &mut Arena<K, S>, id: K, symbol: S) -> Result<(), LinkFault> {
    let Some(known) = symbols.get(id) else {
        symbols.push(symbol);
        return Ok(());
    };
    if known.strength() == Strength::Strong && symbol.strength() == Strength::Strong {
        return Err(LinkFault::Redefined(symbol.name().into()));
    }
    if !known.agrees_with(&symbol) {
        return Err(LinkFault::Conflicting(symbol.name().into()));
    }
    if symbol.strength() > known.strength() {
        symbols[id] = symbol;
    }
    Ok(())
}
