//! The function that writes the fault record, and calls of it.

use epicl_abi::check::{RANGE_BYTES, TEXT_BYTES, UNKNOWN, field};
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// The record's fields. For an unknown object `offset` is the address.
pub struct Fault {
    pub kind: Value,
    pub object: Value,
    pub description: Value,
    pub size: Value,
    pub offset: Value,
    pub length: Value,
}

pub struct Reporter<'m> {
    pub module: &'m mut Module,
    function: FuncId,
    texts: FxHashMap<String, Value>,
}

impl<'m> Reporter<'m> {
    pub fn new(module: &'m mut Module) -> Result<Self, String> {
        let support: Module = source(module).parse()?;
        let function = FuncId::new(module.functions.len());
        support.functions.into_values().for_each(|support| _ = module.functions.push(support));
        Ok(Self { module, function, texts: FxHashMap::default() })
    }

    pub fn add_global(&mut self, builder: &mut Builder, space: AddressSpace, size: u64, bytes: Vec<u8>) -> Value {
        let (name, linkage, relocations) = ("check".into(), Linkage::Internal, Vec::new());
        let id = self.module.globals.push(Global { name, linkage, space, size, align: 4, bytes, relocations });
        builder.function.intern(Type::Ptr, Def::Global(id))
    }

    /// A length byte, then as much of the end of `text` as the record holds.
    pub fn text(&mut self, builder: &mut Builder, text: &str) -> Value {
        if let Some(&known) = self.texts.get(text) {
            return known;
        }
        let tail = &text.as_bytes()[text.len().saturating_sub(TEXT_BYTES as usize - 1)..];
        let bytes = [&[tail.len() as u8], tail].concat();
        let address = self.add_global(builder, AddressSpace::Constant, bytes.len() as u64, bytes);
        self.texts.insert(text.into(), address);
        address
    }

    /// Gives whether the access is sound after all: it is to an unknown object, but in memory that the kernel may use.
    pub fn report(&mut self, builder: &mut Builder, fault: Fault) -> Value {
        let file = self.module.files.get(usize::from(builder.location.file)).cloned().unwrap_or_default();
        let (file, line) = (self.text(builder, &file), builder.constant(Type::I32, builder.location.line.into()));
        let Fault { kind, object, description, size, offset, length } = fault;
        let mut args = vec![kind, object, description, size, offset, length, file, line];
        args.extend([0, 1, 2].map(|dimension| builder.query(Query::GlobalId, dimension)));
        builder.value(Op::Call(self.function), &args, Type::Bool)
    }
}

/// The search of the ranges passes over those that start at 0, which are `local` arguments, unless they are endless.
fn source(module: &Module) -> String {
    let (size, pointer_bytes) = (module.size_type().name(), module.pointer_bytes);
    let variables = module.placed_variables.last().map_or(0, |last| last.offset + last.size);
    let (zext, sext) = if pointer_bytes == 8 { ("bitcast", "bitcast") } else { ("zext", "sext") };
    // Each field takes values of its own, numbered from its offset.
    let number = |offset: u32, conversion: &str, value: &str| {
        let (address, wide) = (1000 + offset, 1001 + offset);
        format!(
            "v{address}:ptr = ptradd v11 {size}:{offset:x}
             v{wide}:i64 = {conversion} {value}
             store.global.8 v{address} v{wide}\n"
        )
    };
    let text = |offset: u32, value: &str| {
        let [address, byte, length, start] = [1000, 1001, 1002, 1003].map(|base| base + offset);
        format!(
            "v{address}:ptr = ptradd v11 {size}:{offset:x}
             v{byte}:i8 = load.constant.1 {value}
             v{length}:{size} = zext v{byte}
             v{start}:ptr = ptradd {value} {size}:1
             copy.global.1.constant.1 v{address} v{start} v{length}\n"
        )
    };
    let record = [
        number(field::OBJECT, "zext", "v1"),
        text(field::VARIABLE, "v2"),
        number(field::OBJECT_BYTES, zext, "v3"),
        number(field::OFFSET, "bitcast", "v32"),
        number(field::ACCESS_BYTES, zext, "v5"),
        text(field::FILE, "v6"),
        number(field::LINE, "zext", "v7"),
        number(field::GLOBAL_ID, zext, "v8"),
        number(field::GLOBAL_ID + 8, zext, "v9"),
        number(field::GLOBAL_ID + 16, zext, "v10"),
    ]
    .concat();
    let (count, first_range) = (field::RANGE_COUNT, field::RANGES);
    format!(
        "module {pointer_bytes}
         function f0 \"report_fault\" internal never (i32 i32 ptr {size} {size} {size} ptr i32 {size} {size} {size}) (bool)
         b0 v0:i32 v1:i32 v2:ptr v3:{size} v4:{size} v5:{size} v6:ptr v7:i32 v8:{size} v9:{size} v10:{size}
           v11:ptr = query.check_table.0
           v12:bool = eq v1 i32:{UNKNOWN:x}
           v13:ptr = ptradd v11 {size}:{count:x}
           v14:i32 = load.global.8 v13
           v15:ptr = ptradd v11 {size}:{first_range:x}
           v16:ptr = query.variables.0
           v17:{size} = bitcast v16
           branch v12 b1(v17 {size}:{variables:x} v15 v14) b4
         b1 v18:{size} v19:{size} v20:ptr v21:i32
           v22:{size} = sub v4 v18
           v23:{size} = sub v19 v22
           v24:bool = ule v22 v19
           v25:bool = ule v5 v23
           v26:bool = and v24 v25
           v45:{size} = not v19
           v46:bool = eq v45 {size}:0
           v47:bool = ne v18 {size}:0
           v48:bool = or v46 v47
           v49:bool = and v26 v48
           branch v49 b6(bool:1) b2
         b2
           v27:bool = eq v21 i32:0
           branch v27 b4 b3
         b3
           v40:{size} = load.global.8 v20
           v41:ptr = ptradd v20 {size}:8
           v42:{size} = load.global.8 v41
           v43:ptr = ptradd v20 {size}:{RANGE_BYTES:x}
           v44:i32 = sub v21 i32:1
           jump b1(v40 v42 v43 v44)
         b4
           v28:i32 = atomic.compare_exchange.global v11 i32:0 v0
           v29:bool = eq v28 i32:0
           branch v29 b5 b6(bool:0)
         b5
           v30:i64 = {zext} v4
           v31:i64 = {sext} v4
           v32:i64 = select v12 v30 v31
           {record}
           jump b6(bool:0)
         b6 v33:bool
           return v33"
    )
}
