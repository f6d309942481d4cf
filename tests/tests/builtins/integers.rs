use crate::table::{Integer, Table, integer_rows, integers};
use epicl_tests::on_both;

type Reference = fn(Integer, i128, i128, i128) -> i128;

fn bits(ty: Integer, value: i128) -> u128 {
    value as u128 & ((1 << ty.bits) - 1)
}

fn high_product(ty: Integer, a: i128, b: i128) -> i128 {
    a.wrapping_mul(b) >> ty.bits
}

const FUNCTIONS: &[(&str, Reference)] = &[
    ("abs(@A)", |_, a, _, _| a.abs()),
    ("abs_diff(@A, @B)", |_, a, b, _| (a - b).abs()),
    ("add_sat(@A, @B)", |ty, a, b, _| ty.saturate(a + b)),
    ("sub_sat(@A, @B)", |ty, a, b, _| ty.saturate(a - b)),
    ("mad_sat(@A, @B, @C)", |ty, a, b, c| ty.saturate(a.saturating_mul(b).saturating_add(c))),
    ("hadd(@A, @B)", |_, a, b, _| (a + b) >> 1),
    ("rhadd(@A, @B)", |_, a, b, _| (a + b + 1) >> 1),
    ("clamp(@A, min(@B, @C), max(@B, @C))", |_, a, b, c| a.clamp(b.min(c), b.max(c))),
    ("mul_hi(@A, @B)", |ty, a, b, _| high_product(ty, a, b)),
    ("mad_hi(@A, @B, @C)", |ty, a, b, c| high_product(ty, a, b) + c),
    ("clz(@A)", |ty, a, _, _| (bits(ty, a).leading_zeros() + ty.bits - 128).into()),
    ("ctz(@A)", |ty, a, _, _| a.trailing_zeros().min(ty.bits).into()),
    ("popcount(@A)", |ty, a, _, _| bits(ty, a).count_ones().into()),
    ("rotate(@A, @B)", |ty, a, b, _| {
        let shifted = bits(ty, a) << (b as u32 % ty.bits);
        (shifted | shifted >> ty.bits) as i128
    }),
    ("bit_reverse(@A)", |ty, a, _, _| (a as u128).reverse_bits() as i128 >> (128 - ty.bits)),
    ("bitfield_insert(@A, @B, 3, C & 3)", |_, a, b, c| a ^ ((a ^ (b << 3)) & (((1 << (c & 3)) - 1) << 3))),
    ("bitfield_extract_unsigned(@A, 0, 8 * sizeof(@A))", |_, a, _, _| a),
    ("bitfield_extract_signed(@A, 2, 5)", |_, a, _, _| a << 121 >> 123),
    ("bitselect(@A, @B, @C)", |_, a, b, c| (a & !c) | (b & c)),
    ("select(@A, @B, @C)", |_, a, b, c| if c == 0 { a } else { b }),
];

#[test]
fn integer_functions_are_exact_for_every_type() {
    let tables = integers().map(|ty| {
        let mut table = Table::default();
        for &(call, reference) in FUNCTIONS {
            table.add(format!("@{call}").replace('@', &format!("({})", ty.name)), move |row| {
                let [a, b, c] = row.map(|value| ty.wrap(value.into()));
                Some(ty.wrap(reference(ty, a, b, c)) as u64)
            });
        }
        table
    });
    let tables: Vec<_> = tables.collect();
    on_both(|device| tables.iter().for_each(|table| table.verify(device, &integer_rows())));
}
