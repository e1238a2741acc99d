//! What the text of a cell looks like.

/// Whether a spreadsheet would take it for a plain number.
pub(crate) fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte)) && text.parse::<f64>().is_ok()
}

/// Whether it is far more likely a value than the name of a column: a number, a date or an address. Years name columns.
pub(crate) fn looks_like_value(text: &str) -> bool {
    let text = text.trim();
    let is_year = text.parse().is_ok_and(|year: u16| (1900..=2100).contains(&year));
    let is_figure = text.contains(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_digit() || "+-.,:/ ".contains(c));
    let is_mail = text.split_once('@').is_some_and(|(name, host)| !name.is_empty() && host.contains('.'));
    (is_figure && !is_year) || is_mail || text.contains("://")
}

/// Whether it gets a `'` in a CSV file, so that a spreadsheet does not run it. Such text that already begins with `'`
/// gets another, so that reading can always take one off.
pub(crate) fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.starts_with(['=', '+', '-', '@', '\t', '\r']) && !is_number(text)
}

pub(crate) fn without_guard(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(text)
}

/// `A` for the first column and `AA` for the 27th.
pub(crate) fn column_letters(index: usize) -> String {
    let before = if index < 26 { String::new() } else { column_letters(index / 26 - 1) };
    format!("{before}{}", char::from(b'A' + (index % 26) as u8))
}
