//! What a webhook's delivery must pass to become an event: its secret, and the limits on size, time and rate.

use std::{num::NonZeroU32, time::Duration};

use axum::{
    Json as JsonReply,
    body::BodyDataStream,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use futures_util::StreamExt;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use serde_json::json;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::timeout,
};
use turnwise_flow::{Fault, Json, Map, TriggerKind, Words, number::read_json, words};

use super::ledger::Event;
use crate::{
    clock::now,
    signature::{HUB_SIGNATURE, hub_signature},
};

const BODY_BYTES: usize = 5 << 20;
/// Of all bodies that are being read or stored.
const BYTES_IN_HAND: usize = 128 << 20;
pub(super) const BODY_TIME: Duration = Duration::from_secs(30);
/// For each flow.
const PER_SECOND: NonZeroU32 = NonZeroU32::new(2000).unwrap();
const BURST: NonZeroU32 = NonZeroU32::new(10_000).unwrap();
/// With one of these, whoever reads the run could send deliveries too.
const PRIVATE_HEADERS: [&str; 5] = ["authorization", "proxy-authorization", "cookie", "x-hub-signature", HUB_SIGNATURE];

pub(super) struct Gate {
    rate: DefaultKeyedRateLimiter<String>,
    free_bytes: Semaphore,
    body_time: Duration,
}

impl Default for Gate {
    fn default() -> Self {
        let rate = RateLimiter::keyed(Quota::per_second(PER_SECOND).allow_burst(BURST));
        Self { rate, free_bytes: Semaphore::new(BYTES_IN_HAND), body_time: BODY_TIME }
    }
}

impl Gate {
    /// The event for the flow `id`, and the room that its body takes until it has been stored.
    pub async fn admit(
        &self,
        id: &String,
        secret: &str,
        headers: &HeaderMap,
        body: &mut BodyDataStream,
    ) -> Result<(Event, SemaphorePermit<'_>), Fault> {
        let forbidden = || Fault::new("forbidden", words!(hooks.wrong_secret));
        let has_token = has_token(headers, secret);
        if !has_token && !headers.contains_key(HUB_SIGNATURE) {
            return Err(forbidden());
        }
        if text(headers, header::CONTENT_LENGTH.as_str()).parse().is_ok_and(|bytes: usize| bytes > BODY_BYTES) {
            return Err(too_large());
        }
        let read = timeout(self.body_time, self.read(body)).await;
        let (body, room) = read.map_err(|_| Fault::new("timeout", words!(hooks.too_slow)))??;
        if !has_token && !is_signed(headers, &body, secret) {
            return Err(forbidden());
        }
        // Only now, so that a stranger cannot use up a flow's rate.
        if self.rate.check_key(id).is_err() {
            return Err(Fault::new("too-many", words!(hooks.too_fast, most = PER_SECOND.get())));
        }
        let fields = [("body".into(), parse(headers, body)?), ("headers".into(), visible(headers, secret))];
        Ok((Event::new(TriggerKind::Webhook, now(), Map::from_iter(fields))?, room))
    }

    async fn read(&self, body: &mut BodyDataStream) -> Result<(Vec<u8>, SemaphorePermit<'_>), Fault> {
        let mut bytes = Vec::new();
        let mut room = self.take_room(0)?;
        while let Some(part) = body.next().await {
            let part = part.map_err(|error| invalid(Words::verbatim(error.to_string())))?;
            if bytes.len() + part.len() > BODY_BYTES {
                return Err(too_large());
            }
            room.merge(self.take_room(part.len())?);
            bytes.extend_from_slice(&part);
        }
        Ok((bytes, room))
    }

    fn take_room(&self, bytes: usize) -> Result<SemaphorePermit<'_>, Fault> {
        self.free_bytes
            .try_acquire_many(bytes as u32)
            .map_err(|_| Fault::new("too-many", words!(hooks.too_much_at_once)))
    }
}

/// What the sender of a delivery that is not taken is told.
pub(super) fn refusal(fault: Fault) -> Response {
    let status = match fault.code.as_str() {
        "invalid-request" => StatusCode::BAD_REQUEST,
        "forbidden" => StatusCode::UNAUTHORIZED,
        "no-trigger" => StatusCode::NOT_FOUND,
        "timeout" => StatusCode::REQUEST_TIMEOUT,
        "too-large" | "too-deep" => StatusCode::PAYLOAD_TOO_LARGE,
        "too-many" => StatusCode::TOO_MANY_REQUESTS,
        _ => StatusCode::SERVICE_UNAVAILABLE,
    };
    // Why a trigger is paused may quote a run's output, which is not the sender's to read.
    let fault = if fault.code == "trigger-paused" { Fault::new(fault.code, words!(hooks.paused)) } else { fault };
    let retry = (status == StatusCode::TOO_MANY_REQUESTS).then_some([(header::RETRY_AFTER, "1")]);
    (status, retry, JsonReply(json!({ "error": fault.in_english() }))).into_response()
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| str::from_utf8(value.as_bytes()).ok()).unwrap_or_default()
}

