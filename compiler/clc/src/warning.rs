//! The kinds of warning, under clang's names, by which a pragma or an option turns them off.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Warning {
    Requested,
    MacroRedefined,
    IgnoredPragma,
    UnrelatedPointers,
    DiscardedQualifier,
    MixedOperands,
    ExcessInitializer,
    Uninitialized,
}

impl Warning {
    /// Every kind, with the names of the groups that it is in.
    const GROUPS: [(Self, &str); 8] = [
        (Self::Requested, "#warnings #pragma-messages cpp"),
        (Self::MacroRedefined, "macro-redefined"),
        (Self::IgnoredPragma, "ignored-pragmas pedantic-core-features"),
        (Self::UnrelatedPointers, "incompatible-pointer-types pointer-sign"),
        (Self::DiscardedQualifier, "incompatible-pointer-types incompatible-pointer-types-discards-qualifiers"),
        (
            Self::MixedOperands,
            "pointer-integer-compare compare-distinct-pointer-types pointer-type-mismatch conditional-type-mismatch",
        ),
        (Self::ExcessInitializer, "excess-initializers"),
        (Self::Uninitialized, "uninitialized all"),
    ];

    /// clang gives such a warning only when asked, so `-Werror` leaves it a warning.
    pub fn is_advice(self) -> bool {
        self == Self::Uninitialized
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct WarningSet(u8);

impl WarningSet {
    /// What `-Wgroup` stands for. It is empty for a group that epicl has no warning in.
    pub fn named(group: &str) -> Self {
        let is_named = |groups: &str| group == "everything" || groups.split(' ').any(|name| name == group);
        Self(Warning::GROUPS.iter().filter(|(_, groups)| is_named(groups)).map(|&(kind, _)| 1 << kind as u8).sum())
    }

    pub fn set(&mut self, others: Self, included: bool) {
        self.0 = if included { self.0 | others.0 } else { self.0 & !others.0 };
    }

    pub(crate) fn contains(self, kind: Warning) -> bool {
        self.0 >> kind as u8 & 1 == 1
    }
}
