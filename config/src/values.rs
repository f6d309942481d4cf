//! The types that settings have, and how each is read from text.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isa {
    Sse2,
    Avx2,
    Avx512,
    Neon,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EpiphanyMode {
    Auto,
    Board,
    Emulator,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CpuBackend {
    Auto,
    Gcc,
    Builtin,
}

pub(crate) trait Value: Sized {
    const ACCEPTS: &str;
    fn parse(text: &OsStr) -> Option<Self>;
}

fn word(text: &OsStr) -> Option<String> {
    Some(text.to_str()?.trim().to_ascii_lowercase())
}

impl<T: Value> Value for Option<T> {
    const ACCEPTS: &str = T::ACCEPTS;
    fn parse(text: &OsStr) -> Option<Self> {
        T::parse(text).map(Some)
    }
}

impl Value for bool {
    const ACCEPTS: &str = "1 or 0 (or `true`, `false`, `on`, `off`)";
    fn parse(text: &OsStr) -> Option<Self> {
        match word(text)?.as_str() {
            "1" | "true" | "on" | "yes" => Some(true),
            "0" | "false" | "off" | "no" => Some(false),
            _ => None,
        }
    }
}

impl Value for u32 {
    const ACCEPTS: &str = "a whole number";
    fn parse(text: &OsStr) -> Option<Self> {
        word(text)?.parse().ok()
    }
}

impl Value for u64 {
    const ACCEPTS: &str = "a whole number";
    fn parse(text: &OsStr) -> Option<Self> {
        word(text)?.parse().ok()
    }
}

impl Value for Duration {
    const ACCEPTS: &str = "seconds, above 0";
    fn parse(text: &OsStr) -> Option<Self> {
        Duration::try_from_secs_f64(word(text)?.parse().ok()?).ok().filter(|time| !time.is_zero())
    }
}

impl Value for String {
    const ACCEPTS: &str = "text";
    fn parse(text: &OsStr) -> Option<Self> {
        text.to_str().filter(|text| !text.contains('\0')).map(str::to_owned)
    }
}

impl Value for Vec<String> {
    const ACCEPTS: &str = "ssh destinations, with commas";
    fn parse(text: &OsStr) -> Option<Self> {
        let (text, mut seen) = (String::parse(text)?, std::collections::HashSet::new());
        Some(
            text.split(',')
                .map(str::trim)
                .filter(|word| !word.is_empty() && seen.insert(*word))
                .map(str::to_owned)
                .collect(),
        )
    }
}

impl Value for PathBuf {
    const ACCEPTS: &str = "a path";
    fn parse(text: &OsStr) -> Option<Self> {
        Some(text.into())
    }
}

impl Value for Isa {
    const ACCEPTS: &str = "`sse2`, `avx2`, `avx512` or `neon`";
    fn parse(text: &OsStr) -> Option<Self> {
        match word(text)?.as_str() {
            "sse2" => Some(Self::Sse2),
            "avx2" => Some(Self::Avx2),
            "avx512" => Some(Self::Avx512),
            "neon" => Some(Self::Neon),
            _ => None,
        }
    }
}

impl Value for CpuBackend {
    const ACCEPTS: &str = "`auto`, `gcc` or `builtin`";
    fn parse(text: &OsStr) -> Option<Self> {
        match word(text)?.as_str() {
            "auto" => Some(Self::Auto),
            "gcc" => Some(Self::Gcc),
            "builtin" => Some(Self::Builtin),
            _ => None,
        }
    }
}

impl Value for EpiphanyMode {
    const ACCEPTS: &str = "`auto`, `board`, `emulator` or `off`";
    fn parse(text: &OsStr) -> Option<Self> {
        match word(text)?.as_str() {
            "auto" => Some(Self::Auto),
            "board" => Some(Self::Board),
            "emulator" => Some(Self::Emulator),
            "off" => Some(Self::Off),
            _ => None,
        }
    }
}
