//! Single values and edge cases, each stated as a condition that must hold.

use epicl_tests::{Device, on_both};

/// In the conditions, `one` is a 1 that the compiler cannot see, and `NEAR` allows a few last places.
fn assert_all(device: &Device, conditions: &str) {
    let conditions: Vec<_> = conditions.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let stores: String = conditions.iter().enumerate().map(|(k, text)| format!("out[{k}] = {text};\n")).collect();
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        #define NEAR(x, y) (fabs((x) - (y)) <= 1e-6f * fabs(y))
        kernel void facts(global int *out, float one) {{ int i = one; {stores} }}"
    );
    let output = device.zeros::<i32>(conditions.len());
    device.kernel_with(source, "-cl-std=CL3.0").args(&[&output, &1f32]).run(&[1], &[]);
    let wrong: Vec<_> = conditions.iter().zip(output.read()).filter(|pair| pair.1 != 1).map(|pair| pair.0).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn common_and_geometric_functions() {
    let conditions = "
        all(clamp((float3)(NAN, 0.5f, 7) * one, 0.25f, one) == (float3)(0.25f, 0.5f, 1))
        all(mix((float2)(2, 4), (float2)(4, 0), 0.25f * one) == (float2)(2.5f, 3))
        all(step(one, (float3)(0, 1, 2)) == (float3)(0, 1, 1))
        all(smoothstep(one, 3.0f, (float3)(0, 2, 9)) == (float3)(0, 0.5f, 1))
        all(as_uint4(sign((float4)(-0.0f, NAN, -3, 9) * one)) == as_uint4((float4)(-0.0f, 0, -1, 1)))
        NEAR(degrees(M_PI_F * one), 180.0f) && NEAR(radians(180.0 * one), M_PI)
        all(max((half2)(1, 3), (half)(2 * one)) == (half2)(2, 3))
        dot((float4)(1, 2, 3, 4) * one, (float4)(5, 6, 7, 8)) == 70
        all(cross((float4)(1, 2, 3, 9) * one, (float4)(4, 5, 6, 9)) == (float4)(-3, 6, -3, 0))
        NEAR(length((float2)(3e30f, 4e30f) * one), 5e30f) && NEAR(length((float2)(3e-30f, 4e-30f) * one), 5e-30f)
        NEAR(length((double3)(0, 3e300, 4e300) * one), 5e300) && length((float4)(one - 1)) == 0
        NEAR(normalize((float2)(3e30f, 4e30f) * one).x, 0.6f) && NEAR(normalize((float2)(3e-30f, 4e-30f) * one).y, 0.8f)
        normalize((double2)(0x1p512, 0x1dp-562) * one).y == 0x1dp-1074
        all(normalize((float3)(one - 1)) == 0) && all(fast_normalize((float3)(one - 1)) == 0)
        NEAR(normalize((float2)(-INFINITY, one)).x, -1.0f) && all(isnan(normalize((float2)(NAN, one))))
        distance((half2)(300, 400), (half2)(one - 1)) == 500";
    on_both(|device| assert_all(device, conditions));
}

#[test]
fn relational_and_vector_functions() {
    let conditions = "
        isless(one, 2.0f) == 1 && all(isless((double2)(one, 3), (double2)2) == (long2)(-1, 0))
        all(isnormal((half4)(one, 1e-6f, INFINITY, 0)) == (short4)(-1, 0, 0, 0))
        !islessgreater(one, NAN) && isnotequal(one, NAN) && isunordered(one, NAN) && signbit(-0.0f * one)
        any((char3)(0, 0, -i)) && !any(i) && !all((long2)(-1, i))
        all(select((float2)3, (float2)4, (uint2)(i, 0x80000000)) == (float2)(3, 4))
        all(shuffle((short2)(5, 6), (ushort4)(i, 2, 3, 0)) == (short4)(6, 5, 6, 5))
        all(shuffle2((float4)(0, 1, 2, 3), (float4)(4, 5, 6, 7), (uint2)(6 * i, 9)) == (float2)(6, 1))
        upsample((char)-i, (uchar)2) == -254 && upsample((uint)i, 2u) == 0x100000002
        dot((char4)(-i, 2, 3, 4), (uchar4)(255, 1, 1, 1)) == -246
        dot_acc_sat_4x8packed_uu_uint(i, 5u, UINT_MAX - 1) == UINT_MAX
        all(convert_uchar16_sat_rte((float16)(2.5f * one)) == (uchar16)2)
        get_global_size(3 * i) == 1 && get_global_id(3 * i) == 0 && get_num_groups(i) == 1
        get_fence((void *)out) == CLK_GLOBAL_MEM_FENCE";
    on_both(|device| assert_all(device, conditions));
}
