//! What a case is about, and how large it is.
//!
//! gcc's time is nearly all that a case costs, and grows with its code. So most cases are small and have one theme.

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Theme {
    Streams,
    Arithmetic,
    Branches,
    Loops,
    Gotos,
    Barriers,
    Memory,
    Atomics,
    Calls,
    Cuts,
    Locks,
    Collectives,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    If,
    Loop,
    Switch,
    Gotos,
    Jump,
    Exchange,
    Barrier,
    Straddle,
    Collective,
    Ticket,
    Call,
    Memory,
    Assignment,
}

#[derive(Clone, Copy)]
pub struct Size {
    pub name: &'static str,
    /// Of the kernel, though a construct that is begun gets its bodies.
    pub statements: usize,
    /// The most statements in a body, and the most of each kind of object.
    pub most: usize,
    /// Of expressions.
    pub depth: u32,
}

const TINY: Size = Size { name: "tiny", statements: 2, most: 1, depth: 1 };
const SMALL: Size = Size { name: "small", statements: 4, most: 2, depth: 1 };
const MEDIUM: Size = Size { name: "medium", statements: 7, most: 2, depth: 2 };
const LARGE: Size = Size { name: "large", statements: 18, most: 3, depth: 3 };
const HUGE: Size = Size { name: "huge", statements: 60, most: 3, depth: 2 };
const SIZES: &[(usize, Size)] = &[(300, TINY), (80, SMALL), (15, MEDIUM), (4, LARGE), (1, HUGE)];

const THEMES: &[(usize, Theme)] = {
    use Theme::*;
    &[
        (5, Streams),
        (2, Arithmetic),
        (2, Branches),
        (3, Loops),
        (1, Gotos),
        (3, Barriers),
        (2, Memory),
        (1, Atomics),
        (1, Calls),
        (2, Cuts),
        (1, Locks),
        (2, Collectives),
    ]
};

/// Of the sizes and the themes.
pub fn style_names() -> Vec<&'static str> {
    SIZES.iter().map(|(_, size)| size.name).chain(THEMES.iter().map(|(_, theme)| theme.name())).collect()
}

pub fn weighted<T: Copy>(rng: &mut Rng, choices: &[(usize, T)]) -> T {
    let all: Vec<_> = choices.iter().flat_map(|&(weight, choice)| std::iter::repeat_n(choice, weight)).collect();
    all[rng.usize(..all.len())]
}

impl Size {
    pub fn draw(rng: &mut Rng) -> Self {
        weighted(rng, SIZES)
    }
}

impl Theme {
    pub fn draw(rng: &mut Rng) -> Self {
        weighted(rng, THEMES)
    }

    pub fn name(self) -> &'static str {
        let names = "streams arithmetic branches loops gotos barriers memory atomics calls cuts locks collectives";
        names.split(' ').nth(self as usize).unwrap_or_default()
    }

    pub fn is_about_barriers(self) -> bool {
        matches!(self, Self::Barriers | Self::Cuts)
    }

    pub fn is_about_flow(self) -> bool {
        matches!(self, Self::Branches | Self::Loops | Self::Gotos)
    }

    /// The first statement of a kernel is one of these, and every second one after it.
    pub fn favourites(self) -> &'static [(usize, Kind)] {
        use Kind::*;
        match self {
            Self::Streams | Self::Arithmetic => &[(1, Assignment)],
            Self::Branches => &[(5, If), (2, Switch), (2, Jump)],
            Self::Loops => &[(1, Loop)],
            Self::Gotos => &[(1, Gotos)],
            Self::Barriers => &[(2, Exchange), (1, Barrier), (2, Loop), (1, If), (1, Assignment)],
            Self::Memory | Self::Atomics => &[(3, Memory), (1, If), (1, Loop)],
            Self::Calls => &[(3, Call), (1, If)],
            Self::Cuts => &[(1, Straddle)],
            Self::Locks => &[(2, Memory), (2, Ticket), (1, If), (1, Loop)],
            Self::Collectives => &[(4, Collective), (1, If), (1, Loop)],
        }
    }

    /// The same for the bodies of its constructs.
    pub fn nested_favourites(self) -> &'static [(usize, Kind)] {
        use Kind::*;
        match self {
            Self::Streams | Self::Arithmetic => &[(1, Assignment)],
            Self::Branches => &[(1, If), (1, Jump), (2, Assignment)],
            Self::Loops | Self::Gotos => &[(1, Loop), (3, Jump), (2, Assignment)],
            Self::Barriers => &[(3, Exchange), (3, Barrier), (1, Jump)],
            Self::Memory | Self::Atomics => &[(1, Memory)],
            Self::Calls => &[(1, Call)],
            Self::Cuts => &[(1, Exchange), (1, Barrier), (1, Straddle), (1, Jump)],
            Self::Locks => &[(2, Memory), (1, Ticket)],
            Self::Collectives => &[(1, Collective)],
        }
    }
}

pub const ANY_KIND: &[(usize, Kind)] = {
    use Kind::*;
    &[
        (5, If),
        (5, Loop),
        (1, Switch),
        (2, Gotos),
        (4, Jump),
        (4, Exchange),
        (2, Barrier),
        (2, Straddle),
        (1, Collective),
        (1, Ticket),
        (2, Call),
        (2, Memory),
        (5, Assignment),
    ]
};
