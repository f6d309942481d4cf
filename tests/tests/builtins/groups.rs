//! Work-group and sub-group functions, in groups that do not fill their last vector.

use epicl_tests::cl::{CL_MEM_OBJECT_IMAGE2D, CL_R, CL_UNSIGNED_INT8};
use epicl_tests::{Device, cpu, on_both};

const GROUP: usize = 21;
const ITEMS: usize = 50;

/// An expression of `int x`, and its value given the `x` of every member and this one's index.
type Case = (&'static str, fn(&[i32], usize) -> i32);

fn verify(device: &Device, attribute: &str, members: usize, cases: &[Case]) {
    let store = |(k, case): (usize, &Case)| format!("out[{} + i] = {};\n", k * ITEMS, case.0);
    let stores: String = cases.iter().enumerate().map(store).collect();
    let source = format!(
        "{attribute} kernel void group(global const int *in, global int *out) {{
            int i = get_global_id(0), x = in[i];
            {stores}
        }}"
    );
    let input: Vec<_> = (0..ITEMS as i32).map(|i| i * i * 7 % 23 - 9).collect();
    let output = device.zeros::<i32>(ITEMS * cases.len());
    device.kernel_with(source, "-cl-std=CL3.0").args(&[&device.buffer(&input), &output]).run(&[ITEMS], &[GROUP]);
    for ((text, reference), results) in cases.iter().zip(output.read().chunks(ITEMS)) {
        let groups = input.chunks(GROUP).flat_map(|group| group.chunks(members));
        let expected: Vec<_> = groups.flat_map(|xs| (0..xs.len()).map(|id| reference(xs, id))).collect();
        assert_eq!(results, expected, "{text}");
    }
}

fn odd_sum(xs: &[i32]) -> i32 {
    xs.iter().filter(|&x| x & 1 == 1).sum()
}

const SUB_GROUP_CASES: &[Case] = &[
    ("get_sub_group_size()", |xs, _| xs.len() as i32),
    ("get_sub_group_local_id()", |_, id| id as i32),
    ("sub_group_reduce_add(x)", |xs, _| xs.iter().sum()),
    ("sub_group_scan_inclusive_max((float)x)", |xs, id| *xs[..=id].iter().max().unwrap()),
    ("sub_group_scan_exclusive_min((char)x)", |xs, id| xs[..id].iter().copied().min().unwrap_or(127)),
    ("sub_group_broadcast((long2)(0, x), 0).y", |xs, _| xs[0]),
    ("sub_group_any(x > 8)", |xs, _| xs.iter().any(|&x| x > 8).into()),
    ("sub_group_shuffle(x, get_sub_group_size() - 1 - get_sub_group_local_id())", |xs, id| xs[xs.len() - 1 - id]),
    ("sub_group_ballot(x < 0).x", |xs, _| xs.iter().rev().fold(0, |bits, &x| bits << 1 | i32::from(x < 0))),
    ("x & 1 ? sub_group_non_uniform_reduce_add(x) : 0", |xs, id| (xs[id] & 1) * odd_sum(xs)),
    ("x & 1 ? sub_group_non_uniform_scan_exclusive_add(x) : 0", |xs, id| (xs[id] & 1) * odd_sum(&xs[..id])),
    ("popcount(get_sub_group_ge_mask().x) - get_max_sub_group_size()", |_, id| -(id as i32)),
    ("x & 1 ? sub_group_elect() : 0", |xs, id| (xs.iter().position(|x| x & 1 == 1) == Some(id)).into()),
];

#[test]
fn work_group_collectives() {
    let cases: &[Case] = &[
        ("work_group_reduce_add(x)", |xs, _| xs.iter().sum()),
        ("work_group_reduce_min((double)x)", |xs, _| *xs.iter().min().unwrap()),
        ("work_group_scan_inclusive_xor(x)", |xs, id| xs[..=id].iter().fold(0, |a, b| a ^ b)),
        ("work_group_scan_exclusive_max(x)", |xs, id| xs[..id].iter().copied().max().unwrap_or(i32::MIN)),
        ("work_group_scan_exclusive_logical_and(x)", |xs, id| xs[..id].iter().all(|&x| x != 0).into()),
        ("work_group_broadcast((float)x, 5)", |xs, _| xs[5]),
        ("work_group_any(x == -9)", |xs, _| xs.contains(&-9).into()),
        ("work_group_all(x > -9)", |xs, _| xs.iter().all(|&x| x > -9).into()),
    ];
    on_both(|device| verify(device, "", GROUP, cases));
}

#[test]
fn sub_groups_of_the_default_size() {
    on_both(|device| verify(device, "", if device.is_cpu() { 8 } else { 1 }, SUB_GROUP_CASES));
}

#[test]
fn intel_blocks_and_shuffles() {
    let device = cpu();
    let kernel = device.kernel(
        "__attribute__((intel_reqd_sub_group_size(4))) kernel void turn(global uint *p) {
            uint2 x = intel_sub_group_block_read2(p);
            uint down = intel_sub_group_shuffle_down(x.s0, x.s1, 1), up = intel_sub_group_shuffle_up(x.s0, x.s1, 1);
            intel_sub_group_block_write4(p, (uint4)(down, up, intel_sub_group_shuffle_xor(x.s0, 1), intel_sub_group_shuffle(x.s1, 2)));
        }",
    );
    let words = device.buffer(&Vec::from_iter(0..16u32));
    kernel.args(&[&words]).run(&[4], &[4]);
    assert_eq!(words.read(), [1, 2, 3, 4, 3, 4, 5, 6, 1, 0, 3, 2, 6, 6, 6, 6]);
}

#[test]
fn intel_functions_of_char_and_short() {
    let device = cpu();
    let kernel = device.kernel(
        "__attribute__((intel_reqd_sub_group_size(4))) kernel void narrow(global ushort *p, read_only image2d_t image) {
            char x = 100 * get_sub_group_local_id();
            ushort bytes = as_ushort(intel_sub_group_block_read_uc2(image, (int2)(1, 0)));
            ushort pair = intel_sub_group_block_read_us(image, (int2)(2, 1));
            ushort2 sums = (ushort2)(intel_sub_group_scan_exclusive_min(x), intel_sub_group_reduce_add((uchar)x));
            intel_sub_group_block_write_us4(p, (ushort4)(sums, bytes, pair));
        }",
    );
    let image = device.image(CL_MEM_OBJECT_IMAGE2D, (CL_R, CL_UNSIGNED_INT8), [8, 2, 1], &Vec::from_iter(0..16u8));
    let results = device.zeros::<u16>(16);
    kernel.args(&[&results, &image.id]).run(&[4], &[4]);
    let (least, sum) = ([127, 0, 0, -56i16 as u16], [600 % 256; 4]);
    assert_eq!(results.read(), [least, sum, [0x901, 0xA02, 0xB03, 0xC04], [0xB0A, 0xD0C, 0xF0E, 0xF0E]].concat());
}

#[test]
fn sub_groups_of_a_required_size() {
    let clustered: Case =
        ("sub_group_clustered_reduce_add(x, 4)", |xs, id| xs.chunks(4).nth(id / 4).unwrap().iter().sum());
    for size in [4, 16, 32] {
        let attribute = format!("__attribute__((intel_reqd_sub_group_size({size})))");
        verify(&cpu(), &attribute, size, &[SUB_GROUP_CASES, &[clustered]].concat());
    }
}
