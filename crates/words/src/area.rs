use std::{
    collections::BTreeMap,
    sync::{Mutex, PoisonError},
};

use fluent_bundle::{FluentArgs, FluentResource, concurrent::FluentBundle};

use crate::{Argument, Language, Words};

type Bundle = FluentBundle<FluentResource>;

/// One pair of the catalogue's files. Use it through [`words!`](crate::words!).
pub struct Area {
    pub name: &'static str,
    pub english: &'static str,
    pub chinese: &'static str,
}

impl Area {
    pub fn render(&self, entry: &str, arguments: &[(&str, &dyn Argument)]) -> Words {
        Words::in_each_language(|language| {
            let bundle = self.bundle(language);
            // The tests of the catalogue rule out a missing entry and a missing argument.
            let Some(pattern) = bundle.get_message(entry).and_then(|message| message.value()) else {
                return format!("{}.{entry}", self.name);
            };
            let arguments: FluentArgs = arguments.iter().map(|(name, value)| (*name, value.value(language))).collect();
            bundle.format_pattern(pattern, Some(&arguments), &mut Vec::new()).into_owned()
        })
    }

    /// A file is parsed when it is first needed, and kept.
    fn bundle(&self, language: Language) -> &'static Bundle {
        static PARSED: Mutex<BTreeMap<(&str, Language), &Bundle>> = Mutex::new(BTreeMap::new());
        let mut parsed = PARSED.lock().unwrap_or_else(PoisonError::into_inner);
        parsed.entry((self.name, language)).or_insert_with(|| Box::leak(Box::new(self.parse(language))))
    }

    fn parse(&self, language: Language) -> Bundle {
        let source = match language {
            Language::English => self.english,
            Language::Chinese => self.chinese,
        };
        let resource = FluentResource::try_new(source.to_owned()).unwrap_or_else(|(readable, _)| readable);
        let mut bundle = Bundle::new_concurrent(language.tag().parse().into_iter().collect());
        // The marks that isolate an argument's direction would show in terminals and get into copied text.
        bundle.set_use_isolating(false);
        bundle.add_resource_overriding(resource);
        bundle
    }
}
