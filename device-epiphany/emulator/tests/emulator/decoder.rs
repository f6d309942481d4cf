//! The decoder against `objdump`.

use crate::tools::binutil;
use epicl_chip::{Instruction, Op};

const CONDITIONS: [&str; 15] =
    ["eq", "ne", "gtu", "gteu", "lteu", "ltu", "gt", "gte", "lt", "lte", "beq", "bne", "blt", "blte", ""];
/// binutils knows these, but the architecture reference does not.
const NOT_ON_THE_CHIP: [&str; 8] = ["testsetb", "testseth", "fext", "fdep", "lfsr", "frecip", "fsqrt", "unimpl"];

/// The mnemonic, then every number and register of the operands.
fn ours(i: Instruction, address: u32) -> String {
    use Op::*;
    let (d, n, m, imm) = (i.rd, i.rn, i.rm, i.imm as i32);
    let name = format!("{:?}", i.op).to_lowercase();
    let access =
        || format!("{}{}", if i.is_store() { "str" } else { "ldr" }, ["b", "h", "", "d"][i.size.ilog2() as usize]);
    let sign = if imm < 0 { "-" } else { "" };
    let named = SPECIAL.get((i.imm as usize >> 8).wrapping_sub(4)).map_or(0, |names| names.split_whitespace().count());
    let special = if usize::from(n) < named { imm.to_string() } else { "???".into() };
    match i.op {
        // objdump prints no registers for this one.
        Fabs if i.length == 2 => "fabs rd rn".into(),
        Branch => format!("b{} {}", CONDITIONS[usize::from(m)], address.wrapping_add(i.imm) as i32),
        BranchAndLink => format!("bl {}", address.wrapping_add(i.imm) as i32),
        Jr | Jalr => format!("{name} r{n}"),
        Load | Store => format!("{} r{d} [ r{n} {} ]", access(), imm / i32::from(i.size)),
        LoadPost | StorePost => format!("{} r{d} [ r{n} ] {}", access(), imm / i32::from(i.size)),
        LoadIndexed | StoreIndexed => format!("{} r{d} [ r{n} {sign}r{m} ]", access()),
        LoadPostIndexed | StorePostIndexed => format!("{} r{d} [ r{n} ] {sign}r{m}", access()),
        TestSet => format!("testset r{d} [ r{n} {sign}r{m} ]"),
        MovImm => format!("mov r{d} {imm}"),
        MovTop => format!("movt r{d} {imm}"),
        Mov | Bitr | Float | Fix | Fabs => format!("{name} r{d} r{n}"),
        MovIf => format!("mov{} r{d} r{n}", CONDITIONS[usize::from(m)]),
        MovToSpecial => format!("movts {special} r{d}"),
        MovFromSpecial => format!("movfs r{d} {special}"),
        AddImm | SubImm | LslImm | LsrImm | AsrImm => format!("{} r{d} r{n} {imm}", &name[..3]),
        Add | Sub | And | Orr | Eor | Lsl | Lsr | Asr | Fadd | Fsub | Fmul | Fmadd | Fmsub => {
            format!("{name} r{d} r{n} r{m}")
        }
        Trap | Swi => format!("{name} {imm}"),
        _ => name,
    }
}

/// Each group's special registers as binutils names them, in the order of their addresses.
const SPECIAL: [&str; 4] = [
    "config status pc debug iab lc ls le iret imask ilat ilatst ilatcl ipend ctimer0 ctimer1 hstatus",
    "dma0config dma0stride dma0count dma0srcaddr dma0dstaddr dma0auto0 dma0auto1 dma0status \
     dma1config dma1stride dma1count dma1srcaddr dma1dstaddr dma1auto0 dma1auto1 dma1status",
    "memconfig memstatus memprotect memreserve",
    "meshconfig coreid meshmulticast swreset",
];

