//! What programs rely on beyond the error bounds.

use epicl_tests::on_both;

#[test]
fn whole_powers_are_exact() {
    on_both(|device| {
        let kernel = device.kernel(
            "kernel void powers(global const int2 *in, global double4 *out) {
                int2 p = in[get_global_id(0)];
                out[get_global_id(0)] = (double4)(pow((float)p.x, (float)p.y), pow((double)p.x, (double)p.y),
                                                  log2(exp2((float)p.y)), log10(exp10((float)(p.y % 10))));
            }",
        );
        let pairs = (2..34).flat_map(|base| (0..24).map(move |exponent| [base, exponent]));
        let pairs: Vec<[i32; 2]> = pairs.filter(|&[base, exponent]| f64::from(base).powi(exponent) < 1e7).collect();
        let results = device.zeros::<[f64; 4]>(pairs.len());
        kernel.args(&[&device.buffer(&pairs), &results]).run(&[pairs.len()], &[]);
        for (&[base, exponent], got) in pairs.iter().zip(results.read()) {
            let power = base.pow(exponent as u32);
            assert_eq!(got, [power, power, exponent, exponent % 10].map(f64::from), "{base}^{exponent}");
        }
    });
}

#[test]
fn sines_stay_within_one() {
    on_both(|device| {
        let kernel = device.kernel(
            "kernel void peaks(global float2 *out) {
                float offset = get_global_id(0) * 0x1p-20f;
                out[get_global_id(0)] = (float2)(sin(M_PI_2_F + offset), cospi(offset));
            }",
        );
        let results = device.zeros::<[f32; 2]>(1024);
        kernel.args(&[&results]).run(&[1024], &[]);
        assert!(results.read().into_iter().flatten().all(|peak| (0.9999..=1.0).contains(&peak)));
    });
}

#[test]
fn relaxed_sines_reach_one_and_no_more() {
    on_both(|device| {
        let source = "kernel void peaks(global float2 *out) {
            float offset = get_global_id(0) * 0x1p-22f;
            out[get_global_id(0)] = (float2)(cos(offset), sin(M_PI_2_F - offset));
        }";
        let results = device.zeros::<[f32; 2]>(4096);
        device.kernel_with(source, "-cl-fast-relaxed-math").args(&[&results]).run(&[4096], &[]);
        assert_eq!(results.read()[0], [1.0; 2]);
        assert!(results.read().into_iter().flatten().all(|peak| (0.9999..=1.0).contains(&peak)));
    });
}

#[test]
fn vector_forms_work_on_each_component() {
    on_both(|device| {
        let kernel = device.kernel(
            "kernel void forms(global float8 *p, global int8 *integers) {
                float8 x = p[0];
                p[1] = ldexp(x, 2);
                p[2] = fmax(x, 3.0f);
                p[3] = mad(x, x, x);
                p[4] = remquo(x, (float8)3, &integers[0]);
                p[5].s012 = fract(x.s012 / 4, (global float3 *)&p[6]);
                integers[1] = isnan(nan(as_uint8(x)));
            }",
        );
        let mut rows = [[0.0f32; 8]; 7];
        rows[0] = [1.0, 2.0, 7.0, 4.0, 5.0, 6.0, -7.0, 8.0];
        let (numbers, integers) = (device.buffer(&rows), device.zeros::<[i32; 8]>(2));
        kernel.args(&[&numbers, &integers]).run(&[1], &[]);
        let (x, got) = (rows[0], numbers.read());
        assert_eq!(got[1..4], [x.map(|x| 4.0 * x), x.map(|x| x.max(3.0)), x.map(|x| x * x + x)]);
        assert_eq!(got[4], [1.0, -1.0, 1.0, 1.0, -1.0, 0.0, -1.0, -1.0]);
        assert_eq!([&got[5][..3], &got[6][..3]], [[0.25, 0.5, 0.75], [0.0, 0.0, 1.0]]);
        assert_eq!(integers.read(), [[0, 1, 2, 1, 2, 2, -2, 3], [-1; 8]]);
    });
}
