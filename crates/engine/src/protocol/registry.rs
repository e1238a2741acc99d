//! The methods that are served and asked, by name.

use std::collections::HashMap;

use turnwise_flow::{Fault, words};

use super::{
    method::{Answer, Answers, Method, Raw},
    typescript::{self, Declarations, Describe},
};

/// A served method with its types erased, for requests that arrive as JSON. `S` is what serves it.
pub(crate) struct Route<S> {
    pub call: fn(S, Raw) -> Answer,
    pub watch: fn(S, Raw) -> Result<Answers, Fault>,
}

pub struct Registry<S> {
    routes: HashMap<&'static str, Route<S>>,
    served: Vec<Describe>,
    asked: Vec<Describe>,
    host_only: Vec<&'static str>,
}

impl<S> Default for Registry<S> {
    fn default() -> Self {
        Self { routes: HashMap::new(), served: Vec::new(), asked: Vec::new(), host_only: Vec::new() }
    }
}

impl<S> Registry<S> {
    pub(crate) fn add<M: Method>(&mut self, route: Route<S>, host_only: bool) {
        self.routes.insert(M::NAME, route);
        self.served.push(Declarations::method::<M>);
        if host_only {
            self.host_only.push(M::NAME);
        }
    }

    pub(crate) fn route(&self, method: &str) -> Result<&Route<S>, Fault> {
        self.routes.get(method).ok_or_else(|| Fault::new("unknown-method", words!(requests.unknown_method, method)))
    }

    pub fn ask<M: Method>(&mut self) {
        self.asked.push(Declarations::method::<M>);
    }

    pub fn typescript(&self) -> String {
        typescript::module(&self.served, &self.asked, &self.host_only)
    }
}
