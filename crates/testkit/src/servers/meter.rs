use std::{
    io::{self, Read, Write},
    net::{Ipv4Addr, Shutdown, TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    thread,
};

/// Passes connections on to a port on loopback, and counts the bytes that come back. It lasts as long as this process.
pub struct Meter {
    pub port: u16,
    fetched: Arc<AtomicU64>,
}

impl Meter {
    pub fn before(server_port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let meter = Self { port: listener.local_addr()?.port(), fetched: Arc::default() };
        let fetched = meter.fetched.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                // The client sees a failure as a closed connection.
                let _ = connect(client, server_port, fetched.clone());
            }
        });
        Ok(meter)
    }

    /// All that the server has sent so far, headers included.
    pub fn fetched(&self) -> u64 {
        self.fetched.load(Ordering::SeqCst)
    }
}

fn connect(client: TcpStream, server_port: u16, fetched: Arc<AtomicU64>) -> io::Result<()> {
    let server = TcpStream::connect((Ipv4Addr::LOCALHOST, server_port))?;
    pass_on(client.try_clone()?, server.try_clone()?, Arc::default())?;
    pass_on(server, client, fetched)
}

fn pass_on(mut from: TcpStream, mut to: TcpStream, count: Arc<AtomicU64>) -> io::Result<()> {
    to.set_nodelay(true)?;
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            count.fetch_add(length as u64, Ordering::SeqCst);
            if to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        to.shutdown(Shutdown::Write)
    });
    Ok(())
}
