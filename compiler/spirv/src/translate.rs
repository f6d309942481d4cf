//! One translation of a module: its declarations in order, then each function that is needed.

use crate::instruction::Id;
use crate::translator::Translator;
use crate::{Binary, Fault, Request, Result, body};
use epicl_ir::{Function, Linkage, Module};

pub fn translate(binary: &Binary, request: Request) -> Result<Module> {
    let mut translator = Translator::new(binary, request);
    for instruction in binary.declarations() {
        translator.declare(instruction).map_err(|why| Fault(format!("SPIR-V {}: {why}", instruction.name())))?;
    }
    let is_wanted = |name: &str| request.kernels.is_none_or(|names| names.contains(&name));
    translator.declare_kernels(|name| is_wanted(name) || request.kernels == Some(&[]))?;
    let entry_points = binary.annotations.entry_points.iter();
    let mut roots: Vec<_> = entry_points.filter(|entry| is_wanted(&entry.name)).map(|entry| entry.function).collect();
    if request.kernels.is_none() {
        let exports = binary.annotations.linkages.iter().filter(|(_, (_, linkage))| *linkage != Linkage::Import);
        roots.extend(exports.map(|(&id, _)| id).filter(|id| binary.functions.contains_key(id)));
    }
    roots.sort_unstable();
    roots.into_iter().for_each(|id| translator.need(id));
    while let Some(id) = translator.untranslated.pop() {
        translator.define(id)?;
    }
    Ok(translator.module)
}

impl Translator<'_> {
    fn define(&mut self, id: Id) -> Result<()> {
        let (function, signature) = self.function(id)?;
        let (name, linkage) = self.binary.annotations.symbol(id);
        match (self.binary.functions[&id].blocks.is_empty(), linkage == Linkage::Import) {
            (true, true) => return Ok(()),
            (true, false) => bail!("the SPIR-V function '{name}' has no body and is not imported"),
            (false, true) => bail!("the SPIR-V function '{name}' is imported and has a body"),
            (false, false) => {}
        }
        let declared = &self.module.functions[function];
        let mut defined = Function::define(&name, linkage, declared.params.clone(), declared.returns.clone());
        defined.inlining = declared.inlining;
        body::translate(self, id, &signature, &mut defined)
            .map_err(|why| Fault(format!("in the SPIR-V function '{name}': {why}")))?;
        self.module.functions[function] = defined;
        Ok(())
    }
}
