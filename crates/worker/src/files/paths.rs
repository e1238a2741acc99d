//! Rewrites the paths of a job's folders, which are others on a worker than on the engine's machine.

use std::cmp::Reverse;

/// Puts the second path of each pair in place of the first, where that is not just a part of another folder's path.
pub fn swap_folders<'a>(text: &str, pairs: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let mut found: Vec<(usize, &str, &str)> = Vec::new();
    for (from, to) in pairs.filter(|(from, _)| !from.is_empty()) {
        let places = text.match_indices(from).map(|(at, _)| at);
        let whole = places.filter(|&at| starts_a_path(&text[..at]) && ends_a_name(&text[at + from.len()..]));
        found.extend(whole.map(|at| (at, from, to)));
    }
    // One folder may lie in the other.
    found.sort_by_key(|(at, from, _)| (*at, Reverse(from.len())));
    let mut swapped = String::with_capacity(text.len());
    let mut done = 0;
    for (at, from, to) in found {
        if at >= done {
            swapped.push_str(&text[done..at]);
            swapped.push_str(to);
            done = at + from.len();
        }
    }
    swapped + &text[done..]
}

fn is_in_names(character: char) -> bool {
    character.is_alphanumeric() || "._-~+@".contains(character)
}

fn starts_a_path(before: &str) -> bool {
    let word = &before[before.trim_end_matches(is_in_names).len()..];
    // An option such as `-I` is followed by its path, and so is the `\n` of a line break in JSON.
    let is_escape = word.len() == 1 && before[..before.len() - 1].ends_with('\\');
    word.is_empty() || (word.len() == 2 && word.starts_with('-')) || is_escape
}

fn ends_a_name(after: &str) -> bool {
    // A sentence may end with the path.
    !after.trim_start_matches('.').starts_with(is_in_names)
}

#[cfg(test)]
mod tests {
    use super::swap_folders;

    #[test]
    fn only_whole_paths_are_swapped() {
        let swap = |text| swap_folders(text, [("/app", "/w/app"), ("/app/.dsh/run", "/w/run")].into_iter());
        assert_eq!(
            swap("/app /app/a -I/app/inc file:///app in /app."),
            "/w/app /w/app/a -I/w/app/inc file:///w/app in /w/app."
        );
        assert_eq!(swap(r#"["/app/.dsh/run/x", "a\n/app"]"#), r#"["/w/run/x", "a\n/w/app"]"#);
        for other in ["/apple", "/app.old", "/app-2/a", "/srv/app", "./app", "~/app", "https://example.com/app"] {
            assert_eq!(swap(other), other);
        }
    }
}
