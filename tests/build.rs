//! Tells the harness what it is compiled for, which cargo says only to build scripts.

fn main() {
    for name in ["TARGET", "HOST"] {
        println!("cargo::rustc-env={name}={}", std::env::var(name).expect("cargo sets it"));
    }
    println!("cargo::rerun-if-changed=build.rs");
}
