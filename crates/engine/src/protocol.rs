//! How a method is declared: once, for the router and for the generated TypeScript alike.

use std::{
    any::TypeId,
    collections::{BTreeMap, HashMap},
    fmt::Write,
};

use futures_util::{
    future::BoxFuture,
    stream::{self, BoxStream},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{json, value::RawValue};
use ts_rs::{Config, TS, TypeVisitor};
use turnwise_flow::{Action, Fault, Json, Port, limits, schema::flow_schema};
use turnwise_machine::Settings;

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

pub(crate) fn encode(value: &impl Serialize) -> Result<Raw, Fault> {
    serde_json::value::to_raw_value(value).map_err(|error| Fault::new("invalid-request", error.to_string()))
}

#[derive(Default)]
pub struct Registry {
    routes: HashMap<&'static str, Route>,
    served: Vec<Describe>,
    asked: Vec<Describe>,
}

impl Registry {
    pub fn serve<M: Handler>(&mut self) {
        let route = Route {
            call: |engine, params| Box::pin(async move { encode(&engine.call(decode::<M>(M::NAME, &params)?).await?) }),
            watch: |engine, params| {
                if M::TOPICS.is_empty() {
                    return Err(Fault::new("invalid-request", format!("{} cannot be watched.", M::NAME)));
                }
                let next =
                    |mut watch: Watch<M>| async { Some((watch.next().await.and_then(|reply| encode(&reply)), watch)) };
                Ok(Box::pin(stream::unfold(engine.watch(decode::<M>(M::NAME, &params)?), next)))
            },
        };
        self.routes.insert(M::NAME, route);
        self.served.push(Declarations::method::<M>);
    }

    pub(crate) fn route(&self, method: &str) -> Result<&Route, Fault> {
        self.routes.get(method).ok_or_else(|| Fault::new("unknown-method", format!("There is no method `{method}`.")))
    }

    pub fn ask<M: Method>(&mut self) {
        self.asked.push(Declarations::method::<M>);
    }

    /// The whole protocol as one TypeScript module.
    pub fn typescript(&self) -> String {
        let mut types =
            Declarations { config: Config::new().with_large_int("number"), seen: Vec::new(), text: BTreeMap::new() };
        types.visit::<Fault>();
        let mut out = String::from(
            "// Generated from the Rust types. To refresh: UPDATE=1 cargo test -p turnwise --test protocol\n\n",
        );
        for (name, methods) in [("Methods", &self.served), ("HostMethods", &self.asked)] {
            let rows: String = methods.iter().map(|describe| describe(&mut types)).collect();
            let _ = writeln!(out, "export interface {name} {{\n{rows}}}\n");
        }
        out.extend(types.text.into_values());
        out + &constants()
    }
}

/// What the host half and the page must know without asking.
fn constants() -> String {
    let settings = json!(Settings::default());
    let limits = json!({
        "lanes": limits::LANES,
        "defaultConcurrency": limits::DEFAULT_CONCURRENCY,
        "defaultLoopMax": limits::DEFAULT_LOOP_MAX,
        "defaultMaxSteps": limits::DEFAULT_MAX_STEPS,
        "defaultMaxTurns": limits::DEFAULT_MAX_TURNS,
    });
    let ports_of = |variant: &Json| {
        let action: Action = serde_json::from_value(json!({ "kind": variant["properties"]["kind"]["const"] })).ok()?;
        Some(format!("  {}: {},\n", action.kind(), json!(action.ports())))
    };
    let schema = flow_schema();
    let kinds = schema["$defs"]["Step"]["oneOf"].as_array().into_iter().flatten();
    let (by_kind, ports) = (kinds.filter_map(ports_of).collect::<String>(), json!(Port::ALL));
    format!(
        "export const defaultSettings: Settings = {settings:#}\n\n\
         export const limits = {limits:#}\n\n\
         export const allPorts: Port[] = {ports}\n\n\
         export const portsByKind: Record<Step['kind'], Port[]> = {{\n{by_kind}}}\n"
    )
}

struct Declarations {
    config: Config,
    seen: Vec<TypeId>,
    text: BTreeMap<String, String>,
}

impl Declarations {
    fn method<M: Method>(&mut self) -> String {
        self.visit::<M>();
        self.visit::<M::Reply>();
        format!("  '{}': {{ params: {}; reply: {} }}\n", M::NAME, M::name(&self.config), M::Reply::name(&self.config))
    }
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if self.seen.contains(&TypeId::of::<T>()) {
            return;
        }
        self.seen.push(TypeId::of::<T>());
        if T::output_path().is_some() {
            let text = format!("{}export {}\n\n", T::docs().unwrap_or_default(), T::decl(&self.config));
            let earlier = self.text.insert(T::ident(&self.config), text.clone());
            assert!(earlier.is_none_or(|earlier| earlier == text), "two types are named {}", T::ident(&self.config));
        }
        T::visit_dependencies(self);
        T::visit_generics(self);
    }
}
