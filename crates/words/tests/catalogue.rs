//! The two languages agree with each other, and with the source that uses them.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use fluent_syntax::ast::{Entry, Expression, InlineExpression, Pattern, PatternElement};
use proc_macro2::{TokenStream, TokenTree};
use syn::{Expr, Ident, Token, ext::IdentExt, parse::ParseStream, parse::Parser};
use walkdir::WalkDir;

type Names = BTreeSet<String>;

/// What an entry is made of.
#[derive(Default)]
struct Parts {
    text: String,
    /// As the inside of a JavaScript template, with `${PICK(name)}` for each argument.
    template: String,
    shown: Names,
    /// The arguments that choose a form, such as a plural, which Chinese does not need.
    choosing: Names,
}

impl Parts {
    fn add_pattern(&mut self, pattern: &Pattern<&str>) {
        for element in &pattern.elements {
            match element {
                PatternElement::TextElement { value } => {
                    self.text += value;
                    self.template += &value.replace('\\', r"\\").replace('`', r"\`");
                }
                PatternElement::Placeable { expression } => self.add_expression(expression),
            }
        }
    }

    fn add_expression(&mut self, expression: &Expression<&str>) {
        match expression {
            Expression::Inline(InlineExpression::StringLiteral { value }) => self.template += value,
            Expression::Inline(InlineExpression::VariableReference { id }) => {
                self.shown.insert(id.name.to_owned());
                self.template += &format!("${{PICK({})}}", id.name);
            }
            Expression::Select { selector: InlineExpression::VariableReference { id }, variants } => {
                self.choosing.insert(id.name.to_owned());
                for variant in variants {
                    self.add_pattern(&variant.value);
                }
            }
            other => panic!("braces hold an argument, a quoted text or a choice by an argument, not {other:?}"),
        }
    }
}

fn files(folder: &str, extension: &'static str) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    walk.into_iter()
        .map(|entry| entry.unwrap().into_path())
        .filter(move |path| path.extension().is_some_and(|end| end == extension))
}

/// By `area.entry`.
fn catalogue(language: &str) -> BTreeMap<String, Parts> {
    let mut entries = BTreeMap::new();
    for file in files(&format!("catalogue/{language}"), "ftl") {
        let source = fs::read_to_string(&file).unwrap();
        let resource = fluent_syntax::parser::parse(source.as_str()).unwrap_or_else(|(_, errors)| {
            let lines: Vec<_> = errors.iter().map(|error| source[..error.pos.start].lines().last()).collect();
            panic!("{} cannot be read after {lines:#?}", file.display())
        });
        for entry in resource.body {
            let Entry::Message(message) = entry else { continue };
            let id = format!("{}.{}", file.file_stem().unwrap().display(), message.id.name);
            let mut parts = Parts::default();
            parts.add_pattern(&message.value.expect(&id));
            assert!(entries.insert(id.clone(), parts).is_none(), "{language} has {id} twice");
        }
    }
    entries
}

/// The entry and the arguments of each `words!` in the crates.
fn calls() -> Vec<(String, Names)> {
    let mut calls = Vec::new();
    for file in files("..", "rs") {
        find_calls(fs::read_to_string(file).unwrap().parse().unwrap(), &mut calls);
    }
    calls
}

fn find_calls(source: TokenStream, calls: &mut Vec<(String, Names)>) {
    let tokens: Vec<_> = source.into_iter().collect();
    for (at, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else { continue };
        if let [.., TokenTree::Ident(name), TokenTree::Punct(bang)] = &tokens[..at]
            && name == "words"
            && bang.as_char() == '!'
        {
            // The macro's calls of itself name no entry.
            calls.extend(read_call.parse2(group.stream()));
        }
        find_calls(group.stream(), calls);
    }
}

fn read_call(input: ParseStream) -> syn::Result<(String, Names)> {
    let area = Ident::parse_any(input)?;
    input.parse::<Token![.]>()?;
    let id = format!("{area}.{}", Ident::parse_any(input)?);
    let mut names = Names::new();
    while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
        names.insert(Ident::parse_any(input)?.to_string());
        if input.parse::<Option<Token![=]>>()?.is_some() {
            input.parse::<Expr>()?;
        }
    }
    Ok((id, names))
}

#[test]
fn both_languages_have_each_entry_and_show_the_same_arguments() {
    let (english, chinese) = (catalogue("en"), catalogue("zh"));
    let ids: BTreeSet<_> = english.keys().chain(chinese.keys()).collect();
    let shown = |entries: &BTreeMap<String, Parts>, id: &String| entries.get(id).map(|parts| parts.shown.clone());
    let differing: Vec<_> = ids.into_iter().filter(|id| shown(&english, id) != shown(&chinese, id)).collect();
    assert!(!english.is_empty() && differing.is_empty(), "{differing:#?}");
}

