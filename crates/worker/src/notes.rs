//! What is kept of a job in the files' store. It is how a job outlasts an outage of Temporal, and its retention.

use std::time::Duration;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::time::timeout;
use turnwise_flow::{Fault, Span, words};

use crate::{
    files::Files,
    ticket::{Order, Report, from_json, to_json},
};

/// How long the store may take over a short note.
const SHORT_NOTE_WITHIN: Duration = Duration::from_secs(5);

/// A job can be claimed only once, and no command begins without its claim. So however often a job is delivered, it
/// runs at most once, and one without a claim is known not to have run.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Claim {
    /// By a link, so that the job never begins.
    Withdrawn,
    Taken(Taker),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Taker {
    pub worker: String,
    /// Tells this delivery of the job from any other.
    pub delivery: String,
    /// The worker ends the command once it has been out of touch for this long.
    pub heartbeat: Span,
}

/// A heartbeat that does not depend on Temporal.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Pulse {
    pub count: u64,
    pub tail: String,
}

pub struct Notes<'a> {
    pub files: &'a Files,
    pub job: &'a str,
}

impl Notes<'_> {
    fn name(&self, kind: &str) -> String {
        format!("jobs/{}.{kind}", self.job)
    }

    async fn read<T: DeserializeOwned>(&self, kind: &str) -> Result<Option<T>, Fault> {
        self.files.note(&self.name(kind)).await?.map(|json| from_json(&json)).transpose()
    }

    async fn write(&self, kind: &str, json: String) -> Result<(), Fault> {
        self.files.put_note(&self.name(kind), json.into_bytes()).await
    }

    pub async fn claim(&self) -> Result<Option<Claim>, Fault> {
        promptly(self.read("claim")).await
    }

    /// Gives the claim that holds, which is an earlier one if there is any.
    pub async fn make_claim(&self, claim: &Claim) -> Result<Claim, Fault> {
        if promptly(self.files.create_note(&self.name("claim"), to_json(claim).into_bytes())).await? {
            return Ok(claim.clone());
        }
        self.claim().await?.ok_or_else(no_answer)
    }

    pub async fn order(&self) -> Result<Option<Order>, Fault> {
        self.read("order").await
    }

    pub async fn put_order(&self, json: String) -> Result<(), Fault> {
        self.write("order", json).await
    }

    pub async fn report(&self) -> Result<Option<Report>, Fault> {
        self.read("report").await
    }

    pub async fn put_report(&self, json: String) -> Result<(), Fault> {
        self.write("report", json).await
    }

    pub async fn pulse(&self) -> Result<Option<Pulse>, Fault> {
        promptly(self.read("pulse")).await
    }

    pub async fn put_pulse(&self, pulse: &Pulse) -> Result<(), Fault> {
        promptly(self.write("pulse", to_json(pulse))).await
    }

    pub async fn is_to_stop(&self) -> Result<bool, Fault> {
        Ok(promptly(self.read("stop")).await?.unwrap_or(false))
    }

    pub async fn ask_to_stop(&self) -> Result<(), Fault> {
        promptly(self.write("stop", to_json(&true))).await
    }
}

/// Refuses a store that would let a second claim replace the first, as some that speak S3 do.
pub async fn check_claims(files: &Files) -> Result<(), Fault> {
    let create = || files.create_note("jobs/probe", Vec::new());
    create().await?;
    if create().await? {
        return Err(Fault::new("files-setting", words!(workers.no_conditional_writes)));
    }
    Ok(())
}

/// Whether it is worth trying again, because a server did not answer.
pub fn is_passing(fault: &Fault) -> bool {
    matches!(fault.code.as_str(), "files-unreachable" | "temporal-unreachable")
}

async fn promptly<T>(request: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
    timeout(SHORT_NOTE_WITHIN, request).await.map_err(|_| no_answer())?
}

fn no_answer() -> Fault {
    Fault::new("files-unreachable", words!(workers.files_silent))
}
