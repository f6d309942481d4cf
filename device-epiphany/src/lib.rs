//! The Epiphany chip as a device.
