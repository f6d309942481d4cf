use crate::table::{Row, Table, integer_rows, integers};
use epicl_tests::{cpu, cpu_isas, epiphany, on_both, with_settings};
use std::cmp::Ordering;

#[derive(Clone, Copy)]
enum Mode {
    Even,
    Zero,
    Up,
    Down,
}

const MODES: [(&str, Mode); 4] = [("_rte", Mode::Even), ("_rtz", Mode::Zero), ("_rtp", Mode::Up), ("_rtn", Mode::Down)];

impl Mode {
    fn whole(self, x: f64) -> f64 {
        match self {
            Self::Even => x.round_ties_even(),
            Self::Zero => x.trunc(),
            Self::Up => x.ceil(),
            Self::Down => x.floor(),
        }
    }

    /// Chooses from the nearest value and its neighbours below and above, given how it compares with the exact one.
    fn choose<T>(self, [below, nearest, above]: [T; 3], error: Ordering, negative: bool) -> T {
        match (self, error, negative) {
            (Self::Up, Ordering::Less, _) | (Self::Zero, Ordering::Less, true) => above,
            (Self::Down, Ordering::Greater, _) | (Self::Zero, Ordering::Greater, false) => below,
            _ => nearest,
        }
    }

    fn half_bits(self, x: f64) -> u64 {
        let exponent = ((x.abs().to_bits() >> 52) as i32 - 1023).clamp(-14, 16);
        let steps = self.whole(x / 2f64.powi(exponent - 10)).abs().min(4096.0) as u64;
        let overflows = x.is_infinite() || self.whole(0.75f64.copysign(x)) != 0.0;
        let size = (steps + (((exponent + 14) as u64) << 10)).min(if overflows { 0x7C00 } else { 0x7BFF });
        size | u64::from(x.is_sign_negative()) << 15
    }
}

/// A is a float and B a double, beside ties and the limits of integers and halves.
fn float_rows() -> Vec<Row> {
    let mut random = fastrand::Rng::with_seed(2);
    let mut values = vec![0.0, 0.5, 1.5, 2.5, 65504.0, 65520.0, 1e30, 1e300, f64::INFINITY, f64::NAN];
    for power in [-25, -24, -14, 7, 8, 15, 16, 31, 32, 63, 64].map(|exponent| 2f64.powi(exponent)) {
        values.extend([power, power.next_up(), power.next_down(), power - 0.5, (power as f32).next_down().into()]);
    }
    values.extend((0..150).map(|_| random.f64() * 2f64.powi(random.i32(-26..40))));
    values.extend((0..40).map(|_| f64::from(random.u32(2048..4096) | 1) * (1.0 + 1e-12)));
    values.into_iter().flat_map(|x| [x, -x]).map(|x| [(x as f32).to_bits().into(), x.to_bits(), 0]).collect()
}

type Source = (&'static str, fn(Row) -> f64);
const SOURCES: [Source; 2] =
    [("as_float((uint)A)", |row| f32::from_bits(row[0] as u32).into()), ("as_double(B)", |row| f64::from_bits(row[1]))];

#[test]
fn integers_saturate_to_every_other() {
    let mut table = Table::default();
    for (to, from) in integers().flat_map(|to| integers().map(move |from| (to, from))) {
        let reference = move |[a, ..]: Row| Some(to.saturate(from.wrap(a.into())) as u64);
        table.add(format!("convert_{}_sat(({})A)", to.name, from.name), reference);
    }
    on_both(|device| table.verify(device, &integer_rows()));
}

#[test]
fn integers_round_to_floats_in_every_mode() {
    let mut table = Table::default();
    for (from, (suffix, mode)) in integers().skip(4).flat_map(|from| MODES.map(|mode| (from, mode))) {
        table.add(format!("as_uint(convert_float{suffix}(({})A))", from.name), move |[a, ..]| {
            let exact = from.wrap(a.into());
            let x = exact as f32;
            Some(mode.choose([x.next_down(), x, x.next_up()], (x as i128).cmp(&exact), exact < 0).to_bits().into())
        });
        table.add(format!("as_ulong(convert_double{suffix}(({})A))", from.name), move |[a, ..]| {
            let exact = from.wrap(a.into());
            let x = exact as f64;
            Some(mode.choose([x.next_down(), x, x.next_up()], (x as i128).cmp(&exact), exact < 0).to_bits())
        });
    }
    on_both(|device| table.verify(device, &integer_rows()));
}

#[test]
fn floats_round_and_saturate_to_integers() {
    for (source, value) in SOURCES {
        let mut table = Table::default();
        for (to, (suffix, mode)) in integers().flat_map(|to| MODES.map(|mode| (to, mode))) {
            let reference = move |row| Some(to.saturate(mode.whole(value(row)) as i128) as u64);
            table.add(format!("convert_{}_sat{suffix}({source})", to.name), reference);
        }
        on_both(|device| table.verify(device, &float_rows()));
    }
}

#[test]
fn floats_narrow_in_every_mode_with_and_without_half_instructions() {
    let mut table = Table::default();
    for (suffix, mode) in MODES {
        for (source, value) in SOURCES {
            let reference = move |row| (!value(row).is_nan()).then(|| mode.half_bits(value(row)));
            table.add(format!("as_ushort(convert_half{suffix}({source}))"), reference);
            let reference = move |row| Some(value(row).is_nan().into());
            table.add(format!("isnan(convert_half{suffix}({source}))"), reference);
        }
        table.add(format!("as_uint(convert_float{suffix}(as_double(B)))"), move |[_, b, _]| {
            let exact = f64::from_bits(b);
            let x = exact as f32;
            let error = f64::from(x).partial_cmp(&exact)?;
            Some(mode.choose([x.next_down(), x, x.next_up()], error, exact < 0.0).to_bits().into())
        });
    }
    table.add("as_uint((float)as_half((ushort)(B >> 8)))".into(), |[_, b, _]| {
        let (negative, exponent, fraction) = (b >> 23 & 1 == 1, (b >> 18 & 31) as i32, (b >> 8 & 1023) as f32);
        let size = (fraction + if exponent > 0 { 1024.0 } else { 0.0 }) * 2f32.powi(exponent.max(1) - 25);
        (exponent < 31).then(|| if negative { -size } else { size }.to_bits().into())
    });
    for isa in cpu_isas() {
        with_settings(&[("EPICL_CPU_ISA", isa)], || table.verify(&cpu(), &float_rows()));
    }
    table.verify(&epiphany(), &float_rows());
}
