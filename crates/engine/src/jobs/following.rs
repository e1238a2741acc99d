//! The jobs that this engine follows.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    pin::pin,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use tokio::{
    select,
    sync::watch,
    time::{sleep, timeout},
};
use turnwise_flow::{Fault, words};
use turnwise_machine::{
    Event, Finished, JobOrder, OpId,
    record::{JobStatus, VisitRef, Workplace},
};

use super::{
    child::{Child, broken},
    messages::{CANCEL, Ended, FOLLOW, Follow, Job, NewWish, News, Task, WISH, Wish, unreached},
};
use crate::{
    lock::lock,
    log::OrLog,
    machine_handle::MachineHandle,
    protocol::CLOSED,
    topics::{Topic, Topics},
    work_tree::policy,
};

/// The child ends when it has had no job for this long.
const IDLE: Duration = Duration::from_secs(30);
/// A child that dies is started again, unless it keeps dying within `SHORT_LIFE`.
const MOST_SHORT_LIVES: usize = 5;
const SHORT_LIFE: Duration = Duration::from_secs(5);
const RESTART_AFTER: Duration = Duration::from_millis(100);
/// How long an engine that closes waits for the merges that are under way.
const LAST_MERGES: Duration = Duration::from_secs(10);

pub(crate) struct Jobs {
    home: PathBuf,
    machine: Arc<MachineHandle>,
    topics: Arc<Topics>,
    /// Those who use the child keep it alive.
    child: tokio::sync::Mutex<Weak<Child>>,
    followed: Mutex<BTreeMap<OpId, Followed>>,
    /// How many times a job has been followed.
    count: AtomicU64,
    /// How many of those are not over. One that is left may still be merging.
    open: watch::Sender<usize>,
}

struct Followed {
    number: u64,
    visit: VisitRef,
    wish: watch::Sender<Wish>,
    tail: String,
}

impl Jobs {
    pub fn new(home: &Path, machine: &Arc<MachineHandle>, topics: &Arc<Topics>) -> Arc<Self> {
        Arc::new(Self {
            home: home.to_owned(),
            machine: machine.clone(),
            topics: topics.clone(),
            child: Default::default(),
            followed: Default::default(),
            count: Default::default(),
            open: Default::default(),
        })
    }

    /// Starts or finds the job. Its end reaches the machine as an event, unless it is left before.
    pub fn follow(self: &Arc<Self>, id: OpId, order: JobOrder) {
        let number = self.count.fetch_add(1, Ordering::Relaxed);
        let (wish, wishes) = watch::channel(Wish::Finish);
        let followed = Followed { number, visit: order.visit.clone(), wish, tail: String::new() };
        self.wish(&id, Wish::Leave);
        lock(&self.followed).insert(id.clone(), followed);
        self.open.send_modify(|open| *open += 1);
        let jobs = self.clone();
        tokio::spawn(async move {
            let ended = jobs.follow_to_end(number, job_of(&id, order), wishes).await;
            let is_awaited = lock(&jobs.followed).get(&id).is_some_and(|followed| followed.number == number);
            if let Some(ended) = ended.filter(|_| is_awaited) {
                lock(&jobs.followed).remove(&id);
                jobs.machine.tell(Event::Finished { id, finished: ended.into() });
            }
            jobs.open.send_modify(|open| *open -= 1);
        });
    }

    async fn follow_to_end(self: &Arc<Self>, number: u64, job: Job, wishes: watch::Receiver<Wish>) -> Option<Ended> {
        let ask = |child: Arc<Child>| {
            let mut wishes = wishes.clone();
            let request = Follow { number, job: job.clone(), wish: *wishes.borrow_and_update() };
            async move {
                let mut answer = pin!(child.ask::<Option<Ended>>(FOLLOW, &request));
                loop {
                    select! {
                        answer = &mut answer => return answer,
                        Ok(()) = wishes.changed() => child.notify(WISH, &NewWish { number, wish: *wishes.borrow() }),
                    }
                }
            }
        };
        let mut may_be_working = job.only_find;
        match self.ask_child(ask, &mut may_be_working).await {
            Ok(ended) => ended,
            Err(fault) if may_be_working => Some(unreached(fault).into()),
            Err(fault) => Some(Ended::hopeless(fault)),
        }
    }

