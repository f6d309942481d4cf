use std::env;

fn main() {
    // Our threads and the application's objects outlive a `dlclose`.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    // The loader defines the names that we export too, and ours must not resolve to its.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic");
    // The script puts the code of a program's start together. A linker of the user's choice may not read it.
    if !env::var("CARGO_ENCODED_RUSTFLAGS").is_ok_and(|flags| flags.contains("-fuse-ld")) {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-T,{}/start.ld", env!("CARGO_MANIFEST_DIR"));
    }
    println!("cargo::rerun-if-changed=start.ld");
}
