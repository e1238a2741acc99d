//! The life of a calculator. One thread listens, one works, and one keeps the time.

use std::{
    io,
    process::exit,
    sync::{
        Arc, Mutex,
        mpsc::{Receiver, RecvTimeoutError, Sender, channel},
    },
    thread,
    time::Duration,
};

use cpu_time::ProcessTime;
use turnwise_flow::{
    Fault, Value,
    guard::Job,
    value::{Cache, Content, Hash, Kind, Source},
};

use crate::{
    loans::{Borrower, Packed},
    lock, memory,
    wire::{self, OUT_OF_TIME, ToChild, ToParent},
};

const TICK: Duration = Duration::from_millis(5);
const STACK_BYTES: usize = 16 << 20;

pub fn serve() -> ! {
    // A job that overflows the stack should leave no core file in the user's folder.
    #[cfg(unix)]
    let _ = rlimit::Resource::CORE.set(0, 0);
    let (heard, inbox) = channel();
    let parent = Arc::new(Parent { inbox: Mutex::new(inbox), borrowed: Mutex::default(), cache: Cache::default() });
    let (clock, times) = channel();
    thread::spawn(move || keep_time(&times));
    if thread::Builder::new().stack_size(STACK_BYTES).spawn(move || work(&parent, &clock)).is_ok() {
        // The input closes when the parent ends, however it ends. A job that is under way ends here with it.
        while let Ok(message) = wire::receive(io::stdin().lock())
            && heard.send(message).is_ok()
        {}
    }
    exit(0)
}

fn work(parent: &Arc<Parent>, clock: &Sender<Option<Duration>>) {
    while let Some(ToChild::Do { job, operand, limits, forget }) = parent.listen() {
        if forget {
            *lock(&parent.borrowed) = Borrower::default();
        }
        let operand = parent.unpack(operand);
        let _ = clock.send(Some(time_used() + limits.time));
        let result = memory::within(limits.bytes, || job.perform(&operand));
        let _ = clock.send(None);
        parent.tell(&ToParent::Done(result.map(|answer| Borrower::pack(&answer?))));
    }
    exit(0)
}

struct Parent {
    inbox: Mutex<Receiver<ToChild<Job<'static>>>>,
    borrowed: Mutex<Borrower>,
    cache: Cache,
}

impl Parent {
    fn listen(&self) -> Option<ToChild<Job<'static>>> {
        lock(&self.inbox).recv().ok()
    }

    fn tell(&self, message: &ToParent) {
        if wire::send(io::stdout().lock(), message).is_err() {
            exit(0);
        }
    }

    fn unpack(self: &Arc<Self>, packed: Packed) -> Value {
        let source: Arc<dyn Source> = self.clone();
        lock(&self.borrowed).unpack(packed, &source)
    }
}

impl Source for Parent {
    fn read(self: Arc<Self>, hash: &Hash, _: Kind) -> Result<Content, Fault> {
        self.tell(&ToParent::Read(*hash));
        let Some(ToChild::Content(packed)) = self.listen() else { exit(0) };
        Ok(self.unpack(packed?).content()?.expect("a large value has content"))
    }

    fn cache(&self) -> &Cache {
        &self.cache
    }
}

/// Ends the process if a job passes its deadline. It receives each deadline, and `None` when the job is over.
fn keep_time(times: &Receiver<Option<Duration>>) {
    let mut deadline = None;
    loop {
        match times.recv_timeout(if deadline.is_some() { TICK } else { Duration::MAX }) {
            Ok(next) => deadline = next,
            Err(RecvTimeoutError::Timeout) if deadline.is_some_and(|at| time_used() > at) => exit(OUT_OF_TIME),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => exit(1),
        }
    }
}

fn time_used() -> Duration {
    ProcessTime::now().as_duration()
}