fn operand(word: &str) -> String {
    let word = word.trim_start_matches(['#', '+']);
    let (sign, word) = word.strip_prefix('-').map_or(("", word), |rest| ("-", rest));
    let special = SPECIAL
        .iter()
        .zip(4..)
        .find_map(|(names, group)| Some(0x100 * group + 4 * names.split_whitespace().position(|name| name == word)?));
    let alias = [("fp", 11), ("sp", 13), ("lr", 14)].into_iter().find(|a| a.0 == word);
    let number = word.strip_prefix("0x").map_or(word.parse().ok(), |hex| u64::from_str_radix(hex, 16).ok());
    match (special, alias, number) {
        (Some(offset), ..) => offset.to_string(),
        (_, Some((_, register)), _) => format!("{sign}r{register}"),
        (.., Some(number)) => (if sign.is_empty() { number as i32 } else { -(number as i32) }).to_string(),
        _ => format!("{sign}{word}"),
    }
}

fn theirs(text: &str) -> String {
    let spaced = text.replace(',', " ").replace('[', "[ ").replace(']', " ]");
    let mut words = spaced.split_whitespace();
    let name = words.next().unwrap_or_default().trim_end_matches(".l").trim_end_matches(".s");
    let mut operands: Vec<_> = words.map(operand).collect();
    if (name.starts_with("ldr") || name.starts_with("str")) && operands.len() == 4 {
        operands.insert(3, "0".into());
    }
    match name {
        "rts" => "jr r14".into(),
        "swi" if operands.is_empty() => "swi 0".into(),
        "snop" => "nop".into(),
        _ if name.starts_with('*') || NOT_ON_THE_CHIP.contains(&name) => "illegal".into(),
        _ => [vec![name.to_owned()], operands].concat().join(" "),
    }
}

fn compare(words: &[u32]) {
    // NOPs after each word bring objdump back in step, whatever length it took the word to have.
    let bytes: Vec<u8> = words.iter().flat_map(|&word| (u64::from(word) | 0x01A2_01A2 << 32).to_le_bytes()).collect();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("code"), bytes).unwrap();
    let listing = binutil("objdump", folder.path(), &["-Dz", "-bbinary", "-mepiphany32", "--no-show-raw-insn", "code"]);
    let lines = listing.lines().filter_map(|line| {
        let (address, text) = line.split_once(":\t")?;
        Some((u32::from_str_radix(address.trim(), 16).ok().filter(|address| address % 8 == 0)?, text))
    });
    let mut seen = 0;
    let mut differences = Vec::new();
    for (address, text) in lines {
        let word = words[address as usize / 8];
        let (ours, theirs) = (ours(Instruction::decode(word), address), theirs(text));
        seen += 1;
        if ours != theirs {
            differences.push(format!("{word:#010x}: `{ours}`, but objdump has `{theirs}`"));
        }
    }
    assert_eq!(seen, words.len());
    let step = differences.len() / 50 + 1;
    assert!(
        differences.is_empty(),
        "{} differ: {:#?}",
        differences.len(),
        differences.iter().step_by(step).collect::<Vec<_>>()
    );
}

#[test]
fn every_16_bit_encoding() {
    let words = (0..=0xFFFF).filter(|&half| Instruction::decode(half).length == 2);
    compare(&words.map(|half| half | 0x01A2 << 16).collect::<Vec<_>>());
}

#[test]
fn a_sample_of_32_bit_encodings() {
    let mut random = fastrand::Rng::with_seed(32);
    // Most encodings have fields that must be zero, so half the sample has few bits set above the class's.
    let words = (0..60_000).map(|index| {
        let sparse = if index % 2 == 0 { u32::MAX } else { random.u32(..) & random.u32(..) | 0xFC00_FFFF };
        let class = [8, 9, 0xB, 0xC, 0xD, 0xF][random.usize(..6)];
        let extension = [2, 6, 7, 0xA, 0xE][random.usize(..5)] << 16;
        let word = random.u32(..) & sparse & !15 | class;
        match class {
            0xF if index % 8 != 0 => word & !0xF_0000 | extension,
            0xB if index % 4 == 0 => word & !0xF_0000 | 2 << 16,
            _ => word,
        }
    });
    compare(&words.collect::<Vec<_>>());
}
