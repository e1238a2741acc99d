//! A flow's `notify` and its `window`.

use super::Check;
use crate::{Hours, OFF_PEAK, words};

impl Check<'_> {
    pub(super) fn notify(&mut self) {
        let Some(notify) = &self.flow.notify else { return };
        if notify.url.trim().is_empty() {
            self.required("notify.url", "");
        } else if let Err(fault) = notify.sealed_url() {
            self.report("notify.url", fault);
        }
        if let Err(fault) = notify.sealed_key() {
            self.report("notify.secret", fault);
        }
    }

    pub(super) fn window(&mut self) {
        let window = &self.flow.window;
        if !window.is_empty()
            && window.trim() != OFF_PEAK
            && let Err(fault) = window.parse::<Hours>()
        {
            self.invalid("window", words!(window.invalid, why = fault.message));
        }
    }
}
