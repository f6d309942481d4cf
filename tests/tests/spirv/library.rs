//! Instructions that become calls of the built-in library.

use crate::tools::{Sketch, assemble};
use epicl_tests::*;

const GROUP_CAPABILITIES: &str = "OpCapability Groups\nOpCapability GroupNonUniformVote
    OpCapability GroupNonUniformBallot\nOpCapability GroupNonUniformArithmetic\nOpCapability GroupNonUniformClustered
    OpCapability GroupNonUniformShuffle\nOpCapability GroupNonUniformShuffleRelative
    OpCapability GroupNonUniformRotateKHR\nOpCapability GroupUniformArithmeticKHR\nOpCapability SubgroupShuffleINTEL
    OpCapability SubgroupBufferBlockIOINTEL";

/// Rows of instructions that take the same operands. `T` is the type, `x` a value of it and `p` a pointer to one.
const OF_FLOATS: &[(&str, &str)] = &[
    (
        "T %std # x",
        "acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erfc erf exp exp2 exp10 expm1
        fabs floor lgamma log log2 log10 log1p logb rint round rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma trunc
        degrees radians sign length normalize",
    ),
    (
        "T %std # x x",
        "atan2 atan2pi copysign fdim fmax fmin fmod hypot maxmag minmag nextafter pow powr remainder fmax_common
        fmin_common step distance",
    ),
    ("T %std # x x x", "fma mad fclamp mix smoothstep"),
    ("T %std # x %c2", "ldexp pown rootn"),
    ("T %std # x p", "fract modf sincos"),
    ("T %std # x %p_int", "frexp lgamma_r"),
    ("T %std # x x %p_int", "remquo"),
    ("%int %std # x", "ilogb"),
];
const OF_SINGLES: &[(&str, &str)] = &[
    (
        "T %std # x",
        "half_cos half_exp half_exp2 half_exp10 half_log half_log2 half_log10 half_recip half_rsqrt half_sin half_sqrt
        half_tan native_cos native_exp native_exp2 native_exp10 native_log native_log2 native_log10 native_recip
        native_rsqrt native_sin native_sqrt native_tan fast_length fast_normalize",
    ),
    ("T %std # x x", "half_divide half_powr native_divide native_powr fast_distance"),
    ("T %std # %c1", "nan"),
];
const OF_INTEGERS: &[(&str, &str)] = &[
    ("T %std # x", "s_abs u_abs clz ctz popcount"),
    (
        "T %std # x x",
        "s_abs_diff u_abs_diff s_add_sat u_add_sat s_hadd u_hadd s_rhadd u_rhadd s_max u_max s_min u_min s_mul_hi
        u_mul_hi rotate s_sub_sat u_sub_sat",
    ),
    ("T %std # x x x", "s_clamp u_clamp s_mad_hi u_mad_hi s_mad_sat u_mad_sat"),
];
const OF_INTS: &[(&str, &str)] = &[
    ("T %std # x x", "s_mul24 u_mul24"),
    ("T %std # x x x", "s_mad24 u_mad24"),
    ("%long %std # x x", "s_upsample u_upsample"),
];

/// A built-in is looked up at the launch, whether or not its result is used.
#[test]
fn every_standard_instruction_finds_its_built_in() {
    let tables =
        [("half float double", OF_FLOATS), ("float", OF_SINGLES), ("char long", OF_INTEGERS), ("int", OF_INTS)];
    let mut declarations = String::from(
        "%char = OpTypeInt 8 0\n%long = OpTypeInt 64 0\n%half = OpTypeFloat 16\n%double = OpTypeFloat 64\n",
    );
    let mut body = String::new();
    for ty in ["char", "int", "long", "half", "float", "double"] {
        declarations += &format!("%x_{ty} = OpConstant %{ty} 1\n%to_{ty} = OpTypePointer Function %{ty}\n");
        body += &format!("%p_{ty} = OpVariable %to_{ty} Function\n");
    }
    for (ty, rows) in tables.iter().flat_map(|(types, rows)| types.split(' ').map(move |ty| (ty, *rows))) {
        for (operands, names) in rows {
            let operands = operands.replace('T', &format!("%{ty}")).replace(" x", &format!(" %x_{ty}"));
            let operands = operands.replace(" p", &format!(" %p_{ty}"));
            for name in names.split_whitespace() {
                body += &format!("%{name}_{ty} = OpExtInst {}\n", operands.replace('#', name));
            }
        }
    }
    let capabilities = "OpCapability Int8\nOpCapability Int64\nOpCapability Float16\nOpCapability Float64";
    let results = &["u_mad24_int", "ilogb_double"];
    let sketch = Sketch { capabilities, declarations: &declarations, body: &body, results, ..Sketch::default() };
    let device = cpu();
    let (program, out) = (device.program_from_il(&assemble(&device, &sketch.text())).unwrap(), device.buffer(&[9, 9]));
    program.build("").kernel("test").args(&[&out]).run(&[1], &[]);
    assert_eq!(out.read(), [2, 0]);
}

