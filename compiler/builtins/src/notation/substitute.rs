//! Replaces `$T`, `${T.property}`, `$each(...)` and `$join(...)`.

pub type Bindings<'a> = Vec<(&'a str, &'a str)>;

/// Splits the text after a `$` into the reference and what follows it. A bare name is letters only.
fn reference(text: &str) -> (&str, &str) {
    match text.strip_prefix('{') {
        Some(braced) => braced.split_once('}').expect("a `}` after `${`"),
        None => text.split_at(text.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(text.len())),
    }
}

pub fn variables(text: &str) -> Vec<&str> {
    text.split('$').skip(1).filter_map(|after| reference(after).0.split('.').next()).collect()
}

/// Splits `(inside)rest`.
fn parenthesised(text: &str) -> (&str, &str) {
    let mut depth = 0;
    let closes = |c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    };
    let end = text.find(closes).expect("a closing parenthesis");
    (&text[1..end], &text[end + 1..])
}

fn value<'a>(variable: &str, bindings: &Bindings<'a>) -> &'a str {
    bindings.iter().rfind(|binding| binding.0 == variable).unwrap_or_else(|| panic!("unknown variable ${variable}")).1
}

fn components(pattern: &str, separator: &str, bindings: &Bindings) -> String {
    let count: usize = property(value("N", bindings), "count").parse().expect("a width in N");
    let component = |index: usize| {
        let selector = if count == 1 { String::new() } else { format!(".s{index:x}") };
        let index = index.to_string();
        substitute(pattern, &[bindings, &[("c", selector.as_str()), ("i", index.as_str())][..]].concat())
    };
    (0..count).map(component).collect::<Vec<_>>().join(separator)
}

pub fn substitute(mut text: &str, bindings: &Bindings) -> String {
    let mut output = String::with_capacity(text.len());
    while let Some((before, after)) = text.split_once('$') {
        output += before;
        let name;
        (name, text) = reference(after);
        if name == "each" || name == "join" {
            let inside;
            (inside, text) = parenthesised(text);
            let (separator, pattern) =
                if name == "each" { (",", inside) } else { inside.split_once(',').expect("a separator in $join") };
            output += &components(pattern, &format!("{separator} "), bindings);
        } else if let Some((variable, wanted)) = name.split_once('.') {
            output += property(value(variable, bindings), wanted);
        } else {
            output += value(name, bindings);
        }
    }
    output + text
}

const PROPERTIES: [&str; 7] = ["int", "uint", "wide", "bits", "kind", "min", "max"];

pub fn property<'a>(value: &'a str, wanted: &str) -> &'a str {
    if wanted == "count" {
        return if value.is_empty() { "1" } else { value };
    }
    let row = match value {
        "char" => ["char", "uchar", "short", "8", "s", "(-128)", "127"],
        "uchar" => ["char", "uchar", "ushort", "8", "u", "0", "255"],
        "short" => ["short", "ushort", "int", "16", "s", "(-32768)", "32767"],
        "ushort" => ["short", "ushort", "uint", "16", "u", "0", "65535"],
        "int" => ["int", "uint", "long", "32", "s", "(-2147483647 - 1)", "2147483647"],
        "uint" => ["int", "uint", "ulong", "32", "u", "0u", "4294967295u"],
        "long" => ["long", "ulong", "void", "64", "s", "(-9223372036854775807L - 1)", "9223372036854775807L"],
        "ulong" => ["long", "ulong", "void", "64", "u", "0UL", "18446744073709551615UL"],
        "half" => ["short", "ushort", "float", "16", "f", "as_half((ushort)0xfc00)", "as_half((ushort)0x7c00)"],
        "float" => ["int", "uint", "double", "32", "f", "(-INFINITY)", "INFINITY"],
        "double" => ["long", "ulong", "void", "64", "f", "(-HUGE_VAL)", "HUGE_VAL"],
        _ => panic!("`{value}` has no property `{wanted}`"),
    };
    let is_kind = |kind| if property(value, "kind") == kind { "1" } else { "0" };
    match wanted {
        "signed" => is_kind("s"),
        "float" => is_kind("f"),
        _ => row[PROPERTIES.iter().position(|&known| known == wanted).unwrap_or_else(|| panic!("unknown .{wanted}"))],
    }
}
