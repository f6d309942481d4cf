//! The template notation that `README.md` describes. `build.rs` uses it to index the library, and the crate to expand
//! one function. The text is our own and the build script has read all of it, so a mistake in it is a panic.

mod substitute;
mod vectors;

use substitute::{Bindings, substitute};
use vectors::Vectors;

const VECTOR_WIDTHS: [usize; 5] = [2, 3, 4, 8, 16];

/// One `@for` line.
struct Axis<'a> {
    variables: Vec<&'a str>,
    /// Each holds a value for every variable, with colons between.
    rows: Vec<&'a str>,
}

/// A function with its directives. It has an instance for each choice of one row from every axis, numbered with the
/// first axis fastest. An instance has forms: 0 is the text as written, and the others come from `@vectors`.
pub struct Template<'a> {
    axes: Vec<Axis<'a>>,
    vectors: Vec<Vectors<'a>>,
    since: u32,
    needs: Vec<&'a str>,
    /// Pairs of sets: no instance has a value from both.
    exclusions: Vec<[Vec<&'a str>; 2]>,
    attributes: &'a str,
    prototype: &'a str,
    body: &'a str,
}

fn members(set: &str) -> &str {
    match set {
        "signed" => "char short int long",
        "unsigned" => "uchar ushort uint ulong",
        "integers" => "char uchar short ushort int uint long ulong",
        "floats" => "half float double",
        "scalars" => "char uchar short ushort int uint long ulong half float double",
        "vectors" => "2 3 4 8 16",
        "widths" => "- 2 3 4 8 16",
        "writable" => "private global local generic",
        "readable" => "private global local generic constant",
        value => value,
    }
}

impl<'a> Template<'a> {
    pub fn parse(directives: &'a str, function: &'a str) -> Self {
        let body_start = function.find(") {").unwrap_or_else(|| panic!("no body in `{function}`")) + 1;
        let (head, body) = function.split_at(body_start);
        let (attributes, prototype) = head.split_at(head.rfind(")) ").map_or(0, |end| end + 3));
        let mut template = Self {
            axes: Vec::new(),
            vectors: Vec::new(),
            since: 0,
            needs: Vec::new(),
            exclusions: Vec::new(),
            attributes,
            prototype,
            body,
        };
        for line in directives.lines() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["@for", variables, "in", ref values @ ..] => template.axes.push(Axis {
                    variables: variables.split(',').collect(),
                    rows: values.iter().flat_map(|value| members(value).split(' ')).collect(),
                }),
                ["@", ..] => template.axes.last_mut().expect("a @for before its rows").rows.push(&line[1..]),
                ["@vectors", ref words @ ..] => template.vectors.push(Vectors::parse(words)),
                ["@since", version] => template.since = version.parse().expect("a version such as 200"),
                ["@needs", feature] => template.needs.push(feature),
                ["@never", values, "with", set] => {
                    template.exclusions.push([values.split(',').collect(), members(set).split(' ').collect()]);
                }
                _ => panic!("unknown directive `{line}`"),
            }
        }
        template
    }

    fn name_pattern(&self) -> &'a str {
        let before_parameters = self.prototype.split('(').next().unwrap_or_default();
        before_parameters.rsplit([' ', '*']).next().unwrap_or_default()
    }

    /// The instances that differ from `first` only along the axes that appear in the name, or only along the others.
    pub fn instances(&self, first: usize, vary_name: bool) -> Vec<usize> {
        let in_name = substitute::variables(self.name_pattern());
        let mut instances = vec![first];
        let mut stride = 1;
        for axis in &self.axes {
            if axis.variables.iter().any(|variable| in_name.contains(variable)) == vary_name {
                let rows = 0..axis.rows.len();
                instances = rows.flat_map(|row| instances.iter().map(move |base| base + row * stride)).collect();
            }
            stride *= axis.rows.len();
        }
        instances
    }

    pub fn instance(&self, mut number: usize) -> Instance<'_> {
        let mut bindings = Bindings::new();
        for axis in &self.axes {
            let row = axis.rows[number % axis.rows.len()];
            let values = row.split(':').map(str::trim).map(|value| if value == "-" { "" } else { value });
            bindings.extend(axis.variables.iter().copied().zip(values));
            number /= axis.rows.len();
        }
        Instance { template: self, bindings }
    }
}

pub struct Instance<'a> {
    template: &'a Template<'a>,
    bindings: Bindings<'a>,
}

impl Instance<'_> {
    #[allow(dead_code, reason = "only the build script asks")]
    pub fn name(&self) -> String {
        substitute(self.template.name_pattern(), &self.bindings)
    }

    /// Whether it exists in this version of the language, on a device with these extensions and features.
    pub fn exists(&self, version: u32, supports: impl Fn(&str) -> bool) -> bool {
        let has_value = |value| self.bindings.iter().any(|binding| binding.1 == value);
        let has_any = |values: &Vec<_>| values.iter().copied().any(has_value);
        version >= self.template.since
            && self.template.needs.iter().all(|feature| supports(feature))
            && !self.template.exclusions.iter().any(|sets| sets.iter().all(has_any))
            && (version >= 200 || !(has_value("generic") || has_value("read_write")))
            && (!has_value("half") || supports("cl_khr_fp16"))
    }

    /// The prototype of every form.
    pub fn prototypes(&self) -> Vec<String> {
        let written = substitute(self.template.prototype, &self.bindings);
        let mut prototypes = vec![written.clone()];
        for vectors in &self.template.vectors {
            prototypes.extend(VECTOR_WIDTHS.map(|width| vectors.prototype(&written, width)));
        }
        prototypes
    }

    pub fn definition(&self, form: usize) -> String {
        let Template { attributes, prototype, body, vectors, .. } = self.template;
        let written = substitute(prototype, &self.bindings);
        match form.checked_sub(1) {
            None => format!("{attributes}{written}{}\n", substitute(body, &self.bindings)),
            Some(n) => vectors[n / VECTOR_WIDTHS.len()].definition(&written, VECTOR_WIDTHS[n % VECTOR_WIDTHS.len()]),
        }
    }
}
