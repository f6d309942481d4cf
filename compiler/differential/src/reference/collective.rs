//! The functions that combine the values of a work-group or a sub-group.

use super::{Outcome, arithmetic};
use crate::ast::{Among, Atomic, Collective};

/// What a work-item brings.
#[derive(Clone, Copy)]
pub struct Share {
    pub value: u64,
    pub asked_member: u64,
}

/// The result for `member`. Those who take no part have no share. The caller cuts the result to its type.
pub fn result(among: Among, collective: Collective, shares: &[Option<Share>], member: usize) -> Outcome<u64> {
    if among != Among::SubGroupNonUniform && shares.iter().any(Option::is_none) {
        return Err("a member stays away from a collective function");
    }
    let combined = |op, shares: &[Option<Share>]| {
        let identity = if matches!(op, Atomic::Min | Atomic::And) { u64::MAX } else { 0 };
        shares.iter().flatten().fold(identity, |so_far, share| arithmetic::atomic(op, so_far, share.value))
    };
    Ok(match collective {
        Collective::Reduce(op) => combined(op, shares),
        Collective::ScanInclusive(op) => combined(op, &shares[..=member]),
        Collective::ScanExclusive(op) => combined(op, &shares[..member]),
        Collective::Shuffle => {
            let asked = shares[member].and_then(|own| shares[own.asked_member as usize % shares.len()]);
            asked.ok_or("a shuffle asks a member who takes no part")?.value
        }
        Collective::Ballot => {
            shares.iter().rev().fold(0, |bits, share| bits << 1 | share.map_or(0, |share| share.value & 1))
        }
    })
}
