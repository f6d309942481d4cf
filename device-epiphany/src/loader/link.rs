//! Puts sections at their addresses, and applies their relocations.

use super::ObjectError;
use super::layout::{Layout, Place};
use super::object::{Relocatable, Section, Symbol};
use epicl_chip::encode::{self, with_immediate};

/// A branch reaches 16 MB, which is not from SRAM to DRAM. Such a one goes to a jump through a register.
pub const VENEER_BYTES: u32 = 12;
/// The ABI reserves r28 to r31, so no compiler uses them.
const VENEER_REGISTER: u8 = 28;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    ShortBranch,
    Branch,
    High,
    Low,
}

impl Kind {
    /// From the `R_EPIPHANY_*` numbers that compilers use.
    pub fn of(number: u32) -> Option<Self> {
        Some(match number {
            3 => Self::Word,
            7 => Self::ShortBranch,
            8 => Self::Branch,
            9 => Self::High,
            10 => Self::Low,
            _ => return None,
        })
    }
}

/// What the workspace starts with.
pub struct Image {
    pub bytes: Vec<u8>,
    pub entry: u32,
}

fn address(symbol: Symbol, sections: &[u32]) -> u32 {
    symbol.section.map_or(0, |section| sections[section]).wrapping_add(symbol.offset)
}

/// The section's bytes and veneers, for it at `start` and all sections at `addresses`.
pub fn relocate(section: &Section, start: u32, addresses: &[u32]) -> Result<Vec<u8>, ObjectError> {
    let mut bytes = section.bytes.clone();
    bytes.resize(section.veneers_offset() as usize, 0);
    for &target in &section.far_targets {
        let target = address(target, addresses);
        let veneer = encode::set(VENEER_REGISTER, target).into_iter().chain([encode::jump(VENEER_REGISTER)]);
        bytes.extend(veneer.flat_map(u32::to_le_bytes));
    }
    for relocation in &section.relocations {
        let length = if relocation.kind == Kind::ShortBranch { 2 } else { 4 };
        let place = bytes.get_mut(relocation.offset..).and_then(|rest| rest.get_mut(..length));
        let place = place.ok_or(ObjectError::Damaged)?;
        let old = place.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        let target = address(relocation.target, addresses);
        let branch = |target: u32| {
            let halfwords = target.wrapping_sub(start + relocation.offset as u32) as i32 >> 1;
            let limit = 1 << (8 * length - 9);
            (-limit..limit).contains(&halfwords).then_some(old & 0xFF | (halfwords as u32) << 8)
        };
        let through_veneer = || {
            let index = section.far_targets.iter().position(|&far| far == relocation.target)?;
            branch(start + section.veneers_offset() + VENEER_BYTES * index as u32)
        };
        let new = match relocation.kind {
            Kind::Word => target,
            Kind::High => with_immediate(old, target >> 16),
            Kind::Low => with_immediate(old, target),
            Kind::Branch | Kind::ShortBranch => branch(target).or_else(through_veneer).ok_or(ObjectError::FarBranch)?,
        };
        place.copy_from_slice(&new.to_le_bytes()[..length]);
    }
    Ok(bytes)
}

pub fn link(object: &Relocatable, layout: &Layout, workspace: u32) -> Result<Image, ObjectError> {
    let object = layout.code(object);
    let addresses: Vec<_> = layout.sections.iter().map(|place| place.address(workspace)).collect();
    let mut bytes = vec![0; layout.spill_start as usize];
    for index in Relocatable::ENTRY..addresses.len() {
        let (Place::Sram(offset) | Place::Dram(offset)) = layout.sections[index];
        let section = relocate(&object.sections[index], addresses[index], &addresses)?;
        bytes[offset as usize..][..section.len()].copy_from_slice(&section);
    }
    Ok(Image { bytes, entry: address(object.entry, &addresses) })
}
