//! Calls of the check runtime, and the places and texts that its reports name.

use epicl_abi::check::{ITEM_BYTES, PLACE_SHIFT, PLACES, Report};
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// A type in the runtime's prototypes.
#[derive(Clone, Copy)]
enum Scalar {
    Pointer,
    Uint,
    Ulong,
    Size,
}

use Scalar::*;

/// The functions that the kernel calls: the name after `__check_`, the parameters and the result.
const FUNCTIONS: &[(&str, &[Scalar], Option<Scalar>)] = &[
    ("begin", &[Pointer, Pointer, Pointer, Pointer, Ulong], Some(Uint)),
    ("end", &[Pointer], None),
    ("argument", &[Pointer, Uint], Some(Pointer)),
    ("variable", &[Pointer, Pointer, Size, Uint, Uint, Uint, Uint], None),
    ("private", &[Pointer, Pointer, Size, Uint, Pointer], None),
    ("load", &[Pointer, Uint, Pointer, Pointer], Some(Ulong)),
    ("loaded", &[Pointer], Some(Ulong)),
    ("store", &[Pointer, Uint, Pointer, Pointer, Ulong, Ulong], None),
    ("copy", &[Pointer, Uint, Pointer, Pointer, Uint, Pointer, Pointer, Size], None),
    ("fill", &[Pointer, Uint, Pointer, Pointer, Uint, Size], None),
    ("atomic", &[Pointer, Uint, Pointer, Pointer, Uint, Uint, Uint, Ulong, Ulong], Some(Uint)),
    ("refuse", &[Pointer, Uint, Uint, Size, Size], None),
    ("undefined", &[Pointer, Uint, Uint], None),
    ("subscript", &[Pointer, Uint, Size, Size], None),
    ("pixel", &[Pointer, Uint, Uint, Uint, Uint, Uint, Uint, Uint], None),
    ("fence", &[Pointer, Uint, Uint, Uint, Uint], None),
    ("arrive", &[Pointer, Uint, Uint, Uint, Uint], None),
    ("depart", &[Pointer, Uint], None),
    ("sub_group_barrier", &[Pointer, Uint, Uint, Uint], None),
    ("async_copy", &[Pointer, Uint, Pointer, Pointer, Size, Size, Size, Size, Pointer], Some(Pointer)),
    ("transfer", &[Pointer, Uint, Pointer, Pointer, Pointer, Pointer, Size, Size, Size, Size], None),
    ("wait", &[Pointer, Uint, Uint, Pointer], None),
];

fn declarations(pointer_bytes: u32) -> impl Iterator<Item = (&'static str, Function)> {
    let describe = move |scalar: &Scalar| match scalar {
        Pointer => ("generic void*", Type::Ptr),
        Uint => ("uint", Type::I32),
        Size if pointer_bytes == 4 => ("uint", Type::I32),
        Ulong | Size => ("ulong", Type::I64),
    };
    FUNCTIONS.iter().map(move |&(name, params, result)| {
        let (names, types): (Vec<_>, _) = params.iter().map(describe).unzip();
        let returns = result.iter().map(|result| describe(result).1).collect();
        (name, Function::declare(format!("__check_{name}({})", names.join(",")), Linkage::Builtin, types, returns))
    })
}

/// A kernel that is to be checked needs this before its built-ins are linked in.
pub fn declare_check_runtime(module: &mut Module) {
    declarations(module.pointer_bytes).for_each(|(_, function)| _ = module.functions.push(function));
}

/// Whether this is a part of the runtime that belongs in its callers. Some parts have queries that only the entry may.
pub fn is_inlined(function: &Function) -> bool {
    !function.is_declaration() && function.name.starts_with("__") && function.inlining != Inlining::Never
}

