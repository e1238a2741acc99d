use std::{
    borrow::Cow,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

pub use fluent_bundle::FluentValue as Value;

use crate::{Language, Words};

/// What can fill a place in an entry. [`Words`] are put in in the entry's own language.
pub trait Argument {
    fn value(&self, language: Language) -> Value<'_>;
}

impl Argument for Words {
    fn value(&self, language: Language) -> Value<'_> {
        self.in_language(language).into()
    }
}

impl<T: Argument + ?Sized> Argument for &T {
    fn value(&self, language: Language) -> Value<'_> {
        T::value(self, language)
    }
}

/// What the system says is in its own words.
impl Argument for io::Error {
    fn value(&self, _: Language) -> Value<'_> {
        self.to_string().into()
    }
}

macro_rules! texts {
    ($($text:ty),*) => {$(
        impl Argument for $text {
            fn value(&self, _: Language) -> Value<'_> {
                Value::String(Cow::Borrowed(self))
            }
        }
    )*};
}
texts!(str, String, Box<str>, Arc<str>, Cow<'_, str>);

macro_rules! paths {
    ($($path:ty),*) => {$(
        impl Argument for $path {
            fn value(&self, _: Language) -> Value<'_> {
                Value::String(self.to_string_lossy())
            }
        }
    )*};
}
paths!(Path, PathBuf);

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Argument for $integer {
            /// Fluent's numbers are floats, which would round a long one.
            fn value(&self, _: Language) -> Value<'_> {
                i16::try_from(*self).map_or_else(|_| self.to_string().into(), Value::from)
            }
        }
    )*};
}
integers!(u16, u32, u64, u128, usize, i32, i64);
