//! Which values need C variables.
//!
//! An address is rarely wanted as a vector: a contiguous access needs lane 0, and a gather does better to compute each
//! lane's address from a vector of indices, or from none. Leaving such vectors out saves gcc much time.

use epicl_ir::*;
use epicl_workgroup::{Analysis, Check, Gather, Lanes, Pattern, Version};

/// The most operations that are repeated for each lane.
const EXPANSION_LIMIT: u32 = 10;

#[derive(Clone, Copy)]
struct Expansion {
    operations: u32,
    /// The vectors from which lanes are taken.
    vectors: u32,
}

pub struct Demand {
    needed: Table<Value, bool>,
    runs: Table<Inst, bool>,
    expansions: Table<Value, Option<Expansion>>,
}

/// Whether an instruction with lanes is a loop over them.
pub fn is_lane_by_lane(version: &Version, instruction: &Instruction) -> bool {
    match instruction.op {
        Op::Binary(..) => version.lacks_wide_form(instruction),
        Op::InSpace(_) | Op::Atomic(..) | Op::Call(_) | Op::Copy { .. } | Op::Fill(_) => true,
        _ => false,
    }
}

impl Demand {
    pub fn needs(&self, value: Value) -> bool {
        self.needed[value]
    }

    pub fn runs(&self, inst: Inst) -> bool {
        self.runs[inst]
    }

    /// Whether one lane of this varying value is computed from its operands' lanes.
    pub fn expands(&self, value: Value) -> bool {
        self.expansions[value].is_some()
    }

    /// The values that the expression for one lane of `value` reads.
    pub fn leaves(&self, function: &Function, value: Value, found: &mut Vec<Value>) {
        match function.producer(value).filter(|_| self.expands(value)) {
            Some(producer) => producer.args.iter().for_each(|&arg| self.leaves(function, arg, found)),
            None => found.push(value),
        }
    }

    pub fn of(function: &Function, version: Option<&Version>, pointer_bytes: u32) -> Self {
        let analysis = version.and_then(|version| version.analysis.as_ref());
        let order = Cfg::of(function).order;
        let mut demand = Self {
            needed: function.values.table(false),
            runs: function.insts.table(false),
            expansions: function.values.table(None),
        };
        let mut incoming = function.values.table(Vec::new());
        let (mut values, mut insts) = (Vec::new(), Vec::new());
        values.extend(version.iter().flat_map(|version| version.packs.of_value.keys()));
        for &block in &order {
            for &inst in &function.blocks[block].insts {
                let instruction = &function.insts[inst];
                let is_quiet =
                    instruction.op.is_pure() || matches!(instruction.op, Op::Load(access) if !access.volatile);
                insts.extend((!is_quiet).then_some(inst));
                if let (Some(analysis), &[result]) = (analysis, &instruction.results[..]) {
                    demand.expansions[result] = demand.expansion(function, analysis, instruction, pointer_bytes);
                }
            }
            let terminator = &function.blocks[block].terminator;
            values.extend(terminator.operands());
            for edge in terminator.edges() {
                function.blocks[edge.target]
                    .params
                    .iter()
                    .zip(&edge.args)
                    .for_each(|(&param, &arg)| incoming[param].push(arg));
            }
        }
        while !(values.is_empty() && insts.is_empty()) {
            while let Some(value) = values.pop() {
                demand.needed[value] = true;
                values.append(&mut incoming[value]);
                if let Def::Inst(inst) = function.def(value) {
                    insts.push(inst);
                }
            }
            while let Some(inst) = insts.pop() {
                if !std::mem::replace(&mut demand.runs[inst], true) {
                    demand.operands(function, version, inst, &mut values);
                }
            }
        }
        demand
    }

    fn expansion(
        &self,
        function: &Function,
        analysis: &Analysis,
        instruction: &Instruction,
        pointer_bytes: u32,
    ) -> Option<Expansion> {
        use BinaryOp::*;
        let result = instruction.results[0];
        let is_cheap = match instruction.op {
            Op::PtrAdd | Op::Binary(Add | Sub | Mul | Shl, _) => true,
            Op::Convert(Conversion::SExt | Conversion::ZExt | Conversion::Narrow | Conversion::Bitcast) => {
                let from = function.ty(instruction.args[0]);
                from != Type::Bool && !from.is_float() && !function.ty(result).is_float()
            }
            _ => false,
        };
        let mut total = Expansion { operations: 1, vectors: 0 };
        for &arg in instruction.args.iter().filter(|&&arg| analysis.shapes[arg].lanes == Lanes::Varying) {
            let part = self.expansions[arg].unwrap_or(Expansion { operations: 0, vectors: 1 });
            total = Expansion { operations: total.operations + part.operations, vectors: total.vectors + part.vectors };
        }
        let is_address_sized = function.ty(result).bytes(pointer_bytes) == pointer_bytes;
        let pays = total.operations <= EXPANSION_LIMIT && total.vectors <= u32::from(is_address_sized);
        (is_cheap && pays && analysis.shapes[result].lanes == Lanes::Varying).then_some(total)
    }

    fn operands(&self, function: &Function, version: Option<&Version>, inst: Inst, found: &mut Vec<Value>) {
        let instruction = &function.insts[inst];
        let Some(version @ Version { analysis: Some(analysis), .. }) = version else {
            return found.extend(&instruction.args);
        };
        let pattern = analysis.patterns.get(&inst);
        if pattern.is_some() || is_lane_by_lane(version, instruction) {
            instruction.args.iter().for_each(|&arg| self.leaves(function, arg, found));
        } else {
            found.extend(&instruction.args);
        }
        found.extend(instruction.args.iter().skip(1).filter(|_| pattern.is_some()));
        found.extend(analysis.across_rows.get(&inst).map(|step| step.value));
        found.extend(analysis.rooms.get(&inst).map(|room| room.index));
        found.extend(
            analysis.leaping.get(&inst).into_iter().flatten().flat_map(|progress| [progress.counter, progress.limit]),
        );
        match pattern {
            Some(Pattern::Contiguous { start, checks } | Pattern::Spaced { start, checks, .. }) => {
                found.extend(start.iter().map(|term| term.value));
                found.extend(checks.iter().map(|&(Check::NoWrap { value, .. } | Check::Counts(value))| value));
            }
            Some(Pattern::Scattered(Some(Gather { base, index, .. }))) => {
                found.extend(base.iter().chain(index).map(|term| term.value))
            }
            Some(Pattern::Window { array, index }) => found.extend(array.iter().map(|term| term.value).chain([*index])),
            _ => {}
        }
    }
}
