//! Instructions and declarations that clang does not write.

use crate::tools::{Sketch, assemble};
use epicl_tests::cl::*;
use epicl_tests::*;

fn results(device: &Device, program: Program, count: usize) -> Vec<i32> {
    let out = device.zeros(count);
    program.build("").kernel("test").args(&[&out]).run(&[1], &[]);
    out.read()
}

/// `expected` names each result with its value.
fn expect(sketch: Sketch, expected: &[(&str, i32)]) {
    let names: Vec<_> = expected.iter().map(|&(name, _)| name).collect();
    let text = Sketch { results: &names, ..sketch }.text();
    on_both(|device| {
        let values = results(device, device.program_from_il(&assemble(device, &text)).unwrap(), names.len());
        assert_eq!(names.iter().copied().zip(values).collect::<Vec<_>>(), expected);
    });
}

#[test]
fn specialisation_constants_size_arrays_and_feed_expressions() {
    let sketch = Sketch {
        decorations: "OpDecorate %count SpecId 7\nOpDecorate %flag SpecId 8",
        declarations: "%count = OpSpecConstant %int 3
            %flag = OpSpecConstantFalse %bool
            %twice = OpSpecConstantOp %int IMul %count %c2
            %chosen = OpSpecConstantOp %int Select %flag %twice %m1
            %modulo = OpSpecConstantOp %int SMod %m7 %count
            %pair = OpTypeVector %int 2
            %both = OpSpecConstantComposite %pair %count %twice
            %swapped = OpSpecConstantOp %pair VectorShuffle %both %both 1 0
            %changed = OpSpecConstantOp %pair CompositeInsert %c9 %swapped 1
            %first = OpSpecConstantOp %int CompositeExtract %changed 0
            %array = OpTypeArray %int %twice
            %arrays = OpTypePointer Function %array",
        body: "%variable = OpVariable %arrays Function\n%bytes = OpSizeOf %int %variable",
        results: &["count", "chosen", "modulo", "first", "bytes"],
        ..Sketch::default()
    };
    on_both(|device| {
        let module = assemble(device, &sketch.text());
        assert_eq!(results(device, device.program_from_il(&module).unwrap(), 5), [3, -1, 2, 6, 24]);
        let program = device.program_from_il(&module).unwrap();
        // SAFETY: the value has the size that is stated.
        let set = |id, value: &[u8]| unsafe {
            clSetProgramSpecializationConstant(program.id, id, value.len(), value.as_ptr().cast())
        };
        assert_eq!([set(9, &[1]), set(7, &[1])], [CL_INVALID_SPEC_ID, CL_INVALID_VALUE]);
        assert_eq!([set(7, &5i32.to_le_bytes()), set(8, &[0x80])], [CL_SUCCESS; 2]);
        assert_eq!(results(device, program, 5), [5, 10, 3, 10, 40]);
    });
}

#[test]
fn a_buffer_beyond_the_greatest_offset_is_refused() {
    for decorations in ["OpDecorate %out MaxByteOffset 16", "OpDecorateId %out MaxByteOffsetId %c16"] {
        on_both(|device| {
            let module = assemble(device, &Sketch { decorations, ..Sketch::default() }.text());
            let kernel = device.program_from_il(&module).unwrap().build("").kernel("test");
            let codes = [4, 5].map(|count| kernel.try_arg(0, &device.zeros::<i32>(count)));
            assert_eq!(codes, [CL_SUCCESS, CL_MAX_SIZE_RESTRICTION_EXCEEDED]);
        });
    }
}

#[test]
fn structs_are_values_through_phis_and_calls() {
    let sketch = Sketch {
        declarations: "%pair = OpTypeStruct %int %int
            %low = OpConstantComposite %pair %c1 %c2
            %zero = OpConstantNull %pair
            %changer = OpTypeFunction %pair %pair",
        functions: "%set = OpFunction %pair None %changer\n%given = OpFunctionParameter %pair\n%start = OpLabel
            %made = OpCompositeInsert %pair %c9 %given 1\nOpReturnValue %made\nOpFunctionEnd",
        body: "%high = OpCompositeConstruct %pair %c3 %c4
            OpBranch %loop
            %loop = OpLabel
            %a = OpPhi %pair %low %entry %b %loop
            %b = OpPhi %pair %high %entry %a %loop
            %round = OpPhi %int %c0 %entry %next %loop
            %next = OpIAdd %int %round %c1
            %again = OpULessThan %bool %next %c4
            OpBranchConditional %again %loop %done
            %done = OpLabel
            %called = OpFunctionCall %pair %set %a
            %picked = OpSelect %pair %again %a %zero
            %a1 = OpCompositeExtract %int %a 1
            %b1 = OpCompositeExtract %int %b 1
            %called0 = OpCompositeExtract %int %called 0
            %called1 = OpCompositeExtract %int %called 1
            %picked0 = OpCompositeExtract %int %picked 0",
        ..Sketch::default()
    };
    expect(sketch, &[("a1", 4), ("b1", 2), ("called0", 3), ("called1", 9), ("picked0", 0)]);
}

