mod blocks;
mod commands;
mod conditions;
mod control;
mod dependencies;
mod documents;
mod expressions;
mod files;
mod filters;
mod hints;
mod isolation;
mod lists;
mod long_lists;
mod numbers;
mod placeholders;
mod queues;
mod replies;
mod requests;
mod schemas;
mod settings;
mod tags;
mod triggers;
mod validation;
mod wording;

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use serde::de::DeserializeOwned;
use turnwise_flow::{Flow, Json, Scope, file};

/// Seeded and quick. `FUZZ=200` runs that many times the cases, on a new seed.
fn cases(cases: u32) -> Config {
    let quick = Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    match std::env::var("FUZZ") {
        Ok(times) => Config { cases: cases * times.parse::<u32>().unwrap(), rng_seed: RngSeed::Random, ..quick },
        Err(_) => quick,
    }
}

/// Text made of the given pieces and of arbitrary characters.
fn soup(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    let piece = prop_oneof![6 => proptest::sample::select(pieces).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    proptest::collection::vec(piece, 0..most).prop_map(|pieces| pieces.concat())
}

fn awkward_text() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "'",
        "\"",
        "\\",
        "`",
        "$",
        "$(echo x)",
        "${HOME}",
        "*",
        "?",
        " ",
        "  ",
        "\n",
        "\r\n",
        "\t",
        ";",
        "&",
        "|",
        "#",
        "%",
        "=",
        "+",
        "/",
        "-",
        "- ",
        ": ",
        ",",
        "[",
        "]",
        "{",
        "}",
        "{input.v}",
        "{secret.K}",
        "{{v}}",
        "EOF",
        "a",
        "1",
        "1.0",
        "0x1",
        "null",
        "~",
        "yes",
        "true",
        "<<",
        "---",
        "!",
        ">",
        "汉",
        "\u{85}",
        "\u{2028}",
        "\u{FEFF}",
    ];
    soup(PIECES, 10)
}

fn scope(input: Json) -> Scope {
    Scope { input: input.into(), ..Scope::default() }
}

fn from<T: DeserializeOwned>(value: Json) -> T {
    serde_json::from_value(value).unwrap()
}

fn flow(text: &str) -> Flow {
    let parsed = file::parse(text);
    parsed.flow.unwrap_or_else(|| panic!("{:?}\n{text}", parsed.problems))
}
