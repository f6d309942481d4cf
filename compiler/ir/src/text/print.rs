//! Writes the text form.

use super::{INLININGS, LINKAGES, SPACES, name_of};
use crate::*;
use std::fmt::{Display, Error, Formatter, Result};

fn json(item: &impl serde::Serialize) -> std::result::Result<String, Error> {
    serde_json::to_string(item).map_err(|_| Error)
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(f, "module {}", self.pointer_bytes)?;
        for file in &self.files {
            writeln!(f, "file {}", json(file)?)?;
        }
        for (id, global) in self.globals.iter() {
            let (linkage, space) = (name_of(&LINKAGES, global.linkage), name_of(&SPACES, global.space));
            write!(f, "global {id} {} {linkage} {space} {} {} #", json(&global.name)?, global.size, global.align)?;
            global.bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
            for Relocation { offset, target, addend } in &global.relocations {
                write!(f, " +{offset}:{target}:{addend}")?;
            }
            writeln!(f)?;
        }
        for (id, function) in self.functions.iter() {
            write!(f, "function {id} {function}")?;
        }
        for kernel in &self.kernels {
            writeln!(f, "kernel {} {}", kernel.function, json(&(&kernel.params, &kernel.info))?)?;
        }
        Ok(())
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        Printer { function: self, f, location: Location::default() }.function()
    }
}

struct Printer<'a, 'f> {
    function: &'a Function,
    f: &'a mut Formatter<'f>,
    location: Location,
}

impl Printer<'_, '_> {
    fn function(&mut self) -> Result {
        let function = self.function;
        let (linkage, inlining) = (name_of(&LINKAGES, function.linkage), name_of(&INLININGS, function.inlining));
        write!(self.f, "{} {linkage} {inlining}", json(&function.name)?)?;
        for types in [&function.params, &function.returns] {
            write!(self.f, " ({})", types.iter().map(Type::to_string).collect::<Vec<_>>().join(" "))?;
        }
        self.end_line(function.location)?;
        if function.is_declaration() {
            return Ok(());
        }
        for (id, slot) in function.slots.iter() {
            write!(self.f, "slot {id} {} {}", slot.size, slot.align)?;
            if let Some(variable) = &slot.variable {
                write!(self.f, " {}", json(variable)?)?;
            }
            writeln!(self.f)?;
        }
        Cfg::of(function).order.into_iter().try_for_each(|block| self.block(block))
    }

    fn block(&mut self, block: Block) -> Result {
        let data = &self.function.blocks[block];
        write!(self.f, "{block}")?;
        self.definitions(&data.params)?;
        if let Some(count) = data.unroll {
            write!(self.f, " unroll={count}")?;
        }
        writeln!(self.f, "{}", if data.is_cold { " cold" } else { "" })?;
        for inst in self.function.block_insts(block) {
            self.definitions(&inst.results)?;
            write!(self.f, "{} {}", if inst.results.is_empty() { "" } else { " =" }, inst.op)?;
            self.operands(" ", &inst.args)?;
            self.end_line(inst.location)?;
        }
        let (name, cases): (_, &[u64]) = match &data.terminator {
            Terminator::Jump(_) => (" jump", &[]),
            Terminator::Branch(..) => (" branch", &[]),
            Terminator::Switch { cases, .. } => (" switch", cases),
            Terminator::Return(_) => (" return", &[]),
            Terminator::Unreachable => (" unreachable", &[]),
        };
        self.f.write_str(name)?;
        self.operands(" ", data.terminator.operands())?;
        for (index, edge) in data.terminator.edges().iter().enumerate() {
            if let Some(case) = cases.get(index) {
                write!(self.f, " ={case:x}")?;
            }
            write!(self.f, " {}", edge.target)?;
            if !edge.args.is_empty() {
                self.operands("(", &edge.args)?;
                self.f.write_str(")")?;
            }
        }
        self.end_line(data.location)
    }

    fn definitions(&mut self, values: &[Value]) -> Result {
        values.iter().try_for_each(|&value| write!(self.f, " {value}:{}", self.function.ty(value)))
    }

    fn operands(&mut self, opening: &str, values: &[Value]) -> Result {
        for (index, &value) in values.iter().enumerate() {
            self.f.write_str(if index == 0 { opening } else { " " })?;
            match self.function.def(value) {
                Def::Const(bits) => write!(self.f, "{}:{bits:x}", self.function.ty(value))?,
                Def::Slot(slot) => slot.fmt(self.f)?,
                Def::Global(global) => global.fmt(self.f)?,
                Def::Inst(_) | Def::Param(_) => value.fmt(self.f)?,
            }
        }
        Ok(())
    }

    fn end_line(&mut self, location: Location) -> Result {
        if std::mem::replace(&mut self.location, location) != location {
            write!(self.f, " @{}:{}", location.line, location.column)?;
            if location.file != 0 {
                write!(self.f, ":{}", location.file)?;
            }
        }
        self.f.write_str("\n")
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}.{}{}", name_of(&SPACES, self.space), self.align, if self.volatile { ".volatile" } else { "" })
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(self.name())?;
        match *self {
            Op::Binary(_, NoWrap { signed, unsigned }) => {
                write!(f, "{}{}", if signed { ".nsw" } else { "" }, if unsigned { ".nuw" } else { "" })
            }
            Op::Load(access)
            | Op::Store(access)
            | Op::Fill(access)
            | Op::MaskedLoad(access)
            | Op::MaskedStore(access) => {
                write!(f, ".{access}")
            }
            Op::Gather(access, Indexing { scale, signed }) | Op::Scatter(access, Indexing { scale, signed }) => {
                write!(f, ".{access}.{scale}{}", if signed { "" } else { ".unsigned" })
            }
            Op::Copy { to, from } => write!(f, ".{to}.{from}"),
            Op::Atomic(op, space) => write!(f, ".{}.{}", op.name(), name_of(&SPACES, space)),
            Op::Query(query, dimension) => write!(f, ".{}.{dimension}", query.name()),
            Op::InSpace(space) => write!(f, ".{}", name_of(&SPACES, space)),
            Op::Annotate(annotation) => write!(f, ".{}", annotation.name()),
            Op::Call(callee) => write!(f, ".{callee}"),
            Op::Pin(Some(register)) => write!(f, ".{register}"),
            Op::Vector(VectorOp::Slice { first, step }) => write!(f, ".{first}.{step}"),
            _ => Ok(()),
        }
    }
}
