//! Ids for runs, engines, links and flows.

/// Twelve random letters and digits.
pub(crate) fn random_id() -> String {
    let bits = uuid::Uuid::new_v4().as_u128();
    (0..12).filter_map(|place| char::from_digit((bits / 36u128.pow(place) % 36) as u32, 36)).collect()
}

pub(crate) fn is_random_id(text: &str) -> bool {
    text.len() == random_id().len() && text.chars().all(|digit| digit.is_ascii_alphanumeric())
}

/// `wanted`, and then `wanted-2`, `wanted-3` and so on without end.
pub(crate) fn numbered(wanted: &str) -> impl Iterator<Item = String> {
    std::iter::once(wanted.to_owned()).chain((2..).map(move |number: u64| format!("{wanted}-{number}")))
}
