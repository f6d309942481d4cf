//! Declares each file of `src/improve` as a module, so that a new pass needs only its line in the pipeline.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let (folder, mut modules) = (env::current_dir()?.join("src/improve"), Vec::new());
    for entry in fs::read_dir(&folder)? {
        let path = entry?.path();
        let name = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".rs"));
        if let Some(name) = name.filter(|&name| name != "mod" && !name.starts_with('.')) {
            modules.push(format!("#[path = {path:?}]\npub mod {name};\n"));
        }
    }
    modules.sort();
    println!("cargo::rerun-if-changed=src/improve");
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("set by cargo")).join("passes.rs"), modules.concat())
}
