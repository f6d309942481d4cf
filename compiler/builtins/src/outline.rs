//! Each inlined image access holds vector code for several formats, which is slow for gcc. A kernel with many of them
//! calls one shared copy instead.

use epicl_ir::{Inlining, Module, Op};

const MOST_INLINED_CALLS: usize = 16;

/// The start of some built-ins' names, and of the helpers that do their work.
const FAMILIES: [(&str, &str); 2] = [("read_image", "__read_"), ("write_image", "__store(")];

fn calls(module: &Module, family: &str) -> usize {
    let in_family = |op| matches!(op, Op::Call(callee) if module.functions[callee].name.starts_with(family));
    module.functions.values().flat_map(|function| function.insts.values()).filter(|inst| in_family(inst.op)).count()
}

/// The helpers to keep out of line, judged before the library is linked.
pub fn helpers(module: &Module) -> Vec<&'static str> {
    FAMILIES.iter().filter(|(family, _)| calls(module, family) > MOST_INLINED_CALLS).map(|family| family.1).collect()
}

pub fn apply(module: &mut Module, helpers: &[&str]) {
    for function in module.functions.values_mut() {
        if helpers.iter().any(|helper| function.name.starts_with(helper)) {
            function.inlining = Inlining::Never;
        }
    }
}