    /// Cancels a job that nobody follows. The machine is answered once it is known not to be working.
    pub fn cancel_unfollowed(self: &Arc<Self>, id: OpId) {
        let jobs = self.clone();
        tokio::spawn(async move {
            let ask = |child: Arc<Child>| {
                let id = id.clone();
                async move { child.ask::<Option<JobStatus>>(CANCEL, &id).await }
            };
            let finished = match jobs.ask_child(ask, &mut false).await {
                Ok(status) => {
                    if let Some(status) = status {
                        jobs.machine.tell(Event::JobMoved { id: id.clone(), status });
                    }
                    Finished::default()
                }
                Err(fault) => unreached(fault).into(),
            };
            jobs.machine.tell(Event::Finished { id, finished });
        });
    }

    /// If the child dies before it answers, another is asked, and `has_died` is set.
    async fn ask_child<T, Answer: Future<Output = Result<T, Fault>>>(
        self: &Arc<Self>,
        ask: impl Fn(Arc<Child>) -> Answer,
        has_died: &mut bool,
    ) -> Result<T, Fault> {
        let mut short_lives = 0;
        while short_lives < MOST_SHORT_LIVES {
            let child = self.child().await?;
            let asked = Instant::now();
            let answer = ask(child.clone()).await;
            if !answer.as_ref().is_err_and(|fault| fault.code == CLOSED) {
                tokio::spawn(async move {
                    sleep(IDLE).await;
                    drop(child);
                });
                return answer;
            }
            *has_died = true;
            short_lives = if asked.elapsed() < SHORT_LIFE { short_lives + 1 } else { 0 };
            sleep(RESTART_AFTER).await;
        }
        Err(broken(words!(workers.keeps_dying)))
    }

    async fn child(self: &Arc<Self>) -> Result<Arc<Child>, Fault> {
        let mut known = self.child.lock().await;
        if let Some(child) = known.upgrade().filter(|child| !child.has_ended()) {
            return Ok(child);
        }
        let jobs = self.clone();
        let child = Arc::new(Child::start(&self.home, move |news| jobs.hear(news)).await?);
        *known = Arc::downgrade(&child);
        Ok(child)
    }

    fn hear(&self, news: News) {
        match news {
            News::Moved { id, status } => {
                if lock(&self.followed).contains_key(&id) {
                    self.machine.tell(Event::JobMoved { id, status });
                }
            }
            News::Wrote { id, tail } => {
                if let Some(followed) = lock(&self.followed).get_mut(&id) {
                    followed.tail = tail;
                }
                self.topics.announce(Topic::Tails);
            }
        }
    }

    pub fn wish(&self, id: &str, wish: Wish) {
        let mut all = lock(&self.followed);
        let Some(followed) = all.get(id) else { return };
        followed.wish.send_modify(|earlier| *earlier = wish.max(*earlier));
        if wish == Wish::Leave {
            all.remove(id);
        }
    }

    pub fn follows(&self, id: &str) -> bool {
        lock(&self.followed).contains_key(id)
    }

    pub fn leave_all(&self) {
        for followed in std::mem::take(&mut *lock(&self.followed)).into_values() {
            followed.wish.send_replace(Wish::Leave);
        }
    }

    /// Resolves when the child no longer works on a job that was left.
    pub async fn left(&self) {
        if *self.open.borrow() > 0 {
            let mut open = self.open.subscribe();
            timeout(LAST_MERGES, open.wait_for(|open| *open == 0)).await.or_log("leave the jobs on workers");
        }
    }

    /// The latest output of the visit's job.
    pub fn tail(&self, visit: &VisitRef) -> Option<String> {
        lock(&self.followed).values().find(|followed| followed.visit == *visit).map(|followed| followed.tail.clone())
    }
}

fn job_of(id: &str, order: JobOrder) -> Job {
    let JobOrder { queue, process, setup, timeout, place, only_find, .. } = order;
    let sends_run_dir = setup.iter().chain([&process]).any(|process| process.mentions(&place.dir));
    let workplace = Workplace { cwd: place.cwd, policy: place.policy, copy: place.copy };
    Job {
        id: id.to_owned(),
        queue,
        task: Task { process, setup, timeout },
        is_read_only: policy::writable_folder(&workplace).is_err(),
        folder: workplace.cwd.into(),
        run_dir: place.dir.into(),
        sends_run_dir,
        only_find,
    }
}
