//! A case as OpenCL C, without what it does not use.

use crate::ast::*;
use crate::job::{Argument, Job, Run};
use std::collections::BTreeSet;
use std::fmt::{Debug, Display};

const LOCK_FUNCTIONS: &str = "\
__attribute__((noinline)) void take_lock(global uint *lock) { while (atomic_xchg(lock, 1)) {} }
__attribute__((noinline)) void release_lock(global uint *lock) { atomic_xchg(lock, 0); }
";

impl Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&snake_case(self.scalar))?;
        if self.lanes > 1 { write!(f, "{}", self.lanes) } else { Ok(()) }
    }
}

fn snake_case(variant: impl Debug) -> String {
    let letter = |c: char| if c.is_uppercase() { format!("_{}", c.to_lowercase()) } else { c.into() };
    format!("{variant:?}").chars().map(letter).collect::<String>()[1..].into()
}

pub fn literal(ty: Type, bits: u64) -> String {
    let signed = crate::reference::integer(ty.scalar, bits);
    let number = match ty.scalar {
        Scalar::Half => format!("(half){:?}f", crate::half::to_real(bits)),
        Scalar::Float => format!("{:?}f", f32::from_bits(bits as u32)),
        Scalar::Double => format!("{:?}", f64::from_bits(bits)),
        Scalar::Int if signed != i32::MIN.into() => format!("{signed}"),
        Scalar::Uint => format!("{bits}u"),
        Scalar::Long if signed != i64::MIN.into() => format!("{signed}L"),
        Scalar::Ulong => format!("{bits}UL"),
        Scalar::Long => "LONG_MIN".into(),
        scalar => format!("({}){signed}", scalar.times(1)),
    };
    match ty.lanes {
        1 if number.starts_with('-') => format!("({number})"),
        1 => number,
        _ => format!("(({ty})({number}))"),
    }
}

