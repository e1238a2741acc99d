//! Replacing parts of a text.

use std::ops::Range;

/// The text with something else in the place of each range. The ranges are in order and do not overlap.
pub(crate) fn spliced(text: &str, splices: impl IntoIterator<Item = (Range<usize>, impl AsRef<str>)>) -> String {
    let mut out = String::new();
    let mut done = 0;
    for (range, new) in splices {
        out.extend([&text[done..range.start], new.as_ref()]);
        done = range.end;
    }
    out + &text[done..]
}

/// The text with each of these put in at its offset. Those for one offset keep their order.
pub(crate) fn with_insertions(text: &str, mut insertions: Vec<(usize, impl AsRef<str>)>) -> String {
    insertions.sort_by_key(|(at, _)| *at);
    spliced(text, insertions.into_iter().map(|(at, new)| (at..at, new)))
}

/// Where `part`, which is a slice of `whole`, lies in it.
pub(crate) fn range_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}
