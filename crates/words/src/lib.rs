//! What Turnwise says to people, in English and Chinese.
//!
//! The catalogue is in Fluent's format, with one file for each area and language in `catalogue/`. [`words!`] renders
//! an entry in both languages at once, so whoever reads it later needs no catalogue.

mod area;
mod argument;
mod language;
mod words;

pub use area::Area;
pub use argument::{Argument, Value};
pub use language::Language;
pub use words::Words;

/// `words!(store.too_large, name, limit = 3)` is the entry `too_large` of `store.ftl`, with its two arguments.
///
/// The files are included where they are used, so no list of them is kept, and a change to one recompiles only the
/// crates that use it. Those crates must lie beside this one.
#[macro_export]
macro_rules! words {
    ($area:ident . $entry:ident $(, $name:ident $(= $value:expr)?)* $(,)?) => {
        $crate::Area {
            name: stringify!($area),
            english: $crate::words!(@file "en", $area),
            chinese: $crate::words!(@file "zh", $area),
        }
        .render(stringify!($entry), &[$((stringify!($name), &$crate::words!(@value $name $(= $value)?))),*])
    };
    (@file $language:literal, $area:ident) => {
        include_str!(concat!(
            env!("CARGO_MANIFEST_DIR"), "/../words/catalogue/", $language, "/", stringify!($area), ".ftl"
        ))
    };
    (@value $name:ident) => { &$name };
    (@value $name:ident = $value:expr) => { &$value };
}
