//! Requests to the old plugins' HTTP routes.

use turnwise_engine::{Engine, Handler};
use turnwise_flow::Fault;

use crate::{
    api::{HandleRoute, RouteReply},
    flow_queue, pipeline,
    switch::sweep_packages,
};

impl Handler for HandleRoute {
    async fn handle(self, engine: &Engine) -> Result<RouteReply, Fault> {
        let path = self.url.split('?').next().unwrap_or_default();
        if let Some(name) = path.strip_prefix("/pipeline-api/") {
            return Ok(pipeline::routes::answer(engine, name, &self).await);
        }
        if let Some(name) = path.strip_prefix("/flow-queue/api") {
            let name = name.trim_matches('/');
            if name == "packages" {
                sweep_packages(engine)?;
            }
            return Ok(flow_queue::answer(engine, name, &self).await);
        }
        Ok(RouteReply::no_route(path))
    }
}
