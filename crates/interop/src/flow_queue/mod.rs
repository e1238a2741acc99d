//! dsh-flow-queue's files and routes. Its graphs become flows; each is kept beside its flow, to hand back as it came.

mod command;
mod edit;
mod fleet;
mod from_flow;
mod graph;
mod node;
mod package;
mod packages;
mod routes;
mod state;
mod switch;
#[cfg(test)]
mod tests;
mod to_flow;

pub(crate) use packages::read;
pub(crate) use routes::answer;
pub(crate) use switch::switch_over;
