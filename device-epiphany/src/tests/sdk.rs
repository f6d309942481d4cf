//! What our headers give where the eSDK's e-lib leaves no choice.

use crate::selftest::Bench;
use epicl_abi::Target;
use epicl_compiler_driver::{Compiler, Input};
use epicl_config::{EpiphanyMode, Settings};

#[test]
fn setting_a_timer_that_runs_returns_the_value_that_was_set() {
    let source = b"#include <e_lib.h>
        kernel void set(global uint *data)
        {
            e_ctimer_start(E_CTIMER_0, E_CTIMER_CLK);
            data[0] = e_ctimer_set(E_CTIMER_0, 1000);
        }";
    let device = crate::select(&Settings { epiphany: EpiphanyMode::Emulator, ..Settings::default() }).unwrap();
    let program = Compiler::new(Target::Epiphany).build(Input::Source(source), "").map_err(|error| error.log).unwrap();
    let mut data = [0];
    Bench { device: &device, program, group_size: 1 }.run("set", 1, &mut data, 0).unwrap();
    assert_eq!(data, [1000]);
}
