//! Starting `turnwise-worker link`.

use std::{path::Path, process::Stdio, time::Duration};

use futures_util::future::ready;
use serde::{Serialize, de::DeserializeOwned};
use tokio::{io::BufReader, process::Command, select, sync::oneshot, time::timeout};
use turnwise_flow::{Fault, Words, words};

use super::{
    messages::{Greeting, HELLO, NEWS, News, PROTOCOL},
    settings::{program, unavailable},
};
use crate::{
    log::OrLog,
    protocol::{Answer, Answers, Link, Raw, Server, decode},
};

const GREETING_WITHIN: Duration = Duration::from_secs(30);

/// The child ends when its standard input closes: when this is dropped, or when the engine dies.
pub(super) struct Child {
    link: Link,
    reading: oneshot::Sender<()>,
}

pub(super) fn broken(why: Words) -> Fault {
    unavailable(words!(workers.link_broken, why))
}

impl Child {
    /// `home` is the folder of the store.
    pub async fn start(home: &Path, hear: impl Fn(News) + Send + Sync + 'static) -> Result<Self, Fault> {
        let program = program()?;
        let mut command = Command::new(&program);
        command.arg("link").arg(home).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        // Ctrl-C is for the engine, which then needs the child to stop its jobs.
        #[cfg(unix)]
        command.process_group(0);
        #[cfg(windows)]
        command.creation_flags(0x200); // CREATE_NEW_PROCESS_GROUP
        let mut process = command.spawn().map_err(|error| broken(words!(commands.not_started, program, error)))?;
        let (link, _writing) = Link::new(process.stdin.take().expect("it is piped"));
        let output = BufReader::new(process.stdout.take().expect("it is piped"));
        let (reading, dropped) = oneshot::channel::<()>();
        let child = Self { link: link.clone(), reading };
        tokio::spawn(async move {
            let listener = Listener(hear);
            select! {
                () = link.serve(&listener, output) => {}
                _ = dropped => {}
            }
            drop(link);
            process.wait().await.or_log("wait for the end of turnwise-worker link");
        });

        let greeting = timeout(GREETING_WITHIN, child.ask::<Greeting>(HELLO, &PROTOCOL)).await;
        match greeting {
            Ok(Ok(Greeting { protocol: PROTOCOL, .. })) => Ok(child),
            Ok(Ok(Greeting { protocol, version })) => {
                let message = words!(workers.other_version, worker = program, version, protocol, own = PROTOCOL);
                Err(Fault::new("worker-version", message))
            }
            _ => Err(broken(words!(workers.no_greeting, program))),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.reading.is_closed()
    }

    /// Sends it at once, whenever the answer is awaited.
    pub fn ask<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: &impl Serialize,
    ) -> impl Future<Output = Result<T, Fault>> {
        let answer = self.link.ask_by_name(method, params);
        async move { decode(method, &answer.await?) }
    }

    pub fn notify(&self, method: &str, params: &impl Serialize) {
        self.link.notify(method, params);
    }
}

struct Listener<F>(F);

impl<F: Fn(News)> Server for Listener<F> {
    fn call(&self, _: &Link, _: &str, params: Raw) -> Result<Answer, Fault> {
        self.0(decode(NEWS, &params)?);
        Ok(Box::pin(ready(Ok(Raw::default()))))
    }

    fn watch(&self, _: &str, _: Raw) -> Result<Answers, Fault> {
        Ok(Box::pin(futures_util::stream::empty()))
    }

    fn hear_news(&self) {}
}
