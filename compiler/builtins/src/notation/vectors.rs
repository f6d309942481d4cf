//! `@vectors`: the vector overloads of a scalar function.

use super::substitute::property;

/// Up to this width even a long function is called once for each component.
const WIDEST_STRAIGHT: usize = 4;

#[derive(Default)]
pub struct Vectors<'a> {
    in_loop: bool,
    mask: bool,
    kept: Vec<&'a str>,
}

struct Parameter<'a> {
    /// With its qualifiers. For a pointer, what it points to.
    declared: &'a str,
    name: &'a str,
    is_output: bool,
}

impl Parameter<'_> {
    fn element(&self) -> &str {
        self.declared.rsplit(' ').next().unwrap_or_default()
    }
}

struct Signature<'a> {
    result: &'a str,
    name: &'a str,
    parameters: Vec<Parameter<'a>>,
}

impl<'a> Signature<'a> {
    fn parse(prototype: &'a str) -> Option<Self> {
        let (head, list) = prototype.strip_suffix(')')?.split_once('(')?;
        let (result, name) = head.rsplit_once(' ')?;
        let parameter = |text: &'a str| {
            let (declared, name) = text.rsplit_once([' ', '*'])?;
            Some(Parameter { declared: declared.trim(), name, is_output: text.contains('*') })
        };
        Some(Self { result, name, parameters: list.split(',').map(parameter).collect::<Option<_>>()? })
    }
}

fn commas(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}

impl<'a> Vectors<'a> {
    pub fn parse(mut words: &[&'a str]) -> Self {
        let mut vectors = Self::default();
        while let [word, rest @ ..] = words {
            match *word {
                "loop" => vectors.in_loop = true,
                "mask" => vectors.mask = true,
                "keep" => return Self { kept: rest.to_vec(), ..vectors },
                _ => panic!("unknown word `{word}` after @vectors"),
            }
            words = rest;
        }
        vectors
    }

    fn signature<'p>(&self, scalar: &'p str) -> Signature<'p> {
        let mut signature = Signature::parse(scalar).unwrap_or_else(|| panic!("@vectors cannot widen `{scalar}`"));
        if self.mask {
            signature.result = property(signature.parameters[0].declared, "int");
        }
        signature
    }

    fn widens(&self, parameter: &Parameter) -> bool {
        !self.kept.contains(&parameter.name)
    }

    pub fn prototype(&self, scalar: &str, width: usize) -> String {
        let Signature { result, name, parameters } = self.signature(scalar);
        let list = parameters.iter().map(|parameter| {
            let Parameter { declared, name, is_output } = parameter;
            let star = if *is_output { "*" } else { "" };
            if self.widens(parameter) {
                format!("{declared}{width} {star}{name}")
            } else {
                format!("{declared} {star}{name}")
            }
        });
        format!("{result}{width} {name}({})", commas(list))
    }

    /// Each parameter `x` that needs one has a private array `x_` of its components.
    pub fn definition(&self, scalar: &str, width: usize) -> String {
        let Signature { result, name, parameters } = self.signature(scalar);
        let in_loop = self.in_loop && width > WIDEST_STRAIGHT;
        let list = |component: &dyn Fn(usize) -> String| commas((0..width).map(component));
        let call = |index: &str, selector: &str| {
            let arguments = parameters.iter().map(|parameter| match parameter.name {
                name if !self.widens(parameter) => name.to_owned(),
                name if parameter.is_output => format!("&{name}_[{index}]"),
                name if in_loop => format!("{name}_[{index}]"),
                name => format!("{name}{selector}"),
            });
            let call = format!("{name}({})", commas(arguments));
            if self.mask { format!("({result})-{call}") } else { call }
        };

        let (mut before, mut after) = (String::new(), String::new());
        for parameter in parameters.iter().filter(|parameter| self.widens(parameter)) {
            let (element, name) = (parameter.element(), parameter.name);
            if parameter.is_output {
                before += &format!("{element} {name}_[{width}];\n");
                after += &format!("*{name} = ({element}{width})({});\n", list(&|i| format!("{name}_[{i}]")));
            } else if in_loop {
                before += &format!("{element} {name}_[{width}] = {{{}}};\n", list(&|i| format!("{name}.s{i:x}")));
            }
        }
        let components = if in_loop {
            before += &format!("{result} results_[{width}];\n#pragma nounroll\n");
            before += &format!("for (int i_ = 0; i_ < {width}; i_++) results_[i_] = {};\n", call("i_", ""));
            list(&|i| format!("results_[{i}]"))
        } else {
            list(&|i| call(&i.to_string(), &format!(".s{i:x}")))
        };
        let (prototype, vector) = (self.prototype(scalar, width), format!("{result}{width}"));
        format!("{prototype} {{\n{before}{vector} result_ = ({vector})({components});\n{after}return result_;\n}}\n")
    }
}
