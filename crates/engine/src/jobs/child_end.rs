//! The child's end of its conversation with the engine.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use futures_util::future::ready;
use tokio::{
    io::{BufReader, stdin, stdout},
    sync::watch,
};
use turnwise_flow::{Fault, Words};
use turnwise_machine::{OpId, record::JobStatus};

use super::messages::{CANCEL, Ended, FOLLOW, Follow, Greeting, HELLO, Job, NEWS, NewWish, News, PROTOCOL, WISH, Wish};
use crate::{
    lock::lock,
    protocol::{Answer, Answers, Link, Raw, Server, decode, encode},
};

/// What the child does for the engine. An error means that it could do nothing, so the job is as it was.
pub trait Follower: Send + Sync + 'static {
    /// Starts or finds the job, follows it to its end and merges what it has changed. `None` if it was left.
    fn follow(
        &self,
        job: Job,
        wishes: watch::Receiver<Wish>,
        teller: Teller,
    ) -> impl Future<Output = Result<Option<Ended>, Fault>> + Send;

    /// Sees to it that the job is not working and never begins. It merges nothing. Gives its status if a worker had run it.
    fn cancel(&self, id: OpId, teller: Teller) -> impl Future<Output = Result<Option<JobStatus>, Fault>> + Send;
}

/// Tells the engine of one job.
pub struct Teller {
    link: Link,
    id: OpId,
    status: Mutex<Option<JobStatus>>,
    tail: Mutex<String>,
}

impl Teller {
    fn new(link: &Link, id: &str) -> Self {
        Self { link: link.clone(), id: id.to_owned(), status: Mutex::default(), tail: Mutex::default() }
    }

    pub fn status(&self, status: JobStatus) {
        if lock(&self.status).replace(status.clone()).as_ref() != Some(&status) {
            self.link.notify(NEWS, &News::Moved { id: self.id.clone(), status });
        }
    }

    /// The latest output.
    pub fn tail(&self, tail: String) {
        if std::mem::replace(&mut *lock(&self.tail), tail.clone()) != tail {
            self.link.notify(NEWS, &News::Wrote { id: self.id.clone(), tail });
        }
    }
}

struct ChildEnd<F> {
    follower: Arc<F>,
    wishes: Arc<Mutex<HashMap<u64, watch::Sender<Wish>>>>,
}

/// Serves the engine on stdio until it closes, and then leaves every job.
pub async fn serve_engine(follower: Arc<impl Follower>) {
    let end = ChildEnd { follower, wishes: Arc::default() };
    let (link, _writing) = Link::new(stdout());
    link.serve(&end, BufReader::new(stdin())).await;
    let followed: Vec<_> = lock(&end.wishes).values().cloned().collect();
    for wishes in &followed {
        wishes.send_replace(Wish::Leave);
    }
    // A merge that has begun is finished.
    for wishes in &followed {
        wishes.closed().await;
    }
}

impl<F: Follower> Server for ChildEnd<F> {
    fn call(&self, from: &Link, method: &str, params: Raw) -> Result<Answer, Fault> {
        let follower = self.follower.clone();
        match method {
            HELLO => {
                let greeting = Greeting { protocol: PROTOCOL, version: env!("CARGO_PKG_VERSION").into() };
                Ok(Box::pin(ready(encode(&greeting))))
            }
            FOLLOW => {
                let Follow { number, job, wish } = decode(method, &params)?;
                let (sender, wishes) = watch::channel(wish);
                lock(&self.wishes).insert(number, sender);
                let all_wishes = self.wishes.clone();
                let teller = Teller::new(from, &job.id);
                Ok(Box::pin(async move {
                    let ended = follower.follow(job, wishes, teller).await;
                    lock(&all_wishes).remove(&number);
                    encode(&ended?)
                }))
            }
            CANCEL => {
                let id: OpId = decode(method, &params)?;
                let teller = Teller::new(from, &id);
                Ok(Box::pin(async move { encode(&follower.cancel(id, teller).await?) }))
            }
            WISH => {
                let NewWish { number, wish } = decode(method, &params)?;
                if let Some(wishes) = lock(&self.wishes).get(&number) {
                    wishes.send_replace(wish);
                }
                Ok(Box::pin(ready(Ok(Raw::default()))))
            }
            _ => Err(Fault::new("invalid-request", Words::verbatim(method))),
        }
    }

    fn watch(&self, method: &str, _: Raw) -> Result<Answers, Fault> {
        Err(Fault::new("invalid-request", Words::verbatim(method)))
    }

    fn hear_news(&self) {}
}
