//! Messages as bytes.
//!
//! Each end begins with a line of text, the same in every version: `epicl protocol VERSION release RELEASE`. Frames
//! follow. A frame is two little-endian 32-bit lengths, a message in JSON and a payload of plain bytes. JSON has no
//! pointer width, and lets a later release add a field that has a default.

use std::io::{BufRead, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Message, VERSION};
use crate::Error;

const GREETING: &str = "epicl protocol ";
/// How much a login script may print before the greeting.
const MAX_NOISE_BYTES: u64 = 64 << 10;
pub const MAX_MESSAGE_BYTES: usize = 1 << 20;
/// Of a program, an object or a launch's printed text. A buffer travels in pieces.
pub const MAX_PAYLOAD_BYTES: usize = 128 << 20;

pub fn write_greeting(output: &mut impl Write) -> Result<(), Error> {
    Ok(writeln!(output, "{GREETING}{VERSION} release {}", env!("CARGO_PKG_VERSION"))?)
}

pub fn read_greeting(input: &mut impl BufRead) -> Result<(), Error> {
    let mut input = input.take(MAX_NOISE_BYTES);
    loop {
        let mut line = Vec::new();
        if input.read_until(b'\n', &mut line)? == 0 {
            return Err(if input.limit() == MAX_NOISE_BYTES { Error::Closed } else { Error::NoGreeting });
        }
        let line = String::from_utf8_lossy(&line);
        let Some((_, greeting)) = line.trim_end().split_once(GREETING) else { continue };
        let (version, release) = greeting.split_once(" release ").ok_or(Error::NoGreeting)?;
        return match version.parse().map_err(|_| Error::NoGreeting)? {
            VERSION => Ok(()),
            version => Err(Error::Version { version, release: release.escape_debug().take(40).collect() }),
        };
    }
}

fn check_lengths(message: usize, payload: usize) -> Result<(), Error> {
    match [(message, MAX_MESSAGE_BYTES), (payload, MAX_PAYLOAD_BYTES)].into_iter().find(|(bytes, limit)| bytes > limit)
    {
        Some((bytes, limit)) => Err(Error::TooLarge { bytes, limit }),
        None => Ok(()),
    }
}

/// Gives the frame's size. Writes nothing if that is too large.
pub fn write(output: &mut impl Write, message: &impl Serialize, payload: &[u8]) -> Result<usize, Error> {
    let text = serde_json::to_vec(message).map_err(|error| Error::Syntax(error.into()))?;
    check_lengths(text.len(), payload.len())?;
    let lengths = [text.len(), payload.len()].map(|length| (length as u32).to_le_bytes());
    [lengths.as_flattened(), &text, payload].into_iter().try_for_each(|part| output.write_all(part))?;
    Ok(text.len() + payload.len())
}

pub struct Frame<T> {
    pub message: T,
    pub payload: Vec<u8>,
    /// As [`write`] counts it.
    pub bytes: usize,
}

/// Memory is taken as the bytes come, not as a length promises.
fn read_bytes(input: &mut impl Read, length: usize) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::with_capacity(length.min(MAX_MESSAGE_BYTES));
    match input.take(length as u64).read_to_end(&mut bytes)? == length {
        true => Ok(bytes),
        false => Err(Error::Closed),
    }
}

/// Reads one frame, and checks all that can be checked without knowing the earlier ones.
pub fn read<T: Message + DeserializeOwned>(input: &mut impl Read) -> Result<Frame<T>, Error> {
    let mut lengths = [[0; 4]; 2];
    input.read_exact(lengths.as_flattened_mut())?;
    let [text, payload] = lengths.map(|length| u32::from_le_bytes(length) as usize);
    check_lengths(text, payload)?;
    let message: T = serde_json::from_slice(&read_bytes(input, text)?).map_err(|error| Error::Syntax(error.into()))?;
    message.check(payload)?;
    Ok(Frame { message, payload: read_bytes(input, payload)?, bytes: text + payload })
}
