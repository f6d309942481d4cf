//! The buffer that a kernel's `printf` writes, and the text that the host makes of it.
//!
//! The buffer is 4-byte aligned and little-endian. Its header has words of 32 bits: the number of bytes claimed and the
//! capacity, both counting the header, then the record of a [`crate::trap`] or 0, then padding. Records follow,
//! each a multiple of 4 bytes:
//!
//! | bytes | content |
//! |---|---|
//! | 4 | the record's length, or 0 where a record did not fit and the output ends |
//! | 1 | the size of the device's `size_t` |
//! | any | the format, with its NUL |
//! | 9 each | an item: its [`ItemKind`], then its bits. A string's text and NUL follow it |

mod conversion;
mod float;

use conversion::Conversion;

pub const HEADER_BYTES: usize = 16;
pub const TRAP_OFFSET: usize = 8;
/// Before a record's format, and of an item without its text.
pub const RECORD_HEAD_BYTES: usize = 5;
pub const ITEM_BYTES: usize = 9;

/// Of one scalar given to `printf`; a vector is its components.
#[derive(Clone, Copy, Debug)]
pub enum ItemKind {
    /// Any integer or pointer, extended to 64 bits as its signedness asks.
    Int = 0,
    /// Any float, as a `double`.
    Double = 1,
    /// A pointer to `constant char`.
    String = 2,
}

/// What a buffer of `capacity` bytes in all must start with before a launch. The rest need not be cleared.
pub fn header(capacity: u32) -> [u8; HEADER_BYTES] {
    (u128::from(capacity) << 32 | HEADER_BYTES as u128).to_le_bytes()
}

/// How many of the buffer's first bytes [`format`] needs, given the header after a launch.
pub fn used_bytes(header: [u8; HEADER_BYTES]) -> usize {
    let words = u128::from_le_bytes(header);
    (words as u32).min((words >> 32) as u32) as usize
}

/// The text for standard output. It stops at a record that is damaged or did not fit.
pub fn format(buffer: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    let used = buffer.first_chunk().map_or(0, |&header| used_bytes(header));
    let mut records = buffer.get(HEADER_BYTES..used.min(buffer.len())).unwrap_or_default();
    while let Some(&length) = records.first_chunk() {
        let length = u32::from_le_bytes(length) as usize;
        let Some([size_bytes, record @ ..]) = records.get(4..length) else { break };
        format_record(Items(record), if *size_bytes == 4 { 32 } else { 64 }, &mut text);
        records = &records[length..];
    }
    text
}

#[derive(Clone, Copy)]
enum Item<'a> {
    Int(u64),
    Double(f64),
    String { address: u64, text: &'a [u8] },
}

/// The unread part of a record.
struct Items<'a>(&'a [u8]);

impl<'a> Items<'a> {
    fn string(&mut self) -> &'a [u8] {
        let text = self.0.split(|&byte| byte == 0).next().unwrap_or_default();
        self.0 = self.0.get(text.len() + 1..).unwrap_or_default();
        text
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = Item<'a>;

    fn next(&mut self) -> Option<Item<'a>> {
        let (&[kind, bits @ ..], rest) = self.0.split_first_chunk::<ITEM_BYTES>()?;
        self.0 = rest;
        let bits = u64::from_le_bytes(bits);
        Some(match () {
            _ if kind == ItemKind::Int as u8 => Item::Int(bits),
            _ if kind == ItemKind::Double as u8 => Item::Double(f64::from_bits(bits)),
            _ => Item::String { address: bits, text: self.string() },
        })
    }
}

/// A conversion that is malformed or lacks its argument is printed as it was written.
fn format_record(mut items: Items, size_bits: u32, text: &mut Vec<u8>) {
    let mut format = items.string();
    while let Some((&byte, rest)) = format.split_first() {
        format = rest;
        if byte != b'%' {
            text.push(byte);
        } else if let Some(rest) = format.strip_prefix(b"%") {
            text.push(b'%');
            format = rest;
        } else if let Some((conversion, rest)) = Conversion::parse(format, size_bits, &mut items)
            && let Some(converted) = conversion.apply(&mut items)
        {
            text.extend(converted);
            format = rest;
        } else {
            text.push(b'%');
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(format: &str, items: &[(u8, u64)]) -> String {
        let mut record = [format.as_bytes(), &[0]].concat();
        for (kind, bits) in items {
            record.push(*kind);
            record.extend(bits.to_le_bytes());
        }
        let mut text = Vec::new();
        format_record(Items(&record), 32, &mut text);
        String::from_utf8(text).unwrap()
    }

    #[test]
    fn integers_print_as_in_c() {
        let cases: &[(&str, i64, &str)] = &[
            ("%5d|", -12, "  -12|"),
            ("%-5d|", 12, "12   |"),
            ("%+05d", 12, "+0012"),
            ("%08.3d", 12, "     012"),
            ("%.0d", 0, ""),
            ("%#.0o", 0, "0"),
            ("%#x", 0, "0"),
            ("%#06X", 255, "0X00FF"),
            ("%u", -1, "4294967295"),
            ("%hhd", 200, "-56"),
            ("%lx", -1, "ffffffffffffffff"),
            ("%zd", 0xFFFF_FFFF, "-1"),
            ("%3c", 65, "  A"),
        ];
        for &(format, value, expected) in cases {
            assert_eq!(printed(format, &[(0, value as u64)]), expected, "{format}");
        }
    }

    #[test]
    fn floats_print_as_in_c() {
        let cases: &[(&str, f64, &str)] = &[
            ("%f", -0.0, "-0.000000"),
            ("%.0f", 2.5, "2"),
            ("%#.0f", 3.5, "4."),
            ("%010.2e", -1234.5, "-01.23e+03"),
            ("%g", 100000.0, "100000"),
            ("%g", 999999.5, "1e+06"),
            ("%G", 0.00001234, "1.234E-05"),
            ("%#g", 1.5, "1.50000"),
            ("%a", 0.1, "0x1.999999999999ap-4"),
            ("%.1A", 1.97, "0X2.0P+0"),
            ("%a", 0.0, "0x0p+0"),
            ("%05f", f64::INFINITY, "  inf"),
            ("%F", f64::NAN, "NAN"),
        ];
        for &(format, value, expected) in cases {
            assert_eq!(printed(format, &[(1, value.to_bits())]), expected, "{format}");
        }
    }

    #[test]
    fn vectors_and_mistakes() {
        assert_eq!(printed("%#v2hhx %d%%", &[(0, 250), (0, u64::MAX), (0, 7)]), "0xfa,0xff 7%");
        assert_eq!(printed("%d %y %", &[]), "%d %y %");
        assert_eq!(printed("%99999999999999999999d", &[(0, 1)]).len(), conversion::LONGEST_FIELD);
        assert!(format(&[0xFF; 64]).is_empty());
    }
}
