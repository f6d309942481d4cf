//! Black-box tests through the system's ICD loader.
