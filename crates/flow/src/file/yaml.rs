//! YAML's values as JSON's.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};

use crate::{Json, Map};

/// Like [`Json`], which refuses a whole number past 64 bits. Here it is a number still, since its place in the file
/// may show that text is meant.
pub(super) struct Yaml(pub Json);

impl<'de> Deserialize<'de> for Yaml {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_any(AnyValue).map(Self)
    }
}

struct AnyValue;

macro_rules! scalars {
    ($($visit:ident: $written:ty => $kept:ty,)*) => {
        $(fn $visit<E>(self, value: $written) -> Result<Json, E> {
            Ok(Json::from(value as $kept))
        })*
    };
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Json;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a value that JSON can hold")
    }

    scalars! {
        visit_bool: bool => bool,
        visit_i64: i64 => i64,
        visit_u64: u64 => u64,
        visit_i128: i128 => f64,
        visit_u128: u128 => f64,
        visit_f64: f64 => f64,
        visit_str: &str => &str,
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_none<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut written: A) -> Result<Json, A::Error> {
        let mut items = Vec::new();
        while let Some(Yaml(item)) = written.next_element()? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut written: A) -> Result<Json, A::Error> {
        let mut fields = Map::new();
        while let Some((key, Yaml(field))) = written.next_entry()? {
            fields.insert(key, field);
        }
        Ok(fields.into())
    }
}
