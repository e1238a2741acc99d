//! Real folders and the real `git`.
#![cfg(unix)]

mod branches;
mod capitals;
mod copies;
mod hard_cases;
mod keeping;
mod kills;
mod properties;
mod support;
mod travel;
mod untrusted;
