//! Requests to the old plugins' HTTP routes.

use serde_json::json;
use turnwise_engine::{Engine, Handler};
use turnwise_flow::Fault;

use crate::{
    api::{HandleRoute, RouteReply},
    flow_queue, pipeline,
};

impl Handler for HandleRoute {
    async fn handle(self, engine: &Engine) -> Result<RouteReply, Fault> {
        let path = self.url.split('?').next().unwrap_or_default();
        if let Some(name) = path.strip_prefix("/pipeline-api/") {
            return Ok(pipeline::routes::answer(engine, name, &self).await);
        }
        if let Some(name) = path.strip_prefix("/flow-queue/api") {
            return Ok(flow_queue::answer(engine, name.trim_matches('/'), &self).await);
        }
        Ok(no_route(path))
    }
}

pub(crate) fn no_route(path: &str) -> RouteReply {
    RouteReply { status: 404, body: json!({ "ok": false, "error": format!("no such route: {path}") }) }
}
