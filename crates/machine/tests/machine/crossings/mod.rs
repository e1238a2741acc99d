//! Each way of steering a run, against each kind of step, by itself and nested. Every cell asserts all that was sent.

mod flows;
mod host;

use std::panic::{AssertUnwindSafe, catch_unwind};

use flows::*;
use host::*;
use turnwise_flow::Budget;
use turnwise_machine::{Event, Fork, record::RunState};

use crate::world::*;

const BEFORE: &str = "before";
const AFTER: [&str; 2] = ["after before", "end"];

/// Runs the test on every cell of the table, with the subject first put inside `innermost`, and names all that fail.
fn cross(innermost: Option<Nesting>, test: impl Fn(&Cell)) {
    let mut failed = Vec::new();
    for subject in SUBJECTS {
        for nesting in [None, Some(Nesting::Call), Some(Nesting::Each), Some(Nesting::Steps)] {
            let cell = Cell { subject, nestings: innermost.into_iter().chain(nesting).collect() };
            let name = format!("{} in {:?}", subject.name, cell.nestings);
            println!("{name}");
            failed.extend(catch_unwind(AssertUnwindSafe(|| test(&cell))).err().map(|_| name));
        }
    }
    assert!(failed.is_empty(), "{failed:#?}");
}

impl Cell {
    fn start(&self, wording: Wording) -> Host {
        let mut host = Host::default();
        host.world.launch(record(RUN, self.plan(wording)), true);
        host
    }

    /// Up to the subject's last request, which is left open.
    fn start_until_last(&self) -> (Host, Request) {
        let mut host = self.start(OLD);
        let last = host.serve_until(1 + self.sends(OLD).len());
        assert_eq!(std::mem::take(&mut host.sent), [vec![BEFORE.to_owned()], self.sends(OLD)].concat());
        (host, last)
    }

    /// The subject's last request fails, and the run goes as far as it can.
    fn start_and_fail(&self, state: RunState) -> Host {
        let (mut host, last) = self.start_until_last();
        host.fail(last);
        host.serve_all();
        assert_eq!(std::mem::take(&mut host.sent), if state == RunState::Done { &AFTER[..] } else { &[] });
        assert_eq!(host.world.state(), state);
        host
    }

    fn goes_on(&self) -> Vec<String> {
        worded(self.subject.goes_on, OLD)
    }

    fn starts_over(&self) -> Vec<String> {
        vec![NEW.task.to_owned(); self.subject.together]
    }

    fn resume(&self, host: &mut Host, run: &str, edit: Option<Wording>) {
        let plan = edit.map(|wording| self.plan(wording));
        host.world.steer(Event::Resume { run: run.into(), plan, budget: None, immediate: true }).unwrap();
    }
}

/// From here on the run sends this for the subject, then the steps after it, and is done with nothing left over.
#[track_caller]
fn ends_after(mut host: Host, sends: Vec<String>) {
    host.serve_all();
    assert_eq!(host.sent, [sends, AFTER.map(String::from).into()].concat());
    assert_eq!((host.world.state(), host.world.run().failed_items), (RunState::Done, None));
    for run in host.world.runs.values() {
        assert!(run.record.run.state.is_over() && run.visits.iter().all(|record| !record.visit.state.is_open()));
    }
}

#[test]
fn a_resume_goes_on_with_the_request_that_failed_and_repeats_no_other() {
    cross(None, |cell| {
        let mut host = cell.start_and_fail(RunState::Error);
        cell.resume(&mut host, RUN, None);
        ends_after(host, cell.goes_on());
    });
}

#[test]
fn a_resume_with_an_edit_sends_the_new_text_in_place_of_the_one_that_failed() {
    cross(None, |cell| {
        let mut host = cell.start_and_fail(RunState::Error);
        cell.resume(&mut host, RUN, Some(NEW));
        ends_after(host, cell.starts_over());
    });
}

#[test]
fn a_resume_with_other_ids_keeps_every_result_count_and_conversation() {
    cross(None, |cell| {
        let mut host = cell.start_and_fail(RunState::Error);
        cell.resume(&mut host, RUN, Some(Wording { id: "other", ..OLD }));
        ends_after(host, cell.goes_on());
    });
}

#[test]
fn an_edit_while_it_runs_reaches_all_that_has_not_started() {
    for id in [OLD.id, "other"] {
        cross(None, |cell| {
            let first = cell.subject.sends.iter().position(|sent| *sent == "TASK").unwrap();
            let mut host = cell.start(OLD);
            let under_way = host.serve_until(2 + first);
            for edit in [Wording { id, ..OLD }, Wording { id, is_longer: true, ..NEW }] {
                host.world.tell(Event::Edit { run: RUN.into(), plan: cell.plan(edit) });
            }
            assert!(host.world.cancelled.is_empty());
            host.succeed(under_way);
            host.serve_all();

            // An item that waits for a person takes no slot, so they have all asked by now.
            let begun =
                if cell.subject.name == "checkpoint" { cell.sends(OLD).len() } else { first + cell.subject.together };
            let expected = [&[BEFORE.to_owned()], &cell.sends(OLD)[..begun], &cell.sends(NEW)[begun..]].concat();
            assert_eq!(host.sent, [expected, worded(&[AFTER[0], AFTER[1], "added"], NEW)].concat());
            assert_eq!(host.world.state(), RunState::Done);
        });
    }
}

