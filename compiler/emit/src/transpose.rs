//! Accesses in which each lane moves several neighbouring values: two, three or four words, three bytes, or two
//! double words.

use crate::body::Body;
use crate::lanes::Lane;
use crate::list;
use crate::memory::moved;
use crate::simd::Simd;
use epicl_ir::*;
use epicl_workgroup::{Term, rows_per_piece};
use std::ops::Range;

impl Body<'_, '_> {
    /// All lanes are active, and the elements of neighbouring rows are neighbours if `step` counts up with the rows.
    /// The first row of each piece moves the others too.
    pub fn across_rows(&mut self, access: &Instruction, row: u32, step: Term) {
        let rows = row..row + rows_per_piece(self.function.ty(moved(access)[0]));
        if !row.is_multiple_of(rows.len() as u32) {
            return;
        }
        let start = self.sum(&[step], row);
        let follows =
            |later| format!("{} == {start} + {}", self.sum(&[step], later), i64::from(later - row) * step.factor);
        self.either(
            rows.clone().skip(1).map(follows).collect(),
            |body| {
                body.transposed(access, rows.clone(), false, |body, lane| {
                    body.lane(access.args[0], row, Lane::Fixed(lane))
                })
            },
            |body| rows.clone().for_each(|row| body.each_lane(access, row)),
        );
    }

    /// All lanes are active, and each moves the values of these rows side by side. `address` gives a lane's, and
    /// `is_contiguous` says that each follows the last.
    pub fn transposed(
        &mut self,
        access: &Instruction,
        rows: Range<u32>,
        is_contiguous: bool,
        mut address: impl FnMut(&mut Self, u32) -> String,
    ) {
        let (simd, values) = (self.simd, members(access, rows));
        let ty = self.function.ty(values[0].0);
        let lanes = simd.lanes(ty);
        let is_pair_of_words = values.len() == 2 && !simd.is_wide(ty);
        // Register `n` in memory's order holds, in each of its 128-bit pieces, one lane's values.
        let count = values.len();
        let pieces = |n: usize| (0..simd.width / 4).map(move |piece| piece as usize * count + n);
        for part in 0..self.parts(ty) {
            let addresses: Vec<String> = (0..lanes).map(|lane| address(self, part * lanes + lane)).collect();
            let half = |n: usize| &addresses[n * lanes as usize / 2..][..lanes as usize / 2];
            put!(self.text, "{{");
            if matches!(access.op, Op::Load(_)) {
                let sources = (0..values.len()).map(|n| match (is_pair_of_words, is_contiguous) {
                    (true, true) => simd.place(Type::F32, &half(n)[0]),
                    (true, false) => {
                        simd.build(Type::F64, |lane| format!("UNALIGNED(f64, 1, {})", half(n)[lane as usize]))
                    }
                    _ => simd.join_quads(
                        &pieces(n).map(|lane| format!("*(f32x4_unaligned *){}", addresses[lane])).collect::<Vec<_>>(),
                    ),
                });
                let sources = self.name_registers("in", sources.collect());
                let columns = match is_pair_of_words {
                    true => (0..2).map(|n| simd.alternate_words(&sources[0], &sources[1], n)).collect(),
                    false => self.transpose_pieces(&sources),
                };
                self.assign_columns(&values, columns, part);
            } else {
                let columns = self
                    .name_registers("in", values.iter().map(|&(value, row)| self.vector(value, row, part)).collect());
                let zipped = |n: u32| {
                    simd.shuffle(Type::F32, &columns[0], &columns[1], |lane| (n * lanes + lane) / 2 + lane % 2 * lanes)
                };
                let results =
                    if is_pair_of_words { vec![zipped(0), zipped(1)] } else { self.transpose_pieces(&columns) };
                let results = self.name_registers("out", results);
                let store = |lane: usize| match is_pair_of_words {
                    true => {
                        let pairs = simd.as_type(Type::F64, &results[2 * lane / lanes as usize]);
                        format!("UNALIGNED(f64, 1, {}) = {pairs}[{}];", addresses[lane], lane % (lanes as usize / 2))
                    }
                    false => {
                        let piece = simd.quad(&results[lane % values.len()], (lane / values.len()) as u32);
                        format!("*(f32x4_unaligned *){} = {piece};", addresses[lane])
                    }
                };
                let stores = match is_pair_of_words && is_contiguous {
                    true => list(0..2, " ", |n| simd.store(Type::F32, &half(n)[0], &results[n])),
                    false => list(0..lanes as usize, " ", store),
                };
                put!(self.text, "{stores}");
            }
            put!(self.text, "}}");
        }
    }

