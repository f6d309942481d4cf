//! The front end on damaged modules. It is called directly, since the driver would turn a panic into a build error.

use crate::tools::compile;
use epicl_abi::Target;
use epicl_spirv::{Binary, Request};

/// How many modules to try, for a longer run than the usual.
const ROUNDS: &str = "TEST_SPIRV_DAMAGE_ROUNDS";

#[test]
fn no_damage_makes_the_front_end_panic() {
    let rounds = std::env::var(ROUNDS).map_or(3000, |rounds| rounds.parse().unwrap());
    let seeds = [
        compile(32, include_str!("kernels/language.cl"), "-cl-std=CL2.0 -O2"),
        compile(32, include_str!("kernels/templates.clcpp"), "-x clcpp -cl-std=clc++ -O0"),
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let (mut malformed, mut refused, mut translated) = (0, 0, 0);
    for seed in seeds.iter().cycle().take(rounds) {
        let mut words: Vec<_> = seed.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        for _ in 0..random.u32(1..4) {
            let (at, other) = (random.usize(5..words.len()), words[random.usize(..words.len())]);
            words[at] = match random.u32(..5) {
                0 => other,
                1 => words[at] ^ 1 << random.u32(..32),
                2 => words[at].wrapping_add_signed(random.i32(-3..=3)),
                3 => words[at] & !0xFFFF | random.u32(..410),
                _ => [0, 1, u32::MAX, 1 << 31][random.usize(..4)],
            };
        }
        let bytes: Vec<_> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        let request = Request { target: Target::Armv7, constants: &[], kernels: None };
        *match Binary::parse(&bytes).map(|binary| binary.translate(request)) {
            Err(_) => &mut malformed,
            Ok(Err(_)) => &mut refused,
            Ok(Ok(_)) => &mut translated,
        } += 1;
    }
    assert!(malformed.min(refused).min(translated) > rounds / 50, "{malformed}, {refused}, {translated}");
}
