//! The ranges that a kernel runs over.

use super::style::Theme;
use crate::ast::Launch;
use fastrand::Rng;

/// An id that becomes negative as an `int`.
pub const SIGN_BIT: usize = 1 << 31;

pub fn crosses_sign_bit(launch: &Launch) -> bool {
    launch.offset[0] > SIGN_BIT / 2
}

pub fn largest(rng: &mut Rng, theme: Theme) -> Launch {
    let dimensions = [1, 1, 1, 2, 2, 3][rng.usize(..6)];
    let widths: &[usize] = match dimensions {
        1 if theme == Theme::Streams => &[7, 16, 33, 64, 64, 100, 128, 256],
        1 => &[1, 3, 4, 7, 8, 13, 16, 16, 16, 24, 32, 32, 33, 48, 64, 64, 100, 128],
        2 => &[1, 2, 4, 5, 8, 8, 16, 16, 19, 32, 32],
        _ => &[1, 2, 4, 7, 8, 16],
    };
    let (is_uniform, has_offset) = (rng.u32(..4) > 0, rng.u32(..4) == 0);
    let mut launch = Launch::default();
    for dimension in 0..dimensions {
        let local = if dimension == 0 { widths[rng.usize(..widths.len())] } else { rng.usize(1..=7 - dimensions) };
        let groups = rng.usize(1..=if dimension == 0 && local < 64 { 3 } else { 2 });
        launch.local.push(local);
        launch.global.push(local * groups + if is_uniform { 0 } else { rng.usize(..local) });
        launch.offset.push(if has_offset { rng.usize(..40) } else { 0 });
    }
    if has_offset && theme != Theme::Streams && rng.u32(..4) == 0 {
        launch.offset[0] = SIGN_BIT - rng.usize(..launch.global[0]);
    }
    if rng.u32(..5) == 0 && !theme.is_about_barriers() && theme != Theme::Collectives {
        launch.local.clear();
    }
    launch
}

/// A launch with no more work-items in the range or in a group. Code that was made for one must not serve the other,
/// unless it fits.
pub fn smaller(rng: &mut Rng, largest: &Launch, may_be_ragged: bool) -> Launch {
    let (is_alone, is_shorter, is_ragged) = (rng.bool(), rng.u32(..3) == 0, may_be_ragged && rng.u32(..4) == 0);
    let mut launch = Launch { offset: largest.offset.clone(), ..Launch::default() };
    for (dimension, &global) in largest.global.iter().enumerate() {
        let global = if is_shorter { rng.usize(1..=global) } else { global };
        let most = if is_alone { 1 } else { largest.local.get(dimension).copied().unwrap_or(4) };
        let sizes: Vec<_> = (1..=most).filter(|size| is_ragged || global % size == 0).collect();
        launch.global.push(global);
        launch.local.extend(rng.choice(sizes));
    }
    if largest.local.is_empty() && rng.bool() {
        launch.local.clear();
    }
    launch
}
