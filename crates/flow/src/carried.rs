//! Which files a flow names beside itself, by `text_file`, `{flow.dir}` and `include`.
//!
//! Whoever reads a flow from a folder puts those files into its `files`. From then on the flow is whole, wherever it
//! is stored or sent, and nothing more is read from that folder.

use std::sync::Arc;

use crate::{
    Action, Agent, Fanout, Files, Flow, Lanes, Prompt,
    template::{Field, Names, range_in},
};

/// A file or a folder that a flow names.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Wanted {
    /// The ways to read its path, longest first, since a path in a command or a sentence has no marked end.
    /// An empty one is the whole folder.
    pub paths: Vec<String>,
    /// It is a `text_file`.
    pub is_prompt: bool,
}

/// A path as `files` has it. `None` if it could lead out of the flow's folder.
pub fn file_key(path: &str) -> Option<String> {
    let parts: Vec<&str> = path.split(['/', '\\']).filter(|part| !["", "."].contains(part)).collect();
    let is_outside =
        path.starts_with(['/', '\\']) || parts.iter().any(|part| *part == ".." || part.contains([':', '\0']));
    (!is_outside).then(|| parts.join("/"))
}

/// The text of a `text_file`, if the flow carries it.
pub(crate) fn prompt_in<'a>(files: &'a Files, path: &str) -> Option<&'a String> {
    files.get(&file_key(path)?)?.text()
}

/// Whether the path is that of this key, or of a file in the folder of this key.
fn is_below(path: &str, key: &str) -> bool {
    key.is_empty() || path.strip_prefix(key).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Wanted {
    pub(crate) fn exactly(path: &str, is_prompt: bool) -> Self {
        Self { paths: vec![path.to_owned()], is_prompt }
    }

    /// Those of its paths that stay in the flow's folder.
    pub fn keys(&self) -> impl Iterator<Item = String> {
        self.paths.iter().filter_map(|path| file_key(path))
    }

    pub fn is_in(&self, files: &Files) -> bool {
        if self.is_prompt {
            return self.paths.iter().any(|path| prompt_in(files, path).is_some());
        }
        self.keys().any(|key| files.keys().any(|path| is_below(path, &key)))
    }

    /// What each `{flow.dir}` in a field leads to.
    pub(crate) fn by(field: &Field, names: Names) -> Vec<Self> {
        let readings = if field.text.contains("flow") { field.readings(names) } else { Vec::new() };
        let wanted = readings.iter().filter(|reading| reading.path[0] == "flow").map(|reading| {
            let is_plain = reading.written.trim_matches(['{', '}']).trim() == "flow.dir";
            let after = if is_plain { &field.text[range_in(field.text, reading.written).end..] } else { "" };
            Self { paths: paths_at(after), is_prompt: false }
        });
        wanted.collect()
    }
}

/// The paths that may be meant by the text after a `{flow.dir}`.
fn paths_at(after: &str) -> Vec<String> {
    const QUOTES: [char; 2] = ['"', '\''];
    const LONGEST: usize = 300;
    const VARYING: [char; 4] = ['{', '*', '[', '$'];
    let Some(rest) = after.trim_start_matches(QUOTES).strip_prefix('/') else { return vec![String::new()] };
    let rest = rest.trim_start_matches(QUOTES);
    let rest = &rest[..rest.floor_char_boundary(LONGEST)];
    let ends_path = |c: char| VARYING.contains(&c) || "\"'`;|&<>()?\\\r\n".contains(c);
    let (written, following) = rest.split_at(rest.find(ends_path).unwrap_or(rest.len()));
    if following.starts_with(VARYING) && !written.contains(char::is_whitespace) {
        // A placeholder or a pattern chooses among the files of a folder.
        return vec![written[..written.rfind('/').unwrap_or(0)].to_owned()];
    }
    let may_end_at = |(at, c): &(usize, char)| {
        let (before, after) = (&written[..*at], &written[at + c.len_utf8()..]);
        match c {
            _ if c.is_whitespace() => true,
            '_' | '-' | '/' => false,
            '.' => before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric),
            // Chinese follows a name with no space.
            _ if c.is_alphanumeric() => !c.is_ascii() && before.ends_with(|last: char| last.is_ascii_alphanumeric()),
            _ => before.ends_with(char::is_alphanumeric),
        }
    };
    let ends = written.char_indices().filter(may_end_at).map(|(at, _)| at).chain([written.len()]);
    ends.rev().map(|end| written[..end].to_owned()).collect()
}

/// A field that names a file in the place of a text.
pub(crate) struct TextFile<'a> {
    pub field: String,
    pub path: &'a str,
    /// The text is written too.
    pub has_text: bool,
}

