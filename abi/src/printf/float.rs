//! The digits of `%f`, `%e`, `%g` and `%a`.

/// The value is finite and not negative. `alternate` is the `#` flag.
pub fn digits(value: f64, letter: u8, precision: Option<usize>, alternate: bool) -> String {
    let places = precision.unwrap_or(6);
    let (mut number, exponent) = match letter {
        b'f' => (format!("{value:.places$}"), String::new()),
        b'e' => exponential(value, places),
        b'g' => general(value, places.max(1)),
        _ => hexadecimal(value, precision),
    };
    if !number.contains('.') {
        number.push('.');
    }
    if (letter == b'g' && !alternate) || (letter == b'a' && precision.is_none()) {
        number.truncate(number.trim_end_matches('0').len());
    }
    if !alternate && number.ends_with('.') {
        number.pop();
    }
    number + &exponent
}

fn scientific(value: f64, places: usize) -> (String, isize) {
    let text = format!("{value:.places$e}");
    let (number, exponent) = text.split_once('e').unwrap_or_default();
    (number.to_owned(), exponent.parse().unwrap_or(0))
}

fn exponential(value: f64, places: usize) -> (String, String) {
    let (number, exponent) = scientific(value, places);
    (number, format!("e{exponent:+03}"))
}

fn general(value: f64, significant: usize) -> (String, String) {
    let exponent = scientific(value, significant - 1).1;
    match (significant - 1).checked_add_signed(-exponent) {
        Some(places) if exponent >= -4 => (format!("{value:.places$}"), String::new()),
        _ => exponential(value, significant - 1),
    }
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    const FRACTION_DIGITS: usize = 13;
    let (biased, fraction) = (value.to_bits() >> 52, value.to_bits() & ((1 << 52) - 1));
    let exponent = if value == 0.0 { 0 } else { biased.max(1) as i32 - 1023 };
    let places = precision.unwrap_or(FRACTION_DIGITS);
    let kept = places.min(FRACTION_DIGITS);
    let significand = (u64::from(biased != 0) << 52 | fraction) as f64;
    let rounded = (significand / (1u64 << (4 * (FRACTION_DIGITS - kept))) as f64).round_ties_even() as u64;
    let all = format!("{rounded:00$x}", kept + 1);
    (format!("{}.{:0<places$}", &all[..1], &all[1..]), format!("p{exponent:+}"))
}
