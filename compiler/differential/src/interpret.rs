//! Runs a job's optimised IR directly, which tests the front end and the passes without waiting for gcc.

use crate::fault::Fault;
use crate::job::{Answer, Argument, Job, Results, Run};
use crate::reference::points;
use epicl_abi::{CodegenOptions, Target};
use epicl_ir::*;

const MAX_BLOCKS_RUN: usize = 20_000_000;

pub fn run(job: &Job, target: Target) -> Answer {
    let module = compile(job, target).map_err(|error| Fault::Build(error.to_string()))?;
    job.runs.iter().map(|run| launch(&module, run)).collect()
}

fn launch(module: &Module, run: &Run) -> Result<Results, Fault> {
    let mut machine = Machine { module, memory: vec![0; 256], globals: Table::default(), blocks_run: 0 };
    for global in module.globals.values() {
        let address = machine.allocate(&global.bytes, global.size as usize);
        machine.globals.push(address);
    }
    let info = &module.kernels[0].info;
    let arguments = machine.allocate(&[], info.args_bytes() as usize);
    let mut buffers: Vec<(u64, usize)> = Vec::new();
    for (argument, info) in run.arguments.iter().zip(&info.args) {
        let (address, length) = match argument {
            Argument::Buffer(bytes) => (machine.allocate(bytes, bytes.len()), bytes.len()),
            &Argument::Again(first) => (buffers[first].0, 0),
            &Argument::Local(bytes) => (machine.allocate(&[], bytes), 0),
            Argument::Value(_) => (0, 0),
            Argument::Image(..) => return Err(Fault::NotInterpreted("an image".into())),
        };
        let bytes = if let Argument::Value(bytes) = argument { bytes } else { &address.to_le_bytes()[..] };
        let size = info.size as usize;
        machine.bytes(arguments + u64::from(info.offset), size)?.copy_from_slice(&bytes[..size]);
        buffers.push((address, length));
    }
    let padded = |sizes: &[usize], or| [0, 1, 2].map(|d| sizes.get(d).copied().unwrap_or(or));
    let (global, local, offset) =
        (padded(&run.launch.global, 1), padded(&run.launch.local, 1), padded(&run.launch.offset, 0));
    let groups = [0, 1, 2].map(|d| global[d].div_ceil(local[d]));
    let heap = machine.memory.len();
    for group in points(groups) {
        let size = [0, 1, 2].map(|d| local[d].min(global[d] - group[d] * local[d]));
        let item = |id: [usize; 3]| {
            let global_id = [0, 1, 2].map(|d| offset[d] + group[d] * local[d] + id[d]);
            let ids = [global_id, id, group, global, size, local, groups, offset];
            (Item { ids, arguments }, machine.frame(module.kernels[0].function, &[]))
        };
        let mut items: Vec<_> = points(size).map(item).collect();
        while !items.is_empty() {
            for (item, mut frame) in std::mem::take(&mut items) {
                if machine.resume(&item, &mut frame)?.is_none() {
                    items.push((item, frame));
                }
            }
        }
        machine.memory.truncate(heap);
    }
    buffers.into_iter().map(|(address, length)| Ok(machine.bytes(address, length)?.to_vec())).collect()
}

/// The program also passes through the text form.
pub fn compile(job: &Job, target: Target) -> Result<Module, Box<dyn std::error::Error>> {
    let (version, debug) = (if job.is_version_3 { 300 } else { 120 }, job.has_debug_option);
    let options = epicl_clc::Options { version, debug, ..Default::default() };
    let compiled =
        epicl_clc::compile(job.source.as_bytes(), &options, target, &epicl_clc::NoFiles, &epicl_builtins::Library);
    let program = compiled.module.ok_or(compiled.log)?;
    verify(&program)?;
    let mut module = epicl_passes::isolate(&program.to_string().parse()?, "test", target);
    epicl_builtins::link(&mut module, target)?;
    verify(&module)?;
    epicl_passes::optimise_verifying(&mut module, target, &CodegenOptions { debug, ..Default::default() })?;
    verify(&module)?;
    Ok(module)
}

struct Item {
    /// By [`Query`] and dimension.
    ids: [[usize; 3]; 8],
    arguments: u64,
}

struct Frame<'m> {
    function: &'m Function,
    values: Table<Value, u64>,
    block: Block,
    next: usize,
}

struct Machine<'m> {
    module: &'m Module,
    memory: Vec<u8>,
    globals: Table<GlobalId, u64>,
    blocks_run: usize,
}

impl<'m> Machine<'m> {
    fn allocate(&mut self, first_bytes: &[u8], size: usize) -> u64 {
        let address = self.memory.len().next_multiple_of(128);
        self.memory.resize(address + size, 0);
        self.memory[address..][..first_bytes.len()].copy_from_slice(first_bytes);
        address as u64
    }

    fn bytes(&mut self, address: u64, length: usize) -> Result<&mut [u8], Fault> {
        let rest = self.memory.get_mut(address as usize..).and_then(|rest| rest.get_mut(..length));
        rest.ok_or(Fault::WildAccess(address))
    }

