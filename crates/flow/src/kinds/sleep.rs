use jiff::{Timestamp, ZonedDateTime, civil::Time, tz::TimeZone};

use super::definition::Definition;
use crate::{
    AmountField, Fault, Json, Span, Templated,
    model::fields,
    template::{Fields, Use},
    validate::Check,
    words,
};

fields! {
    /// Lets time pass.
    pub struct Sleep {
        #[serde(rename = "for")]
        pub duration: Option<Templated<Span>>,
        /// A time of day such as `09:00`, or a date with a time and perhaps a zone.
        pub until: Option<String>,
    }
}

impl Sleep {
    /// The moment that an `until` means for a sleep that begins at `start`. A time of day is its next occurrence.
    pub fn moment(until: &str, start: Timestamp) -> Result<Timestamp, Fault> {
        let text = until.trim();
        let stated = || text.parse::<ZonedDateTime>().map(|zoned| zoned.timestamp()).ok();
        // A zone that is not known must not be passed over.
        let plain = || Some(text).filter(|text| !text.contains('['));
        let moment = stated()
            .or_else(|| plain()?.parse().ok())
            .or_else(|| TimeZone::system().to_timestamp(plain()?.parse().ok()?).ok())
            .or_else(|| next_occurrence(time_of_day(text)?, start));
        moment.ok_or_else(|| Fault::new("invalid-value", words!(sessions.no_moment, text = format!("{text:.200}"))))
    }
}

fn time_of_day(text: &str) -> Option<Time> {
    ["%H:%M", "%H:%M:%S"].iter().find_map(|format| Time::strptime(format, text).ok())
}

fn next_occurrence(time: Time, start: Timestamp) -> Option<Timestamp> {
    let zone = TimeZone::system();
    let today = zone.to_datetime(start).date();
    let days = [today, today.tomorrow().ok()?].into_iter();
    days.filter_map(|day| zone.to_timestamp(day.to_datetime(time)).ok()).find(|moment| *moment > start)
}

impl Definition for Sleep {
    fn blank_output(&self) -> Json {
        Json::Null
    }

    fn has_output(&self) -> bool {
        false
    }

    fn list_fields<'a>(&'a self, fields: &mut Fields<'a>) {
        fields.add("until", &self.until, Use::Strict);
    }

    fn amount(&self) -> Option<AmountField<'_>> {
        AmountField::of("for", &self.duration)
    }

    fn check(&self, check: &mut Check) {
        match (&self.duration, self.until.as_deref()) {
            (Some(_), Some(_)) => check.invalid("until", words!(sessions.sleep_twice)),
            (Some(_), None) => {}
            (None, None) => check.required("for", ""),
            (None, Some(until)) if until.trim().is_empty() => check.required("until", until),
            (None, Some(until)) if until.contains('{') => {}
            (None, Some(until)) => check.passes("until", Some(Self::moment(until, Timestamp::UNIX_EPOCH))),
        }
    }
}
