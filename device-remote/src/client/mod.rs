//! The application's end.

mod channel;
mod connection;
mod device;
mod heap;
mod kernel;
mod shell;

use std::sync::Arc;

use epicl_config::Settings;
use epicl_runtime::device::Device;

use crate::Error;
use connection::Connection;
use device::Remote;

const STACK_BYTES: usize = 1 << 20;

/// One machine's.
pub type Devices = Result<Vec<Arc<dyn Device>>, Error>;

/// The session lasts as long as the process.
pub fn connect(destination: &str, settings: &'static Settings) -> Devices {
    let (connection, descriptions) = Connection::open(destination, settings)?;
    let device = |(index, description)| Arc::new(Remote::new(connection.clone(), index, description)) as _;
    Ok(descriptions.into_iter().enumerate().map(device).collect())
}

/// Connects to all that the settings name, at once, so that hosts that are down cost one timeout together.
pub fn connect_all(settings: &'static Settings) -> Vec<(&'static str, Devices)> {
    let start = |destination: &'static String| {
        (
            destination.as_str(),
            epicl_os::thread::spawn("epicl-connect", STACK_BYTES, move || connect(destination, settings)),
        )
    };
    let threads: Vec<_> = settings.remote.iter().map(start).collect();
    let join = |(destination, thread): (_, std::io::Result<std::thread::JoinHandle<Devices>>)| {
        let thread = thread.map_err(|error| Error::Thread(error.into()));
        (destination, thread.and_then(|thread| thread.join().unwrap_or(Err(Error::Closed))))
    };
    threads.into_iter().map(join).collect()
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), Error> {
    epicl_os::thread::spawn(name, STACK_BYTES, work).map(drop).map_err(|error| Error::Thread(error.into()))
}
