//! One conversion specification: `%[flags][width][.precision][vector][length]letter`.

use super::{Item, Items, float};

/// Widths and precisions are cut to this. C promises 4095.
pub const LONGEST_FIELD: usize = 16384;

pub struct Conversion<'a> {
    flags: &'a [u8],
    left_justified: bool,
    width: usize,
    precision: Option<usize>,
    components: usize,
    integer_bits: u32,
    letter: u8,
}

fn take_while<'a>(text: &mut &'a [u8], wanted: &[u8]) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| wanted.contains(byte)).count());
    taken
}

fn take(text: &mut &[u8], wanted: u8) -> bool {
    text.strip_prefix(&[wanted]).map(|rest| *text = rest).is_some()
}

fn number(text: &mut &[u8]) -> usize {
    let digits = take_while(text, b"0123456789");
    digits.iter().fold(0, |number, digit| (10 * number + usize::from(digit - b'0')).min(LONGEST_FIELD))
}

fn number_or_argument(text: &mut &[u8], items: &mut Items) -> Option<isize> {
    if !take(text, b'*') {
        return Some(number(text) as isize);
    }
    Some((items.next()?.bits() as i32 as isize).clamp(-(LONGEST_FIELD as isize), LONGEST_FIELD as isize))
}

impl Item<'_> {
    fn bits(self) -> u64 {
        match self {
            Self::Int(bits) | Self::String { address: bits, .. } => bits,
            Self::Double(value) => value as i64 as u64,
        }
    }
}

impl<'a> Conversion<'a> {
    /// Reads what follows a `%`, and also gives the rest of the format.
    pub fn parse(mut text: &'a [u8], size_bits: u32, items: &mut Items) -> Option<(Self, &'a [u8])> {
        let flags = take_while(&mut text, b"-+ #0");
        let width = number_or_argument(&mut text, items)?;
        let precision = if take(&mut text, b'.') { number_or_argument(&mut text, items)? } else { -1 };
        let components = if take(&mut text, b'v') { number(&mut text) } else { 1 };
        let integer_bits = match take_while(&mut text, b"hlzjt") {
            b"hh" => 8,
            b"h" => 16,
            b"" | b"hl" => 32,
            b"z" | b"t" => size_bits,
            _ => 64,
        };
        let (&letter, rest) = text.split_first()?;
        let conversion = Self {
            flags,
            left_justified: width < 0 || flags.contains(&b'-'),
            width: width.unsigned_abs(),
            precision: precision.try_into().ok(),
            components,
            integer_bits,
            letter,
        };
        b"diouxXfFeEgGaAcsp".contains(&letter).then_some((conversion, rest))
    }

    pub fn apply(&self, items: &mut Items) -> Option<Vec<u8>> {
        let fields: Option<Vec<_>> = (0..self.components).map(|_| Some(self.field(items.next()?))).collect();
        Some(fields?.join(&b','))
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, negative: bool) -> &'static str {
        match () {
            () if negative => "-",
            () if self.has(b'+') => "+",
            () if self.has(b' ') => " ",
            () => "",
        }
    }

    fn field(&self, item: Item) -> Vec<u8> {
        let mut field = match (self.letter.to_ascii_lowercase(), item) {
            (b's', Item::String { text, address: 1.. }) => {
                self.pad("", &text[..text.len().min(self.precision.unwrap_or(usize::MAX))], false)
            }
            (b's', _) => self.pad("", b"(null)", false),
            (b'c', _) => self.pad("", &[item.bits() as u8], false),
            (b'p', _) => self.pad("0x", format!("{:x}", item.bits()).as_bytes(), true),
            (b'd' | b'i' | b'o' | b'u' | b'x', _) => self.integer(item.bits()),
            (_, Item::Double(value)) => self.float(value),
            (_, _) => self.float(item.bits() as i64 as f64),
        };
        if self.letter.is_ascii_uppercase() {
            field.make_ascii_uppercase();
        }
        field
    }

    fn integer(&self, bits: u64) -> Vec<u8> {
        let unused = 64 - self.integer_bits;
        let (unsigned, signed) = (bits << unused >> unused, (bits << unused) as i64 >> unused);
        let (prefix, mut digits) = match self.letter {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{unsigned:o}")),
            _ => (if self.has(b'#') && unsigned != 0 { "0x" } else { "" }, format!("{unsigned:x}")),
        };
        digits = format!("{:0>1$}", digits.trim_start_matches('0'), self.precision.unwrap_or(1));
        if self.letter == b'o' && self.has(b'#') && !digits.starts_with('0') {
            digits.insert(0, '0');
        }
        self.pad(prefix, digits.as_bytes(), self.precision.is_none())
    }

    fn float(&self, value: f64) -> Vec<u8> {
        let sign = self.sign(value.is_sign_negative() && !value.is_nan());
        if !value.is_finite() {
            return self.pad(sign, if value.is_nan() { b"nan" } else { b"inf" }, false);
        }
        let letter = self.letter.to_ascii_lowercase();
        let digits = float::digits(value.abs(), letter, self.precision, self.has(b'#'));
        self.pad(&[sign, if letter == b'a' { "0x" } else { "" }].concat(), digits.as_bytes(), true)
    }

    fn pad(&self, prefix: &str, body: &[u8], may_use_zeros: bool) -> Vec<u8> {
        let (prefix, missing) = (prefix.as_bytes(), self.width.saturating_sub(prefix.len() + body.len()));
        if self.left_justified {
            [prefix, body, &vec![b' '; missing]].concat()
        } else if may_use_zeros && self.has(b'0') {
            [prefix, &vec![b'0'; missing], body].concat()
        } else {
            [&vec![b' '; missing], prefix, body].concat()
        }
    }
}
