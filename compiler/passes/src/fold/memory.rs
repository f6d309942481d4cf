//! Loads whose value is at hand: from a constant, from an earlier load or from a store.
//!
//! Private, global and local memory each have a version, which every write replaces. A version that a plain store made
//! remembers the one before, so that a load can look past stores to other bytes.

use super::Folder;
use crate::address;
use crate::writes::{ALL_KINDS, Kinds, kind, written_by, written_in_loops};
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// How many stores a load looks past.
const MAX_STORES_PASSED: usize = 32;

type Version = usize;
const UNCHANGING: Version = 0;

#[derive(Clone, Copy)]
struct Store {
    address: Value,
    value: Value,
    before: Version,
}

pub struct Memory {
    versions: Vec<Option<Store>>,
    current: [Version; 3],
    at_exit: Table<Block, [Version; 3]>,
    written_in_loop: Table<LoopId, Kinds>,
    loaded: FxHashMap<(Value, Type, Version), (Value, Block)>,
}

impl Memory {
    pub fn new(function: &Function, cfg: &Cfg, loops: &Loops) -> Self {
        let written_in_loop = written_in_loops(function, cfg, loops);
        let at_exit = function.blocks.table([UNCHANGING; 3]);
        Self { versions: vec![None], current: [UNCHANGING; 3], at_exit, written_in_loop, loaded: FxHashMap::default() }
    }

    pub fn enter(&mut self, block: Block, arrivals: &[(Block, usize)], closes_cycle: bool, loops: &Loops) {
        let Some(&(first, _)) = arrivals.first() else { return self.forget(ALL_KINDS) };
        self.current = self.at_exit[first];
        let mut changed = match loops.headed_by(block) {
            _ if !closes_cycle => 0,
            Some(id) if loops.reducible => self.written_in_loop[id],
            _ => ALL_KINDS,
        };
        for &(source, _) in arrivals {
            (0..3)
                .filter(|&kind| self.at_exit[source][kind] != self.current[kind])
                .for_each(|kind| changed |= 1 << kind);
        }
        self.forget(changed);
    }

    pub fn leave(&mut self, block: Block) {
        self.at_exit[block] = self.current;
    }

    fn forget(&mut self, kinds: Kinds) {
        (0..3).filter(|kind| kinds & 1 << kind != 0).for_each(|kind| self.advance(kind, None));
    }

    fn advance(&mut self, kind: usize, store: Option<Store>) {
        self.current[kind] = self.versions.len();
        self.versions.push(store);
    }
}

impl Folder<'_> {
    /// Notes what an impure instruction does to memory. Gives the value of a load that need not happen.
    pub(super) fn effect(&mut self, op: Op, args: &[Value], result: Option<Value>) -> Option<Value> {
        match (op, args, result) {
            (Op::Load(access), &[address], Some(result)) if !access.volatile => {
                let ty = self.function.ty(result);
                return self.load_constant(address, ty).or_else(|| self.load_again(access.space, address, result));
            }
            (Op::Store(Access { space, volatile: false, .. }), &[address, value], _)
                if let Some(kind) = kind(space) =>
            {
                self.memory.advance(kind, Some(Store { address, value, before: self.memory.current[kind] }));
            }
            _ => self.memory.forget(written_by(op)),
        }
        None
    }

    fn load_again(&mut self, space: AddressSpace, address: Value, result: Value) -> Option<Value> {
        let ty = self.function.ty(result);
        let newest = if space == AddressSpace::Constant { UNCHANGING } else { self.memory.current[kind(space)?] };
        let (bytes, mut version) = (ty.bytes(self.pointer_bytes), newest);
        for _ in 0..MAX_STORES_PASSED {
            if let Some(&(value, block)) = self.memory.loaded.get(&(address, ty, version))
                && self.dominators.dominates(block, self.block)
            {
                return Some(value);
            }
            let Some(store) = self.memory.versions[version] else { break };
            let stored_bytes = self.function.ty(store.value).bytes(self.pointer_bytes);
            if store.address == address && stored_bytes == bytes {
                return Some(self.convert(Conversion::Bitcast, store.value, ty));
            }
            if !address::are_disjoint(self.function, (address, bytes), (store.address, stored_bytes)) {
                break;
            }
            version = store.before;
        }
        self.memory.loaded.insert((address, ty, newest), (result, self.block));
        None
    }

    fn load_constant(&mut self, address: Value, ty: Type) -> Option<Value> {
        let (base, offset) = address::split_constant(self.function, address);
        let Def::Global(id) = self.function.def(base) else { return None };
        let global = self.globals?.get(id).filter(|global| global.space == AddressSpace::Constant)?;
        let start = u64::try_from(offset).ok()?;
        let end = Some(start + u64::from(ty.bytes(self.pointer_bytes))).filter(|&end| end <= global.size)?;
        let width = u64::from(self.pointer_bytes);
        if let Some(relocation) = global.relocations.iter().find(|r| r.offset < end && start < r.offset + width) {
            (ty == Type::Ptr && relocation.offset == start).then_some(())?;
            let target = self.function.intern(Type::Ptr, Def::Global(relocation.target));
            let addend = self.constant(Type::int(self.pointer_bytes), relocation.addend as u64);
            return Some(self.ptr_add(target, addend));
        }
        let byte = |place: u64| u64::from(global.bytes.get(place as usize).copied().unwrap_or(0));
        Some(self.constant(ty, (start..end).rev().fold(0, |bits, place| bits << 8 | byte(place))))
    }
}
