//! Plain C through e-gcc, the loader and the dispatcher, in each layout.

use super::{Demand, Layout, Place, Relocatable};
use crate::chip::Geometry;
use crate::dispatcher::{Dispatcher, Job};
use crate::dram::DramMap;
use crate::emulated::Emulated;
use epicl_chip::Model;
use epicl_compiler_driver::Toolchain;
use epicl_lower_epiphany::{LINK_FLAGS, bare_support};

const GROUPS: u32 = 300;

/// `PADDING` bytes of code are jumped over, and `FRAME` words of stack are used.
const SOURCE: &str = r#"
static const unsigned table[] = {3, 5, 7, 11};
static __attribute__((noinline)) unsigned pick(unsigned group) { return table[group & 3]; }
void epicl_entry(unsigned **launch, unsigned *local, volatile unsigned *scratch, unsigned first, unsigned count)
{
    volatile unsigned frame[FRAME];
    __asm__ volatile("b 1f\n.space " PADDING "\n1:");
    for (; count--; first++) {
        *scratch = local[5] = first;
        frame[first % FRAME] = pick(local[5]);
        launch[0][first] = 1000 * *scratch / frame[first % FRAME];
    }
}"#;

fn compile(padding: u32, frame: u32) -> Vec<u8> {
    let source = format!("#define PADDING \"{padding}\"\n#define FRAME {frame}\n{SOURCE}");
    let source = source + &bare_support();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.c"), source).unwrap();
    let mut gcc = std::process::Command::new(Toolchain::find(epicl_abi::Target::Epiphany).unwrap().path());
    assert!(gcc.current_dir(&folder).args(["-O2", "-oa.o", "a.c"]).args(LINK_FLAGS).status().unwrap().success());
    std::fs::read(folder.path().join("a.o")).unwrap()
}

fn run(elf: &[u8], scratch: u64) -> Layout {
    let geometry = Geometry::parallella(Model::E16);
    let map = DramMap::of(&geometry);
    let object = Relocatable::parse(elf).unwrap();
    let layout =
        Layout::new(&object, &Demand { block: 4, local: 8192, scratch, stack_estimate: 1 << 30, staging: 0 }, 1 << 20)
            .unwrap();
    let mut dispatcher = Dispatcher::new(Box::new(Emulated::new(Model::E16, Some(1))), geometry, None).unwrap();
    let (workspace, block) = (map.workspace.start, &map.buffers.start.to_le_bytes());
    dispatcher.run(&Job { object: &object, layout: &layout, workspace, block, groups: GROUPS, cores: 16 }).unwrap();
    for group in 0..=GROUPS {
        let expected = if group < GROUPS { 1000 * group / [3, 5, 7, 11][group as usize % 4] } else { 0 };
        assert_eq!(dispatcher.chip.read_word(map.buffers.start + 4 * group).unwrap(), expected, "group {group}");
    }
    layout
}

fn in_dram(layout: &Layout) -> [bool; 3] {
    [layout.sections[Relocatable::ENTRY], layout.stack_top, layout.scratch].map(|place| matches!(place, Place::Dram(_)))
}

#[test]
fn what_does_not_fit_overflows_to_dram() {
    let small = compile(2, 4);
    assert_eq!(in_dram(&run(&small, 64)), [false, false, false]);
    assert_eq!(in_dram(&run(&small, 30_000)), [false, false, true]);
    assert_eq!(in_dram(&run(&compile(2, 9000), 64)), [false, true, false]);
    let layout = run(&compile(40_000, 4), 64);
    assert_eq!(in_dram(&layout), [true, false, false]);
    assert!(layout.sections[2..].iter().all(|place| matches!(place, Place::Sram(_))), "helpers stay in SRAM");
}

#[test]
fn a_damaged_object_is_refused_or_linked_but_never_panics() {
    let (whole, mut random) = (compile(2, 4), fastrand::Rng::with_seed(9));
    let demand = Demand { block: 4, local: 0, scratch: 0, stack_estimate: 0, staging: 0 };
    let mut refused = 0;
    for _ in 0..3000 {
        let mut elf = whole.clone();
        (0..8).for_each(|_| elf[random.usize(..whole.len())] = random.u8(..));
        let linked = Relocatable::parse(&elf).ok().and_then(|object| {
            let demand = Demand { scratch: 40_000 * random.u64(..2), ..demand };
            super::link(&object, &Layout::new(&object, &demand, 1 << 20).ok()?, 0x8E10_0000).ok()
        });
        refused += usize::from(linked.is_none());
    }
    assert!((1..3000).contains(&refused));
}
