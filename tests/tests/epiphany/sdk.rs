//! Kernels written for COPRTHR, which call the eSDK's library.

use epicl_tests::epiphany;

const SOURCE: &str = r#"
#include "e_lib.h"

kernel void sdk(global uint *data, global uint *facts)
{
    uint mine[16], transposed[16], row, col, echo;
    global uint *block = data + 16 * get_group_id(0), *out = facts + 6 * get_group_id(0);
    e_dma_copy(mine, block, sizeof mine);
    e_dma_desc_t descriptor;
    e_dma_set_desc(E_DMA_1, E_DMA_ENABLE | E_DMA_MASTER | E_DMA_WORD, 0, 16, 4, 4, 4, -44, 4, mine, transposed, &descriptor);
    e_dma_start(&descriptor, E_DMA_1);
    e_dma_wait(E_DMA_1);
    e_dma_copy(block, transposed, sizeof transposed);

    e_coords_from_coreid(e_get_coreid(), &row, &col);
    out[0] = row * e_group_config.group_cols + col;
    e_read(&e_group_config, &echo, row, col, mine + 1, 4);
    out[1] = echo;
    out[2] = e_is_on_core(e_get_global_address(row, col, mine)) + 2 * e_is_on_core(block);
    e_neighbor_id(E_NEXT_CORE, E_GROUP_WRAP, &row, &col);
    out[3] = row * e_group_config.group_cols + col;
    e_ctimer_set(E_CTIMER_1, E_CTIMER_MAX);
    uint start = e_ctimer_start(E_CTIMER_1, E_CTIMER_CLK);
    e_wait(E_CTIMER_0, 10000);
    out[4] = (start - e_ctimer_stop(E_CTIMER_1)) / 2000;
    out[5] = e_emem_config.base;
}"#;

#[test]
fn kernels_call_e_lib() {
    let device = epiphany();
    let (data, facts) = (device.buffer(&Vec::from_iter(0..160u32)), device.zeros::<u32>(60));
    device.kernel(SOURCE).args(&[&data, &facts]).run(&[10], &[1]);
    assert_eq!(data.read(), Vec::from_iter((0..160).map(|i| i / 16 * 16 + i % 4 * 4 + i % 16 / 4)));
    assert_eq!(
        facts.read(),
        Vec::from_iter((0..10).flat_map(|core| [core, 16 * core + 1, 1, core + 1, 5, 0x8E00_0000]))
    );
}
