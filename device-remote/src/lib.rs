//! Devices on other machines. The client is a device like any other, and the server drives its machine's own devices;
//! between them is the standard input and output of ssh.

mod client;
mod error;
pub mod protocol;
mod server;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use client::{Devices, connect, connect_all};
pub use error::Error;
pub use server::{Machine, serve};

/// No lock here guards an invariant that a panic could break.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
