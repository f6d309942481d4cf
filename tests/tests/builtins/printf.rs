use epicl_tests::{cpu, epiphany, with_settings};

#[test]
fn printf_serialises_by_static_type() {
    let source = r#"kernel void show(int n) {
        if (get_global_id(0) == 2)
            printf("%5s|%c|%+d|%lu|%.2v3hlf|%#v16hhx|%v2lg|%%\n", "ab", 'c', n, 1UL << 40, (float3)(1, 2.5f, -3),
                   (uchar16)((uchar8)0, (uchar8)255), (double2)(1e100, 0.25));
    }"#;
    let outputs = [cpu, epiphany].map(|open| with_settings(&[], || open().kernel(source).args(&[&7]).run(&[5], &[])));
    let bytes = [["0"; 8], ["0xff"; 8]].concat().join(",");
    for output in outputs {
        assert_eq!(output.stdout, format!("   ab|c|+7|1099511627776|1.00,2.50,-3.00|{bytes}|1e+100,0.25|%\n"));
    }
}

#[test]
fn a_full_buffer_refuses_whole_records() {
    let line = "x".repeat(999);
    let output = with_settings(&[], || {
        let device = cpu();
        let source = format!(r#"kernel void flood(global int *kept) {{ atomic_add(kept, !printf("{line}\n")); }}"#);
        let kept = device.zeros::<i32>(1);
        device.kernel(source).args(&[&kept]).run(&[40_000], &[]);
        print!("{}", kept.read()[0]);
    });
    let (lines, kept) = output.stdout.rsplit_once('\n').unwrap();
    let kept: usize = kept.parse().unwrap();
    assert!((1000..40_000).contains(&kept), "{kept}");
    assert!(lines.split('\n').eq(std::iter::repeat_n(&line, kept)));
}