impl Action {
    pub(crate) fn text_files(&self) -> Vec<TextFile<'_>> {
        let mut found = Vec::new();
        if let Self::Prompt(Prompt { text, text_file: Some(path), .. })
        | Self::Agent(Agent { text, text_file: Some(path), .. })
        | Self::Fanout(Fanout { text, text_file: Some(path), .. }) = self
        {
            found.push(TextFile { field: "text_file".into(), path, has_text: !text.is_empty() });
        }
        if let Self::Fanout(Fanout { lanes: Lanes::List(lanes), .. }) = self {
            for (index, lane) in lanes.iter().enumerate() {
                let Some(path) = &lane.text_file else { continue };
                found.push(TextFile {
                    field: format!("lanes.{index}.text_file"),
                    path,
                    has_text: lane.own_text().is_some(),
                });
            }
        }
        found
    }

    /// Offers each `text_file` that is set, with the `text` beside it.
    fn change_text_files(&mut self, change: &mut impl FnMut(&mut Option<String>, &mut String)) {
        if let Self::Prompt(Prompt { text, text_file, .. })
        | Self::Agent(Agent { text, text_file, .. })
        | Self::Fanout(Fanout { text, text_file, .. }) = self
            && text_file.is_some()
        {
            change(text_file, text);
        }
        if let Self::Fanout(Fanout { lanes: Lanes::List(lanes), .. }) = self {
            for lane in lanes.iter_mut().filter(|lane| lane.text_file.is_some()) {
                let mut text = lane.text.take().unwrap_or_default();
                change(&mut lane.text_file, &mut text);
                lane.text = Some(text).filter(|text| !text.is_empty());
            }
        }
    }
}

impl Flow {
    /// All that it names, each once.
    pub fn wanted_files(&self) -> indexmap::IndexSet<Wanted> {
        let mut wanted: indexmap::IndexSet<_> = self.include.iter().map(|path| Wanted::exactly(path, false)).collect();
        let steps = || self.all_steps().map(|(_, step)| step);
        let fields = steps().flat_map(|step| step.fields_with(&self.files)).chain(self.own_fields());
        let names = Names::File { inputs: &self.inputs, in_each: true, has_error: true };
        wanted.extend(fields.flat_map(|field| Wanted::by(&field, names)));
        let prompts = steps().flat_map(|step| step.action.text_files());
        wanted.extend(prompts.map(|prompt| Wanted::exactly(prompt.path, true)));
        wanted
    }

    /// Those that it names and does not carry. A prompt that is added may name more.
    pub fn lacking_files(&self) -> Vec<Wanted> {
        self.wanted_files().into_iter().filter(|wanted| !wanted.is_in(&self.files)).collect()
    }

    /// Whether a run needs its files on disk, for `{flow.dir}`.
    pub fn needs_folder(&self) -> bool {
        !self.files.is_empty() && self.wanted_files().iter().any(|wanted| !wanted.is_prompt)
    }

    /// Drops the files that no `text_file` names. A flow that needs its folder keeps all, since a script may read any.
    pub(crate) fn drop_unnamed_files(&mut self) {
        if !self.needs_folder() {
            let named: Vec<String> = self.wanted_files().iter().flat_map(Wanted::keys).collect();
            Arc::make_mut(&mut self.files).retain(|path, _| named.contains(path));
        }
    }

    /// The flow as it runs, with its defaults and the text of each `text_file` written into its steps.
    /// `None` if that is the flow itself.
    pub fn spelt_out(&self) -> Option<Self> {
        if self.files.is_empty() && self.defaults == Default::default() {
            return None;
        }
        let mut flow = self.clone();
        flow.for_each_step_mut(|step, _| {
            self.defaults.give_to(step);
            step.action.change_text_files(&mut |path, text| {
                if let Some(prompt) = path.take().and_then(|path| prompt_in(&self.files, &path)) {
                    text.clone_from(prompt);
                }
            });
        });
        Some(flow)
    }

    /// Makes a change while each `text_file`'s text stands in its step, and then puts those texts back into the files.
    pub(crate) fn with_prompts_in_steps<T>(&mut self, change: impl FnOnce(&mut Self) -> T) -> T {
        if self.files.is_empty() {
            return change(self);
        }
        let before = self.files.clone();
        // For each `text_file` in turn, the key of the file whose text was put in.
        let mut keys = Vec::new();
        self.for_each_step_mut(|step, _| {
            step.action.change_text_files(&mut |path, text| {
                let prompt = path.as_deref().and_then(|path| prompt_in(&before, path)).filter(|_| text.is_empty());
                text.extend(prompt.map(String::as_str));
                keys.push(prompt.and(path.as_deref()).and_then(file_key));
            });
        });
        let result = change(self);
        let mut keys = keys.into_iter();
        let mut files = before.clone();
        self.for_each_step_mut(|step, _| {
            step.action.change_text_files(&mut |_, text| {
                let Some(key) = keys.next().flatten() else { return };
                let changed = std::mem::take(text);
                // A step that shares the file and that the change did not reach must not undo it.
                if before[&key].text() != Some(&changed)
                    && let Some(prompt) = Arc::make_mut(&mut files)[&key].text_mut()
                {
                    *prompt = changed;
                }
            });
        });
        self.files = files;
        result
    }
}