#[test]
fn a_sub_group_works_together() {
    // Each with its result in lane 5 of 8. `%c2` is the work-group's scope and `%c3` the sub-group's.
    let cases = [
        ("OpGroupNonUniformShuffleXor %int %c3 %lane %c3", 6),
        ("OpGroupNonUniformShuffleUp %int %c3 %lane %c2", 3),
        ("OpGroupNonUniformShuffleDown %int %c3 %lane %c2", 7),
        ("OpGroupNonUniformRotateKHR %int %c3 %lane %c4", 1),
        ("OpGroupNonUniformRotateKHR %int %c3 %lane %c3 %c4", 4),
        ("OpGroupNonUniformBroadcastFirst %int %c3 %plus", 10),
        ("OpSubgroupShuffleDownINTEL %int %lane %plus %c4", 11),
        ("OpSubgroupShuffleUpINTEL %int %lane %plus %c6", 7),
        ("OpSubgroupBlockReadINTEL %int %block", 15),
        ("OpGroupNonUniformIAdd %int %c3 ClusteredReduce %lane %c2", 9),
        ("OpGroupNonUniformIMul %int %c3 ExclusiveScan %plus", 240240),
        ("OpGroupNonUniformBitwiseXor %int %c3 InclusiveScan %lane", 1),
        ("OpGroupBitwiseOrKHR %int %c2 Reduce %plus", 31),
        ("OpGroupNonUniformBallotBitCount %int %c3 ExclusiveScan %ballot", 2),
        ("OpGroupNonUniformBallotFindLSB %int %c3 %ballot", 3),
        ("OpGroupNonUniformBallotFindMSB %int %c3 %ballot", 7),
        ("OpCompositeExtract %int %below 0", 31),
        ("OpSConvert %int %identity", 127),
        ("OpSelect %int %elected %c1 %c0", 0),
        ("OpSelect %int %same %c1 %c0", 0),
        ("OpSelect %int %all %c1 %c0", 0),
        ("OpSelect %int %mine %c1 %c0", 1),
        ("OpSelect %int %odd %c1 %c0", 1),
    ];
    let mut body = String::from(
        "%lane = OpLoad %int %lane_variable\n%below = OpLoad %int4 %below_variable
        %plus = OpIAdd %int %lane %c10\n%high = OpUGreaterThan %bool %lane %c2
        %block = OpPtrAccessChain %ints %out %c32\nOpSubgroupBlockWriteINTEL %block %plus
        %ballot = OpGroupNonUniformBallot %int4 %c3 %high
        %small = OpUConvert %char %lane\n%scan = OpGroupSMin %char %c2 ExclusiveScan %small
        %identity = OpGroupBroadcast %char %c3 %scan %c0
        %elected = OpGroupNonUniformElect %bool %c3\n%same = OpGroupNonUniformAllEqual %bool %c3 %high
        %all = OpGroupNonUniformAll %bool %c3 %high\n%mine = OpGroupNonUniformInverseBallot %bool %c3 %ballot
        %odd = OpGroupNonUniformLogicalXor %bool %c3 Reduce %high\n",
    );
    let names: Vec<_> = (0..cases.len()).map(|index| format!("case{index}")).collect();
    for (name, (instruction, _)) in names.iter().zip(cases) {
        body += &format!("%own_{name} = {instruction}\n%{name} = OpGroupNonUniformShuffle %int %c3 %own_{name} %c5\n");
    }
    let sketch = Sketch {
        capabilities: GROUP_CAPABILITIES,
        decorations: "OpExecutionMode %test SubgroupSize 8
            OpDecorate %lane_variable BuiltIn SubgroupLocalInvocationId
            OpDecorate %below_variable BuiltIn SubgroupLtMask",
        declarations: "%char = OpTypeInt 8 0\n%int4 = OpTypeVector %int 4
            %input = OpTypePointer Input %int\n%lane_variable = OpVariable %input Input
            %input4 = OpTypePointer Input %int4\n%below_variable = OpVariable %input4 Input",
        body: &body,
        results: &names.iter().map(String::as_str).collect::<Vec<_>>(),
        ..Sketch::default()
    };
    let device = cpu();
    let (program, out) = (device.program_from_il(&assemble(&device, &sketch.text())).unwrap(), device.zeros::<i32>(40));
    program.build("").kernel("test").args(&[&out]).run(&[8], &[8]);
    for ((instruction, expected), found) in cases.into_iter().zip(out.read()) {
        assert_eq!(found, expected, "{instruction}");
    }
}
