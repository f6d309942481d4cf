//! The macros that come from the device and from the build options, as text.

use crate::library::Dialect;
use crate::options::{MacroOption, Options};
use epicl_abi::features;

pub fn predefined_text(options: &Options, dialect: Dialect) -> String {
    let target = dialect.target;
    let mut text = String::new();
    let mut define = |name: &str, value: u32| text += &format!("#define {name} {value}\n");
    for version in [100, 110, 120, 200, 300, 310] {
        define(&format!("CL_VERSION_{}_{}", version / 100, version / 10 % 10), version);
    }
    define("__OPENCL_VERSION__", 310);
    define("__OPENCL_C_VERSION__", dialect.version);
    define("__ENDIAN_LITTLE__", 1);
    define("__EPICL__", 1);
    define("__SIZEOF_POINTER__", target.pointer_bytes());
    define("__SIZEOF_LONG_LONG__", if options.coprthr { 8 } else { 16 });
    define("__FINITE_MATH_ONLY__", (options.finite_math_only || options.fast_relaxed_math).into());
    let conditional = [
        ("__IMAGE_SUPPORT__", features::supports(target, "__opencl_c_images")),
        ("__EMBEDDED_PROFILE__", !target.is_cpu()),
        ("__FAST_RELAXED_MATH__", options.fast_relaxed_math),
        ("__FAST_MATH__", options.fast_relaxed_math),
    ];
    conditional.into_iter().filter(|&(_, holds)| holds).for_each(|(name, _)| define(name, 1));
    features::extensions(target).for_each(|name| define(name, 1));
    features::language_features(target).filter(|_| dialect.version >= 200).for_each(|name| define(name, 1));
    if dialect.in_library {
        define("__EPICL_FMA32__", target.has_fma(32).into());
        define("__EPICL_FMA64__", target.has_fma(64).into());
        define("__EPICL_SQRT__", target.has_sqrt().into());
        define("__EPICL_ROUNDING__", target.has_rounding().into());
        define("__EPICL_HALF_CONVERSION__", target.has_half_conversion().into());
        define("__EPICL_ESTIMATES__", target.has_estimates().into());
        define("__EPICL_DENORMALS__", target.has_denormals().into());
        define("__EPICL_EPIPHANY__", (!target.is_cpu()).into());
    }
    if dialect.in_library { text } else { text + include_str!("predefined.h") }
}

/// `-D` and `-U`, each on one line whatever it holds.
pub fn option_text(options: &Options) -> String {
    let line = |option: &MacroOption| match option {
        MacroOption::Define(text) => {
            let (name, body) = text.split_once('=').unwrap_or((text, "1"));
            format!("#define {name} {body}")
        }
        MacroOption::Undefine(name) => format!("#undef {name}"),
    };
    // The comment keeps a final backslash from joining two lines.
    let end = |line: &str| if line.trim_end().ends_with('\\') { "/**/\n" } else { "\n" };
    options.macros.iter().map(line).map(|line| line.replace(['\n', '\r'], " ") + end(&line)).collect()
}
