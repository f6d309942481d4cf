//! A sparse file stands in for the device node: an offset in it is an offset in the node.

use super::driver;
use crate::board::{Board, Site};
use crate::chip::{Chip, Geometry};
use crate::device::Epiphany;
use crate::emulated::Emulated;
use crate::error::Error;
use epicl_chip::registers::{BASE, IMASK, SRAM_BYTES};
use epicl_chip::{DRAM_BASE, DRAM_BYTES, Model};
use epicl_config::Settings;
use epicl_runtime::device::SeparateMemory;
use std::cell::RefCell;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::time::Duration;

pub struct Stand {
    _folder: tempfile::TempDir,
    pub node: File,
    pub settings: Settings,
}

pub fn hdf(chip: &str, fpga: &str, dram: &str) -> String {
    format!(
        "// A comment\nPLATFORM_VERSION P\n{fpga}\nNUM_CHIPS 1\nCHIP {chip}\nCHIP_ROW 32\nCHIP_COL 8\nNUM_EXT_MEMS 1\n\
         EMEM ext-DRAM\nEMEM_BASE_ADDRESS {dram}\nEMEM_EPI_BASE 0x8e000000\nEMEM_SIZE 0x02000000\nEMEM_TYPE RDWR"
    )
}

pub fn hdf_2015() -> String {
    hdf("E16G301", "ESYS_REGS_BASE 0x70000000", "0x3e000000")
}

impl Stand {
    pub fn new(node: &str, hdf: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (node_path, hdf_path) = (folder.path().join(node), folder.path().join("platform.hdf"));
        std::fs::write(&hdf_path, hdf).unwrap();
        let node = File::create_new(&node_path).unwrap();
        node.set_len(0xA000_0000).unwrap();
        let settings = Settings { epiphany_node: Some(node_path), epiphany_hdf: Some(hdf_path), ..Settings::default() };
        Self { _folder: folder, node, settings }
    }

    pub fn open(&self) -> Result<Board, Error> {
        let mut board = Board::open(&Site::find(&self.settings))?;
        board.reset().map(|()| board)
    }

    pub fn word(&self, offset: u32) -> u32 {
        let mut bytes = [0; 4];
        self.node.read_exact_at(&mut bytes, offset.into()).unwrap();
        u32::from_le_bytes(bytes)
    }

    /// What the first use of the device says.
    pub fn failure(&self) -> String {
        crate::select(&self.settings).unwrap().allocate(1).unwrap_err().to_string()
    }
}

type Event = Box<dyn FnMut(&mut Wired)>;

thread_local!(static EVENT: RefCell<Option<Event>> = const { RefCell::new(None) });

/// From now on this happens each time that this thread starts a command or lets the cores work. It gets the count of
/// the latter so far.
pub fn at_each_step(mut event: impl FnMut(&mut Wired, u32) + 'static) {
    let mut first = None;
    EVENT.set(Some(Box::new(move |wired| event(wired, wired.pauses.wrapping_sub(*first.get_or_insert(wired.pauses))))));
}

/// Just before this thread's next command.
pub fn once(event: fn(&mut Wired)) {
    let mut event = Some(event);
    at_each_step(move |wired, _| event.take().map_or((), |event| event(wired)));
}

/// The board's code on one side of the file, and an emulated chip on the other.
pub struct Wired {
    board: Board,
    node: File,
    pub chip: Emulated,
    dram_offset: u32,
    /// How many of the driver's resets the chip has had.
    resets: u32,
    pauses: u32,
}

impl Wired {
    pub fn old() -> Epiphany {
        Self::device(Stand::new("epiphany", &hdf_2015()), 0x3E00_0000)
    }

    pub fn new_driver() -> Epiphany {
        Self::device(Stand::new("mesh0", &hdf("E16G301", "", "0x8e000000")), DRAM_BASE)
    }