pub struct Runtime<'m> {
    pub module: &'m mut Module,
    functions: FxHashMap<&'static str, FuncId>,
    /// The work-item's state.
    pub item: Value,
    /// The numbers of files and lines, from 1.
    places: FxHashMap<(u16, u32), u32>,
    /// Two `u32` for each place.
    place_bytes: Vec<u8>,
    texts: FxHashMap<String, u32>,
    text_bytes: Vec<u8>,
}

impl<'m> Runtime<'m> {
    /// `None` if the module lacks the runtime.
    pub fn new(module: &'m mut Module, entry: &mut Function) -> Option<Self> {
        let find = |(name, wanted): (_, Function)| {
            let is_it = |function: &Function| {
                (&function.name, &function.params, &function.returns) == (&wanted.name, &wanted.params, &wanted.returns)
            };
            Some((name, module.functions.iter().rfind(|(_, function)| is_it(function))?.0))
        };
        let functions = declarations(module.pointer_bytes).map(find).collect::<Option<_>>()?;
        let (item, places, texts) = (entry.add_slot(ITEM_BYTES, 8), FxHashMap::default(), FxHashMap::default());
        Some(Self { module, functions, item, places, place_bytes: vec![0; 8], texts, text_bytes: vec![0] })
    }

    /// Integers are extended or cut to fit the parameters.
    pub fn call_plainly(&self, builder: &mut Builder, name: &str, args: &[Value]) -> Values {
        let id = self.functions[name];
        let Function { params, returns, .. } = &self.module.functions[id];
        let args: Vec<_> = args.iter().zip(params).map(|(&arg, &ty)| builder.resize(arg, false, ty)).collect();
        builder.push(Op::Call(id), &args, returns)
    }

    /// Passes the work-item's state first.
    pub fn call(&self, builder: &mut Builder, name: &str, args: &[Value]) -> Values {
        self.call_plainly(builder, name, &[&[self.item], args].concat())
    }

    /// Passes the work-item's state and the builder's place first.
    pub fn call_here(&mut self, builder: &mut Builder, name: &str, args: &[Value]) -> Values {
        let how = self.how(builder, 0);
        self.call(builder, name, &[&[how], args].concat())
    }

    /// `bits`, with the builder's place.
    pub fn how(&mut self, builder: &mut Builder, bits: u32) -> Value {
        let Location { file, line, .. } = builder.location;
        let next = self.places.len() as u32 + 1;
        if next < PLACES && !self.places.contains_key(&(file, line)) {
            let name = self.module.files.get(usize::from(file)).cloned().unwrap_or_default();
            let name = self.text(&name);
            self.place_bytes.extend([line, name].map(u32::to_le_bytes).as_flattened());
            self.places.insert((file, line), next);
        }
        let place = self.places.get(&(file, line)).copied().unwrap_or(0);
        builder.constant(Type::I32, (bits | place << PLACE_SHIFT).into())
    }

    /// Where as much of the end of `text` starts as a report holds.
    pub fn text(&mut self, text: &str) -> u32 {
        *self.texts.entry(text.into()).or_insert_with(|| {
            let (start, room) = (self.text_bytes.len(), size_of_val(&Report::default().name));
            self.text_bytes.extend(&text.as_bytes()[text.len().saturating_sub(room)..]);
            self.text_bytes.push(0);
            start as u32
        })
    }

    pub fn add_global(&mut self, space: AddressSpace, bytes: Vec<u8>) -> GlobalId {
        let (name, linkage, size, relocations) = ("check".into(), Linkage::Internal, bytes.len() as u64, Vec::new());
        self.module.globals.push(Global { name, linkage, space, size, align: 8, bytes, relocations })
    }

    /// The addresses of the places and of the texts, once all are known.
    pub fn tables(&mut self, function: &mut Function) -> [Value; 2] {
        [std::mem::take(&mut self.place_bytes), std::mem::take(&mut self.text_bytes)]
            .map(|bytes| function.intern(Type::Ptr, Def::Global(self.add_global(AddressSpace::Constant, bytes))))
    }
}
