//! Splits `library/**/*.cl` into items and indexes them by name, as the statics of `index.rs`.

#[path = "src/notation/mod.rs"]
mod notation;

use notation::Template;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

#[derive(Default)]
struct Index {
    /// Directives and text.
    functions: Vec<(String, String)>,
    /// For each name, a function and the first of its instances that have the name.
    names: BTreeMap<String, Vec<(usize, usize)>>,
    variables: BTreeMap<String, String>,
    shared: String,
}

fn sources(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(sources(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "cl") {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}

/// Whether this line is the last of the item that starts with `first`.
fn ends_item(first: &str, line: &str, is_first: bool) -> bool {
    if first.starts_with('#') {
        !line.ends_with('\\')
    } else if is_first {
        line.ends_with(['}', ';'])
    } else {
        line.starts_with('}')
    }
}

impl Index {
    fn add_file(&mut self, text: &str) {
        let mut directives = String::new();
        let mut lines = text.lines().filter(|line| !line.trim_start().starts_with("//")).map(without_comment);
        while let Some(first) = lines.next() {
            if first.is_empty() {
                directives.clear();
            } else if first.starts_with('@') {
                directives += first;
                directives.push('\n');
            } else {
                let mut item = vec![first];
                while !ends_item(first, item[item.len() - 1], item.len() == 1) {
                    item.push(lines.next().unwrap_or_else(|| panic!("`{first}` does not end")));
                }
                let trimmed: Vec<_> = item.iter().map(|line| line.trim_start()).collect();
                self.add_item(&directives, trimmed.join("\n"));
            }
        }
    }

    fn add_item(&mut self, directives: &str, text: String) {
        if text.starts_with('#') || text.starts_with("typedef ") {
            self.shared += &text;
            self.shared.push('\n');
        } else if text.starts_with("constant ") && text.ends_with(';') {
            let name = text.split(['[', '=']).next().and_then(|head| head.split_whitespace().last());
            let name = name.expect("a table's name").to_owned();
            assert!(self.variables.insert(name.clone(), text).is_none(), "two tables are called {name}");
        } else {
            let template = Template::parse(directives, &text);
            for first in template.instances(0, true) {
                let instance = template.instance(first);
                self.names.entry(instance.name()).or_default().push((self.functions.len(), first));
            }
            // Mistakes in the notation panic here, not in an application.
            let instance = template.instance(0);
            assert!(instance.exists(u32::MAX, |_| true));
            instance.definition(0);
            instance.definition(instance.prototypes().len() - 1);
            self.functions.push((directives.to_owned(), text));
        }
    }

    fn to_rust(&self) -> String {
        let names: String = self.names.iter().map(|(name, places)| format!("({name:?}, &{places:?}),\n")).collect();
        let variables: Vec<_> = self.variables.iter().collect();
        format!(
            "static FUNCTIONS: &[(&str, &str)] = &{:?};\n\
             static NAMES: &[(&str, &[(u16, u16)])] = &[{names}];\n\
             static VARIABLES: &[(&str, &str)] = &{variables:?};\n\
             static SHARED: &str = {:?};\n",
            self.functions, self.shared
        )
    }
}

fn without_comment(line: &str) -> &str {
    line.split(" //").next().unwrap_or_default().trim_end()
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=library");
    let mut index = Index::default();
    for path in sources(Path::new("library"))? {
        eprintln!("{}", path.display());
        index.add_file(&fs::read_to_string(path)?);
    }
    let directory = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&directory).join("index.rs"), index.to_rust())
}
