//! Listing notices, sending a test, and checking the settings that only the engine can read.

use turnwise_flow::{Fault, Notify, pattern, words};
use turnwise_machine::record::Plan;

use super::preflight::check_secrets;
use crate::{
    Engine, Handler, Topic,
    api::{CheckSettings, ListNotices, NoticeView, TestNotice},
};

impl Handler for ListNotices {
    const TOPICS: &[Topic] = &[Topic::Runs];

    async fn handle(self, engine: &Engine) -> Result<Vec<NoticeView>, Fault> {
        match self.run {
            Some(id) => engine.notices.about(&engine.history.find_run(&id)?),
            None => engine.notices.latest(),
        }
    }
}

impl Handler for TestNotice {
    async fn handle(self, engine: &Engine) -> Result<(), Fault> {
        let channel = match &self.target {
            Some(target) => {
                let unit = engine.library.plan(target, self.cwd.as_deref())?.unit(Plan::ROOT);
                check_secrets(&unit)?;
                unit.flow.notify.clone()
            }
            None => self.notify.or_else(|| Some(engine.preferences.settings().notify)),
        };
        let channel = channel.filter(|channel| !channel.url.is_empty());
        engine.notices.test(channel.ok_or_else(|| Fault::new("no-channel", words!(notices.no_channel)))?).await
    }
}

impl Handler for CheckSettings {
    async fn handle(self, _: &Engine) -> Result<(), Fault> {
        let notify: &Notify = &self.settings.notify;
        if !notify.url.is_empty() {
            notify.sealed_url()?;
        }
        notify.sealed_key()?;
        for written in &self.settings.retry_patterns {
            if pattern::matches_at_once(written, "")? {
                return Err(Fault::new("invalid-pattern", words!(requests.pattern_matches_all)));
            }
        }
        self.settings.peak().map(drop)
    }
}
