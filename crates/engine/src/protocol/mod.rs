//! How a method is declared: once, for the router and for the generated TypeScript alike.

mod typescript;

use std::collections::HashMap;

use futures_util::{
    future::BoxFuture,
    stream::{self, BoxStream},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;
use ts_rs::TS;
use turnwise_flow::Fault;

use self::typescript::Declarations;
use crate::{Engine, Topic, Watch};

/// A request, in either direction.
pub trait Method: Serialize + DeserializeOwned + TS + Clone + Send + Sync + 'static {
    const NAME: &str;
    type Reply: Serialize + DeserializeOwned + TS + Send + 'static;
}

/// A request that the engine serves.
pub trait Handler: Method {
    /// For one that only reads: what its answer depends on. Such a request can be watched.
    const TOPICS: &[Topic] = &[];
    /// The host half does not pass it on from the page.
    const HOST_ONLY: bool = false;

    fn handle(self, engine: &Engine) -> impl Future<Output = Result<Self::Reply, Fault>> + Send;

    /// Readies a watched request for its next answer, and says whether there is one already.
    fn advance(&mut self, _reply: &Self::Reply) -> bool {
        false
    }
}

/// Declares requests that the engine serves, and a `register` function for them.
#[macro_export]
macro_rules! methods {
    ($($name:literal: $params:ty => $reply:ty,)*) => {
        $crate::methods!(@declare register serve $($name: $params => $reply,)*);
    };
    (@declare $function:ident $add:ident $($name:literal: $params:ty => $reply:ty,)*) => {
        $(impl $crate::protocol::Method for $params {
            const NAME: &str = $name;
            type Reply = $reply;
        })*

        pub fn $function(registry: &mut $crate::protocol::Registry) {
            $(registry.$add::<$params>();)*
        }
    };
}

/// Declares requests that the host half serves.
#[macro_export]
macro_rules! questions {
    ($($all:tt)*) => { $crate::methods!(@declare register_questions ask $($all)*); };
}

type Describe = fn(&mut Declarations) -> String;

pub(crate) type Raw = Box<RawValue>;
type Answers = BoxStream<'static, Result<Raw, Fault>>;

/// A served method with its types erased, for requests that arrive as JSON.
pub(crate) struct Route {
    pub call: fn(Engine, Raw) -> BoxFuture<'static, Result<Raw, Fault>>,
    pub watch: fn(Engine, Raw) -> Result<Answers, Fault>,
}

pub(crate) fn decode<T: DeserializeOwned>(what: &str, raw: &RawValue) -> Result<T, Fault> {
    serde_json::from_str(raw.get()).map_err(|error| Fault::new("invalid-request", format!("{what}: {error}")))
}

/// Requests share types with stored records, which must tolerate unknown keys. A request must not: its sender would
/// take a misspelt option to be in force.
fn decode_request<M: Method>(raw: &RawValue) -> Result<M, Fault> {
    let refusal = |why: String| Fault::new("invalid-request", format!("{}: {why}", M::NAME));
    let mut unknown = None;
    let note = |path: serde_ignored::Path| {
        // `?` stands for an optional value or a variant, which the sender did not write.
        unknown.get_or_insert_with(|| path.to_string().replace("?.", ""));
    };
    let request = serde_ignored::deserialize(raw, note).map_err(|error| refusal(error.to_string()))?;
    unknown.map_or(Ok(request), |key| Err(refusal(format!("unknown field `{key}`"))))
}

pub(crate) fn encode(value: &impl Serialize) -> Result<Raw, Fault> {
    serde_json::value::to_raw_value(value).map_err(|error| Fault::new("invalid-request", error.to_string()))
}

#[derive(Default)]
pub struct Registry {
    routes: HashMap<&'static str, Route>,
    served: Vec<Describe>,
    asked: Vec<Describe>,
    host_only: Vec<&'static str>,
}

impl Registry {
    pub fn serve<M: Handler>(&mut self) {
        let route = Route {
            call: |engine, params| Box::pin(async move { encode(&engine.call(decode_request::<M>(&params)?).await?) }),
            watch: |engine, params| {
                if M::TOPICS.is_empty() {
                    return Err(Fault::new("invalid-request", format!("{} cannot be watched.", M::NAME)));
                }
                let next =
                    |mut watch: Watch<M>| async { Some((watch.next().await.and_then(|reply| encode(&reply)), watch)) };
                Ok(Box::pin(stream::unfold(engine.watch(decode_request::<M>(&params)?), next)))
            },
        };
        self.routes.insert(M::NAME, route);
        self.host_only.extend(M::HOST_ONLY.then_some(M::NAME));
        self.served.push(Declarations::method::<M>);
    }

    pub(crate) fn route(&self, method: &str) -> Result<&Route, Fault> {
        self.routes.get(method).ok_or_else(|| Fault::new("unknown-method", format!("There is no method `{method}`.")))
    }

    pub fn ask<M: Method>(&mut self) {
        self.asked.push(Declarations::method::<M>);
    }
}
