//! The Epiphany as a device: a Parallella's chip, or the emulator. Above [`chip::Chip`], both take the same path.

mod board;
mod buffers;
mod chip;
mod connection;
mod course;
mod device;
mod dispatcher;
mod dram;
mod emulated;
mod error;
mod explain;
mod kernel;
mod launch;
mod loader;
mod placement;
mod selftest;
mod staging;
#[cfg(test)]
mod tests;

pub use selftest::{Check, diagnose, selftest};

use board::{Board, Site};
use chip::Geometry;
use device::Epiphany;
use emulated::Emulated;
use epicl_chip::Model;
use epicl_config::{EpiphanyMode, Settings};
use epicl_runtime::device::Device;
use std::sync::Arc;

/// The device that the settings ask for, if any. Whatever is wrong with a board is reported by the commands that use it.
pub fn open(settings: &Settings) -> Option<Arc<dyn Device>> {
    Some(Arc::new(select(settings)?))
}

/// Whether the settings lead to a real chip.
pub fn has_board(settings: &Settings) -> bool {
    match settings.epiphany {
        EpiphanyMode::Off | EpiphanyMode::Emulator => false,
        EpiphanyMode::Auto => Site::find(settings).node.exists(),
        EpiphanyMode::Board => true,
    }
}

fn select(settings: &Settings) -> Option<Epiphany> {
    let watchdog = settings.epiphany_watchdog;
    match settings.epiphany {
        EpiphanyMode::Off => None,
        EpiphanyMode::Emulator => {
            let (model, seed) =
                (if settings.emulator_cores == 64 { Model::E64 } else { Model::E16 }, settings.emulator_seed);
            let connect = move || Ok(Box::new(Emulated::new(model, seed)) as _);
            Some(Epiphany::new(Geometry::parallella(model), true, watchdog, Box::new(connect)))
        }
        EpiphanyMode::Auto | EpiphanyMode::Board => {
            let site = Site::find(settings);
            has_board(settings).then(|| {
                Epiphany::new(site.geometry(), false, watchdog, Box::new(move || Ok(Box::new(Board::open(&site)?))))
            })
        }
    }
}
