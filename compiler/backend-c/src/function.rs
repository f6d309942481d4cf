//! One function: a variable for each value, a label for each block, and a statement for each instruction.

use crate::debug::{self, Names, Symbols};
use crate::names::{constant, list, type_name};
use crate::scalar::Scalars;
use crate::variables::Variables;
use crate::{fibre, vector};
use epicl_abi::Target;
use epicl_ir::*;

/// In instructions. The last step of gcc's register allocator takes time in the square of a block's length.
const LONGEST_BLOCK: u32 = 3000;

#[derive(Clone, Default)]
pub struct Callee {
    pub name: String,
    pub returns: String,
}

pub struct Printer<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub id: FuncId,
    pub target: Target,
    pub symbols: Symbols,
    pub callees: &'a Table<FuncId, Callee>,
    pub text: &'a mut String,
}

/// No function of the user's is both internal and without a place.
pub fn is_fibre(function: &Function) -> bool {
    function.name == epicl_abi::launch::fibre::START
        && function.linkage == Linkage::Internal
        && function.location.line == 0
        && function.inlining == Inlining::Never
}

impl Printer<'_> {
    /// `names` has those that are taken.
    pub fn function(&mut self, names: Names, linkage: &str) {
        let (function, order) = (self.function, Cfg::of(self.function).order);
        let Callee { name, returns } = &self.callees[self.id];
        let apart = format!("{linkage} __attribute__((noinline, noclone))");
        let attributes = match function.inlining {
            _ if self.is_entry() && self.symbols == Symbols::Lines => "static",
            _ if self.is_entry() => "__attribute__((visibility(\"default\")))",
            Inlining::Always if !self.is_debugged() => "static inline __attribute__((always_inline))",
            _ => &apart,
        };
        let variables =
            Variables::new(function, &order, names, self.target, self.module.pointer_bytes, self.is_debugged());
        let here = match self.symbols {
            Symbols::None => String::new(),
            _ if function.location.line == 0 || self.is_entry() => "#line 1 \"<entry>\"\n".into(),
            _ => debug::line_directive(self.module, function.location),
        };
        // At the end of every scope, gcc's parser walks all that the function's outermost one has declared.
        let (open, close) = if self.is_debugged() { ("{", "}") } else { ("{{", "}}") };
        put!(self.text, "{here}{attributes} {returns} {name}({}) {open}", variables.params(&here));
        *self.text += &variables.declarations(&here);
        if is_fibre(function) {
            put!(self.text, "{}", fibre::outermost(self.target));
        }
        for block in order {
            put!(self.text, "{block}:;");
            for (instruction, count) in function.block_insts(block).zip(1..) {
                self.instruction(instruction);
                if count % LONGEST_BLOCK == 0 {
                    put!(self.text, "__asm__ goto(\"\" : : : : {block}_{count}); {block}_{count}:;");
                }
            }
            self.line(function.blocks[block].location);
            self.terminator(&function.blocks[block].terminator);
        }
        put!(self.text, "{close}");
    }

    fn is_entry(&self) -> bool {
        self.id == self.module.kernels[0].function
    }

    pub fn is_debugged(&self) -> bool {
        self.symbols == Symbols::Variables
    }

    fn line(&mut self, location: Location) {
        if self.symbols != Symbols::None {
            *self.text += &debug::line_directive(self.module, location);
        }
    }

    fn value(&self, value: Value) -> String {
        match self.function.def(value) {
            Def::Const(bits) => constant(self.function.ty(value), bits),
            Def::Slot(slot) => format!("epicl_{slot}"),
            Def::Global(global) => format!("((ptr)&epicl_{global})"),
            Def::Inst(_) | Def::Param(_) => value.to_string(),
        }
    }

    fn instruction(&mut self, Instruction { op, args, results, location }: &Instruction) {
        self.line(*location);
        let (function, scalars) =
            (self.function, Scalars { target: self.target, pointer_bytes: self.module.pointer_bytes });
        let texts: Vec<String> = args.iter().map(|&arg| self.value(arg)).collect();
        let ty = |value: Option<&Value>| value.map_or(Type::Bool, |&value| function.ty(value));
        // A debugger reads variables from memory.
        let place = |ty, access: Access| {
            scalars.place(
                ty,
                Access {
                    volatile: access.volatile || (self.is_debugged() && access.space == AddressSpace::Private),
                    ..access
                },
                &texts[0],
            )
        };
        let expression = match *op {
            // The header is missing where the kernel needs none.
            Op::Call(callee) if is_fibre(&self.module.functions[callee]) => {
                let header = texts.get(1).map_or("0", String::as_str);
                format!("{}({}, (void *){}, {header})", fibre::RESUME, self.callees[callee].name, texts[0])
            }
            Op::Call(callee) => format!("{}({})", self.callees[callee].name, texts.join(", ")),
            Op::Load(access) => place(ty(results.first()), access),
            Op::Store(access) => format!("{} = {}", place(ty(args.last()), access), texts[1]),
            _ if args.iter().chain(results).any(|&value| function.ty(value).is_vector()) => {
                let operands: Vec<(String, Type)> = match op {
                    Op::Vector(VectorOp::Shuffle) => {
                        let places = list(&args[2..], ",", |&place| function.as_const(place).unwrap_or(0).to_string());
                        vec![
                            (texts[0].clone(), function.ty(args[0])),
                            (texts[1].clone(), function.ty(args[1])),
                            (places, Type::I32),
                        ]
                    }
                    _ => texts.into_iter().zip(args.iter().map(|&arg| function.ty(arg))).collect(),
                };
                vector::expression(self.target, *op, &operands, ty(results.first()))
            }
            _ if results.is_empty() => scalars.statement(*op, &texts, ty(args.last())),
            _ => scalars.expression(*op, &texts, ty(args.first()), ty(results.first())),
        };
        match (&results[..], op) {
            ([result], _) => put!(self.text, "{result} = {expression};"),
            ([_, ..], Op::Call(callee)) => {
                let copies =
                    list(results.iter().zip(0..), " ", |(result, n)| format!("{result} = epicl_results.r{n};"));
                put!(self.text, "{{ {} epicl_results = {expression}; {copies} }}", self.callees[*callee].returns);
            }
            _ => put!(self.text, "{expression};"),
        }
    }

    /// All parameters are set at once.
    fn edge(&self, Edge { target, args }: &Edge) -> String {
        let params = &self.function.blocks[*target].params;
        let moves: Vec<(&Value, &Value)> = params.iter().zip(args).filter(|(param, arg)| param != arg).collect();
        if moves.iter().any(|(_, arg)| self.function.def(**arg) == Def::Param(*target)) {
            let reads = list(&moves, " ", |&(&param, &arg)| {
                format!("{} epicl_{param} = {};", type_name(self.function.ty(param)), self.value(arg))
            });
            return format!(
                "{{ {reads} {} goto {target}; }}",
                list(&moves, " ", |(param, _)| format!("{param} = epicl_{param};"))
            );
        }
        if moves.is_empty() {
            return format!("goto {target};");
        }
        format!("{{ {}goto {target}; }}", list(&moves, "", |&(param, &arg)| format!("{param} = {}; ", self.value(arg))))
    }

    fn terminator(&mut self, terminator: &Terminator) {
        let returns = &self.callees[self.id].returns;
        let statement = match terminator {
            Terminator::Jump(edge) => self.edge(edge),
            Terminator::Branch(condition, edges @ [yes, no]) => {
                let condition = match edges.each_ref().map(|edge| self.function.blocks[edge.target].is_cold) {
                    [true, false] => format!("__builtin_expect({}, 0)", self.value(*condition)),
                    [false, true] => format!("__builtin_expect({}, 1)", self.value(*condition)),
                    _ => self.value(*condition),
                };
                // The empty statement keeps gcc from making a select of a branch that is nearly never taken.
                let [yes, no] = [yes, no].map(|edge| match self.function.blocks[edge.target].is_cold {
                    true => format!("{{ __asm__ volatile(\"\"); {} }}", self.edge(edge)),
                    false => self.edge(edge),
                });
                format!("if ({condition}) {yes} else {no}")
            }
            Terminator::Switch { value, cases, edges } => {
                let label = |index: usize| cases.get(index).map_or("default".into(), |case| format!("case {case}ull"));
                format!(
                    "switch ({}) {{\n{}\n}}",
                    self.value(*value),
                    list(edges.iter().enumerate(), "\n", |(index, edge)| format!(
                        "{}: {}",
                        label(index),
                        self.edge(edge)
                    ))
                )
            }
            // The caller may use SSE, which is slow while the upper halves of the registers hold anything.
            Terminator::Return(_) if self.is_entry() && self.target.lanes() > 4 => {
                "__builtin_ia32_vzeroupper(); return;".into()
            }
            _ if self.function.returns.is_empty() => "return;".into(),
            Terminator::Return(values) if values.len() == 1 => format!("return {};", self.value(values[0])),
            Terminator::Return(values) => {
                format!("return ({returns}){{{}}};", list(values, ", ", |&value| self.value(value)))
            }
            Terminator::Unreachable => format!("return ({returns}){{0}};"),
        };
        put!(self.text, "{statement}");
    }
}
