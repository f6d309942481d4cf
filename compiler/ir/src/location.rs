//! Places in the source.

/// A place in the user's source. Line 0 means none: built-ins take the place of their call when they are inlined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    /// An index into [`crate::Module::files`].
    pub file: u16,
    pub column: u16,
    pub line: u32,
}
