use std::{
    io::{self, BufRead, BufReader, Write},
    net::{Ipv4Addr, TcpStream},
    time::Duration,
};

use anyhow::Result;

use super::{Meter, port::Port, server::Server};

const BUCKET: &str = "turnwise";
const KEYS: [(&str, &str); 2] = [("AWS_ACCESS_KEY_ID", "made-up-key"), ("AWS_SECRET_ACCESS_KEY", "made-up-secret")];

/// SeaweedFS, with one bucket and one pair of keys.
pub struct S3 {
    server: Server,
    master: Service,
    volume: Service,
    filer: Service,
    gateway: Service,
}

/// One of the parts of SeaweedFS.
struct Service {
    name: &'static str,
    http: Port,
    grpc: Port,
}

impl S3 {
    pub fn start() -> Result<Self> {
        let services = [Service::new("master")?, Service::new("volume")?, Service::new("filer")?, Service::new("s3")?];
        // SeaweedFS has no option that moves these sockets.
        let socket = |service: &Service| format!("/tmp/seaweedfs-{}-grpc-{}.sock", service.name, service.grpc.number);
        let server = Server::new("weed", services.iter().map(|service| socket(service).into()).collect())?;
        let [master, volume, filer, gateway] = services;
        let mut s3 = Self { server, master, volume, filer, gateway };
        s3.restart()?;
        Ok(s3)
    }

    /// The port on loopback that speaks S3.
    pub fn port(&self) -> u16 {
        self.gateway.http.number
    }

    /// What an engine or a worker needs in its environment to keep its files here.
    pub fn env(&self) -> Vec<(&'static str, String)> {
        let mut env = vec![
            ("TURNWISE_FILES", format!("s3://{BUCKET}/files")),
            endpoint(self.port()),
            ("AWS_ALLOW_HTTP", "true".to_owned()),
            ("AWS_REGION", "us-east-1".to_owned()),
        ];
        env.extend(KEYS.map(|(name, value)| (name, value.to_owned())));
        env
    }

    /// A meter, and the variable that sends a program's requests through it.
    pub fn meter(&self) -> Result<(Meter, (&'static str, String))> {
        let meter = Meter::before(self.port())?;
        let variable = endpoint(meter.port);
        Ok((meter, variable))
    }

    /// Sends SIGKILL.
    pub fn kill(&mut self) {
        self.server.kill();
    }

    /// Starts it again at the same address and with the same files, after a kill if it is still running.
    pub fn restart(&mut self) -> Result<()> {
        let mut command = self.server.command("weed");
        // It would make seven volumes for the bucket, and wait 15 s before the second.
        command.envs(KEYS).env("WEED_MASTER_VOLUME_GROWTH_COPY_1", "1");
        command.args(["server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]);
        command.args(["-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=1024"]);
        command.args(["-volume.max=100", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock"]);
        command.args(["-s3", "-s3.iam=false", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock"]);
        for Service { name, http, grpc } in [&self.master, &self.volume, &self.filer, &self.gateway] {
            command.args([format!("-{name}.port={}", http.number), format!("-{name}.port.grpc={}", grpc.number)]);
        }
        // Writing a file through the filer makes the bucket, and shows that a volume takes data.
        let file = format!("/buckets/{BUCKET}/ready");
        self.server.start(&mut command, |_| {
            self.gateway.accepts("GET", "/status", "").unwrap_or(false)
                && self.filer.accepts("PUT", &file, "ready").unwrap_or(false)
        })
    }
}

fn endpoint(port: u16) -> (&'static str, String) {
    ("AWS_ENDPOINT_URL", format!("http://127.0.0.1:{port}"))
}

impl Service {
    fn new(name: &'static str) -> Result<Self> {
        Ok(Self { name, http: Port::reserve()?, grpc: Port::reserve()? })
    }

    fn accepts(&self, method: &str, path: &str, body: &str) -> io::Result<bool> {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.http.number))?;
        stream.set_read_timeout(Some(Duration::from_secs(20)))?;
        let headers = format!("Host: 127.0.0.1\r\nContent-Length: {}\r\n", body.len());
        stream.write_all(format!("{method} {path} HTTP/1.1\r\n{headers}\r\n{body}").as_bytes())?;
        let mut status = String::new();
        BufReader::new(stream).read_line(&mut status)?;
        Ok(status.starts_with("HTTP/1.1 2"))
    }
}
