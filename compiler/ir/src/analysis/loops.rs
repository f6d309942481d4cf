//! Natural loops and their nesting.

use crate::{Arena, Block, Cfg, Dominators, Table, id_type};

id_type!(LoopId, "loop");

pub struct Loop {
    pub header: Block,
    pub parent: Option<LoopId>,
    /// In reverse postorder, with those of inner loops.
    pub blocks: Vec<Block>,
    /// The blocks that jump back to the header, once per edge.
    pub latches: Vec<Block>,
}

pub struct Loops {
    /// An inner loop comes before the loops around it.
    pub all: Arena<LoopId, Loop>,
    pub innermost: Table<Block, Option<LoopId>>,
    /// Whether every cycle is a natural loop.
    pub reducible: bool,
}

impl Loops {
    pub fn of(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut all = Arena::<LoopId, Loop>::default();
        let mut innermost = cfg.predecessors.table(None);
        let mut reducible = true;
        for &header in cfg.order.iter().rev() {
            let backward = cfg.predecessors[header].iter().filter(|&&from| cfg.position(from) >= cfg.position(header));
            let (latches, others): (Vec<_>, Vec<_>) = backward.partition(|&&from| dominators.dominates(header, from));
            reducible &= others.is_empty();
            if latches.is_empty() {
                continue;
            }
            let mut work = latches.clone();
            let id = all.push(Loop { header, parent: None, blocks: Vec::new(), latches });
            innermost[header] = Some(id);
            while let Some(block) = work.pop() {
                let Some(mut inner) = innermost[block] else {
                    innermost[block] = Some(id);
                    work.extend(&cfg.predecessors[block]);
                    continue;
                };
                while let Some(parent) = all[inner].parent {
                    inner = parent;
                }
                if inner != id {
                    all[inner].parent = Some(id);
                    work.extend(&cfg.predecessors[all[inner].header]);
                }
            }
        }
        for &block in &cfg.order {
            let mut around = innermost[block];
            while let Some(id) = around {
                all[id].blocks.push(block);
                around = all[id].parent;
            }
        }
        Self { all, innermost, reducible }
    }

    /// The loops around `block`, innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost[block], |&id| self.all[id].parent)
    }

    pub fn contains(&self, id: LoopId, block: Block) -> bool {
        self.around(block).any(|around| around == id)
    }

    /// The loop that `block` is the header of.
    pub fn headed_by(&self, block: Block) -> Option<LoopId> {
        self.innermost[block].filter(|&id| self.all[id].header == block)
    }
}
