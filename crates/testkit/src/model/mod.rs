//! The scripted model server.

mod reply;
mod request;
mod script;
mod service;
pub mod untidy;

use std::{sync::Arc, time::Duration};

use axum::{Json, Router, extract::State, http::HeaderMap, response::Response, routing::post};
use serde_json::Value;
use tokio::sync::{oneshot, watch};

pub use reply::{Reply, ToolCall, Usage};
pub use request::{Message, Provider, Purpose, Request};
pub use script::{Filter, Rule};
use service::PrefixCache;
pub use service::{Service, shared_length};
use untidy::{Record, Untidy};

/// Answers DSH's model requests from a script, and logs them.
#[derive(Clone, Default)]
pub struct Model(watch::Sender<Book>);

#[derive(Default)]
struct Book {
    rules: Vec<Rule>,
    untidy: Vec<Untidy>,
    log: Vec<Arc<Request>>,
    held: Vec<(u64, oneshot::Sender<Option<Reply>>)>,
    last_id: u64,
    service: Service,
    cache: PrefixCache,
    /// Each request under way holds a clone, also until its client hangs up.
    under_way: Arc<()>,
}

impl Book {
    fn reply(&mut self, request: &mut Request) -> Reply {
        if self.service.limit.is_some_and(|limit| Arc::strong_count(&self.under_way) > limit) {
            return Reply { status: Some(429), ..Reply::text("Too many requests at once") };
        }
        let scripted = script::next_reply(&mut self.rules, request).or_else(|| {
            let model = self.untidy.iter_mut().rfind(|model| model.is_addressed(request))?;
            request.rule = Some(model.mark().into());
            request.body = Value::Null;
            model.reply(request)
        });
        match scripted {
            Some(reply) => reply,
            None if request.purpose == Purpose::Title => Reply::text("Scripted session"),
            None => Reply::default(),
        }
    }
}

impl Model {
    /// Starts serving both providers and returns the base URL.
    pub async fn listen(&self) -> anyhow::Result<String> {
        let route = |provider| {
            post(move |State(model): State<Self>, headers: HeaderMap, Json(body): Json<Value>| {
                model.answer(Request::read(provider, &headers, body))
            })
        };
        let routes = Router::new()
            .route("/v1/messages", route(Provider::DeepseekOfficial))
            .route("/openai/chat/completions", route(Provider::Mock));
        crate::serve(routes.with_state(self.clone())).await
    }

    /// Adds a rule, which takes precedence over those added before it.
    pub fn script(&self, rule: Rule) {
        self.0.send_modify(|book| book.rules.push(rule));
    }

    /// Adds a rule that gives this text to every request but those for a title.
    pub fn always_say(&self, text: &str) {
        self.script(Rule { replies: [Reply::text(text)].into(), repeat: true, ..Rule::default() });
    }

    /// Adds a model with habits, for the requests that no rule answers.
    pub fn add_untidy(&self, model: Untidy) {
        self.0.send_modify(|book| book.untidy.push(model));
    }

    /// Makes it behave like a provider, from now on.
    pub fn serve_as(&self, service: Service) {
        self.0.send_modify(|book| book.service = service);
    }

    /// What the untidy model with this mark has done.
    pub fn record(&self, mark: &str) -> Option<Record> {
        self.0.borrow().untidy.iter().rfind(|model| model.mark() == mark).map(|model| model.record().clone())
    }

    /// Forgets the rules, the untidy models and the log, and lets held requests go.
    pub fn reset(&self) {
        self.0.send_modify(|book| *book = Book { last_id: book.last_id, ..Book::default() });
    }

    /// The logged requests that match `filter`, once there are at least `count`.
    pub async fn requests(&self, filter: &Filter, count: usize) -> Vec<Arc<Request>> {
        let mut found = Vec::new();
        let mut book = self.0.subscribe();
        let enough = book.wait_for(|book| {
            found = book.log.iter().filter(|request| filter.matches(request)).cloned().collect();
            found.len() >= count
        });
        drop(enough.await);
        found
    }

    /// Answers a held request, with `reply` or else as its rule says. False if it is not held.
    pub fn release(&self, id: u64, reply: Option<Reply>) -> bool {
        self.0.send_if_modified(|book| {
            let Some((_, waiter)) = book.held.extract_if(.., |(held, _)| *held == id).next() else { return false };
            // DSH may have hung up meanwhile.
            drop(waiter.send(reply));
            true
        })
    }

    async fn answer(self, mut request: Request) -> Response {
        let provider = request.provider;
        let model = request.model.clone();
        let service = self.0.borrow().service;
        let input = service.prefix_cache.then(|| request.as_read());
        let bill = input.as_ref().map(|input| self.0.borrow().cache.bill(&model, input));
        let (release, released) = oneshot::channel();
        let mut id = 0;
        let mut reply = Reply::default();
        let mut place = None;
        self.0.send_modify(|book| {
            book.last_id += 1;
            id = book.last_id;
            request.id = id;
            reply = book.reply(&mut request);
            place = Some(book.under_way.clone());
            book.log.push(Arc::new(request));
            if reply.hold {
                book.held.push((id, release));
            }
        });
        if reply.hold {
            reply = released.await.ok().flatten().unwrap_or(reply);
        }
        let is_taken = reply.status.is_none();
        if is_taken && service.latency_ms > 0 {
            tokio::time::sleep(Duration::from_millis(service.latency_ms)).await;
        }
        drop(place);
        if !reply.breaks_off() {
            reply.usage = reply.usage.or(bill);
        }
        self.0.send_modify(|book| {
            if let Some(input) = input.filter(|_| is_taken) {
                book.cache.keep(&model, &input, &reply);
            }
            if let Some(request) = book.log.iter_mut().rfind(|request| request.id == id) {
                Arc::make_mut(request).billed = Some(reply.billed());
            }
        });
        reply.render(provider, id)
    }
}
