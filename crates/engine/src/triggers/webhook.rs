//! `POST /hooks/ID`. Deliveries that arrive together share one transaction, and each is answered once that is on disk.

use std::{convert::Infallible, future::pending, sync::Arc};

use axum::{
    Json as JsonReply, Router,
    body::BodyDataStream,
    extract::{Path, Request, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::post,
    serve::ListenerExt,
};
use futures_util::StreamExt;
use serde_json::json;
use tokio::{
    net::TcpListener,
    sync::{mpsc, oneshot},
    time::timeout,
};
use turnwise_flow::{Fault, words};
use turnwise_store::{Firing, TriggerState};

use super::{
    gate::{BODY_TIME, Gate, refusal},
    ledger::{Event, not_armed},
    writer::Writer,
};
use crate::{OrLog, effects::secret};

const DELIVERIES_AT_ONCE: usize = 256;
const KEYS: [&str; 2] = ["idempotency-key", "x-github-delivery"];

struct Hooks {
    writer: Arc<Writer>,
    deliveries: mpsc::UnboundedSender<Delivery>,
    gate: Gate,
}

struct Delivery {
    id: String,
    event: Event,
    key: Option<Vec<u8>>,
    answer: oneshot::Sender<Result<Firing, Fault>>,
}

pub(super) async fn serve(writer: Arc<Writer>, listener: TcpListener) -> Infallible {
    let (deliveries, mut arrived) = mpsc::unbounded_channel();
    let hooks = Hooks { writer: writer.clone(), deliveries, gate: Gate::default() };
    let routes = Router::new().route("/hooks/{id}", post(answer)).with_state(Arc::new(hooks));
    let listener = listener.tap_io(|stream| stream.set_nodelay(true).or_log("have a webhook's answers sent at once"));
    let storing = async {
        let mut batch = Vec::new();
        while arrived.recv_many(&mut batch, DELIVERIES_AT_ONCE).await > 0 {
            store(&writer, std::mem::take(&mut batch)).await;
            tokio::task::yield_now().await;
        }
    };
    tokio::select! {
        served = axum::serve(listener, routes).into_future() => served.or_log("take webhooks"),
        () = storing => {}
    }
    pending().await
}

async fn store(writer: &Writer, batch: Vec<Delivery>) {
    let written = writer.write(|ledger| {
        let deliver = |one: &Delivery| ledger.deliver(&one.id, one.event.clone(), one.key.as_deref());
        batch.iter().map(deliver).collect::<Result<Vec<_>, Fault>>()
    });
    let answers = written.await.unwrap_or_else(|fault| {
        tracing::warn!("a webhook's delivery could not be stored: {}", fault.code);
        vec![Err(not_stored()); batch.len()]
    });
    for (delivery, answer) in batch.into_iter().zip(answers) {
        // A sender that has left needs no answer.
        let _ = delivery.answer.send(answer);
    }
}

async fn answer(State(hooks): State<Arc<Hooks>>, Path(id): Path<String>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let mut body = body.into_data_stream();
    let fault = match hooks.take(id, &head.headers, &mut body).await {
        Ok(Firing { skipped: Some(why), .. }) => {
            return JsonReply(json!({ "skipped": why.in_english() })).into_response();
        }
        Ok(firing) => return (StatusCode::ACCEPTED, JsonReply(json!({ "run": firing.run }))).into_response(),
        Err(fault) => fault,
    };
    // A sender that is still writing would not see the refusal if the connection closed now.
    tokio::spawn(timeout(BODY_TIME, async move { while let Some(Ok(_)) = body.next().await {} }));
    refusal(fault)
}

impl Hooks {
    async fn take(&self, id: String, headers: &HeaderMap, body: &mut BodyDataStream) -> Result<Firing, Fault> {
        let (event, _room) = self.gate.admit(&id, self.secret_of(&id)?, headers, body).await?;
        let key = KEYS.iter().filter_map(|name| headers.get(*name)).find(|key| !key.is_empty());
        let (answer, answered) = oneshot::channel();
        // If the engine is ending, the delivery is dropped together with its sender.
        let _ = self.deliveries.send(Delivery { id, event, key: key.map(|key| key.as_bytes().to_vec()), answer });
        answered.await.map_err(|_| not_stored())?
    }

    fn secret_of(&self, id: &str) -> Result<&'static str, Fault> {
        let armed = self.writer.engine.store.with(|store| store.armed(id));
        let armed = armed.map_err(|_| not_stored())?;
        let webhook = armed.filter(|armed| armed.state != TriggerState::Off).and_then(|armed| armed.on.webhook);
        let name = webhook.ok_or_else(|| not_armed(id))?.secret;
        secret(&name).ok_or_else(|| Fault::new("missing-secret", words!(hooks.secret_unset, name)))
    }
}

fn not_stored() -> Fault {
    Fault::new("unavailable", words!(hooks.not_stored))
}
