mod calculations;
mod groups;
mod letters;
mod recovery;
mod runs;
mod simulation;
mod turns;
mod world;
