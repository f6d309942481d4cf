use super::frame::{self, MAX_PAYLOAD_BYTES};
use super::*;

const SHAPE: Shape = Shape {
    dimensions: 2,
    offset: [0, u64::MAX - 9, 0],
    global_size: [64, 8, 1],
    local_size: Some([8, 8, 1]),
    local_argument_bytes: 128,
    buffers_apart: true,
    known_words: epicl_abi::KnownWords::NONE,
};
const KERNEL: KernelId = KernelId { program: 3, index: 0 };

fn framed(message: &impl Serialize, payload: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    frame::write(&mut bytes, message, payload).unwrap();
    bytes
}

fn command(command: Command, payload: &[u8]) -> Vec<u8> {
    framed(&Request::Command { device: 1, ticket: Some(7), command }, payload)
}

fn launch(shape: Shape) -> Vec<u8> {
    command(
        Command::Launch {
            kernel: KERNEL,
            shape,
            variables: 0,
            ranges: vec![check::Range::new(1, 2, 0)],
            after: vec![5],
            is_timed: false,
        },
        &[1; 8],
    )
}

fn done(answer: Answer) -> Vec<u8> {
    framed(&Reply::Done { ticket: 7, answer, log: "note\n".into() }, b"text")
}

#[test]
fn a_greeting_is_found_after_noise_and_names_the_end_to_upgrade() {
    let read = |text: &str| frame::read_greeting(&mut text.as_bytes()).map_err(|error| error.to_string());
    assert_eq!(read(&format!("Welcome\r\nno newline: epicl protocol {VERSION} release 9.9\r\n")), Ok(()));
    assert!(read("epicl protocol 0 release 0.0.1\n").unwrap_err().ends_with("Upgrade epicl on that machine"));
    assert!(read("epicl protocol 99 release 7.0\n").unwrap_err().ends_with("Upgrade epicl on this machine"));
    assert!(matches!(
        frame::read_greeting(&mut std::io::BufReader::new(std::io::repeat(b'y'))),
        Err(Error::NoGreeting)
    ));
}

#[test]
fn what_cannot_be_right_is_refused() {
    let request = |bytes: Vec<u8>| frame::read::<Request>(&mut &bytes[..]).map(drop);
    request(launch(SHAPE)).unwrap();
    for bad in [
        launch(Shape { dimensions: 4, ..SHAPE }),
        launch(Shape { global_size: [64, 10, 1], ..SHAPE }),
        launch(Shape { local_size: Some([0, 1, 1]), ..SHAPE }),
        command(Command::Read { address: 128, bytes: PIECE_BYTES + 1 }, &[]),
        command(Command::Copy { to: 128, from: 256, bytes: 129 }, &[]),
        command(Command::Fill { to: 128, bytes: 6 }, &[0; 3]),
        command(Command::Fill { to: 128, bytes: 6 }, &[]),
    ] {
        assert!(matches!(request(bad), Err(Error::Violation(_))));
    }
    let huge = [2, MAX_PAYLOAD_BYTES as u32 + 1].map(u32::to_le_bytes).concat();
    assert!(matches!(request(huge), Err(Error::TooLarge { .. })));
    for bad in [Answer::Address(Some(0)), Answer::Address(Some(130)), Answer::LocalSize([1 << 20; 3])] {
        assert!(matches!(frame::read::<Reply>(&mut &done(bad)[..]), Err(Error::Violation(_))));
    }
}

/// `make fuzz` goes on from here, guided by coverage.
#[test]
fn damaged_frames_are_read_or_refused() {
    let options = CodegenOptions { local_size: Some([4, 4, 1]), ..CodegenOptions::default() };
    let samples = [
        launch(SHAPE),
        command(Command::Fill { to: 128, bytes: 8 }, &[1; 4]),
        framed(&Request::Compiled { job: 1, footprint: Some(Footprint::default()) }, b"ELF"),
        framed(&Reply::Compile { job: 1, kernel: KERNEL, options }, &[]),
        done(Answer::Address(Some(4096))),
    ];
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(17), 0);
    for round in 0..20_000 {
        let mut bytes = samples[round % samples.len()].clone();
        for _ in 0..random.usize(1..4) {
            let place = random.usize(..bytes.len());
            bytes[place] = if random.bool() { random.u8(..) } else { random.u8(b'0'..=b'9') };
        }
        let sizes = [
            frame::read::<Request>(&mut &bytes[..]).map(|frame| frame.bytes),
            frame::read::<Reply>(&mut &bytes[..]).map(|frame| frame.bytes),
        ];
        for size in sizes.into_iter().flatten() {
            assert!(size < bytes.len());
            accepted += 1;
        }
    }
    assert!((100..10_000).contains(&accepted), "{accepted}");
}