#[test]
fn remainders_carries_and_casts() {
    let sketch = Sketch {
        capabilities: "OpCapability Int8\nOpCapability Int64\nOpCapability BitInstructions\nOpCapability DotProduct
            OpCapability DotProductInput4x8BitPacked",
        decorations: "OpDecorate %down FPRoundingMode RTN",
        declarations: "%pair = OpTypeStruct %int %int\n%char = OpTypeInt 8 0\n%long = OpTypeInt 64 0
            %char8 = OpTypeVector %char 8\n%int2 = OpTypeVector %int 2
            %wide = OpConstant %long 0x0807060504030201
            %x = OpConstant %float -7.5\n%y = OpConstant %float 2.5\n%z = OpConstant %float 6",
        body: "%srem = OpSRem %int %m7 %c3\n%smod = OpSMod %int %m7 %c3\n%exact = OpSMod %int %c6 %m3
            %f1 = OpFRem %float %x %z\n%frem = OpConvertFToS %int %f1
            %f2 = OpFMod %float %x %z\n%fmod = OpConvertFToS %int %f2
            %f3 = OpFMod %float %x %y\n%zero = OpBitcast %int %f3
            %down = OpConvertFToS %int %x
            %saturated = OpSatConvertSToU %int %m7
            %sum = OpIAddCarry %pair %m1 %c3\n%carry = OpCompositeExtract %int %sum 1
            %product = OpSMulExtended %pair %m7 %c3\n%high = OpCompositeExtract %int %product 1
            %bytes = OpBitcast %char8 %wide\n%words = OpBitcast %int2 %bytes
            %word = OpVectorExtractDynamic %int %words %c1
            %field = OpBitFieldSExtract %int %c12 %c2 %c2
            %dot = OpSUDot %int %m1 %word PackedVectorFormat4x8Bit",
        ..Sketch::default()
    };
    let remainders = [("srem", -1), ("smod", 2), ("exact", 0), ("frem", -1), ("fmod", 4), ("zero", 0)];
    let others =
        [("down", -8), ("saturated", 0), ("carry", 1), ("high", -1), ("word", 0x08070605), ("field", -1), ("dot", -26)];
    expect(sketch, &[&remainders[..], &others].concat());
}

#[test]
fn blocks_need_not_follow_their_dominators() {
    let body = "OpBranch %first
        %second = OpLabel\n%sum = OpIAdd %int %product %c1\nOpBranch %last
        %dead = OpLabel\nOpBranch %second
        %first = OpLabel\n%product = OpIMul %int %c3 %c4\nOpSwitch %product %last 12 %second
        %last = OpLabel\n%result = OpPhi %int %sum %second %c0 %first";
    expect(Sketch { body, ..Sketch::default() }, &[("result", 13)]);
}

#[test]
fn a_module_may_have_either_byte_order() {
    let device = cpu();
    let mut module = assemble(&device, &Sketch { results: &["c5"], ..Sketch::default() }.text());
    module.chunks_mut(4).for_each(<[u8]>::reverse);
    assert_eq!(results(&device, device.program_from_il(&module).unwrap(), 1), [5]);
}

#[test]
fn a_constant_struct_holds_a_variables_address_in_a_module_of_many_kernels() {
    let sketch = Sketch {
        decorations: "OpEntryPoint Kernel %other \"other\"",
        declarations: "%numbers = OpTypeArray %int %c8\n%arrays = OpTypePointer CrossWorkgroup %numbers
            %initial = OpConstantComposite %numbers %c1 %c2 %c3 %c4 %c5 %c6 %c7 %c8
            %variable = OpVariable %arrays CrossWorkgroup %initial
            %third = OpSpecConstantOp %ints AccessChain %variable %c2
            %pair = OpTypeStruct %int %ints\n%both = OpConstantComposite %pair %c9 %third",
        functions: "%other = OpFunction %void None %kernel\n%p = OpFunctionParameter %ints\n%start = OpLabel
            OpReturn\nOpFunctionEnd",
        body: "%address = OpCompositeExtract %ints %both 1\n%loaded = OpLoad %int %address
            %nine = OpCompositeExtract %int %both 0",
        ..Sketch::default()
    };
    expect(sketch, &[("loaded", 3), ("nine", 9)]);
}
