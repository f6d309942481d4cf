//! Makes the code take its streams' bases and strides from parameters, and stop between the strips of a loop.

use super::linear::{Atom, Rising};
use super::streams::Site;
use super::traffic::{Parameter, Scale, Traffic};
use crate::origins::{argument_offset, split_constant};
use crate::protocol::{BLOCK_TO, DESCRIPTOR, STRIP_PARAMETER, STRIP_SPAN_PARAMETER};
use epicl_abi::launch::field;
use epicl_ir::*;
use std::collections::BTreeMap;

/// A loop of the kernel.
pub struct Shape {
    pub header: Block,
    pub latches: Vec<Block>,
    pub rising: Option<Rising>,
}

/// Appends an argument to each edge that leads to the header.
fn pass(function: &mut Function, cfg: &Cfg, header: Block, mut value: impl FnMut(&mut Function, Block) -> Value) {
    let mut sources = cfg.predecessors[header].clone();
    sources.dedup();
    for from in sources {
        let value = value(function, from);
        let edges = function.blocks[from].terminator.edges_mut().iter_mut();
        edges.filter(|edge| edge.target == header).for_each(|edge| edge.args.push(value));
    }
}

fn add_counter(function: &mut Function, cfg: &Cfg, shape: &Shape) -> Value {
    let counter = function.add_param(shape.header, Type::I32);
    pass(function, cfg, shape.header, |function, from| {
        let mut builder = Builder::new(function, from, 4);
        let [zero, one] = [0, 1].map(|number| builder.size(number));
        if shape.latches.contains(&from) { builder.binary(BinaryOp::Add, counter, one) } else { zero }
    });
    counter
}

/// Every pass takes the argument block for constant. So a parameter that changes during a call is reached by way of the
/// dispatcher's own record of where the block is, and read as `local` memory.
fn load_parameter(builder: &mut Builder, traffic: &Traffic, parameter: Parameter, ty: Type, changes: bool) -> Value {
    let (offset, constant) = (traffic.parameters_offset + 4 * parameter, Access::new(AddressSpace::Constant, 4));
    if !changes {
        let block = builder.query(Query::Arguments, 0);
        let address = builder.offset(block, offset.into());
        return builder.load(ty, address, constant);
    }
    let record = builder.constant(Type::Ptr, (DESCRIPTOR + BLOCK_TO).into());
    let launch = builder.load(Type::Ptr, record, constant);
    let address = builder.offset(launch, (field::ARGUMENTS + offset).into());
    builder.load(ty, address, Access::new(AddressSpace::Local, 4))
}

/// The parameter that [`load_parameter`] reads at this address.
pub fn parameter_at(function: &Function, traffic: &Traffic, address: Value) -> Option<Parameter> {
    let changing = || {
        let (launch, offset) = split_constant(function, address);
        let load = function.producer(launch).filter(|inst| matches!(inst.op, Op::Load(_)))?;
        (function.as_const(load.args[0])? == u64::from(DESCRIPTOR + BLOCK_TO))
            .then_some(offset as u32)?
            .checked_sub(field::ARGUMENTS)
    };
    Some(argument_offset(function, address).or_else(changing)?.checked_sub(traffic.parameters_offset)? / 4)
}

