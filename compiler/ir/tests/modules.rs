//! The text form, the verifier, linking and the layout of variables.

use epicl_ir::*;

const SAMPLE: &str = r#"module 8
file "a \"b\".cl"
file "other.h"
global g0 "table" internal constant 16 8 #01ff +8:g1:-4
global g1 "count" export global 4 4 #
function f0 "add" import auto (i32 f64) (i32 ptr)
function f1 "scale" export never (ptr f32) () @3:1
slot s0 16 4 {"name":"x","ty":{"Float":{"bytes":4}}}
b0 v0:ptr v1:f32
 v2:f32 = load.global.4 v0 @4:9
 v3:bool = flt v2 f32:3f800000
 branch v3 b1(v2) b1(v1)
b1 v5:f32 unroll=1
 store.global.4.volatile v0 v5 @5:2:1
 copy.private.4.constant.8 s0 g0 i64:10
 v9:i32 v10:ptr = call.f0 i32:1 f64:0
 v13:i32 = add.nsw.nuw v9 i32:ffffffff
 v15:i32 = atomic.compare_exchange.generic v10 v9 v13
 switch v15 =1f b1(v1) b2
b2
 return
"#;

fn parse(text: &str) -> Module {
    text.parse().unwrap()
}

#[test]
fn the_text_form_reads_back() {
    let mut module = parse(SAMPLE);
    assert_eq!(module.to_string(), SAMPLE);
    let arg =
        epicl_abi::ArgInfo { kind: epicl_abi::ArgKind::Value, offset: 0, size: 12, source: None, max_bytes: None };
    let info = epicl_abi::KernelInfo { name: "scale".into(), args: vec![arg], ..Default::default() };
    module.kernels.push(Kernel { function: FuncId(1), params: vec![ParamSource::Load(0), ParamSource::Load(8)], info });
    assert_eq!(verify(&module), Ok(()));
    assert_eq!(parse(&module.to_string()), module);
    module.kernels[0].params[1] = ParamSource::Load(12);
    assert!(verify(&module).unwrap_err().to_string().contains("does not match its argument"));
}

#[test]
fn the_verifier_names_what_is_wrong() {
    for (right, wrong, complaint) in [
        ("flt v2", "slt v2", "cannot take"),
        ("flt v2", "flt v5", "does not dominate"),
        ("b1(v2)", "b1(v3)", "do not match the parameters"),
        ("b1(v1) b2", "b0(v0 v1) b2", "jumps to the entry"),
        ("=1f b1(v1)", "=1f b1(v1) =1f b2", "repeated"),
        ("s0 g0", "s1 g0", "out of range"),
        ("s0 g0", "s0 g2", "out of range"),
        ("i32:1 ", "i32:100000000 ", "out of range"),
        ("call.f0", "call.f2", "callee does not exist"),
        ("f64:0", "f32:0", "signature"),
        ("load.global.4", "load.global.3", "cannot take"),
        ("@5:2:1", "@5:2:2", "file does not exist"),
        ("+8:g1", "+9:g1", "relocation"),
        (" return", " return v9", "wrong result types"),
        ("\"add\" import", "\"add(); x\" native", "not C's"),
    ] {
        let error = verify(&parse(&SAMPLE.replacen(right, wrong, 1))).expect_err(wrong);
        assert!(error.to_string().contains(complaint), "{wrong}: {error}");
    }
}

#[test]
fn damaged_text_is_refused_or_sound() {
    let mut refused = 0;
    for (at, _) in SAMPLE.char_indices() {
        for filler in ["", "0", "9", " ", "\n", "(", "é", "99999999999999999999"] {
            match format!("{}{filler}{}", &SAMPLE[..at], &SAMPLE[at + 1..]).parse::<Module>() {
                Ok(module) if verify(&module).is_ok() => assert_eq!(verify(&parse(&module.to_string())), Ok(())),
                _ => refused += 1,
            }
        }
    }
    assert!(refused > 5 * SAMPLE.len());
}

fn unit(file: &str, functions: &[(&str, &str, Option<&str>)]) -> Module {
    let mut text = format!("module 8\nfile \"{file}\"\n");
    for (index, (name, linkage, body)) in functions.iter().enumerate() {
        text += &format!("function f{index} \"{name}\" {linkage} auto () () @{}:1\n", index + 1);
        text.extend(body.map(|body| format!("b0\n{body}\n return\n")));
    }
    parse(&text)
}

fn with_kernel(mut module: Module) -> Module {
    module.kernels.push(Kernel { function: FuncId(0), params: Vec::new(), info: Default::default() });
    module
}

#[test]
fn linking_resolves_imports_and_prefers_exports() {
    let main = with_kernel(unit(
        "main.cl",
        &[("k", "export", Some("call.f1 @7:3")), ("f", "import", None), ("s", "internal", Some(""))],
    ));
    assert_eq!(check_resolved(&main).unwrap_err().to_string(), "main.cl:7:3: error: undefined function 'f'");
    let weak = unit("weak.cl", &[("f", "weak", Some("")), ("s", "internal", Some("")), ("f", "builtin", None)]);
    let strong = unit("strong.cl", &[("k", "import", None), ("f", "export", Some("call.f0 @9:5"))]);
    let linked = link([main.clone(), weak.clone(), weak.clone()]).unwrap();
    assert_eq!((linked.functions.len(), check_resolved(&linked)), (6, Ok(())));
    let linked = link([main, weak, strong.clone()]).unwrap();
    assert_eq!(verify(&linked), Ok(()));
    assert!(
        check_resolved(&linked).unwrap_err().to_string().starts_with("strong.cl:9:5: error: recursive call of 'k'")
    );
    assert_eq!(link([linked, strong]).unwrap_err().to_string(), "strong.cl:2:1: error: 'f' is defined more than once");
    let other_type = parse("module 8\nfunction f0 \"add\" import auto () ()");
    assert!(link([parse(SAMPLE), other_type]).unwrap_err().to_string().contains("conflicting types"));
}

#[test]
fn constants_linked_to_variables_join_their_block() {
    let module = parse(
        "module 4
         global g0 \"alone\" export constant 4 4 #09
         global g1 \"target\" export constant 2 2 #0708
         global g2 \"pointer\" export global 4 4 #00 +0:g1:1
         global g3 \"to_pointer\" export constant 8 8 # +4:g2:0",
    );
    let block = VariableBlock::of(&module);
    assert_eq!(block.offsets.values().copied().collect::<Vec<_>>(), [None, Some(0), Some(4), Some(8)]);
    assert_eq!((block.align, block.image(0x100)), (8, vec![7, 8, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 4, 1, 0, 0]));
}

#[test]
fn static_memory_follows_the_deepest_calls() {
    let module = with_kernel(parse(
        "module 8
         global g0 \"used\" internal local 100 4 #
         global g1 \"unused\" internal local 50 4 #
         function f0 \"k\" export auto () ()\nslot s0 8 4\nb0\ncall.f1\ncall.f2\nreturn
         function f1 \"small\" export auto () ()\nslot s0 16 4\nb0\nstore.local.4 g0 i32:0\nreturn
         function f2 \"large\" export auto () ()\nslot s0 64 4\nb0\nreturn",
    ));
    assert_eq!(StaticMemory::of(&module, &module.kernels[0]), StaticMemory { local_bytes: 100, private_bytes: 72 });
}
