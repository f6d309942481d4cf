//! The records that a kernel's `printf` leaves, and their formatting.
