//! The lines of flows with a `queue` limit.

use turnwise_machine::{
    Commit,
    record::{Booking, BookingChange},
};
use turnwise_store::Store;

/// An engine that takes up a queued run changes nothing of the run itself.
#[test]
fn a_commit_that_holds_only_a_booking_is_written() {
    let home = tempfile::tempdir().unwrap();
    let store = Store::open(home.path()).unwrap();
    let booking = Booking { run: "r".into(), line: "group deploys".into(), limit: 1 };
    let commit = Commit { bookings: vec![BookingChange::Take(booking)], ..Commit::default() };
    store.commit(&commit, "engine", None).unwrap();
    assert_eq!(store.front_of_line("group deploys").unwrap(), ["r"]);
}
