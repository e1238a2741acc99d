//! `model`: switches the model of the run's session.

use turnwise_flow::{Fault, Model, Route, words};

use super::{
    conversation::{Via, broken_off, model_choice},
    kind::{Kind, Stateless},
    site::{Outside, Site},
    task::{Conclusion, Event, Task},
};
use crate::host::{End, Operation};

impl Kind for Model {
    type Request = Route;
    type State = Stateless;

    fn resolve(&self, _: &Stateless, site: &mut Site) -> Result<Route, Fault> {
        let route = model_choice(Some(&self.model), self.effort.as_deref(), site)?.route;
        let route = route.ok_or_else(|| Fault::new("invalid-model", words!(steps.no_model)))?;
        site.notes().model = Some(route.name());
        Ok(route)
    }

    fn carry_out(&self, route: Route, _: &mut Stateless, site: &mut Site, _: &Outside) -> Result<Task, Fault> {
        Ok(Task::Work(Operation::Select { session: site.visit().session.clone().unwrap_or_default(), route }))
    }

    fn on(&self, event: Event, _: &mut Stateless, site: &mut Site) -> Result<Conclusion, Fault> {
        Ok(match event {
            Event::Reported(report) if report.end == End::Completed => Conclusion::passed(),
            Event::Reported(report) => broken_off(report, None, Via::Session { inherits: false }, site),
            _ => Conclusion::Unchanged,
        })
    }
}
