//! The settings and the language in force: DSH's, or at a terminal those that its page last had.

use turnwise_flow::Fault;
use turnwise_machine::{Event, Settings};

use crate::{
    Engine, Handler, Topic,
    api::{Configure, PageSeen},
};

const RIVAL_THAT_CONTINUES: &str = "dsh-model-interruption-notifier";
/// The kind of the stored documents `settings` and `page-language`.
const PREFERENCES: &str = "preferences";

impl Engine {
    pub fn settings(&self) -> Settings {
        self.machine(|machine| machine.settings().clone())
    }

    pub(crate) fn restore_settings(&self) -> Result<(), Fault> {
        let settings = self.store(|store| store.document(PREFERENCES, "settings"))?.unwrap_or_default();
        self.configure(settings)
    }

    fn configure(&self, settings: Settings) -> Result<(), Fault> {
        let configuration = self.hello().map(|hello| hello.configuration).unwrap_or_default();
        let language = match configuration.language {
            None => self.store(|store| store.document::<String>(PREFERENCES, "page-language"))?,
            preferred => preferred,
        };
        let english = language.is_some_and(|language| language.starts_with("en"));
        let rival_continues = configuration.rivals.iter().any(|rival| rival == RIVAL_THAT_CONTINUES);
        self.apply(Event::Configure { settings, english, rival_continues })
    }

    fn remember<T: serde::Serialize + serde::de::DeserializeOwned + PartialEq>(
        &self,
        key: &str,
        value: &T,
    ) -> Result<(), Fault> {
        Ok(self.store(|store| match store.document::<T>(PREFERENCES, key)? {
            Some(known) if known == *value => Ok(()),
            _ => store.put_document(PREFERENCES, key, value),
        })?)
    }
}

impl Handler for Configure {
    const HOST_ONLY: bool = true;

    async fn handle(self, engine: &Engine) -> Result<(), Fault> {
        let settings = self.settings.clone();
        engine.0.host.hello.send_modify(|hello| hello.iter_mut().for_each(|hello| hello.configuration = self.clone()));
        engine.announce_here(&[Topic::Status]);
        match engine.profile().as_deref() {
            Some("web" | "desktop") => engine.remember("settings", &settings).and_then(|()| engine.configure(settings)),
            // A profile without a page keeps no less history than the user has asked for.
            Some(_) => {
                let stored = engine.store(|store| store.document::<Settings>(PREFERENCES, "settings"))?;
                engine.configure(Settings {
                    history: settings.history.max(stored.map_or(0, |stored| stored.history)),
                    ..settings
                })
            }
            None => engine.restore_settings(),
        }
    }
}

impl Handler for PageSeen {
    async fn handle(self, engine: &Engine) -> Result<(), Fault> {
        engine.remember("page-language", &self.language)?;
        engine.configure(engine.settings())
    }
}