    fn load(&mut self, address: u64, ty: Type) -> Result<u64, Fault> {
        let bytes = self.bytes(address, ty.bytes(self.module.pointer_bytes) as usize)?;
        Ok(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    fn store(&mut self, address: u64, ty: Type, bits: u64) -> Result<u64, Fault> {
        let length = ty.bytes(self.module.pointer_bytes) as usize;
        self.bytes(address, length)?.copy_from_slice(&bits.to_le_bytes()[..length]);
        Ok(0)
    }

    fn frame(&mut self, function: FuncId, args: &[u64]) -> Frame<'m> {
        let function = &self.module.functions[function];
        let initial = |data: &ValueData| match data.def {
            Def::Const(bits) => bits,
            Def::Slot(slot) => self.allocate(&[], function.slots[slot].size as usize),
            Def::Global(global) => self.globals[global],
            _ => 0,
        };
        let mut values: Table<Value, u64> = function.values.values().map(initial).collect();
        function.blocks[Function::ENTRY].params.iter().zip(args).for_each(|(&param, &arg)| values[param] = arg);
        Frame { function, values, block: Function::ENTRY, next: 0 }
    }

    /// Gives the results, or `None` at a barrier.
    fn resume(&mut self, item: &Item, frame: &mut Frame) -> Result<Option<Vec<u64>>, Fault> {
        let (function, mut args) = (frame.function, Vec::new());
        while self.blocks_run < MAX_BLOCKS_RUN {
            self.blocks_run += 1;
            let block = &function.blocks[frame.block];
            while let Some(inst) = block.insts.get(frame.next).map(|&inst| &function.insts[inst]) {
                frame.next += 1;
                args.clear();
                args.extend(inst.args.iter().map(|&arg| frame.values[arg]));
                match inst.op {
                    Op::Barrier => return Ok(None),
                    Op::Call(callee) => {
                        let (heap, mut inner) = (self.memory.len(), self.frame(callee, &args));
                        let results = self.resume(item, &mut inner)?.ok_or(Fault::InnerBarrier)?;
                        inst.results.iter().zip(results).for_each(|(&result, bits)| frame.values[result] = bits);
                        self.memory.truncate(heap);
                    }
                    _ => {
                        let bits = self.execute(item, function, inst, &args)?;
                        inst.results.iter().for_each(|&result| frame.values[result] = bits);
                    }
                }
            }
            let operands: Vec<_> = block.terminator.operands().iter().map(|&value| frame.values[value]).collect();
            let edge = match &block.terminator {
                Terminator::Jump(edge) => edge,
                Terminator::Branch(_, edges) => &edges[usize::from(operands[0] == 0)],
                Terminator::Switch { cases, edges, .. } => {
                    &edges[cases.iter().position(|&case| case == operands[0]).unwrap_or(cases.len())]
                }
                Terminator::Return(_) => return Ok(Some(operands)),
                Terminator::Unreachable => return Err(Fault::Unreachable),
            };
            args.clear();
            args.extend(edge.args.iter().map(|&arg| frame.values[arg]));
            function.blocks[edge.target].params.iter().zip(&args).for_each(|(&param, &arg)| frame.values[param] = arg);
            (frame.block, frame.next) = (edge.target, 0);
        }
        Err(Fault::Endless)
    }

    fn execute(&mut self, item: &Item, function: &Function, inst: &Instruction, args: &[u64]) -> Result<u64, Fault> {
        let pointer_bytes = self.module.pointer_bytes;
        let ty = inst.results.first().or(inst.args.last()).map_or(Type::Bool, |&value| function.ty(value));
        let evaluate = |op, args: &[u64], from| epicl_passes::evaluate(op, args, from, ty).unwrap_or(0);
        Ok(match inst.op {
            Op::Load(access) | Op::Store(access) if !args[0].is_multiple_of(access.align.into()) => {
                return Err(Fault::Misaligned(inst.op.to_string()));
            }
            Op::Load(_) => self.load(args[0], ty)?,
            Op::Store(_) => self.store(args[0], ty, args[1])?,
            Op::Copy { .. } | Op::Fill(_) => {
                let length = args[2] as usize;
                let is_fill = matches!(inst.op, Op::Fill(_));
                let bytes = if is_fill { vec![args[1] as u8; length] } else { self.bytes(args[1], length)?.to_vec() };
                self.bytes(args[0], length)?.copy_from_slice(&bytes);
                0
            }
            Op::Atomic(op, _) => {
                let old = self.load(args[0], ty)?;
                let new = match (op, BinaryOp::from_name(op.name())) {
                    (_, Some(op)) => evaluate(Op::Binary(op, NoWrap::NONE), &[old, args[1]], ty),
                    (AtomicOp::Store | AtomicOp::Exchange, _) => args[1],
                    (AtomicOp::CompareExchange, _) if old == args[1] => args[2],
                    _ => old,
                };
                self.store(args[0], ty, new).map(|_| old)?
            }
            Op::PtrAdd => args[0].wrapping_add(args[1]) & u64::MAX >> (64 - 8 * pointer_bytes),
            Op::Query(query, dimension) if query.has_dimension() => item.ids[query as usize][dimension as usize] as u64,
            Op::Query(Query::Arguments, _) => item.arguments,
            Op::Query(Query::LocalArguments, _) | Op::Fence => 0,
            Op::Query(..) | Op::InSpace(_) => return Err(Fault::NotInterpreted(inst.op.to_string())),
            op => evaluate(op, args, function.ty(inst.args[0])),
        })
    }
}
