//! The resets that the old driver leaves to user space. Each is the sequence of its eSDK's e-hal.

use crate::chip::Geometry;
use epicl_chip::Model;
use epicl_chip::registers::{self, CONFIG, LINKCFG, LINKRXCFG, LINKTXCFG, MESHCONFIG, config};
use std::time::Duration;

/// Where each generation of the FPGA's design has its registers, by which the HDF tells them apart.
const FPGA_2014: u32 = 0x808F_0F00;
const FPGA_2015: u32 = 0x7000_0000;
/// The 2015 design's transmitter. Bit 0 turns it on.
const TRANSMIT_2015: u32 = FPGA_2015 + 0x44;
/// The registers end before this offset.
pub const FPGA_BYTES: u32 = 0x60;

/// Control modes, which send a write out through one of the chip's links and so to that link's registers.
const NORTH: u32 = 1;
const EAST: u32 = 5;
const SOUTH: u32 = 9;
const WEST: u32 = 13;
/// The east link's clock divider, on the 16-core chip. e-hal goes by PLATFORM_VERSION, which agrees in all its HDFs.
const QUARTER_SPEED: u32 = 1;
const LINK_OFF: u32 = 0xFFF;
const MESH_CLOCK_GATING: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Write(u32, u32),
    Sleep(Duration),
}

pub struct Sequence {
    pub fpga_base: u32,
    pub steps: Vec<Step>,
    /// The register whose bit 0 tells that the link is on, where e-hal can turn it off.
    pub link_switch: Option<u32>,
}

/// `None` for an FPGA design that no eSDK had.
pub fn sequence(fpga_base: u32, geometry: &Geometry) -> Option<Sequence> {
    match fpga_base {
        FPGA_2014 => Some(Sequence { fpga_base, steps: esdk_2014(geometry), link_switch: None }),
        FPGA_2015 => Some(Sequence { fpga_base, steps: esdk_2015(geometry), link_switch: Some(TRANSMIT_2015) }),
        _ => None,
    }
}

fn register(geometry: &Geometry, position: (u32, u32), offset: u32) -> u32 {
    geometry.id_at(position) << 20 | (registers::BASE + offset)
}

/// e-hal maps the registers anew for each write or sleeps around it, so the write before has always left the FPGA.
fn paced(writes: impl IntoIterator<Item = (u32, u32)>) -> impl Iterator<Item = Step> {
    let pause = Step::Sleep(Duration::from_millis(1));
    writes.into_iter().flat_map(move |(address, word)| [pause, Step::Write(address, word)]).chain([pause])
}

fn esdk_2014(geometry: &Geometry) -> Vec<Step> {
    let (mode, reset) = (FPGA_2014, FPGA_2014 + 4);
    let mut steps = vec![Step::Write(reset, 0), Step::Sleep(Duration::from_millis(200))];
    if geometry.model == Model::E16 {
        steps.extend(paced([(mode, EAST << 28), (register(geometry, (2, 3), LINKCFG), QUARTER_SPEED), (mode, 0)]));
    }
    steps
}

fn esdk_2015(geometry: &Geometry) -> Vec<Step> {
    let [reset, receive, clock] = [0x40, 0x48, 0x4C].map(|offset| FPGA_2015 + offset);
    let route = |mode: u32| (TRANSMIT_2015, mode << 4 | 1);
    // The clock runs during the reset, and stands still while that ends.
    let mut writes = vec![(reset, 1), (TRANSMIT_2015, 0), (receive, 0), (clock, 7), (clock, 0), (reset, 0), (clock, 7)];
    writes.extend([route(0), (receive, 1)]);
    if geometry.model == Model::E16 {
        writes.extend([route(EAST), (register(geometry, (2, 3), LINKCFG), QUARTER_SPEED), route(0)]);
    }
    for (mode, position) in [(NORTH, (0, 2)), (SOUTH, (geometry.model.side() - 1, 2)), (WEST, (2, 0))] {
        writes.push(route(mode));
        writes.extend([LINKTXCFG, LINKRXCFG].map(|offset| (register(geometry, position, offset), LINK_OFF)));
    }
    writes.push(route(0));
    for position in (0..geometry.cores()).map(|core| geometry.position(core)) {
        let gating = [(CONFIG, config::CLOCK_GATING), (MESHCONFIG, MESH_CLOCK_GATING)];
        writes.extend(gating.map(|(offset, word)| (register(geometry, position, offset), word)));
    }
    paced(writes).collect()
}
