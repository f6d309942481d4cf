//! The components that share a register, in code that runs one work-item at a time. Each also has its scalar
//! variable, which gcc drops where nothing reads it.

use crate::body::Body;
use crate::list;
use crate::simd::Simd;
use epicl_ir::*;
use epicl_workgroup::{Pack, Packs};

impl<'a> Body<'a, '_> {
    pub fn packs(&self) -> Option<&'a Packs> {
        self.version.map(|version| &version.packs)
    }

    fn pack_simd(&self, values: &[Value]) -> Simd {
        Simd::new(self.unit.target, values.len() as u32 * self.function.ty(values[0]).bytes(8) / 4)
    }

    pub fn declare_packs(&mut self, text: &mut String) {
        for (index, Pack { values, .. }) in self.packs().iter().flat_map(|packs| &packs.all).enumerate() {
            let simd = self.pack_simd(values);
            self.unit.vector_widths.insert(simd.width);
            put!(text, "{} pack{index};", simd.type_name(self.function.ty(values[0])));
        }
    }

    fn packed(&self, values: &[Value]) -> String {
        match self.packs().and_then(|packs| packs.holding(values)) {
            Some(index) => format!("pack{index}"),
            None => self.pack_simd(values).build(self.function.ty(values[0]), |n| self.scalar(values[n as usize], 0)),
        }
    }

    fn unpack(&mut self, index: usize, values: &[Value]) {
        let copy = |(lane, &value): (usize, &Value)| format!("{} = pack{index}[{lane}];", self.variable(value, 0, 0));
        put!(self.text, "{}", list(values.iter().enumerate(), " ", copy));
    }

    /// The packs among a block's parameters.
    fn param_packs(&self, block: Block) -> Vec<(usize, &'a [Value])> {
        let led_by = |param: &Value| {
            let (packs, &index) = self.packs().and_then(|packs| Some((packs, packs.of_value.get(param)?)))?;
            (packs.all[index].values[0] == *param).then_some((index, &packs.all[index].values[..]))
        };
        self.function.blocks[block].params.iter().filter_map(led_by).collect()
    }

    pub fn unpack_params(&mut self, block: Block) {
        self.param_packs(block).into_iter().for_each(|(index, values)| self.unpack(index, values));
    }

    /// Comes before the scalar parameters change.
    pub fn pass_packs(&mut self, edge: &Edge) {
        let packs = self.param_packs(edge.target);
        if packs.is_empty() {
            return;
        }
        let params = self.function.blocks[edge.target].params.iter();
        let arguments: rustc_hash::FxHashMap<&Value, &Value> = params.zip(&edge.args).collect();
        let reads = list(&packs, " ", |(index, values)| {
            let passed: Vec<Value> = values.iter().map(|param| *arguments[param]).collect();
            format!("__typeof__(pack{index}) next{index} = {};", self.packed(&passed))
        });
        put!(self.text, "{{ {reads} {} }}", list(&packs, " ", |(index, _)| format!("pack{index} = next{index};")));
    }

    pub fn run_pack(&mut self, index: usize, Pack { values, insts, .. }: &Pack) {
        use BinaryOp::*;
        let (function, simd) = (self.function, self.pack_simd(values));
        let (first, ty) = (&function.insts[insts[0]], function.ty(values[0]));
        let operand =
            |n: usize| self.packed(&insts.iter().map(|&inst| function.insts[inst].args[n]).collect::<Vec<_>>());
        let count = || function.as_const(first.args[1]).unwrap_or(0) % u64::from(ty.bits(8));
        let expression = match first.op {
            Op::Store(_) => return put!(self.text, "{}", simd.store(ty, &self.scalar(first.args[0], 0), &operand(1))),
            Op::Load(_) => simd.load(ty, &self.scalar(first.args[0], 0)),
            Op::Unary(op) => simd.unary(op, ty, &operand(0)),
            Op::Binary(Shl, _) => format!("{} << {}", operand(0), count()),
            Op::Binary(LShr, _) => format!("{} >> {}", operand(0), count()),
            Op::Binary(AShr, _) => simd.as_type(ty, &format!("({} >> {})", simd.cast('s', ty, &operand(0)), count())),
            Op::Binary(op, _) => simd.binary(op, ty, &operand(0), &operand(1)),
            Op::Convert(conversion) => simd.convert(conversion, function.ty(first.args[0]), ty, &operand(0)),
            _ => simd.mul_add(ty, &operand(0), &operand(1), &operand(2)),
        };
        put!(self.text, "pack{index} = {expression};");
        self.unpack(index, values);
    }
}
