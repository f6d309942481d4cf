//! Control flow as nested hammocks: pieces with one entry and one exit.
//!
//! A branch belongs to the innermost hammock around it. Where all of a hammock's own branches are uniform, its lanes
//! stay together and it keeps its jumps. Otherwise its members, which are blocks and inner hammocks, run one after
//! another, each under the mask of the lanes that reached it.

use crate::*;
use rustc_hash::{FxHashMap, FxHashSet};

id_type!(HammockId, "h");

pub struct Hammock {
    /// Ends in a branch, or is a loop's preheader.
    pub entry: Block,
    /// The first block after it, which nothing else leads to.
    pub exit: Block,
    pub parent: Option<HammockId>,
    /// Its own blocks and the entries of its inner hammocks, in reverse postorder.
    pub members: Vec<Block>,
}

pub struct Structure {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
    /// An outer one comes before those in it. The first is the function, and has no branch of its own.
    pub hammocks: Arena<HammockId, Hammock>,
    /// The innermost hammock around each block.
    pub owner: Table<Block, HammockId>,
    /// The members that a member dominates directly, within its loop, in an order in which they can run.
    pub followers: Table<Block, Vec<Block>>,
    /// Those that lie outside the loop that dominates them.
    pub after_loop: Table<LoopId, Vec<Block>>,
    /// The copies that carry a value out of a loop, each with the outermost loop that it leaves.
    pub captures: FxHashMap<Inst, LoopId>,
}

impl Structure {
    pub const ROOT: HammockId = HammockId(0);

    pub(crate) fn of(function: &Function, exit: Block) -> Self {
        let cfg = Cfg::of(function);
        let dominators = Dominators::of(&cfg);
        let loops = Loops::of(&cfg, &dominators);
        let after = post_dominators(function, &cfg, exit);
        let mut hammocks = Arena::default();
        hammocks.push(Hammock { entry: Function::ENTRY, exit, parent: None, members: Vec::new() });
        let mut owner = function.blocks.table(Self::ROOT);
        let mut followers = function.blocks.table(Vec::new());
        let mut after_loop = loops.all.table(Vec::new());
        for &block in &cfg.order {
            let around = owner[block];
            hammocks[around].members.push(block);
            if let Some(mut leader) = dominators.parent(block) {
                let mut inner = owner[leader];
                while inner != around {
                    (leader, inner) = (hammocks[inner].entry, hammocks[inner].parent.unwrap_or(around));
                }
                match loops.around(leader).take_while(|&id| !loops.contains(id, block)).last() {
                    Some(left) => after_loop[left].push(block),
                    None => followers[leader].push(block),
                }
            }
            if let Some((blocks, exit)) = hammock_at(function, block, &dominators, &loops, &after) {
                let id = hammocks.push(Hammock { entry: block, exit, parent: Some(around), members: vec![block] });
                blocks.into_iter().for_each(|inside| owner[inside] = id);
            }
        }
        Self { cfg, dominators, loops, hammocks, owner, followers, after_loop, captures: FxHashMap::default() }
    }

    pub fn preheader(&self, id: LoopId) -> Block {
        // Predecessors are in reverse postorder, so the latch is the second.
        self.cfg.predecessors[self.loops.all[id].header][0]
    }

    /// The hammocks around `block`, innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = HammockId> {
        std::iter::successors(Some(self.owner[block]), |&id| self.hammocks[id].parent)
    }

    /// Whether lanes may leave the loops from `block` out to `outermost` at different times.
    pub fn parts_lanes(&self, block: Block, outermost: LoopId, divergent: &Table<HammockId, bool>) -> bool {
        let mut left = self.loops.around(block).take_while(|&id| Some(id) != self.loops.all[outermost].parent);
        left.any(|id| divergent[self.owner[self.preheader(id)]])
    }

    /// Whether lanes may arrive at `block` by different edges or at different times, if its predecessors diverge.
    pub fn is_join(&self, block: Block) -> bool {
        match self.cfg.predecessors[block][..] {
            [] => false,
            [only] => self.loops.innermost[only].is_some_and(|id| !self.loops.contains(id, block)),
            _ => self.loops.headed_by(block).is_none(),
        }
    }
}

/// The blocks from which one of `targets` can be reached, those included.
pub fn reaching(cfg: &Cfg, targets: impl IntoIterator<Item = Block>) -> Table<Block, bool> {
    let mut reaches = cfg.predecessors.table(false);
    let mut work: Vec<Block> = targets.into_iter().collect();
    while let Some(block) = work.pop() {
        if !std::mem::replace(&mut reaches[block], true) {
            work.extend(&cfg.predecessors[block]);
        }
    }
    reaches
}

/// Each block's immediate post-dominator.
pub(crate) fn post_dominators(function: &Function, cfg: &Cfg, exit: Block) -> Table<Block, Option<Block>> {
    // The dominators of a copy of the graph with its edges turned round, whose block 0 leads to the exit.
    let mirror = |block: Block| Block(block.0 + 1);
    let mut reversed = Function::default();
    let start = reversed.add_block();
    reversed.blocks[start].terminator = Terminator::Jump(mirror(exit).into());
    for block in function.blocks.ids() {
        let edges = cfg.predecessors[block].iter().map(|&from| mirror(from).into()).collect();
        let twin = reversed.add_block();
        reversed.blocks[twin].terminator = Terminator::Switch { value: Value(0), cases: Vec::new(), edges };
    }
    let dominators = Dominators::of(&Cfg::of(&reversed));
    function.blocks.ids().map(|block| dominators.parent(mirror(block))?.0.checked_sub(1).map(Block)).collect()
}

/// The blocks and the exit of the hammock that begins at `entry`, if one does. Blocks newer than the analyses lie
/// within inner hammocks' exits.
pub(crate) fn hammock_at(
    function: &Function,
    entry: Block,
    dominators: &Dominators,
    loops: &Loops,
    after: &Table<Block, Option<Block>>,
) -> Option<(Vec<Block>, Block)> {
    let is_old = |block: Block| after.get(block).is_some();
    let mut exit = after[entry]?;
    if let [only] = function.blocks[entry].terminator.edges() {
        let target = Some(only.target).filter(|&target| is_old(target))?;
        let id = loops.headed_by(target).filter(|&id| !loops.contains(id, entry))?;
        while loops.contains(id, exit) {
            exit = after[exit]?;
        }
    }
    let mut blocks = vec![entry];
    let mut seen = FxHashSet::default();
    let mut next = 0;
    while let Some(&block) = blocks.get(next) {
        next += 1;
        for successor in function.successors(block).filter(|&successor| successor != exit) {
            if successor == entry || (is_old(successor) && !dominators.dominates(entry, successor)) {
                return None;
            }
            if seen.insert(successor) {
                blocks.push(successor);
            }
        }
    }
    Some((blocks, exit))
}
