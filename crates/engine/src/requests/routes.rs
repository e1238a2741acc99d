//! Serving requests that arrive as JSON.

use futures_util::stream;
use turnwise_flow::{Fault, words};

use crate::{
    Engine, Handler, Watch, api,
    protocol::{Answer, Answers, Raw, Registry, Route, Serve, decode_request, encode},
};

/// Adds every request that the engine itself serves, and the questions that it asks the host half.
pub fn register(registry: &mut Registry<Engine>) {
    api::agents::register(registry);
    api::agents_at_work::register(registry);
    api::changes::register(registry);
    api::cache::register(registry);
    api::chat::register(registry);
    api::chat::register_questions(registry);
    api::evals::register(registry);
    api::flows::register(registry);
    api::forms::register(registry);
    api::host::register(registry);
    api::imports::register(registry);
    api::library::register(registry);
    api::pacing::register(registry);
    api::notices::register(registry);
    api::queues::register(registry);
    api::results::register(registry);
    api::runs::register(registry);
    api::triggers::register(registry);
    api::window::register(registry);
    api::agents_at_work::register_questions(registry);
    api::host::register_questions(registry);
}

impl<M: Handler> Serve<M> for Registry<Engine> {
    fn serve(&mut self) {
        self.add::<M>(Route { call: call::<M>, watch: watch::<M> }, M::HOST_ONLY);
    }
}

fn call<M: Handler>(engine: Engine, params: Raw) -> Answer {
    Box::pin(async move { encode(&engine.call(decode_request::<M>(&params)?).await?) })
}

fn watch<M: Handler>(engine: Engine, params: Raw) -> Result<Answers, Fault> {
    if M::TOPICS.is_empty() {
        return Err(Fault::new("invalid-request", words!(requests.cannot_watch, method = M::NAME)));
    }
    let next = |mut watch: Watch<M>| async { Some((watch.next().await.and_then(|reply| encode(&reply)), watch)) };
    Ok(Box::pin(stream::unfold(Watch::new(&engine, decode_request::<M>(&params)?), next)))
}