    fn device(stand: Stand, dram_offset: u32) -> Epiphany {
        let geometry = Site::find(&stand.settings).geometry();
        let connect = move || {
            // The whole of it, so that its folder lives on.
            let stand = &stand;
            let (node, mut chip) = (stand.node.try_clone().unwrap(), Emulated::new(Model::E16, None));
            // Under the faulty image a stray address reads some other memory.
            chip.emulator.catch_strays(if driver::get().misroutes { 0xFFF } else { DRAM_BYTES - 1 });
            let board = Board::open(&Site::find(&stand.settings))?;
            Ok(Box::new(Wired { board, node, chip, dram_offset, resets: driver::get().resets, pauses: 0 }) as _)
        };
        Epiphany::new(geometry, false, Some(Duration::from_secs(60)), Box::new(connect))
    }

    /// Another program fills this much of the DRAM, from a mesh address on.
    pub fn scribble(&mut self, address: u32, bytes: usize) {
        self.node.write_all_at(&vec![0; bytes], (address - DRAM_BASE + self.dram_offset).into()).unwrap();
    }

    /// What COPRTHR's ICD does when a process lists the platforms.
    pub fn list_platforms(&mut self) {
        self.scribble(0x8F00_0000, 4 << 20);
        self.chip.reset().unwrap();
    }

    fn follow_driver(&mut self) -> Result<(), Error> {
        if std::mem::replace(&mut self.resets, driver::get().resets) != self.resets {
            self.chip.reset()?;
        }
        let mask = 0x8080_0000 + BASE + IMASK;
        self.node.write_all_at(&self.chip.read_word(mask)?.to_le_bytes(), mask.into()).unwrap();
        Ok(())
    }

    pub fn copy_to_node(&mut self) {
        for (address, offset, length) in self.memories() {
            let mut bytes = vec![0; length as usize];
            self.chip.read(address, &mut bytes).unwrap();
            self.node.write_all_at(&bytes, offset.into()).unwrap();
        }
    }

    fn let_event_happen(&mut self) {
        EVENT.with_borrow_mut(|event| event.iter_mut().for_each(|event| event(self)));
    }

    /// The mesh address, the offset in the node and the size of the memory that the tests use.
    fn memories(&self) -> impl Iterator<Item = (u32, u32, u32)> + use<> {
        let cores = (0..16).map(|core| Geometry::parallella(Model::E16).address(core, 0));
        let dram = [(0, 1 << 20), (0x13F_0000, 0x11_0000)];
        let dram = dram.map(|(offset, bytes)| (DRAM_BASE + offset, self.dram_offset + offset, bytes));
        cores.map(|address| (address, address, SRAM_BYTES)).chain(dram)
    }
}

impl Chip for Wired {
    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), Error> {
        self.follow_driver()?;
        self.board.read(address, bytes)?;
        assert!(!driver::get().is_overheated, "the driver would raise SIGBUS");
        Ok(())
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), Error> {
        self.follow_driver()?;
        self.board.write(address, bytes)?;
        assert!(!driver::get().is_overheated, "the driver would raise SIGBUS");
        if address < DRAM_BASE && address % (1 << 20) >= BASE {
            let mut word = [0; 4];
            self.node.read_exact_at(&mut word, address.into()).unwrap();
            self.chip.write(address, &word)?;
        }
        Ok(())
    }

    fn check_power(&mut self) -> Result<(), Error> {
        self.let_event_happen();
        self.board.check_power()
    }

    fn may_misroute(&self) -> bool {
        self.board.may_misroute()
    }

    fn reset(&mut self) -> Result<(), Error> {
        self.board.reset().and(self.chip.reset())
    }

    fn pause(&mut self, waited: Duration) -> Result<(), Error> {
        self.follow_driver()?;
        self.pauses += 1;
        self.let_event_happen();
        for (address, offset, length) in self.memories() {
            let mut bytes = vec![0; length as usize];
            self.node.read_exact_at(&mut bytes, offset.into()).unwrap();
            self.chip.write(address, &bytes)?;
        }
        self.chip.pause(waited)?;
        self.copy_to_node();
        driver::change(|driver| driver.is_overheated = driver.overheats);
        self.board.pause(waited.max(Duration::from_millis(1)))
    }
}
