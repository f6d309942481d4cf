use epicl_tests::on_both;

#[test]
fn vectors_of_three_touch_three_elements() {
    on_both(|device| {
        let kernel = device.kernel(
            "kernel void three(constant short *in, global short *out, global half *packed, global half *aligned) {
                size_t i = get_global_id(0);
                vstore3(vload3(i, in + 1), i, out);
                vstore_half3((float3)(1, 2, -2), i, packed);
                vstorea_half3(vload_half3(i, packed), i, aligned);
            }",
        );
        let [out, packed, aligned] = [(); 3].map(|()| device.buffer(&[9u16; 8]));
        kernel.args(&[&device.buffer(&[0u16, 1, 2, 3, 4, 5, 6]), &out, &packed, &aligned]).run(&[2], &[]);
        assert_eq!(out.read(), [1, 2, 3, 4, 5, 6, 9, 9]);
        assert_eq!(packed.read(), [0x3C00, 0x4000, 0xC000, 0x3C00, 0x4000, 0xC000, 9, 9]);
        assert_eq!(aligned.read(), [0x3C00, 0x4000, 0xC000, 9, 0x3C00, 0x4000, 0xC000, 9]);
    });
}

#[test]
fn async_copies_gather_and_scatter() {
    on_both(|device| {
        let kernel = device.kernel(
            "kernel void copy(global const int *in, global int *out) {
                local int tile[18];
                in += 64 * get_group_id(0), out += 36 * get_group_id(0);
                event_t event = async_work_group_copy(tile, in, 6, 0);
                event = async_work_group_strided_copy(tile + 6, in, 6, 5, event);
                event = async_work_group_copy_2D2D(tile, 12, in, 9, 4, 3, 2, 8, 3, event);
                wait_group_events(1, &event);
                tile[get_local_id(0)] += 1000;
                barrier(CLK_LOCAL_MEM_FENCE);
                event = async_work_group_strided_copy(out, tile, 18, 2, 0);
                wait_group_events(1, &event);
            }",
        );
        let out = device.zeros::<i32>(3 * 36);
        kernel.args(&[&device.buffer(&Vec::from_iter(0..3 * 64)), &out]).run(&[3 * 18], &[18]);
        let tile = [0, 1, 2, 3, 4, 5, 0, 5, 10, 15, 20, 25, 9, 10, 11, 17, 18, 19];
        let expected = (0..3).flat_map(|group| tile.map(|index| [1000 + 64 * group + index, 0])).flatten();
        assert_eq!(out.read(), Vec::from_iter(expected));
    });
}
