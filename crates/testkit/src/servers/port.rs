use std::{
    net::{Ipv4Addr, TcpListener, UdpSocket},
    ops::Range,
};

use anyhow::{Context, Result};

/// Below the ports that systems hand out, so that no connection takes one while its server is down.
const PORTS: Range<u16> = 20_000..32_000;

/// A free TCP port on loopback, which no other `Port` has, in this process or another.
pub struct Port {
    pub number: u16,
    /// The UDP port of the same number serves as a lock.
    _lock: UdpSocket,
}

impl Port {
    pub fn reserve() -> Result<Self> {
        (0..1000).find_map(|_| Self::take(fastrand::u16(PORTS))).context("no port is free on loopback")
    }

    fn take(number: u16) -> Option<Self> {
        let lock = UdpSocket::bind((Ipv4Addr::LOCALHOST, number)).ok()?;
        TcpListener::bind((Ipv4Addr::LOCALHOST, number)).ok()?;
        Some(Self { number, _lock: lock })
    }
}
