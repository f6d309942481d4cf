//! Makes machine code right when its stack or scratch is in DRAM, where a load may pass the store before it.
//!
//! The compiler's own spills are out of the IR's reach, so this puts a call after every store instruction. The routine
//! waits until the store has landed, if it left the core. That also keeps doublewords from forming a burst.

use super::link::Kind;
use super::object::{Relocatable, Relocation, Section, Symbol};
use epicl_chip::{Instruction, LINK_REGISTER, Op, encode};

/// Where the routine takes the store's base, its index and the caller's link. No compiler uses these registers.
const BASE: u8 = 29;
const INDEX: u8 = 30;
const LINK: u8 = 31;

fn is_branch(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Branch | Op::BranchAndLink)
}

fn adds_index(store: &Instruction) -> bool {
    store.op == Op::StoreIndexed && store.imm == 1
}

/// Others stay as they are, which spares libgcc's computed jumps.
fn needs_rewriting(index: usize, section: &Section) -> bool {
    index != Relocatable::RESIDENT && section.is_code && section.instructions().any(|(_, it)| it.is_store())
}

/// The old and the new offset of each instruction.
fn moves(section: &Section) -> Vec<(u32, u32)> {
    let mut end = 0;
    let placed = section.instructions().map(|(offset, instruction)| {
        let start = end;
        end += if is_branch(&instruction) { 4 } else { u32::from(instruction.length) };
        end += if instruction.is_store() { 12 + 4 * u32::from(adds_index(&instruction)) } else { 0 };
        (offset as u32, start)
    });
    placed.collect()
}

fn moved(moves: &[(u32, u32)], offset: u32) -> u32 {
    let before = moves[..moves.partition_point(|&(old, _)| old <= offset)].last();
    before.map_or(offset, |(old, new)| new.wrapping_add(offset - old))
}

/// `routines` are the addresses of the routine for a plain store, and for one that adds an index.
pub fn rewrite(sections: &[Section], entry: Symbol, routines: [u32; 2]) -> (Vec<Section>, Symbol) {
    let all = sections.iter().enumerate();
    let moves: Vec<_> =
        all.clone().map(|(index, it)| if needs_rewriting(index, it) { moves(it) } else { vec![] }).collect();
    let follow = |symbol: Symbol| match symbol.section {
        Some(section) => Symbol { offset: moved(&moves[section], symbol.offset), ..symbol },
        None => symbol,
    };
    let rewritten = all.map(|(index, old)| {
        let mut new = Section { relocations: Vec::new(), far_targets: Vec::new(), ..old.clone() };
        let is_rewritten = !moves[index].is_empty();
        if is_rewritten {
            write_code(&mut new, index, old, &moves[index], routines);
        }
        for &Relocation { offset, kind, target } in &old.relocations {
            let kind = if is_rewritten && kind == Kind::ShortBranch { Kind::Branch } else { kind };
            let offset = moved(&moves[index], offset as u32) as usize;
            new.add(index, Relocation { offset, kind, target: follow(target) });
        }
        new
    });
    (rewritten.collect(), follow(entry))
}

fn write_code(new: &mut Section, index: usize, old: &Section, moves: &[(u32, u32)], routines: [u32; 2]) {
    let put = |new: &mut Section, word: u32| new.bytes.extend(word.to_le_bytes());
    new.bytes.clear();
    for (offset, instruction) in old.instructions() {
        if is_branch(&instruction) {
            let target = moved(moves, (offset as u32).wrapping_add(instruction.imm));
            put(new, encode::branch(instruction.rm, target.wrapping_sub(new.bytes.len() as u32)));
            continue;
        }
        if instruction.is_store() {
            put(new, encode::copy(BASE, instruction.rn));
        }
        if adds_index(&instruction) {
            put(new, encode::copy(INDEX, instruction.rm));
        }
        new.bytes.extend(old.bytes[offset..].iter().take(instruction.length.into()));
        if instruction.is_store() {
            put(new, encode::copy(LINK, LINK_REGISTER));
            let target = Symbol { section: None, offset: routines[usize::from(adds_index(&instruction))] };
            new.add(index, Relocation { offset: new.bytes.len(), kind: Kind::Branch, target });
            put(new, encode::branch(encode::AND_LINK, 0));
        }
    }
}
