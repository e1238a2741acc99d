//! Drives the model and DSH over HTTP, for tests in other languages. POST one [`Order`] as JSON to the base URL.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use anyhow::{Context, Result, ensure};
use axum::{Json, Router, http::StatusCode, routing::post};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::{
    dsh::{Launcher, Web},
    model::{Filter, Model, Reply, Rule, Service, untidy::Untidy},
    servers::Temporal,
};

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "camelCase", deny_unknown_fields)]
pub enum Order {
    Script {
        rule: Rule,
    },
    Service {
        service: Service,
    },
    Untidy {
        model: Untidy,
    },
    /// What the untidy model with this mark has done.
    Record {
        mark: String,
    },
    Reset,
    /// Answers once at least `count` requests match.
    Requests {
        filter: Filter,
        count: usize,
    },
    /// The request as it came over the wire.
    Body {
        id: u64,
    },
    Release {
        id: u64,
        reply: Option<Reply>,
    },
    /// What it takes to run DSH in this home, in any profile.
    Launcher,
    Install {
        profile: String,
        tarball: PathBuf,
    },
    Patch {
        profile: String,
        rows: Vec<Value>,
    },
    /// Starts the web profile and answers with its login URL.
    Start {
        port: u16,
        env: BTreeMap<String, String>,
    },
    Stop,
    Kill,
    Pids,
    /// Starts a Temporal server that ends with this process, and answers with its address.
    Temporal,
}

pub struct Control {
    model: Model,
    launcher: Launcher,
    web: Mutex<Option<Web>>,
    temporal: Mutex<Option<Temporal>>,
}

impl Control {
    /// Starts the control server and returns its URL.
    pub async fn listen(model: Model, launcher: Launcher) -> Result<String> {
        let control = Arc::new(Self { model, launcher, web: Mutex::default(), temporal: Mutex::default() });
        let obey = |Json(order)| async move {
            control.obey(order).await.map(Json).map_err(|error| (StatusCode::BAD_REQUEST, format!("{error:#}")))
        };
        crate::serve(Router::new().route("/", post(obey))).await
    }

    async fn obey(&self, order: Order) -> Result<Value> {
        let Self { model, launcher, web, temporal } = self;
        match order {
            Order::Script { rule } => model.script(rule),
            Order::Service { service } => model.serve_as(service),
            Order::Untidy { model: untidy } => model.add_untidy(untidy),
            Order::Record { mark } => return Ok(json!(model.record(&mark).context("no such untidy model")?)),
            Order::Reset => model.reset(),
            Order::Requests { filter, count } => return Ok(json!(model.requests(&filter, count).await)),
            Order::Body { id } => {
                let log = model.requests(&Filter { with_titles: true, ..Filter::default() }, 0).await;
                return Ok(log.iter().find(|request| request.id == id).context("no such request")?.body.clone());
            }
            Order::Release { id, reply } => ensure!(model.release(id, reply), "request {id} is not held"),
            Order::Launcher => return Ok(json!(launcher)),
            Order::Install { profile, tarball } => launcher.install(&profile, &tarball).await?,
            Order::Patch { profile, rows } => launcher.patch(&profile, &rows)?,
            Order::Start { port, env } => {
                let mut web = web.lock().await;
                ensure!(web.is_none(), "DSH is already running");
                let mut launcher = launcher.clone();
                launcher.env.extend(env);
                let started = Web::start(&launcher, &["--no-open", "--port", &port.to_string()]).await?;
                return Ok(json!(web.insert(started).login_url));
            }
            Order::Stop => self.take_web().await?.stop().await?,
            Order::Kill => self.take_web().await?.kill().await?,
            Order::Temporal => return Ok(json!(temporal.lock().await.insert(Temporal::start()?).address())),
            Order::Pids => {
                let web = web.lock().await;
                let web = web.as_ref().context("DSH is not running")?;
                return Ok(json!({"dsh": web.pid(), "engine": web.engine_pid().await?}));
            }
        }
        Ok(Value::Null)
    }

    async fn take_web(&self) -> Result<Web> {
        self.web.lock().await.take().context("DSH is not running")
    }
}
