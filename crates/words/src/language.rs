use std::{env, sync::LazyLock};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    English,
    Chinese,
}

impl Language {
    /// The language of the person at this terminal: `TURNWISE_LANG`, or else the system's.
    pub fn local() -> Self {
        static LOCAL: LazyLock<Language> = LazyLock::new(|| {
            let chosen = env::var("TURNWISE_LANG").ok().filter(|tag| !tag.is_empty());
            Language::of(&chosen.or_else(sys_locale::get_locale).unwrap_or_default())
        });
        *LOCAL
    }

    /// For a tag such as `zh-CN`. A language that has no catalogue gets English.
    pub fn of(tag: &str) -> Self {
        if tag.to_lowercase().starts_with("zh") { Self::Chinese } else { Self::English }
    }

    pub fn tag(self) -> &'static str {
        match self {
            Self::English => "en",
            Self::Chinese => "zh",
        }
    }
}