/// Puts a loop over strips around the loop, and gives the block in which a strip has just become current:
///
/// ```text
/// outer(variables, strip):  barrier; if (the current strip != strip) advance(strip)
/// ready:                    end = the strip's end or the bound; goto header(variables)
/// header(variables):        if (variable < end) body; else if (variable < bound) goto outer(variables, strip + 1)
/// ```
fn cut_into_strips(
    function: &mut Function,
    cfg: &Cfg,
    traffic: &Traffic,
    shape: &Shape,
    rising: Rising,
    advance: Op,
) -> Block {
    let Rising { variable, predicate, bound, staying_edge } = rising;
    let [outer, stale, ready, after] = [(); 4].map(|()| function.add_block());
    let variables = function.blocks[shape.header].params.clone();
    let copies: Vec<_> = variables.iter().map(|&value| function.add_param(outer, function.ty(value))).collect();
    let (strip, zero) = (function.add_param(outer, Type::I32), function.constant(Type::I32, 0));
    for &from in cfg.predecessors[shape.header].iter().filter(|from| !shape.latches.contains(from)) {
        for edge in function.blocks[from].terminator.edges_mut().iter_mut().filter(|edge| edge.target == shape.header) {
            edge.target = outer;
            edge.args.push(zero);
        }
    }
    let first = copies[variables.iter().take_while(|&&value| value != variable).count()];
    let edges = function.blocks[shape.header].terminator.edges().to_vec();
    let mut builder = Builder { location: function.blocks[shape.header].location, ..Builder::new(function, outer, 4) };

    builder.push(Op::Barrier, &[], &[]);
    let current = load_parameter(&mut builder, traffic, STRIP_PARAMETER, Type::I32, true);
    let is_stale = builder.compare(Predicate::Ne, current, strip);
    builder.terminate(Terminator::Branch(is_stale, [stale.into(), ready.into()]));
    builder.block = stale;
    builder.push(advance, &[strip], &[]);
    builder.terminate(Terminator::Jump(ready.into()));

    builder.block = ready;
    let span = load_parameter(&mut builder, traffic, STRIP_SPAN_PARAMETER, Type::I32, false);
    let (runs, left) = (builder.compare(predicate, first, bound), builder.binary(BinaryOp::Sub, bound, first));
    let (is_long, short) = (builder.compare(Predicate::UGt, left, span), builder.binary(BinaryOp::Add, first, span));
    let stops_short = builder.binary(BinaryOp::And, runs, is_long);
    let end = builder.select(stops_short, short, bound);
    builder.terminate(Terminator::Jump(Edge { target: shape.header, args: copies }));

    builder.block = shape.header;
    let stays = builder.compare(predicate, variable, end);
    builder.terminate(Terminator::Branch(stays, [edges[staying_edge].clone(), after.into()]));
    builder.block = after;
    let (goes_on, one) = (builder.compare(predicate, variable, bound), builder.size(1));
    let args = variables.into_iter().chain([builder.binary(BinaryOp::Add, strip, one)]).collect();
    builder.terminate(Terminator::Branch(goes_on, [Edge { target: outer, args }, edges[1 - staying_edge].clone()]));
    ready
}

/// `advance` is the call that moves on to a strip, if the code is to have them.
pub fn rewrite(function: &mut Function, traffic: &Traffic, shapes: &[Shape], sites: &[Site], advance: Option<Op>) {
    let cfg = Cfg::of(function);
    let counters: Vec<_> = shapes.iter().map(|shape| add_counter(function, &cfg, shape)).collect();
    let shape = traffic.strip_loop.map(|number| &shapes[usize::from(number)]);
    let ready = shape
        .zip(advance)
        .and_then(|(shape, advance)| Some(cut_into_strips(function, &cfg, traffic, shape, shape.rising?, advance)));

    let mut parameters = BTreeMap::new();
    for stream in &traffic.streams {
        let home = ready.filter(|_| traffic.follows_strips(stream));
        let block = home.unwrap_or(Function::ENTRY);
        let rest = std::mem::take(&mut function.blocks[block].insts);
        let bases = stream.places.iter().map(|place| (place.parameter, Type::Ptr));
        for (parameter, ty) in bases.chain(stream.strides.iter().map(|&(_, parameter)| (parameter, Type::I32))) {
            let mut builder = Builder::new(function, block, 4);
            parameters.insert(parameter, load_parameter(&mut builder, traffic, parameter, ty, home.is_some()));
        }
        function.blocks[block].insts.extend(rest);
    }

    for site in sites {
        let Ok((stream, place)) = site.home else { continue };
        let (strides, place) = (&traffic.streams[stream].strides, &traffic.streams[stream].places[place]);
        let insts = &mut function.blocks[site.block].insts;
        let rest = insts.split_off(insts.iter().take_while(|&&inst| inst != site.inst).count());
        let mut builder =
            Builder { location: function.insts[site.inst].location, ..Builder::new(function, site.block, 4) };
        // What changes least comes first, so that it can leave the loops and be shared between work-items.
        let mut terms: Vec<_> = site.form.terms.iter().zip(&place.terms).collect();
        terms.sort_by_key(|(_, (term, _))| term.varies().pace());
        let mut address = parameters[&place.parameter];
        for (&(atom, _), &(_, scale)) in terms {
            let value = match atom {
                Atom::Counter(number) => counters[usize::from(number)],
                Atom::Value(value) if builder.function.ty(value) == Type::Ptr => {
                    builder.convert(Conversion::Bitcast, value, Type::I32)
                }
                Atom::Value(value) => value,
            };
            let factor = match scale {
                Scale::Fixed(step) => builder.size(step as u64),
                Scale::Stride(index) => parameters[&strides[index].1],
            };
            let bytes = builder.binary(BinaryOp::Mul, value, factor);
            address = builder.ptr_add(address, bytes);
        }
        let address = builder.offset(address, site.form.constant as u64);
        function.insts[site.inst].args[site.operand] = address;
        function.blocks[site.block].insts.extend(rest);
    }
}
