//! The values of number, character and string tokens.

use crate::types::Scalar;

#[derive(Clone, Copy, Debug)]
pub enum Error {
    InvalidFloat,
    InvalidInteger,
    InvalidDigit,
    TooLarge,
    InvalidSuffix,
    WideEscape,
    InvalidUniversalName,
    EmptyCharacter,
    LongWideCharacter,
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::InvalidFloat => "invalid floating constant",
            Self::InvalidInteger => "invalid integer constant",
            Self::InvalidDigit => "invalid digit in an integer constant",
            Self::TooLarge => "the integer constant is too large for any type",
            Self::InvalidSuffix => "invalid suffix on an integer constant",
            Self::WideEscape => "the escape sequence is not a byte",
            Self::InvalidUniversalName => "invalid universal character name",
            Self::EmptyCharacter => "empty character constant",
            Self::LongWideCharacter => "a wide character constant holds one character",
        })
    }
}

pub enum Number {
    Int(u128, Scalar),
    /// Already rounded to its type.
    Float(f64, Scalar),
}

/// `plain_float` is the type of a floating literal that has no suffix, and `long_long` that of `0LL`.
pub fn number(text: &[u8], plain_float: Scalar, long_long: Scalar) -> Result<Number, Error> {
    let (radix, digits) = match text {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', b'b' | b'B', digits @ ..] => (2, digits),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let is_digit = |byte: &&u8| if radix == 16 { byte.is_ascii_hexdigit() } else { byte.is_ascii_digit() };
    let (whole, suffix) = digits.split_at(digits.iter().take_while(is_digit).count());
    if radix != 2 && matches!(suffix.first(), Some(b'.' | b'e' | b'E' | b'p' | b'P')) {
        return float(digits, radix == 16, plain_float).ok_or(Error::InvalidFloat);
    }
    if whole.is_empty() {
        return Err(Error::InvalidInteger);
    }
    let mut value = 0u128;
    for &byte in whole {
        let digit = char::from(byte).to_digit(radix).ok_or(Error::InvalidDigit)?;
        let next = value.checked_mul(radix.into()).and_then(|value| value.checked_add(digit.into()));
        let next = next.filter(|&value| value <= greatest(Scalar::integer(long_long.bytes(), false)));
        value = next.ok_or(Error::TooLarge)?;
    }
    let (unsigned, length) = match suffix {
        [b'u' | b'U', length @ ..] | [length @ .., b'u' | b'U'] => (true, length),
        _ => (false, suffix),
    };
    if !matches!(length, b"" | b"l" | b"L" | b"ll" | b"LL") {
        return Err(Error::InvalidSuffix);
    }
    let widths = &[4, 8, long_long.bytes()][length.len()..];
    let mut types = widths.iter().flat_map(|&bytes| [true, false].map(|signed| Scalar::integer(bytes, signed)));
    let is_allowed = |ty: Scalar| if ty.is_signed() { !unsigned } else { unsigned || radix != 10 };
    let ty = types.find(|&ty| is_allowed(ty) && value <= greatest(ty));
    Ok(Number::Int(value, ty.unwrap_or(Scalar::integer(long_long.bytes(), false))))
}

pub fn greatest(ty: Scalar) -> u128 {
    u128::MAX >> (128 - 8 * ty.bytes() + u32::from(ty.is_signed()))
}

fn float(text: &[u8], hex: bool, plain: Scalar) -> Option<Number> {
    let (text, ty) = match text {
        [text @ .., b'f' | b'F'] => (text, Scalar::Float),
        [text @ .., b'h' | b'H'] => (text, Scalar::Half),
        [text @ .., b'l' | b'L'] => (text, Scalar::Double),
        _ => (text, plain),
    };
    let text = std::str::from_utf8(text).ok()?;
    let value = match ty {
        _ if hex => hex_float(text, ty)?,
        Scalar::Float => text.parse::<f32>().ok()?.into(),
        _ => round_to(text.parse().ok()?, ty),
    };
    Some(Number::Float(value, ty))
}

fn hex_float(text: &str, ty: Scalar) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    Some(round_binary(mantissa.into(), exponent, ty))
}

