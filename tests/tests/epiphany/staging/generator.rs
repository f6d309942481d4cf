//! Random kernels whose addresses are of the kinds that staging knows, and of kinds just beyond those.
//!
//! Each has a `w` by `h` grid of work-items, and loops of up to `n` turns. The inputs have `max(w * h, n)` elements and
//! the output twice as many. No kernel races or leaves its buffers, so every device must give the same bytes.

use fastrand::Rng;

/// Each with its size, and how to make a `uint` of a value `v`.
const TYPES: [(&str, usize, &str); 6] = [
    ("uchar", 1, "v"),
    ("ushort", 2, "v"),
    ("uint", 4, "v"),
    ("uint", 4, "v"),
    ("ulong", 8, "v ^ v >> 32"),
    ("uint4", 16, "v.x + 3 * v.y + (v.z ^ v.w)"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Groups {
    /// The kernel cannot tell, and the range is exactly the grid.
    Free,
    /// It cannot tell, and the range may be larger.
    Guarded,
    /// The local size divides the grid, and the kernel has barriers or uses its groups' ids.
    Observed,
}

pub struct Generated {
    pub source: String,
    /// Of `out`, `a` and `b`.
    pub element_bytes: [usize; 3],
    pub groups: Groups,
    /// Its loops may go along a whole buffer. Otherwise `n` is at most `w` and `h`.
    pub has_long_loops: bool,
    /// `out` may be `a`, since a work-item reads only the element of that which it writes.
    pub works_in_place: bool,
}

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn plain_load(random: &mut Rng, buffer: &str) -> String {
    let [dx, dy] = [(); 2].map(|()| random.i32(-2..=2));
    let indices = [
        "i".into(),
        "x * h + y".into(),
        "all - 1 - i".into(),
        "(h - 1 - y) * w + x".into(),
        format!("clamp(y + {dy}, 0, h - 1) * w + clamp(x + {dx}, 0, w - 1)"),
        format!("min(max(i + {dy} * w + {dx}, 0), all - 1)"),
        "i / 2".into(),
        "(i + n) % all".into(),
        "(i ^ 5) % all".into(),
        "(y & 3) * 33 + (x & 31)".into(),
        "x".into(),
        "y".into(),
        "n - 1".into(),
        "s & 127".into(),
        "s % all".into(),
    ];
    match random.usize(..indices.len() + 3) {
        index if index < indices.len() => format!("s = s * 3 + of_{buffer}({buffer}[{}]);", indices[index]),
        _ => format!(
            "if (x + {dx} >= 0 && x + {dx} < w && y + {dy} >= 0 && y + {dy} < h) s += of_{buffer}({buffer}[i + {dy} * w + {dx}]);"
        ),
    }
}

fn looped_loads(random: &mut Rng, buffers: &[&str], is_long: bool, has_barriers: bool) -> String {
    let uniform = [
        "int k = 0; k < n; k++",
        "uint k = 1; k <= n - 1; k += 3",
        "int k = n - 1; k >= 0; k--",
        "int k = 0; k < n; k += 2",
    ];
    let varying = ["int k = 0; k < min(x, n); k++", "int k = x % 4; k < n; k += 4", "int k = x; k < n; k += w"];
    let is_uniform = random.u8(..3) > 0;
    let head = pick(random, if is_uniform { &uniform } else { &varying });
    let long = ["k", "n - 1 - k", "min((int)k + x, all - 1)", "k / 2", "k & ~3"];
    let short = ["y * w + k", "k * w + x", "x * h + k", "k", "k * w + k", "(n - 1 - k) * w + x", "y * w + (x + k) % w"];
    let mut body = String::new();
    for _ in 0..random.usize(1..=2) {
        let (buffer, index) = (pick(random, buffers), pick(random, if is_long { &long } else { &short }));
        body += &format!("s = s * 5 + of_{buffer}({buffer}[{index}]); ");
    }
    let buffer = pick(random, buffers);
    match random.u8(..8) {
        0 => body += "if (s % 61 == 0) break;",
        1 if !is_long => body += &format!("for (int j = 0; j < n % 5; j++) s ^= of_{buffer}({buffer}[k * w + j]);"),
        2 | 3 if has_barriers && is_uniform && !is_long => body += EXCHANGE,
        4 => {
            return format!(
                "{{ global const {buffer}_t *p = {buffer}; for (int k = 0; k < n; k++) s = s * 7 + of_{buffer}(*p++); }}"
            );
        }
        _ => {}
    }
    format!("for ({head}) {{ {body} }}")
}

const EXCHANGE: &str =
    "shared[me] = s; barrier(CLK_LOCAL_MEM_FENCE); s += shared[(me + 3) % size]; barrier(CLK_LOCAL_MEM_FENCE);";

fn store(random: &mut Rng, groups: Groups, in_place: bool) -> &'static str {
    let own = [
        "out[i] = (out_t)s;",
        "out[i] = (out_t)s;",
        "out[i] += (out_t)s;",
        "if (x > 0 && x < w - 1 && y > 1) out[i] = (out_t)s;",
        "if (x == 0 || y == h - 1) out[i] = (out_t)1; else out[i] = (out_t)s;",
        "if (s & 1) out[i] = (out_t)s;",
        "if ((x + y) % 3) out[i] = (out_t)s;",
        "for (int k = 0; k < n % 4; k++) out[i] += (out_t)(s + of_b(b[k]));",
        "out[i] = (out_t)s; if (x > 3) out[i] = out[i] * (out_t)3 + (out_t)of_b(b[x]);",
    ];
    let other = [
        "out[x * h + y] = (out_t)s;",
        "out[2 * i + 1] = (out_t)s;",
        "out[2 * i] = (out_t)s; out[2 * i + 1] = (out_t)~s;",
        "out[i] = (out_t)s; out[all + i] = (out_t)~s;",
        "out[2 * all - 1 - i] = (out_t)s;",
        "out[i + 3] = (out_t)s; if (s & 1) out[i + 3 + n / 100000] = (out_t)7;",
        "for (int k = i; k < 2 * all - 5; k += all) out[k] = (out_t)(s + k);",
        "if (x == 1) for (int k = 0; k < w; k++) out[y * w + k] = (out_t)(s + k);",
        "if (y < h / 2) for (int k = 0; k < 2; k++) out[(2 * y + k) * w + x] = (out_t)(s + k);",
    ];
    let grouped = [
        "out[(get_group_id(1) * get_num_groups(0) + get_group_id(0)) * size + me] = (out_t)s;",
        "if (me == 0) out[get_group_id(1) * w + get_group_id(0)] = (out_t)s;",
        "out[i] = (out_t)s; barrier(CLK_GLOBAL_MEM_FENCE); out[all + i] = out[i - get_local_id(0)];",
        "shared[0] = 0; barrier(CLK_LOCAL_MEM_FENCE); atomic_add(shared, s); barrier(CLK_LOCAL_MEM_FENCE); out[i] = (out_t)shared[0];",
    ];
    match random.u8(..6) {
        _ if in_place => pick(random, &own),
        0..2 if groups == Groups::Observed => pick(random, &grouped),
        0..4 => pick(random, &own),
        _ => pick(random, &other),
    }
}

pub fn generate(random: &mut Rng) -> Generated {
    let groups = [Groups::Free, Groups::Guarded, Groups::Observed][random.usize(..3)];
    let (has_long_loops, works_in_place) = (random.u8(..4) == 0, random.u8(..5) == 0);
    let [out, a, b] = [(); 3].map(|()| TYPES[random.usize(if has_long_loops { 3 } else { 0 }..TYPES.len())]);
    let a = if works_in_place { out } else { a };
    let mut source = format!("typedef {} out_t;\n", out.0);
    for (name, (ty, _, mix)) in [("a", a), ("b", b)] {
        source += &format!("typedef {ty} {name}_t;\nuint of_{name}({ty} v) {{ return {mix}; }}\n");
    }
    source += "kernel void k(global out_t *out, global const a_t *a, global const b_t *b, int w, int h, int n) {\n";
    source += "int x = get_global_id(0) - get_global_offset(0), y = get_global_id(1), i = y * w + x, all = w * h;\nuint s = i;\n";
    source += match groups {
        Groups::Free => "",
        Groups::Guarded => "if (x >= w || y >= h) return;\n",
        Groups::Observed => {
            "local uint shared[256];\nint size = get_local_size(0) * get_local_size(1), \
             me = get_local_id(1) * get_local_size(0) + get_local_id(0);\ns += me;\n"
        }
    };
    let buffers: &[&str] = if works_in_place { &["b"] } else { &["a", "b"] };
    if works_in_place {
        source += "s += of_a(a[i]);\n";
    }
    for number in 0..random.usize(1..=4) {
        source += &match random.u8(..6) {
            _ if number == 0 && has_long_loops => looped_loads(random, buffers, true, false),
            0..2 => looped_loads(random, buffers, has_long_loops, groups == Groups::Observed),
            2 if groups == Groups::Observed => EXCHANGE.into(),
            _ => {
                let buffer = pick(random, buffers);
                plain_load(random, buffer)
            }
        };
        source += "\n";
    }
    source += &format!("{}\n}}\n", store(random, groups, works_in_place));
    Generated { source, element_bytes: [out.1, a.1, b.1], groups, has_long_loops, works_in_place }
}
