//! Many expressions in one kernel, each evaluated for every row of inputs.

use epicl_tests::Device;

pub type Row = [u64; 3];
type Reference = Box<dyn Fn(Row) -> Option<u64>>;

#[derive(Default)]
pub struct Table(Vec<(String, Reference)>);

impl Table {
    /// The expression sees a row as `ulong A, B, C`. The reference gives `None` where the result is undefined.
    pub fn add(&mut self, expression: String, reference: impl Fn(Row) -> Option<u64> + 'static) {
        self.0.push((expression, Box::new(reference)));
    }

    pub fn verify(&self, device: &Device, rows: &[Row]) {
        let count = rows.len();
        let stores = self.0.iter().enumerate().map(|(k, (text, _))| format!("out[{} + i] = {text};\n", k * count));
        let kernel = device.kernel(format!(
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
            kernel void table(global const ulong *in, global ulong *out) {{
                size_t i = get_global_id(0);
                ulong A = in[3 * i], B = in[3 * i + 1], C = in[3 * i + 2];
                {}
            }}",
            stores.collect::<String>()
        ));
        let output = device.zeros::<u64>(count * self.0.len());
        kernel.args(&[&device.buffer(rows), &output]).run(&[count], &[]);
        let output = output.read();
        let failures = self.0.iter().zip(output.chunks(count)).filter_map(|((text, reference), results)| {
            rows.iter().zip(results).find_map(|(&row, &result)| {
                let expected = reference(row).filter(|&expected| expected != result)?;
                Some(format!("{text} of {row:x?} is {result:#x}, not {expected:#x}\n"))
            })
        });
        let failures: String = failures.collect();
        assert!(failures.is_empty(), "{failures}");
    }
}

#[derive(Clone, Copy)]
pub struct Integer {
    pub name: &'static str,
    pub bits: u32,
    pub signed: bool,
}

pub fn integers() -> impl Iterator<Item = Integer> {
    let names = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];
    (0..).zip(names).map(|(index, name)| Integer { name, bits: 8 << (index / 2), signed: index % 2 == 0 })
}

impl Integer {
    pub fn least(self) -> i128 {
        if self.signed { -1 << (self.bits - 1) } else { 0 }
    }

    pub fn greatest(self) -> i128 {
        self.least() + (1 << self.bits) - 1
    }

    pub fn wrap(self, value: i128) -> i128 {
        value.wrapping_sub(self.least()).rem_euclid(1 << self.bits) + self.least()
    }

    pub fn saturate(self, value: i128) -> i128 {
        value.clamp(self.least(), self.greatest())
    }
}

/// Values at and beside the limits of every width, and random ones of every length.
pub fn integer_rows() -> Vec<Row> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut value = || {
        let size = if random.bool() {
            (1u64 << [0, 7, 8, 15, 16, 24, 31, 32, 53, 63][random.usize(..10)]) - 1 + random.u64(..3)
        } else {
            random.u64(..) >> random.u32(..64)
        };
        if random.bool() { size } else { size.wrapping_neg() }
    };
    (0..500).map(|_| [value(), value(), value()]).collect()
}
