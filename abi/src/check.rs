//! The table of buffers and the fault record of a checked launch.
