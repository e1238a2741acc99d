//! How a value is written where it occurs: as JSON, or as `#kind size depth hash`.

use std::{fmt::Write, sync::Arc};

use turnwise_flow::{
    Json, Value,
    value::{Hash, Kind, Outline, Source},
};

use crate::StoreError;

const KINDS: [(&str, Kind); 3] = [("text", Kind::Text), ("list", Kind::List), ("object", Kind::Object)];

pub(super) fn write(Outline { kind, size, depth }: Outline, hash: &Hash, out: &mut String) {
    let kind = KINDS.iter().find(|(_, known)| *known == kind).map_or("", |(name, _)| name);
    write!(out, "#{kind} {size} {depth} {}", hex(hash).as_ref()).expect("a string takes any text");
}

pub(super) fn read(written: &str, source: &Arc<dyn Source>) -> Result<Value, StoreError> {
    let Some(reference) = written.strip_prefix('#') else {
        return Ok(serde_json::from_str::<Json>(written)?.into());
    };
    let (outline, hash) = parse(reference).ok_or_else(|| damaged(written))?;
    Ok(Value::stored(outline, hash, source.clone()).shared_through(source.cache()))
}

fn parse(reference: &str) -> Option<(Outline, Hash)> {
    let mut words = reference.split(' ');
    let name = words.next()?;
    let (_, kind) = *KINDS.iter().find(|(known, _)| *known == name)?;
    let outline = Outline { kind, size: words.next()?.parse().ok()?, depth: words.next()?.parse().ok()? };
    Some((outline, unhex(words.next()?).ok()?))
}

pub(super) fn hex(hash: &Hash) -> impl AsRef<str> {
    blake3::Hash::from_bytes(*hash).to_hex()
}

pub(super) fn unhex(written: &str) -> Result<Hash, StoreError> {
    blake3::Hash::from_hex(written).map(Into::into).map_err(|_| damaged(written))
}

pub(super) fn damaged(written: &str) -> StoreError {
    StoreError::Record(serde::de::Error::custom(format!("`{written:.100}` is no part of a value")))
}
