//! One calculator, as its parent sees it.

use std::{
    io::{self, BufReader},
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
    sync::{Arc, Mutex},
};

use turnwise_flow::{
    Value, Words,
    guard::{Answer, Job, Limits, Stopped},
    words,
};

use crate::{
    loans::Lender,
    lock,
    wire::{self, ToChild, ToParent},
};

pub type Reply = Result<Answer, Stopped>;

/// Dropping it ends the process.
pub struct Process {
    handle: Handle,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    lender: Lender,
    /// The loans have been taken back, and the calculator does not know it yet.
    must_forget: bool,
}

/// Lets another thread end the process.
#[derive(Clone)]
pub struct Handle(Arc<Mutex<Child>>);

impl Handle {
    pub fn kill(&self) {
        // It fails only if the process has ended already.
        let _ = lock(&self.0).kill();
    }
}

impl Process {
    pub fn start() -> io::Result<Self> {
        let mut command = this_program()?;
        command.arg(wire::ARGUMENT).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        // Ctrl-C is for the parent, which pauses its runs. It must not fail their steps.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(windows)]
        {
            const CREATE_NO_WINDOW: u32 = 0x0800_0000;
            std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
        }
        let mut child = command.spawn()?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self {
            handle: Handle(Arc::new(Mutex::new(child))),
            input,
            output: BufReader::new(output),
            lender: Lender::default(),
            must_forget: false,
        })
    }

    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    /// An error means that the process has ended, and says why.
    pub fn ask(&mut self, job: &Job, operand: &Value, limits: Limits) -> Result<Reply, Stopped> {
        let reply = self.converse(job, operand, limits).map_err(|_| self.end());
        self.must_forget |= self.lender.end_job();
        reply
    }

    fn converse(&mut self, job: &Job, operand: &Value, limits: Limits) -> io::Result<Reply> {
        let operand = match self.lender.pack(operand) {
            Ok(operand) => operand,
            Err(unreadable) => return Ok(Ok(Err(unreadable))),
        };
        let mut message = ToChild::Do { job, operand, limits, forget: std::mem::take(&mut self.must_forget) };
        loop {
            wire::send(&mut self.input, &message)?;
            match wire::receive(&mut self.output)? {
                ToParent::Read(name) => message = ToChild::Content(self.lender.pack(&self.lender.lent(&name))),
                ToParent::Done(reply) => return Ok(reply.map(|answer| Ok(self.lender.unpack(answer?)))),
            }
        }
    }

    fn end(&self) -> Stopped {
        self.handle.kill();
        match lock(&self.handle.0).wait() {
            Ok(status) if status.code() == Some(wire::OUT_OF_TIME) => Stopped::OutOfTime,
            Ok(status) if status.code() == Some(wire::OUT_OF_MEMORY) => Stopped::OutOfMemory,
            Ok(status) => Stopped::Broken(words!(expressions.process_ended, status = status.to_string())),
            Err(error) => Stopped::Broken(Words::verbatim(error.to_string())),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

/// Linux can start the running program again even after an upgrade has replaced its file.
#[cfg(target_os = "linux")]
fn this_program() -> io::Result<Command> {
    let mut command = Command::new("/proc/self/exe");
    std::os::unix::process::CommandExt::arg0(&mut command, "turnwise");
    Ok(command)
}

#[cfg(not(target_os = "linux"))]
fn this_program() -> io::Result<Command> {
    std::env::current_exe().map(Command::new)
}
