//! From one work-item's code to a plan for running a whole work-group.
#![forbid(unsafe_code)]