    /// Three bytes or words for each lane, one lane after another from `at`. Each 128-bit piece is moved whole, and so
    /// overlaps the next; the last is shifted back or cut short, so that nothing beyond the end is touched.
    pub fn triples(&mut self, access: &Instruction, row: u32) {
        let (simd, values) = (self.simd, moved(access));
        let is_bytes = self.function.ty(values[0]) == Type::I8;
        // A piece is twelve bytes: of four lanes, or of one.
        let per_part = if is_bytes { simd.width / 4 } else { simd.width };
        let last = per_part * self.geometry.vectors - 1;
        let bytes = format!("u8x{}", 4 * simd.width);
        let permuted = |register: &str, source: &dyn Fn(u32) -> u32| {
            let indices = list(0..4 * simd.width, ",", |byte| (byte / 16 * 16 + source(byte % 16)).to_string());
            simd.as_type(Type::I32, &format!("__builtin_shuffle(({bytes}){register}, ({bytes}){{{indices}}})"))
        };
        let load = |piece: u32| match piece {
            _ if piece < last => format!("*(f32x4_unaligned *)(at + {})", 12 * piece),
            0 => "(u32x4){UNALIGNED(u32, 1, at), UNALIGNED(u32, 1, at + 4), UNALIGNED(u32, 1, at + 8)}".into(),
            _ => format!("__builtin_shuffle(*(f32x4_unaligned *)(at + {}), (u32x4){{1, 2, 3, 3}})", 12 * piece - 4),
        };
        let store = |piece: u32, quad: String| match piece < last {
            true => format!("*(f32x4_unaligned *)(at + {}) = {quad};", 12 * piece),
            false => format!(
                "UNALIGNED(u64, 1, at + {}) = ((u64x2){quad})[0]; UNALIGNED(u32, 1, at + {}) = ((u32x4){quad})[2];",
                12 * piece,
                12 * piece + 8
            ),
        };
        let step = if is_bytes { 1 } else { 4 };
        for part in 0..self.geometry.vectors {
            put!(self.text, "{{");
            if matches!(access.op, Op::Load(_)) {
                let register = |n: u32| {
                    (0..simd.width / 4)
                        .map(|piece| format!("(f32x4){}", load(part * per_part + piece * step + n)))
                        .collect::<Vec<_>>()
                };
                let sources = self.name_registers("in", (0..step).map(|n| simd.join_quads(&register(n))).collect());
                let columns = match is_bytes {
                    true => {
                        (0..3).map(|n| format!("({} & 255)", permuted(&sources[0], &|byte| byte / 4 * 3 + n))).collect()
                    }
                    false => self.transpose_pieces(&sources),
                };
                self.assign_columns(&members(access, row..row + 1), columns, part);
            } else {
                let column = |n: usize| self.vector(values[n], row, part);
                let results = if is_bytes {
                    let packed = format!("(({} & 255) | ({} & 255) << 8 | {} << 16)", column(0), column(1), column(2));
                    vec![permuted(&packed, &|byte| (byte / 3 * 4 + byte % 3).min(15))]
                } else {
                    let columns = self.name_registers("in", [0, 1, 2, 2].map(column).into());
                    self.transpose_pieces(&columns)
                };
                let results = self.name_registers("out", results);
                for piece in 0..per_part {
                    put!(
                        self.text,
                        "{}",
                        store(part * per_part + piece, simd.quad(&results[(piece % step) as usize], piece / step))
                    );
                }
            }
            put!(self.text, "}}");
        }
    }

    fn assign_columns(&mut self, values: &[(Value, u32)], columns: Vec<String>, part: u32) {
        for (&(value, row), column) in values.iter().zip(columns) {
            if self.demand.needs(value) {
                self.assign(value, row, part, &self.simd.as_type(self.function.ty(value), &column));
            }
        }
    }

    fn name_registers(&mut self, prefix: &str, registers: Vec<String>) -> Vec<String> {
        let names: Vec<String> = (0..registers.len()).map(|index| format!("{prefix}{index}")).collect();
        for (name, register) in names.iter().zip(registers) {
            put!(
                self.text,
                "const {} {name} = {};",
                self.simd.type_name(Type::F32),
                self.simd.as_type(Type::F32, &register)
            );
        }
        names
    }

    /// Transposes a 4 by 4 or 2 by 2 matrix within each 128-bit piece of the registers.
    fn transpose_pieces(&mut self, registers: &[String]) -> Vec<String> {
        let simd = self.simd;
        let pairs = |a: &String, b: &String| [0, 1].map(|half| zip_within_pieces(simd, Type::F64, a, b, half));
        let [a, b, c, d] = registers else { return pairs(&registers[0], &registers[1]).into() };
        let words = [(a, b, 0), (c, d, 0), (a, b, 1), (c, d, 1)]
            .map(|(a, b, half)| zip_within_pieces(simd, Type::F32, a, b, half));
        let words = self.name_registers("zipped", words.into());
        [pairs(&words[0], &words[1]), pairs(&words[2], &words[3])].concat()
    }
}

/// What an access moves in these rows.
fn members(access: &Instruction, rows: Range<u32>) -> Vec<(Value, u32)> {
    rows.flat_map(|row| moved(access).iter().map(move |&value| (value, row))).collect()
}

/// Interleaves the lower or upper halves of each 128-bit piece, which is one instruction everywhere.
fn zip_within_pieces(simd: Simd, ty: Type, a: &str, b: &str, half: u32) -> String {
    let per_piece = 128 / simd.bits(ty);
    simd.shuffle(ty, a, b, |lane| {
        lane / per_piece * per_piece + (half * per_piece + lane % per_piece) / 2 + lane % 2 * simd.lanes(ty)
    })
}
