//! How a method is declared: once, for the router and for the generated TypeScript alike.

use futures_util::{future::BoxFuture, stream::BoxStream};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;
use ts_rs::TS;
use turnwise_flow::{Fault, Words, words};

pub(crate) const OPEN_WATCH: &str = "watch.open";
pub(crate) const CLOSE_WATCH: &str = "watch.close";

/// A request, in either direction.
pub trait Method: Serialize + DeserializeOwned + TS + Clone + Send + Sync + 'static {
    const NAME: &str;
    type Reply: Serialize + DeserializeOwned + TS + Send + 'static;
}

/// A registry that can take this method, because something handles it.
pub trait Serve<M: Method> {
    fn serve(&mut self);
}

/// Declares requests that the engine serves, and a `register` function for them.
#[macro_export]
macro_rules! methods {
    ($($name:literal: $params:ty => $reply:ty,)*) => {
        $crate::methods!(@declare $($name: $params => $reply,)*);

        pub(crate) fn register<R>(registry: &mut R)
        where
            $(R: $crate::protocol::Serve<$params>,)*
        {
            $($crate::protocol::Serve::<$params>::serve(registry);)*
        }
    };
    (@declare $($name:literal: $params:ty => $reply:ty,)*) => {
        $(impl $crate::protocol::Method for $params {
            const NAME: &str = $name;
            type Reply = $reply;
        })*
    };
}

/// Declares requests that the host half serves, and a `register_questions` function for them.
#[macro_export]
macro_rules! questions {
    ($($name:literal: $params:ty => $reply:ty,)*) => {
        $crate::methods!(@declare $($name: $params => $reply,)*);

        pub(crate) fn register_questions<S>(registry: &mut $crate::protocol::Registry<S>) {
            $(registry.ask::<$params>();)*
        }
    };
}

pub(crate) type Raw = Box<RawValue>;
pub(crate) type Answer = BoxFuture<'static, Result<Raw, Fault>>;
pub(crate) type Answers = BoxStream<'static, Result<Raw, Fault>>;

pub(crate) fn decode<T: DeserializeOwned>(what: &str, raw: &RawValue) -> Result<T, Fault> {
    serde_json::from_str(raw.get()).map_err(|error| Fault::new("invalid-request", misfit(&error).within(what)))
}

/// Requests share types with stored records, which must tolerate unknown keys. A request must not: its sender would
/// take a misspelt option to be in force.
pub(crate) fn decode_request<M: Method>(raw: &RawValue) -> Result<M, Fault> {
    let refusal = |why: Words| Fault::new("invalid-request", why.within(M::NAME));
    let mut unknown = None;
    let note = |path: serde_ignored::Path| {
        // `?` stands for an optional value or a variant, which the sender did not write.
        unknown.get_or_insert_with(|| path.to_string().replace("?.", ""));
    };
    let request = serde_ignored::deserialize(raw, note).map_err(|error| refusal(misfit(&error)))?;
    unknown.map_or(Ok(request), |key| Err(refusal(words!(requests.unknown_field, key))))
}

pub(crate) fn encode(value: &impl Serialize) -> Result<Raw, Fault> {
    serde_json::value::to_raw_value(value).map_err(|error| Fault::new("invalid-request", misfit(&error)))
}

/// Without its line and column, which are in a text that no person wrote.
fn misfit(error: &serde_json::Error) -> Words {
    let said = error.to_string();
    let place = format!(" at line {} column {}", error.line(), error.column());
    words!(files.misfit, why = said.strip_suffix(&place).unwrap_or(&said))
}
