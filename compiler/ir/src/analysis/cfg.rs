//! The shape of a function's control flow: order, predecessors and dominators.

use crate::{Block, Function, Table};

pub struct Cfg {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    /// Each reachable predecessor, once per edge.
    pub predecessors: Table<Block, Vec<Block>>,
    position: Table<Block, u32>,
}

impl Cfg {
    pub fn of(function: &Function) -> Self {
        let mut seen = function.blocks.table(false);
        let mut order = Vec::new();
        let mut stack = vec![(Function::ENTRY, 0)];
        seen[Function::ENTRY] = true;
        while let Some((block, visited)) = stack.pop() {
            // Last edge first, which leaves the blocks in the order of the source.
            match function.blocks[block].terminator.edges().iter().nth_back(visited) {
                Some(edge) => {
                    stack.push((block, visited + 1));
                    if !std::mem::replace(&mut seen[edge.target], true) {
                        stack.push((edge.target, 0));
                    }
                }
                None => order.push(block),
            }
        }
        order.reverse();
        let mut position = function.blocks.table(u32::MAX);
        let mut predecessors = function.blocks.table(Vec::new());
        for (index, &block) in order.iter().enumerate() {
            position[block] = index as u32;
            function.successors(block).for_each(|successor| predecessors[successor].push(block));
        }
        Self { order, predecessors, position }
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.position[block] != u32::MAX
    }

    /// The index in [`Cfg::order`].
    pub fn position(&self, block: Block) -> u32 {
        self.position[block]
    }
}

/// By the iteration of Cooper, Harvey and Kennedy.
pub struct Dominators {
    parent: Table<Block, Option<Block>>,
    /// In reverse postorder.
    pub children: Table<Block, Vec<Block>>,
    /// A block's number in a preorder walk of the tree, and the size of its subtree.
    span: Table<Block, (u32, u32)>,
}

impl Dominators {
    pub fn of(cfg: &Cfg) -> Self {
        let mut parent = cfg.position.table(None::<Block>);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &cfg.order[1..] {
                let meet = |mut a: Block, mut b: Block| {
                    while a != b {
                        let later = if cfg.position[a] > cfg.position[b] { &mut a } else { &mut b };
                        *later = parent[*later].unwrap_or(Function::ENTRY);
                    }
                    a
                };
                let known = cfg.predecessors[block].iter().rev().copied();
                let found = known.filter(|&p| p == Function::ENTRY || parent[p].is_some()).reduce(meet);
                changed |= std::mem::replace(&mut parent[block], found) != found;
            }
        }
        let mut children = parent.table(Vec::new());
        let mut span = parent.table((0, 1));
        for &block in cfg.order.iter().rev() {
            if let Some(parent) = parent[block] {
                span[parent].1 += span[block].1;
            }
        }
        let mut next_number = parent.table(1);
        for &block in &cfg.order {
            if let Some(parent) = parent[block] {
                children[parent].push(block);
                span[block].0 = next_number[parent];
                next_number[parent] += span[block].1;
                next_number[block] = span[block].0 + 1;
            }
        }
        Self { parent, children, span }
    }

    /// The immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parent[block]
    }

    /// For reachable blocks. A block dominates itself.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let (start, size) = self.span[a];
        (start..start + size).contains(&self.span[b].0)
    }
}
