//! The pure state machine for runs, mailboxes and failed turns.
