//! The Parallella's images register COPRTHR's ICD, which resets the chip whenever a process lists the platforms.

use super::{quoted, variable};
use crate::installation::VENDORS;
use crate::report::Report;
use epicl_config::Settings;

/// Gives whether the platforms can be listed without harm.
pub fn check(report: &mut Report, settings: &Settings) -> bool {
    if !epicl_device_epiphany::has_board(settings) {
        return true;
    }
    // OCL_ICD_VENDORS would spare the chip only from the processes that have it.
    let vendors = variable("OPENCL_VENDOR_PATH").unwrap_or_else(|| VENDORS.into());
    let mut files = vendors.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let found = files.find(|file| {
        file.extension().is_some_and(|extension| extension == "icd")
            && std::fs::read_to_string(file).is_ok_and(|library| library.contains("libcoprthr"))
    });
    found.is_none_or(|file| {
        let problem = format!(
            "{} names COPRTHR's driver, which resets the Epiphany whenever any process lists OpenCL's platforms\n\
             type: sudo mv {} {}",
            file.display(),
            quoted(&file),
            quoted(&file.with_extension("icd.off"))
        );
        report.fail("other ICDs", problem);
        false
    })
}
