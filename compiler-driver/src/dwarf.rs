//! Says in a kernel's debugging information what C has no words for.
//!
//! The C back end declares two kinds of things at a line number that needs four bytes, which gives them abbreviations of
//! their own. Changing a tag there changes all of them and moves nothing: its own variables vanish, and its typedefs
//! become references. Its labels vanish too.

use goblin::elf::Elf;

const TAG_FORMAL_PARAMETER: u64 = 0x05;
const TAG_LABEL: u64 = 0x0a;
const TAG_REFERENCE_TYPE: u8 = 0x10;
const TAG_TYPEDEF: u64 = 0x16;
/// Debuggers pass over it.
const TAG_NAMELIST_ITEM: u8 = 0x2c;
const TAG_VARIABLE: u64 = 0x34;
/// `DW_AT_decl_line` as `DW_FORM_data4`.
const LONG_LINE: (u64, u64) = (0x3b, 0x06);

fn leb128(bytes: &[u8], at: &mut usize) -> Option<u64> {
    let length = bytes.get(*at..)?.iter().position(|byte| byte & 0x80 == 0)? + 1;
    *at += length;
    Some(bytes[*at - length..*at].iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
}

/// The kernel's table is the first, and is of DWARF 4. Those of libgcc follow.
fn retag(table: &mut [u8]) -> Option<()> {
    let mut at = 0;
    while leb128(table, &mut at)? != 0 {
        let (place, tag) = (at, leb128(table, &mut at)?);
        at += 1;
        let mut is_marked = false;
        while let attribute @ (1.., _) = (leb128(table, &mut at)?, leb128(table, &mut at)?) {
            is_marked |= attribute == LONG_LINE;
        }
        match tag {
            TAG_VARIABLE | TAG_FORMAL_PARAMETER if is_marked => table[place] = TAG_NAMELIST_ITEM,
            TAG_LABEL => table[place] = TAG_NAMELIST_ITEM,
            TAG_TYPEDEF if is_marked => table[place] = TAG_REFERENCE_TYPE,
            _ => {}
        }
    }
    Some(())
}

/// Does nothing to an object without such information.
pub(crate) fn amend(object: &mut [u8]) {
    let find = |elf: Elf| {
        let mut sections = elf.section_headers.iter();
        sections.find(|section| elf.shdr_strtab.get_at(section.sh_name) == Some(".debug_abbrev"))?.file_range()
    };
    if let Some(table) = Elf::parse(object).ok().and_then(find).and_then(|range| object.get_mut(range)) {
        retag(table);
    }
}
