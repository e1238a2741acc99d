//! Arming flows, so that they start by themselves.

use turnwise_flow::{Budget, Fault, Json, On, Words};
use turnwise_machine::{
    Millis, RunId,
    record::{FlowLabel, Policy, Workplace},
    wire,
};
pub use turnwise_store::{Firing, TriggerState};

use super::{flows::Values, runs::Limit};
use crate::methods;

methods! {
    "schedule.describe": DescribeSchedule => ScheduleView,
    "trigger.list": ListTriggers => TriggerList,
    "trigger.get": GetTrigger => TriggerDetails,
    "trigger.place": GetTriggerPlace => Workplace,
    "run.trigger": GetRunTrigger => Option<Json>,
    "trigger.enable": EnableTrigger => TriggerView,
    "trigger.disable": DisableTrigger => TriggerView,
    "trigger.fire": FireTrigger => Firing,
}

wire! {
    /// Stores nothing. Refused if the schedule or the zone is wrong.
    pub struct DescribeSchedule {
        pub on: On,
    }

    pub struct ScheduleView {
        /// Absent if there is neither `schedule` nor `every`.
        pub words: Option<Words>,
        pub timezone: Option<String>,
        /// Its next five times, if it were armed now.
        pub next: Vec<Millis>,
    }

    pub struct ListTriggers {}

    pub struct TriggerList {
        /// By id, with those that were disabled.
        pub triggers: Vec<TriggerView>,
        /// A DSH or a daemon is there to fire them.
        pub has_engine: bool,
        /// Where webhooks are taken, such as `http://127.0.0.1:8080`.
        pub listening: Vec<String>,
    }

    pub struct TriggerView {
        pub id: String,
        pub flow: FlowLabel,
        pub state: TriggerState,
        /// Why it is paused.
        pub reason: Option<Fault>,
        pub on: On,
        pub schedule: Option<Words>,
        /// Up to five. The first has passed if nothing was there to fire it.
        pub next: Vec<Millis>,
        pub cwd: String,
        /// Absent if it was armed in a terminal: its commands then have the user's own rights.
        pub policy: Option<Policy>,
        pub budget: Budget,
        pub inputs: Json,
        pub armed_at: Millis,
        pub last: Option<Firing>,
    }

    pub struct GetTrigger {
        pub id: String,
        /// How many firings to give. 100 by default.
        pub limit: Option<u32>,
    }

    pub struct TriggerDetails {
        /// Absent if the flow was never armed.
        pub trigger: Option<TriggerView>,
        /// Newest first.
        pub firings: Vec<Firing>,
        /// Enabling it now would fix another plan.
        pub outdated: bool,
    }

    /// The folder and the policy that enabling a flow here would fix.
    pub struct GetTriggerPlace {
        pub cwd: Option<String>,
    }

    /// What the run's steps read as `trigger`.
    pub struct GetRunTrigger {
        pub id: RunId,
    }

    /// Fixes a copy of the flow's plan, with the folder, policy and budget that a run would get now. No tool leads here.
    pub struct EnableTrigger {
        /// `id`, `id@1.2.0` or `id@latest`.
        pub id: String,
        pub cwd: Option<String>,
        pub inputs: Option<Values>,
        /// For each run. Its fields replace the flow's own.
        pub budget: Option<Budget>,
        /// Limits of the flow's own budget that do not hold for its runs.
        pub lift: Option<Vec<Limit>>,
        /// As for `run.start`.
        pub local: Option<bool>,
        /// That of the entry which the person has seen. If it has changed since, this is refused with `conflict`.
        pub revision: Option<u64>,
    }

    /// Runs that are under way go on, and those that wait for their turn are paused.
    pub struct DisableTrigger {
        pub id: String,
    }

    /// Sets an armed flow off now.
    pub struct FireTrigger {
        pub id: String,
        /// Fields of `trigger`, such as `body` or `path`.
        pub trigger: Option<Values>,
    }
}
