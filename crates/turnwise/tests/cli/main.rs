//! The binary as people use it. The flows here use bash and POSIX tools.
#![cfg(unix)]

mod commands;
mod control;
mod coordination;
mod couriers;
mod deadlines;
mod diagnosis;
mod edits;
mod examples;
mod failed_items;
mod faults;
mod files;
mod fuzz;
mod interpreters;
mod kills;
mod large;
mod limits;
mod manual;
mod migration;
mod peers;
mod protocol;
mod rehearsal;
mod requests;
mod results;
mod server;
mod set_aside;
mod sharing;
mod space;
mod stores;
mod support;
mod survival;
mod suspension;
mod tables;
mod terminal;
mod upgrade;
mod values;
