//! The markers with which a reply tells a flow how it went.

/// What a blank `marker` condition looks for.
pub const DONE: &str = "[[FLOW:DONE]]";
/// The start of `[[FLOW:REPORT state]]`.
pub const REPORT: &str = "[[FLOW:REPORT";

/// The longest state, in bytes, that is looked for after an open marker.
const LONGEST_STATE: usize = 200;

/// Whether a reply gives this marker. It counts only where it begins or ends a line, so that a sentence about the
/// marker is not taken for it. One that is left open, as `[[FLOW:REPORT` is, reaches to its `]]`.
pub fn is_in(reply: &str, marker: &str) -> bool {
    given(reply, marker.trim()).next().is_some()
}

/// The state in the last `[[FLOW:REPORT state]]` that a reply gives.
pub fn report_state(reply: &str) -> Option<String> {
    let states = given(reply, REPORT).filter_map(|report| {
        let inside = report.strip_prefix(REPORT)?.strip_suffix("]]")?;
        inside.trim_start_matches(':').split_whitespace().next()
    });
    states.last().map(str::to_owned)
}

/// The marker as the reply has it, at each place where it counts.
fn given<'a>(reply: &'a str, marker: &'a str) -> impl Iterator<Item = &'a str> {
    let is_open = marker.starts_with("[[") && !marker.ends_with("]]");
    reply.match_indices(marker).filter_map(move |(start, _)| {
        let mut end = start + marker.len();
        if is_open {
            end += closing(&reply[end..]).unwrap_or(0);
        }
        let (before, found, after) = (&reply[..start], &reply[start..end], &reply[end..]);
        let in_a_word = joins(before.chars().next_back(), found.chars().next())
            || joins(found.chars().next_back(), after.chars().next());
        let at_an_edge = || ends_line(before.chars().rev()) || ends_line(after.chars());
        (!found.is_empty() && !in_a_word && at_an_edge()).then_some(found)
    })
}

/// The length up to and including the `]]` on this line.
fn closing(text: &str) -> Option<usize> {
    let pairs = text.as_bytes().windows(2).take(LONGEST_STATE);
    pairs.take_while(|pair| pair[0] != b'\n').position(|pair| pair == b"]]").map(|at| at + 2)
}

fn joins(left: Option<char>, right: Option<char>) -> bool {
    [left, right].iter().all(|side| side.is_some_and(|c| c.is_ascii_alphanumeric()))
}

/// Whether only Markdown's emphasis and then blanks lie between here and the edge of the line.
fn ends_line(outward: impl Iterator<Item = char>) -> bool {
    const LONGEST_EMPHASIS: usize = 4;
    let plain = outward.enumerate().skip_while(|(at, c)| *at < LONGEST_EMPHASIS && matches!(c, '*' | '_' | '`'));
    plain.map(|(_, c)| c).find(|c| *c == '\n' || !c.is_whitespace()).is_none_or(|c| c == '\n')
}
