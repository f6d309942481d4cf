//! The driver as a loader of version 2 of `cl_khr_icd` sees it. Every other test goes through the system's loader.

use epicl_tests::{CProgram, library, run};

#[test]
fn a_loader_of_version_2_finds_each_function_by_name_and_its_data_in_each_object() {
    run(CProgram::compile(include_str!("clients/loader.c")).command().arg(library())).success();
}