#[test]
fn a_retry_runs_only_the_failed_item_and_what_follows() {
    cross(Some(Nesting::Settled), |cell| {
        let mut host = cell.start_and_fail(RunState::Done);
        cell.resume(&mut host, RUN, None);
        ends_after(host, cell.goes_on());
    });
}

#[test]
fn a_retry_with_an_edit_sends_the_new_text_for_the_failed_item() {
    cross(Some(Nesting::Settled), |cell| {
        let mut host = cell.start_and_fail(RunState::Done);
        cell.resume(&mut host, RUN, Some(NEW));
        ends_after(host, cell.starts_over());
    });
}

#[test]
fn a_retry_sends_the_text_of_an_edit_that_was_made_after_the_items_had_ended() {
    cross(Some(Nesting::Settled), |cell| {
        let (mut host, last) = cell.start_until_last();
        host.fail(last);
        let after = host.serve_until(1);
        host.world.tell(Event::Edit { run: RUN.into(), plan: cell.plan(NEW) });
        host.succeed(after);
        host.serve_all();
        assert_eq!(std::mem::take(&mut host.sent), AFTER);
        host.world.crash();
        cell.resume(&mut host, RUN, None);
        ends_after(host, cell.starts_over());
    });
}

#[test]
fn a_sub_run_is_mended_and_retried_as_its_caller_is() {
    for (innermost, state) in [(None, RunState::Error), (Some(Nesting::Settled), RunState::Done)] {
        cross(innermost, |cell| {
            let mut host = cell.start_and_fail(state);
            let mut runs = host.world.runs.values().map(|run| &run.record.run);
            let innermost = runs.rfind(|run| run.state == RunState::Error || run.failed_items.is_some());
            let innermost = innermost.unwrap().id.clone();
            cell.resume(&mut host, &innermost, Some(NEW));
            ends_after(host, cell.starts_over());
        });
    }
}

#[test]
fn a_stop_sends_nothing_more_and_a_resume_goes_on_from_there() {
    for edit in [None, Some(NEW)] {
        cross(None, |cell| {
            let (mut host, last) = cell.start_until_last();
            host.world.tell(Event::Stop { run: RUN.into() });
            host.give_up(last);
            host.world.pass(3_600_000);
            host.serve_all();
            assert_eq!((host.world.state(), host.sent.len()), (RunState::Stopped, 0));
            cell.resume(&mut host, RUN, edit);
            ends_after(host, if edit.is_some() { cell.starts_over() } else { cell.goes_on() });
        });
    }
}

#[test]
fn a_restart_sends_nothing_twice_but_a_command_that_was_cut_off() {
    cross(None, |cell| {
        let (mut host, _cut_off) = cell.start_until_last();
        host.world.crash();
        if cell.subject.name == "checkpoint" {
            assert_eq!(host.world.state(), RunState::Waiting);
            return ends_after(host, Vec::new());
        }
        assert_eq!((host.world.state(), host.world.effects.len()), (RunState::Paused, 0));
        cell.resume(&mut host, RUN, None);
        // A job has gone on without its engine, and is found again.
        ends_after(host, if cell.subject.name == "job" { Vec::new() } else { cell.goes_on() });
    });
}

#[test]
fn an_edit_of_a_step_under_way_outlasts_a_restart_and_takes_effect_on_the_resume() {
    cross(None, |cell| {
        let (mut host, _cut_off) = cell.start_until_last();
        host.world.tell(Event::Edit { run: RUN.into(), plan: cell.plan(NEW) });
        host.world.pause();
        host.world.crash();
        cell.resume(&mut host, RUN, None);
        ends_after(host, cell.starts_over());
    });
}

#[test]
fn a_budget_holds_back_the_next_model_request_until_it_is_raised() {
    cross(None, |cell| {
        let whole = [vec![BEFORE.to_owned()], cell.sends(OLD), worded(&AFTER, OLD)].concat();
        // It stops before the subject's last request, or if the subject makes none, before the step at the end.
        let (replies, sent) = match cell.subject.spends {
            true => (cell.sends(OLD).len(), cell.sends(OLD).len()),
            false => (1, whole.len() - 1),
        };
        let mut host = cell.start(Wording { tokens: Some(TOKENS_A_REPLY * replies as u64), ..OLD });
        host.serve_all();
        assert_eq!((host.world.reason(), &host.sent[..]), ("budget", &whole[..sent]));

        let budget = Some(Budget { tokens: Some(1_000), ..Budget::default() });
        host.world.steer(Event::Resume { run: RUN.into(), plan: None, budget, immediate: true }).unwrap();
        host.serve_all();
        assert_eq!((host.world.state(), host.sent), (RunState::Done, whole));
    });
}

#[test]
fn a_fork_sends_all_from_its_step_on_and_leaves_the_past_run_alone() {
    for wording in [OLD, Wording { id: "other", ..NEW }] {
        cross(None, |cell| {
            let mut host = cell.start_and_fail(RunState::Error);
            let past = host.world.runs[RUN].clone();
            let at = Fork { step: past.visits[1].visit.step.clone(), visit: Some(1), output: None };
            host.world.launch(turnwise_machine::fork(&past, record("f", cell.plan(wording)), at).unwrap(), true);
            host.serve_all();
            assert_eq!(host.sent, [cell.sends(wording), worded(&AFTER, OLD)].concat());
            assert_eq!((host.world.runs["f"].record.run.state, host.world.run()), (RunState::Done, &past.record.run));
        });
    }
}
