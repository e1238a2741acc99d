//! `/flow <name> key=value`: run a library or workspace flow in the current session. `/flow save` is in `drafts`.

use turnwise_flow::{Fault, Language, Reference, Words, words};
use turnwise_machine::record::Origin;

use super::{
    drafts,
    starting::{WaitsFor, launch_one, prepare},
};
use crate::{
    Engine, Handler,
    api::{Entry, FlowCommand, ListInputs, ListLibrary, StartRuns, Target},
    typed_input,
};

impl Handler for FlowCommand {
    async fn handle(self, engine: &Engine) -> Result<String, Fault> {
        let language = Language::of(&engine.preferences.language()?.unwrap_or_default());
        // DSH shows the text as it is, so the language is picked here.
        match self.start(engine).await {
            Ok(said) => Ok(said.in_language(language).to_owned()),
            Err(fault) => Err(Fault::new(fault.code, Words::verbatim(fault.message.in_language(language)))),
        }
    }
}

impl FlowCommand {
    async fn start(self, engine: &Engine) -> Result<Words, Fault> {
        let cwd = engine.dsh.workspace(&self.session).await?;
        if let Some(translator) = engine.translator() {
            translator.bring_in_dropped_files(engine)?;
        }
        let entries = engine.call(ListLibrary { cwd: cwd.clone() }).await?;
        let (name, pairs) = split(&self.line)?;
        if name.is_empty() {
            let listed = entries.iter().map(|entry| Words::verbatim(format!("{}: {}", entry.id, entry.name)));
            let usage = [words!(requests.flow_usage), words!(chat.save_usage)];
            return Ok(Words::join(usage.into_iter().chain(listed), "\n"));
        }
        let reference = match (reference(name, &entries), name_to_save(name)) {
            // A flow that is called `save`, or `Save the report`, is still run.
            (Err(_), Some(name)) if pairs.is_empty() => {
                return drafts::save(engine, self.session, name, &entries).await;
            }
            (found, _) => found?,
        };
        let unit = engine.library.resolve(&reference, cwd.as_deref())?;
        let list = ListInputs { target: Target::Reference(reference.clone()), cwd, from: None };
        let schemas = engine.call(list).await?;
        let typed = |(key, text): (&str, _)| Ok((key.to_owned(), typed_input(key, text, schemas.get(key))?));
        let inputs = pairs.into_iter().map(typed).collect::<Result<_, Fault>>()?;
        let start = StartRuns {
            target: Target::Reference(reference),
            inputs: vec![inputs],
            origin: Origin::Command,
            caller: Some(self.session),
            in_session: Some(true),
            ..StartRuns::default()
        };
        let record = prepare(engine, start).await?.remove(0);
        let run = launch_one(engine, record.into(), WaitsFor::FlowLimit).await?.id;
        let name = unit.label.name;
        Ok(words!(requests.flow_started, name, run))
    }
}

fn name_to_save(written: &str) -> Option<&str> {
    let (first, rest) = written.split_once(char::is_whitespace).unwrap_or((written, ""));
    (first == "save").then(|| rest.trim())
}

/// An id wins over a name, and a name must be that of one flow only.
fn reference(written: &str, entries: &[Entry]) -> Result<String, Fault> {
    let reference: Reference = written.parse()?;
    let named: Vec<&str> =
        entries.iter().filter(|entry| entry.name.eq_ignore_ascii_case(&reference.id)).map(|entry| &*entry.id).collect();
    match named[..] {
        _ if entries.iter().any(|entry| entry.id == reference.id) => Ok(reference.to_string()),
        [id] => Ok(Reference { id: id.to_owned(), ..reference }.to_string()),
        [] => Err(Fault::new("unknown-flow", words!(requests.no_such_flow, written))),
        _ => Err(Fault::new("unknown-flow", words!(requests.several_flows, written, ids = named.join(", ")))),
    }
}

/// Where the first word of the form `key=` starts.
fn next_key(text: &str) -> Option<usize> {
    let is_key = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let starts = text.match_indices(char::is_whitespace).map(|(at, space)| at + space.len());
    starts.into_iter().find(|&at| {
        let word = &text[at..];
        let after = word.trim_start_matches(is_key);
        after.len() < word.len() && !word.starts_with('-') && after.starts_with('=')
    })
}

type Pairs<'a> = Vec<(&'a str, &'a str)>;

/// This is chat, not a shell: a value runs up to the next `key=`, and apostrophes and backslashes in it are plain text.
/// A value that starts with a quote runs up to the same quote at the end of a word.
fn split(line: &str) -> Result<(&str, Pairs<'_>), Fault> {
    fn until_key(text: &str) -> (&str, &str) {
        text.split_at(next_key(text).unwrap_or(text.len()))
    }
    let (name, mut rest) = until_key(line.trim());
    let mut pairs = Pairs::new();
    while let Some((key, after)) = rest.split_once('=') {
        let (mut value, mut next) = until_key(after);
        value = value.trim();
        if let Some(quote) = after.chars().next().filter(|c| matches!(c, '"' | '\'')) {
            let inside = &after[1..];
            let closes = |&at: &usize| inside[at + 1..].is_empty() || starts_with_key(&inside[at + 1..]);
            let end = inside.match_indices(quote).map(|(at, _)| at).find(closes).ok_or_else(|| {
                Fault::new("invalid-input", words!(requests.open_quote, key, quote = quote.to_string()))
            })?;
            value = &inside[..end];
            next = inside[end + 1..].trim_start();
        }
        if pairs.iter().any(|(earlier, _)| *earlier == key) {
            return Err(Fault::new("invalid-input", words!(requests.key_twice, key)));
        }
        pairs.push((key, value));
        rest = next;
    }
    Ok((name.trim(), pairs))
}

fn starts_with_key(text: &str) -> bool {
    text.starts_with(char::is_whitespace) && next_key(text) == Some(text.len() - text.trim_start().len())
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn values_are_read_as_people_type_them() {
        let (name, pairs) =
            split(r#" Fix it  task=don't break C:\new --level=2 名字=汉 字 q="a b=c" empty= url=http://x/?a=1 "#)
                .unwrap();
        assert_eq!(name, "Fix it");
        let expected = [
            ("task", r"don't break C:\new --level=2"),
            ("名字", "汉 字"),
            ("q", "a b=c"),
            ("empty", ""),
            ("url", "http://x/?a=1"),
        ];
        assert_eq!(pairs, expected);
        assert_eq!(split("").unwrap(), ("", vec![]));
        assert_eq!(split(r#"f say="he said "no" twice""#).unwrap().1, [("say", r#"he said "no" twice"#)]);
    }

    #[test]
    fn an_open_quote_or_a_repeated_key_is_refused() {
        assert!(split("f task=\"open").unwrap_err().message.contains("`task`"));
        assert!(split("f a=1 a=2").unwrap_err().message.contains("twice"));
    }
}
