//! gcc's command line.

use epicl_abi::Target;

/// These make a shared object that needs nothing from the process.
const CPU_LINK_FLAGS: &[&str] = &[
    "-shared",
    "-nostdlib",
    "-fno-use-linker-plugin",
    "-Wl,-z,defs,-z,noexecstack,-z,norelro,-Bsymbolic,--build-id=none",
    "-lgcc",
];

/// gcc's arguments, where `-` is the C.
pub(crate) fn gcc_args<'a>(flags: &[&'a str], target: Target, then: &[&'a str]) -> Vec<&'a str> {
    let position: &[&str] = if target.is_cpu() { &["-fPIC"] } else { &[] };
    [flags, position, &["-x", "c", "-", "-x", "none"], then].concat()
}

pub(crate) fn link_flags(target: Target) -> &'static [&'static str] {
    if target.is_cpu() { CPU_LINK_FLAGS } else { epicl_lower_epiphany::LINK_FLAGS }
}