/// `mantissa * 2^exponent`, to the nearest even value of a floating type.
pub fn round_binary(mantissa: u128, exponent: i64, ty: Scalar) -> f64 {
    let (precision, lowest, overflow) = match ty {
        Scalar::Half => (11, -24, 16),
        Scalar::Float => (24, -149, 128),
        _ => (53, -1074, 1024),
    };
    let width = |bits: u128| i64::from(128 - bits.leading_zeros());
    // Of the bits below the first 64, it only matters whether any is set.
    let excess = (width(mantissa) - 64).max(0);
    let mut kept = mantissa >> excess | u128::from(mantissa >> excess << excess != mantissa);
    let exponent = exponent + excess;
    let dropped = (width(kept) - precision).max(lowest - exponent).max(0);
    if dropped > 64 || mantissa == 0 {
        return 0.0;
    }
    if dropped > 0 {
        kept = (kept + (1 << (dropped - 1)) - 1 + (kept >> dropped & 1)) >> dropped;
    }
    let exponent = exponent + dropped;
    if width(kept) + exponent > overflow {
        return f64::INFINITY;
    }
    let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    kept as f64 * power(exponent / 2) * power(exponent - exponent / 2)
}

pub fn round_to(value: f64, ty: Scalar) -> f64 {
    match ty {
        Scalar::Float => f64::from(value as f32),
        Scalar::Half if value.is_normal() => {
            let (bits, one) = (value.abs().to_bits(), 1 << 52);
            round_binary((bits % one + one).into(), (bits >> 52) as i64 - 1075, ty).copysign(value)
        }
        Scalar::Half if value.is_finite() => 0f64.copysign(value),
        _ => value,
    }
}

/// The bits of a value that its floating type holds exactly.
pub fn float_bits(value: f64, ty: Scalar) -> u128 {
    match ty {
        Scalar::Double => value.to_bits().into(),
        Scalar::Float => (value as f32).to_bits().into(),
        _ => {
            let single = (value.abs() as f32).to_bits();
            let magnitude = match single >> 23 {
                255 => 0x7C00 | single >> 13 & 0x3FF,
                113.. => (single >> 13) - (112 << 10),
                _ => (value.abs() * f64::from(1 << 24)) as u32,
            };
            u128::from(magnitude) | u128::from(value.is_sign_negative()) << 15
        }
    }
}

pub fn float_value(bits: u128, ty: Scalar) -> f64 {
    match ty {
        Scalar::Double => f64::from_bits(bits as u64),
        Scalar::Float => f32::from_bits(bits as u32).into(),
        _ => {
            let (exponent, fraction) = (bits >> 10 & 31, bits & 0x3FF);
            let magnitude = match exponent {
                31 => f64::from_bits(0x7FF << 52 | (fraction as u64) << 42),
                0 => round_binary(fraction, -24, ty),
                _ => round_binary(fraction | 0x400, exponent as i64 - 25, ty),
            };
            if bits >> 15 & 1 == 1 { -magnitude } else { magnitude }
        }
    }
}

/// The bytes that a string or character token stands for.
pub fn unescape(token: &[u8]) -> Result<Vec<u8>, Error> {
    let token = token.strip_prefix(b"L").unwrap_or(token);
    let mut rest = token.get(1..token.len() - 1).unwrap_or_default();
    let mut bytes = Vec::with_capacity(rest.len());
    while let [first, after @ ..] = rest {
        rest = after;
        let (b'\\', [escape, after @ ..]) = (*first, after) else {
            bytes.push(*first);
            continue;
        };
        if !matches!(escape, b'0'..=b'7') {
            rest = after;
        }
        let mut digits = |radix: u32, most: usize| {
            let count = rest.iter().take(most).take_while(|&&byte| char::from(byte).is_digit(radix)).count();
            let value = u32::from_str_radix(&String::from_utf8_lossy(&rest[..count]), radix);
            rest = &rest[count..];
            value.ok()
        };
        match escape {
            b'0'..=b'7' | b'x' => {
                let value = if *escape == b'x' { digits(16, usize::MAX) } else { digits(8, 3) };
                bytes.push(value.and_then(|value| value.try_into().ok()).ok_or(Error::WideEscape)?);
            }
            b'u' | b'U' => {
                let value = digits(16, if *escape == b'u' { 4 } else { 8 }).and_then(char::from_u32);
                bytes.extend(value.ok_or(Error::InvalidUniversalName)?.to_string().bytes());
            }
            _ => bytes.push(
                b"abefnrtv".iter().position(|e| e == escape).map_or(*escape, |i| b"\x07\x08\x1B\x0C\n\r\t\x0B"[i]),
            ),
        }
    }
    Ok(bytes)
}

pub fn character(token: &[u8]) -> Result<i32, Error> {
    match unescape(token)?[..] {
        [] => Err(Error::EmptyCharacter),
        [byte] => Ok(if token[0] == b'L' { byte.into() } else { (byte as i8).into() }),
        ref bytes if token[0] == b'L' => {
            let text = std::str::from_utf8(bytes).ok().and_then(|text| text.parse::<char>().ok());
            text.map(|wide| wide as i32).ok_or(Error::LongWideCharacter)
        }
        ref bytes => Ok(bytes.iter().fold(0, |value, &byte| value << 8 | i32::from(byte))),
    }
}
