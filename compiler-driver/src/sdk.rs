//! The eSDK's headers, for kernels on the Epiphany. The real ones are C, whose pointers have no address spaces, so a
//! kernel that names one gets epicl's form of it, whether an eSDK is installed or not.

use crate::files::Disk;
use epicl_clc::{Compilation, Files, Options};
use epicl_lower_epiphany::SDK_HEADERS;
use std::cell::RefCell;
use std::path::{Path, PathBuf};

/// Where the headers are embedded, and a folder of the search path that holds a forwarding line for each.
const EMBEDDED: &str = "epicl-sdk";
const LAST_RESORT: &str = "<eSDK>";
/// These are epicl's wherever else they lie. Any other name may be a header of the application's.
const MAIN_HEADERS: [&str; 2] = ["e_lib.h", "e-lib.h"];

fn forward(name: &str) -> Vec<u8> {
    format!("#include <{EMBEDDED}/{name}>\n").into()
}

/// Notes what it really reads, by which the cache tells whether a build is fresh.
#[derive(Default)]
struct SdkFiles(RefCell<Vec<(PathBuf, Option<Vec<u8>>)>>);

impl SdkFiles {
    fn read_disk(&self, path: &Path) -> Option<Vec<u8>> {
        let bytes = Disk.read(path);
        self.0.borrow_mut().push((path.into(), bytes.clone()));
        bytes
    }

    /// An eSDK's `include` or `sys-include`, or a copy of one.
    fn is_sdk(&self, folder: &Path) -> bool {
        folder.ends_with("epiphany-elf/include") || self.read_disk(&folder.join(MAIN_HEADERS[0])).is_some()
    }
}

impl Files for SdkFiles {
    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        let known = SDK_HEADERS.iter().map(|&(name, _)| name).find(|name| path.ends_with(name));
        match known.zip(path.parent()) {
            // The current directory is searched after every folder, and its file has to win.
            Some((name, folder)) if folder == Path::new(LAST_RESORT) => {
                self.read(name.as_ref()).or(Some(forward(name)))
            }
            Some((name, folder)) => {
                Some(self.read_disk(path)?).map(|own| if self.is_sdk(folder) { forward(name) } else { own })
            }
            None if path.starts_with(LAST_RESORT) => None,
            None => self.read_disk(path),
        }
    }
}

pub(crate) fn with_headers(
    options: &Options,
    compile: impl FnOnce(&Options, &dyn Files) -> Compilation,
) -> Compilation {
    let mut options = options.clone();
    options.headers.extend(MAIN_HEADERS.map(|name| (name.into(), forward(name))));
    options.headers.extend(SDK_HEADERS.iter().map(|&(name, text)| (format!("{EMBEDDED}/{name}"), text.into())));
    options.include_dirs.push(LAST_RESORT.into());
    let files = SdkFiles::default();
    let compilation = compile(&options, &files);
    Compilation { includes: files.0.into_inner(), ..compilation }
}
