//! The rig itself: the kills prove nothing unless a killed server is gone, and comes back with what it had.

use std::net::TcpStream;

use turnwise_testkit::servers::{S3, Temporal};

use crate::support::Done;

#[test]
fn a_killed_temporal_server_comes_back_with_its_database() {
    let mut temporal = Temporal::start().unwrap();
    let ask = |temporal: &Temporal, line: &str| Done::from(temporal.cli().args(line.split(' ')).output().unwrap()).ok();
    ask(&temporal, "workflow start --type kept --task-queue nobody --workflow-id before-the-kill");
    temporal.kill();
    assert!(TcpStream::connect(temporal.address()).is_err());
    temporal.restart().unwrap();
    assert!(ask(&temporal, "workflow describe --workflow-id before-the-kill").stdout.contains("kept"));
}

#[test]
fn a_killed_s3_server_comes_back_at_its_address() {
    let mut s3 = S3::start().unwrap();
    s3.kill();
    assert!(TcpStream::connect(("127.0.0.1", s3.port())).is_err());
    s3.restart().unwrap();
    assert!(TcpStream::connect(("127.0.0.1", s3.port())).is_ok());
}
