//! The installable client driver.