/// Also gives the objects behind the job's arguments.
pub fn job(case: &Case) -> (Job, Vec<usize>) {
    let kernel = case.functions.len() - 1;
    let mut printer = Printer { case, uses: vec![Uses::default(); kernel + 1], function: 0 };
    let mut functions: Vec<String> = (0..=kernel).map(|function| printer.function(function)).collect();
    let Uses { objects, callees, .. } = &printer.uses[kernel];
    let mut text = String::from(if functions.concat().contains("take_lock") { LOCK_FUNCTIONS } else { "" });
    for object in objects.iter().map(|&id| &case.objects[id]).filter(|object| object.home == Home::ProgramConstant) {
        text += &format!("{};\n", object.declaration);
    }
    text.extend(callees.iter().chain([&kernel]).map(|&function| std::mem::take(&mut functions[function])));
    let records = case.records.iter().filter(|(name, _)| text.contains(name)).map(|(_, text)| text.as_str());
    let mut source = records.collect::<String>() + &text;
    if source.contains("half") {
        source.insert_str(0, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    }
    source.insert_str(0, "#pragma OPENCL FP_CONTRACT OFF\n");
    let is_argument =
        |object: &&Object| !matches!(object.home, Home::Function(_) | Home::LocalVariable | Home::ProgramConstant);
    let passed: Vec<_> = objects.iter().map(|&id| &case.objects[id]).filter(is_argument).collect();
    let storages: Vec<_> = passed.iter().map(|object| object.storage).collect();
    let run = |launch: &Launch| {
        let argument = |(index, object): (usize, &&Object)| {
            let initial = case.objects[object.storage].initial_in(launch);
            match object.home {
                _ if let Some(first) = storages[..index].iter().position(|&other| other == object.storage) => {
                    Argument::Again(first)
                }
                Home::Buffer => Argument::Buffer(initial),
                Home::Image(image) => Argument::Image(image, initial),
                Home::LocalArgument => Argument::Local(initial.len()),
                _ => Argument::Value(initial),
            }
        };
        Run { launch: launch.clone(), arguments: passed.iter().enumerate().map(argument).collect() }
    };
    let runs = case.launches.iter().map(run).collect();
    (Job { source, is_version_3: case.is_version_3, has_debug_option: case.has_debug_option, runs }, storages)
}

/// The statements `inside`, for one work-item at a time.
fn locked(means: Means, lock: &str, inside: &str) -> String {
    // The atomics of OpenCL C 1.x order no other access, so a lock without fences is a data race.
    let inside = format!("{0} {inside} {0}", "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
    match means {
        Means::LockInCalls => format!("take_lock(&{lock}); {inside} release_lock(&{lock});"),
        _ => format!("while (atomic_xchg(&{lock}, 1)) {{}} {inside} atomic_xchg(&{lock}, 0);"),
    }
}

fn collective_call(among: Among, collective: Collective, value: &str, member: &str) -> String {
    let prefix = snake_case(among);
    match collective {
        Collective::Reduce(op) => format!("{prefix}_reduce_{}({value})", snake_case(op)),
        Collective::ScanInclusive(op) => format!("{prefix}_scan_inclusive_{}({value})", snake_case(op)),
        Collective::ScanExclusive(op) => format!("{prefix}_scan_exclusive_{}({value})", snake_case(op)),
        Collective::Shuffle => format!("sub_group_shuffle({value}, {member} % get_sub_group_size())"),
        Collective::Ballot => format!("sub_group_ballot({value} & 1).x"),
    }
}

/// Of a function and its callees.
#[derive(Clone, Default)]
struct Uses {
    objects: BTreeSet<usize>,
    pointers: BTreeSet<usize>,
    callees: BTreeSet<usize>,
}

struct Printer<'c> {
    case: &'c Case,
    uses: Vec<Uses>,
    function: usize,
}

impl<'c> Printer<'c> {
    fn objects(&self, function: usize, wanted: impl Fn(Home) -> bool) -> impl Iterator<Item = &'c Object> {
        self.uses[function].objects.iter().map(|&id| &self.case.objects[id]).filter(move |object| wanted(object.home))
    }

    /// What a function gets from the kernel.
    fn handed_down(&self, function: usize) -> impl Iterator<Item = &'c Object> {
        self.objects(function, |home| !matches!(home, Home::Function(_) | Home::ProgramConstant))
    }

    fn function(&mut self, id: usize) -> String {
        self.function = id;
        let (case, function) = (self.case, &self.case.functions[id]);
        let body = self.block(&function.body, 1);
        let params: Vec<_> = function.params.iter().map(|&view| &case.objects[case.views[view].object]).collect();
        let head = match function.result.zip(function.pointer) {
            Some((result, pointer)) => {
                let others = self.handed_down(id).chain(params.iter().copied()).map(|o| format!(", {}", o.parameter));
                format!("{}{result} f{id}(private uint *p{pointer}{})", function.attribute, others.collect::<String>())
            }
            None => {
                let size = [0, 1, 2].map(|d| case.launch.local.get(d).unwrap_or(&1).to_string()).join(", ");
                let attribute = format!("__attribute__((reqd_work_group_size({size})))\n");
                let arguments = self.handed_down(id).filter(|object| object.home != Home::LocalVariable);
                let arguments: Vec<_> = arguments.map(|object| object.declaration.as_str()).collect();
                let sub_groups =
                    case.sub_group_size.map(|size| format!("__attribute__((intel_reqd_sub_group_size({size})))\n"));
                format!(
                    "{}{}kernel void test({})",
                    if case.requires_size { &attribute } else { "" },
                    sub_groups.unwrap_or_default(),
                    arguments.join(", ")
                )
            }
        };
        let is_own = |home| home == Home::Function(id) || (home == Home::LocalVariable && function.result.is_none());
        let variables = self.objects(id, is_own).filter(|object| params.iter().all(|param| param.name != object.name));
        let pointers = self.uses[id].pointers.iter().filter(|&&pointer| Some(pointer) != function.pointer);
        let declarations: String = (variables.map(|object| format!("  {};\n", object.declaration)))
            .chain(pointers.map(|&pointer| format!("  {} uint *p{pointer};\n", case.pointers[pointer].space)))
            .collect();
        format!("{head} {{\n{declarations}{body}}}\n")
    }

    fn block(&mut self, body: &[Stmt], depth: usize) -> String {
        body.iter().map(|stmt| format!("{}{}\n", "  ".repeat(depth), self.stmt(stmt, depth))).collect()
    }

    fn stmt(&mut self, stmt: &Stmt, depth: usize) -> String {
        let e: Vec<_> = stmt.exprs.iter().map(|expr| self.expr(expr)).collect();
        let b: Vec<_> = stmt.bodies.iter().map(|body| self.block(body, depth + 1)).collect();
        let indent = "  ".repeat(depth);
        match &stmt.action {
            Action::Assign | Action::Copy(_) => match &stmt.exprs[0] {
                Expr { form: Form::View(view), args, .. } if let Some(text) = &self.case.views[*view].store_text => {
                    format!("{};", text.replace('@', &self.expr(&args[0])).replace('#', &e[1]))
                }
                _ => format!("{} = {};", e[0], e[1]),
            },
            Action::Atomic(op, Means::Builtin) => format!("atomic_{}(&{}, {});", snake_case(op), e[0], e[1]),
            &Action::Atomic(op, means) => {
                let new = match op {
                    Atomic::Add => "old + by",
                    Atomic::Xor => "old ^ by",
                    Atomic::Or => "old | by",
                    Atomic::And => "old & by",
                    Atomic::Min => "min(old, by)",
                    Atomic::Max => "max(old, by)",
                };
                if means != Means::CompareExchange {
                    let update = format!("old = {0}; {0} = {new};", e[0]);
                    return format!("{{ uint by = {}, old; {} }}", e[1], locked(means, &e[2], &update));
                }
                let exchange = format!("seen = atomic_cmpxchg(&{}, old, {new});", e[0]);
                format!("{{ uint by = {}, seen = 0, old; do {{ old = seen; {exchange} }} while (seen != old); }}", e[1])
            }
            &Action::Ticket(means) => locked(means, &e[2], &format!("{} = {}++;", e[0], e[1])),
            &Action::Collective(among, collective) => {
                format!("if ({}) {} = {};", e[3], e[0], collective_call(among, collective, &e[1], &e[2]))
            }
            Action::Fetch(op) => format!("{} = atomic_{}(&{}, {});", e[0], snake_case(op), e[1], e[2]),
            Action::Point(pointer) => format!("{} = &{};", self.pointer(*pointer), e[0]),
            Action::Advance(pointer) => format!("{} += {};", self.pointer(*pointer), e[0]),
            &Action::Call(callee) => {
                let Uses { objects, callees, .. } = self.uses[callee].clone();
                self.uses[self.function].objects.extend(objects);
                self.uses[self.function].callees.extend(callees.into_iter().chain([callee]));
                let args = self.handed_down(callee).map(|object| &object.name).chain(&e[2..]);
                format!("{} = f{callee}(&{}{});", e[0], e[1], args.map(|arg| format!(", {arg}")).collect::<String>())
            }
            Action::Barrier => "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);".into(),
            Action::If if b[1].is_empty() => format!("if ({}) {{\n{}{indent}}}", e[0], b[0]),
            Action::If => format!("if ({}) {{\n{}{indent}}} else {{\n{}{indent}}}", e[0], b[0], b[1]),
            Action::For { pragma } => {
                let pragma = match pragma {
                    None => String::new(),
                    Some(0) => format!("#pragma unroll\n{indent}"),
                    Some(count) => format!("#pragma unroll {count}\n{indent}"),
                };
                format!("{pragma}for (; {}; {}) {{\n{}{indent}}}", e[0], b[1].trim().trim_end_matches(';'), b[0])
            }
            Action::DoWhile => format!("do {{\n{}{indent}}} while ({});", b[0], e[0]),
            Action::Switch(cases) => {
                let labels = cases.iter().map(|case| format!("case {case}")).chain(["default".into()]);
                let arms: String = labels.zip(&b).map(|(label, body)| format!("{indent}{label}:;\n{body}")).collect();
                format!("switch ({}) {{\n{arms}{indent}}}", e[0])
            }
            Action::Break => "break;".into(),
            Action::Continue => "continue;".into(),
            Action::Label(label) => format!("label{label}:;"),
            Action::Goto(label) => format!("goto label{label};"),
            Action::Return => format!("return{};", e.iter().map(|value| format!(" {value}")).collect::<String>()),
        }
    }

    fn pointer(&mut self, pointer: usize) -> String {
        self.uses[self.function].pointers.insert(pointer);
        format!("p{pointer}")
    }

    fn expr(&mut self, expr: &Expr) -> String {
        let a: Vec<_> = expr.args.iter().map(|arg| self.expr(arg)).collect();
        let ty = expr.ty;
        let is_promoted = ty.lanes == 1 && ty.scalar.bytes() < 4 && !ty.scalar.is_float();
        let demoted = |text: String| if is_promoted { format!("(({ty}){text})") } else { text };
        match &expr.form {
            &Form::Constant(bits) => literal(ty, bits),
            Form::Query(query, dimension) => format!("({ty})get_{}({dimension})", snake_case(query)),
            &Form::View(view) => {
                let view = &self.case.views[view];
                self.uses[self.function].objects.insert(view.object);
                view.text.replace('@', a.first().map_or("", |index| index))
            }
            &Form::Pointee(pointer) => format!("{}[{}]", self.pointer(pointer), a[0]),
            Form::Swizzle(lanes) => {
                format!("{}.s{}", a[0], lanes.iter().map(|lane| format!("{lane:x}")).collect::<String>())
            }
            Form::Compose => format!("(({ty})({}))", a.join(", ")),
            Form::Invert => demoted(format!("({}{})", if ty.scalar.is_float() { '-' } else { '~' }, a[0])),
            Form::Not => format!("(!{})", a[0]),
            &Form::Binary(operator) => {
                let signs = "+ - * / % & | ^ << >> == != < <= > >= && ||";
                let sign = signs.split(' ').nth(operator as usize).unwrap_or_default();
                // Promotion to `int` would let these two overflow.
                let widen =
                    if is_promoted && matches!(operator, Operator::Mul | Operator::Shl) { "(uint)" } else { "" };
                demoted(format!("({widen}{} {sign} {})", a[0], a[1]))
            }
            Form::Choice => demoted(format!("({} ? {} : {})", a[0], a[1], a[2])),
            Form::Convert if expr.args[0].ty.scalar.is_float() && !ty.scalar.is_float() => {
                format!("convert_{ty}_sat({})", a[0])
            }
            Form::Saturate => format!("convert_{ty}_sat({})", a[0]),
            Form::Convert if ty.lanes > 1 => format!("convert_{ty}({})", a[0]),
            Form::Convert => format!("({ty}){}", a[0]),
            Form::Reinterpret => format!("as_{ty}({})", a[0]),
            Form::Builtin(builtin) => format!("{}({})", snake_case(builtin), a.join(", ")),
        }
    }
}
