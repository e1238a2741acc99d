//! The files, routes and tools of the five plugins that Turnwise replaces.

pub mod api;
