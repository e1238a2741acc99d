//! Real servers for the tests and benchmarks of workers. They listen on loopback only, and their programs are on `PATH`.

mod meter;
mod port;
mod s3;
mod server;
mod temporal;
mod tied;

pub use meter::Meter;
pub use s3::S3;
pub use temporal::Temporal;
pub use tied::Tied;