/// The time that this takes says nothing of either text, nor of its length.
fn is_same(given: &str, wanted: &str) -> bool {
    Sha256::digest(given).as_slice().ct_eq(Sha256::digest(wanted).as_slice()).into()
}

fn has_token(headers: &HeaderMap, secret: &str) -> bool {
    let given = text(headers, header::AUTHORIZATION.as_str()).split_once(' ');
    given.is_some_and(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer") && is_same(token.trim_start(), secret))
}

fn is_signed(headers: &HeaderMap, body: &[u8], secret: &str) -> bool {
    is_same(&text(headers, HUB_SIGNATURE).to_ascii_lowercase(), &hub_signature(secret, body))
}

/// Data if the sender says that it is JSON, and otherwise text.
fn parse(headers: &HeaderMap, body: Vec<u8>) -> Result<Json, Fault> {
    let body = String::from_utf8(body).map_err(|_| invalid(words!(hooks.not_text)))?;
    let kind = text(headers, header::CONTENT_TYPE.as_str()).parse::<mime::Mime>();
    if body.is_empty() || !kind.is_ok_and(|kind| kind.subtype() == mime::JSON || kind.suffix() == Some(mime::JSON)) {
        return Ok(body.into());
    }
    read_json(body.trim_start_matches('\u{FEFF}'))
        .map_err(|error| invalid(words!(hooks.not_json, why = error.to_string())))
}

fn visible(headers: &HeaderMap, secret: &str) -> Json {
    let shown = headers.keys().filter(|name| !PRIVATE_HEADERS.contains(&name.as_str())).filter_map(|name| {
        let values: Vec<_> =
            headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
        values.iter().all(|value| value != secret).then(|| (name.to_string(), Json::from(values.join(", "))))
    });
    Json::Object(shown.collect())
}

fn invalid(message: Words) -> Fault {
    Fault::new("invalid-request", message)
}

fn too_large() -> Fault {
    Fault::new("too-large", words!(hooks.too_large, limit = BODY_BYTES >> 20))
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use axum::body::Body;
    use futures_util::stream;

    use super::*;

    async fn deliver<'a>(gate: &'a Gate, flow: &str, token: &str, body: Body) -> Result<SemaphorePermit<'a>, Fault> {
        let headers = HeaderMap::from_iter([(header::AUTHORIZATION, format!("Bearer {token}").parse().unwrap())]);
        Ok(gate.admit(&flow.to_owned(), "secret", &headers, &mut body.into_data_stream()).await?.1)
    }

    /// Its status, and whether it says when to send again.
    fn answer(delivered: Result<SemaphorePermit, Fault>) -> (u16, bool) {
        let response = refusal(delivered.unwrap_err());
        (response.status().as_u16(), response.headers().contains_key(header::RETRY_AFTER))
    }

    #[tokio::test]
    async fn a_body_that_does_not_end_gets_408_and_gives_its_room_back() {
        let gate = Gate { body_time: Duration::from_millis(1), ..Gate::default() };
        let endless = stream::iter([Ok::<_, Infallible>("begun")]).chain(stream::pending());
        assert_eq!(answer(deliver(&gate, "a", "secret", Body::from_stream(endless)).await), (408, false));
        assert_eq!(gate.free_bytes.available_permits(), BYTES_IN_HAND);
    }

    #[tokio::test]
    async fn a_flow_past_its_rate_gets_429_and_neither_strangers_nor_other_flows_count() {
        let gate = Gate { rate: RateLimiter::keyed(Quota::per_hour(NonZeroU32::MIN)), ..Gate::default() };
        assert_eq!(answer(deliver(&gate, "a", "guess", Body::empty()).await), (401, false));
        assert!(deliver(&gate, "a", "secret", Body::empty()).await.is_ok());
        assert_eq!(answer(deliver(&gate, "a", "secret", Body::empty()).await), (429, true));
        assert!(deliver(&gate, "b", "secret", Body::empty()).await.is_ok());
    }

    #[tokio::test]
    async fn a_body_gets_429_while_others_take_all_the_room() {
        let gate = Gate { free_bytes: Semaphore::new(8), ..Gate::default() };
        let first = deliver(&gate, "a", "secret", "first".into()).await.unwrap();
        assert_eq!(answer(deliver(&gate, "a", "secret", "second".into()).await), (429, true));
        drop(first);
        assert!(deliver(&gate, "a", "secret", "second".into()).await.is_ok());
    }
}
