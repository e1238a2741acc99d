//! The switch-over: bringing in what the five plugins left under this DSH home. Their files are only read.

mod requests;
mod settings;

pub(crate) use requests::sweep_packages;
