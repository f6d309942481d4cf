//! What the two ends of a remote session read from each other.
#![no_main]

use epicl_device_remote::protocol::{Reply, Request, frame};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let _ = frame::read_greeting(&mut &*data);
    // The input as frames, and as the text of one, since a mutation seldom keeps a length right.
    let framed = [&(data.len() as u32).to_le_bytes(), &[0; 4], data].concat();
    for bytes in [data, &framed] {
        let (mut requests, mut replies) = (bytes, bytes);
        while frame::read::<Request>(&mut requests).is_ok() {}
        while frame::read::<Reply>(&mut replies).is_ok() {}
    }
});
