//! The markers with which a reply tells a flow how it went.

/// What a blank `marker` condition looks for.
pub const DONE: &str = "[[FLOW:DONE]]";
/// The start of `[[FLOW:REPORT state]]`.
pub const REPORT: &str = "[[FLOW:REPORT";

/// The state in the last `[[FLOW:REPORT state]]` of a reply.
pub fn report_state(reply: &str) -> Option<String> {
    reply.rsplit(REPORT).take(reply.matches(REPORT).count()).find_map(|after| {
        let (inside, _) = after.lines().next()?.split_once("]]")?;
        inside.trim_start_matches(':').split_whitespace().next().map(str::to_owned)
    })
}
