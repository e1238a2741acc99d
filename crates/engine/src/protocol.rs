//! How a method is declared: once, for the router and for the generated TypeScript alike.

use std::{any::TypeId, collections::BTreeMap, fmt::Write};

use serde::{Serialize, de::DeserializeOwned};
use ts_rs::{Config, TS, TypeVisitor};
use turnwise_machine::Settings;

/// A request, in either direction.
pub trait Method: Serialize + DeserializeOwned + TS + Send + 'static {
    const NAME: &str;
    type Reply: Serialize + DeserializeOwned + TS + Send + 'static;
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

#[derive(Default)]
pub struct Registry {
    served: Vec<Describe>,
    asked: Vec<Describe>,
}

impl Registry {
    pub fn serve<M: Method>(&mut self) {
        self.served.push(Declarations::method::<M>);
    }

    pub fn ask<M: Method>(&mut self) {
        self.asked.push(Declarations::method::<M>);
    }

    /// The whole protocol as one TypeScript module.
    pub fn typescript(&self) -> String {
        let mut types =
            Declarations { config: Config::new().with_large_int("number"), seen: Vec::new(), text: BTreeMap::new() };
        types.visit::<turnwise_flow::Fault>();
        let mut out = String::from(
            "// Generated from the Rust types. To refresh: UPDATE=1 cargo test -p turnwise --test protocol\n\n",
        );
        for (name, methods) in [("Methods", &self.served), ("HostMethods", &self.asked)] {
            let rows: String = methods.iter().map(|describe| describe(&mut types)).collect();
            let _ = writeln!(out, "export interface {name} {{\n{rows}}}\n");
        }
        out.extend(types.text.into_values());
        let defaults = serde_json::json!(Settings::default());
        let _ = writeln!(out, "export const defaultSettings: Settings = {defaults:#}");
        out
    }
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
