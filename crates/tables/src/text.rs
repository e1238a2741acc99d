use std::borrow::Cow;

use encoding_rs::UTF_8;
use turnwise_flow::{Fault, Layout, words};

/// The text of a file, without its byte order mark. Such a mark wins over the layout's encoding.
pub fn decode<'a>(bytes: &'a [u8], layout: &Layout) -> Result<Cow<'a, str>, Fault> {
    let (text, encoding, has_errors) = layout.encoding.unwrap_or(UTF_8).decode(bytes);
    if !has_errors {
        return Ok(text);
    }
    let line = text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
    let message = words!(tables.not_text, line, encoding = encoding.name(), dashes = layout.dashes);
    Err(Fault::new("not-text", message))
}