#[test]
fn no_chinese_entry_was_left_in_english() {
    let is_english = |parts: &Parts| parts.text.is_ascii() && parts.text.contains(char::is_alphabetic);
    let left: Vec<_> = catalogue("zh").into_iter().filter(|(_, parts)| is_english(parts)).map(|(id, _)| id).collect();
    assert!(left.is_empty(), "{left:#?}");
}

#[test]
fn each_call_has_an_entry_that_takes_exactly_its_arguments() {
    let (english, chinese) = (catalogue("en"), catalogue("zh"));
    let taken = |id: &String| {
        let both = [english.get(id)?, chinese.get(id)?];
        Some(both.into_iter().flat_map(|parts| parts.shown.union(&parts.choosing)).cloned().collect::<Names>())
    };
    let wrong: Vec<_> = calls()
        .into_iter()
        .filter(|(id, given)| taken(id).as_ref() != Some(given))
        .map(|(id, given)| format!("{id} is given {given:?} and takes {:?}", taken(&id)))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_entry_is_used() {
    let plugin: String = files("../../plugin", "ts").map(|file| fs::read_to_string(file).unwrap()).collect();
    let is_used_by_host =
        |id: &String| host_function(id).is_some_and(|name| plugin.contains(&format!("words.{name}(")));
    let used: Names = calls().into_iter().map(|(id, _)| id).collect();
    let unused: Vec<_> = catalogue("en").into_keys().filter(|id| !used.contains(id) && !is_used_by_host(id)).collect();
    assert!(unused.is_empty(), "{unused:#?}");
}

/// The name in TypeScript of an entry of the area `host`.
fn host_function(id: &str) -> Option<String> {
    let mut parts = id.strip_prefix("host.")?.split('_');
    let first = parts.next()?.to_owned();
    Some(parts.fold(first, |name, part| name + &part[..1].to_uppercase() + &part[1..]))
}

/// The host half has no Fluent, so each of its entries becomes a function, whose calls the type check checks.
#[test]
fn the_words_of_the_host_half_match_the_catalogue() {
    let mut module = String::from(
        "// Generated from crates/words/catalogue/*/host.ftl. To refresh: UPDATE=1 cargo test -p turnwise-words\n\
         import type { Words } from './protocol.generated.ts'\n\n\
         type Argument = string | number | Words\n\n\
         const en = (value: Argument) => (typeof value === 'object' ? value.message : value)\n\
         const zh = (value: Argument) => (typeof value === 'object' ? (value.messageZh ?? value.message) : value)\n",
    );
    let chinese = catalogue("zh");
    for (id, english) in catalogue("en") {
        let Some(function) = host_function(&id) else { continue };
        assert!(english.choosing.is_empty(), "{id} cannot choose among forms");
        let names = Vec::from_iter(english.shown);
        let given = match names.is_empty() {
            true => String::new(),
            false => format!("{{ {} }}: Record<'{}', Argument>", names.join(", "), names.join("' | '")),
        };
        module += &format!(
            "\nexport const {function} = ({given}): Words => ({{\n  message: `{}`,\n  messageZh: `{}`,\n}})\n",
            english.template.replace("PICK", "en"),
            chinese[&id].template.replace("PICK", "zh"),
        );
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../plugin/words.generated.ts");
    if std::env::var_os("UPDATE").is_some() {
        fs::write(&path, &module).unwrap();
    }
    assert!(fs::read_to_string(&path).unwrap() == module, "out of date: run `UPDATE=1 cargo test -p turnwise-words`");
}

mod rendering {
    use serde_json::{from_value, json};
    use turnwise_words::{Language, Words};

    #[test]
    fn words_nest_in_their_own_language_and_arguments_stay_as_they_are() {
        let said = Words::list([u64::MAX, 1]).within("{$words}");
        assert_eq!(said, "{$words}: 18446744073709551615, 1");
        assert_eq!(said.in_language(Language::Chinese), "{$words}：18446744073709551615、1");
    }

    #[test]
    fn both_languages_are_stored_and_a_lone_text_is_still_read() {
        let said = Words::list(["a", "b"]);
        assert_eq!(json!(said), json!({ "message": "a, b", "messageZh": "a、b" }));
        assert_eq!(from_value::<Words>(json!(said)).unwrap(), said);
        for old in [json!("gone"), json!({ "message": "gone" })] {
            assert_eq!(from_value::<Words>(old).unwrap().in_language(Language::Chinese), "gone");
        }
    }
}
