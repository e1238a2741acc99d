//! Filters for dates. A date is text in ISO 8601, as JSON has it.

use jiff::{
    Span, Timestamp, ZonedDateTime,
    fmt::{rfc2822, strtime, temporal::Pieces},
    tz::TimeZone,
};
use minijinja::{Environment, Error, ErrorKind, Value, value::Kwargs};

use super::filters::refusal;
use crate::{Words, words};

pub(super) fn add_to(environment: &mut Environment<'static>) {
    environment.add_filter("date", date);
    environment.add_filter("dateadd", date_add);
    environment.add_filter("fromdate", from_date);
    environment.add_filter("timestamp", |value: &Value, options: Kwargs| {
        Moment::read(value, &options).map(|moment| moment.at.timestamp().as_second())
    });
}

struct Moment {
    at: ZonedDateTime,
    /// It was written with no time of day.
    is_day: bool,
    /// It was written with no offset and no zone was named, so it is only taken to be in UTC.
    is_floating: bool,
}

fn failed(error: jiff::Error) -> Error {
    refusal(Words::verbatim(error.to_string()))
}

/// The zone that `tz=` names.
fn zone(options: &Kwargs) -> Result<Option<TimeZone>, Error> {
    let name: Option<&str> = options.get("tz")?;
    options.assert_all_used()?;
    let find = |name| match name {
        "local" => Ok(TimeZone::system()),
        _ => TimeZone::get(name).map_err(|_| refusal(words!(text.unknown_zone, name))),
    };
    name.map(find).transpose()
}

impl Moment {
    /// From seconds since 1970, or from text in ISO 8601 or as mail and HTTP write it.
    fn read(value: &Value, options: &Kwargs) -> Result<Self, Error> {
        let zone = zone(options)?;
        let no_date = || refusal(words!(text.no_date, value = format!("{:.100}", value.to_string())));
        let exact = |at| Self { at, is_day: false, is_floating: false };
        let moment = match value.as_str().map(str::trim) {
            _ if value.is_undefined() => return Err(ErrorKind::UndefinedError.into()),
            Some(text) if let Ok(pieces) = Pieces::parse(text) => {
                let known = pieces.to_numeric_offset().map(TimeZone::fixed).or_else(|| zone.clone());
                let is_floating = known.is_none();
                let written = pieces.date().to_datetime(pieces.time().unwrap_or_default());
                let at = written.to_zoned_datetime(known.unwrap_or(TimeZone::UTC)).map_err(failed)?;
                Self { at, is_day: pieces.time().is_none(), is_floating }
            }
            Some(text) => exact(rfc2822::parse(text).map_err(|_| no_date())?),
            None => {
                let seconds =
                    f64::try_from(value.clone()).ok().filter(|seconds| value.is_number() && seconds.is_finite());
                let at =
                    seconds.and_then(|seconds| Timestamp::from_millisecond((seconds * 1000.0).round() as i64).ok());
                exact(at.ok_or_else(no_date)?.to_zoned_datetime(TimeZone::UTC))
            }
        };
        Ok(match zone {
            Some(zone) => Self { at: moment.at.with_time_zone(zone), ..moment },
            None => moment,
        })
    }

    /// In ISO 8601, without a time of day or an offset that the written date did not have.
    fn iso(&self) -> String {
        let at = &self.at;
        match at.offset() {
            _ if self.is_day && at.time() == Default::default() => at.date().to_string(),
            _ if self.is_floating => at.datetime().to_string(),
            offset if offset.seconds() == 0 => at.timestamp().to_string(),
            offset => at.timestamp().display_with_offset(offset).to_string(),
        }
    }
}

fn date(value: &Value, format: Option<&str>, options: Kwargs) -> Result<String, Error> {
    let moment = Moment::read(value, &options)?;
    format.map_or_else(|| Ok(moment.iso()), |format| strtime::format(format, &moment.at).map_err(failed))
}

fn date_add(value: &Value, span: &str, options: Kwargs) -> Result<String, Error> {
    let moment = Moment::read(value, &options)?;
    let length: Span = span.trim().parse().map_err(|_| refusal(words!(text.no_date_span, span)))?;
    Ok(Moment { at: moment.at.checked_add(length).map_err(failed)?, ..moment }.iso())
}

/// Reads a date that is written in some other way.
fn from_date(text: &str, format: &str) -> Result<String, Error> {
    let misfit = |why: jiff::Error| {
        refusal(words!(text.date_misfit, text = format!("{text:.100}"), format, why = why.to_string()))
    };
    let read = strtime::parse(format, text.trim()).map_err(misfit)?;
    let iso = match (read.offset(), read.hour()) {
        (Some(offset), _) => read.to_timestamp().map(|at| at.display_with_offset(offset).to_string()),
        (None, Some(_)) => read.to_datetime().map(|at| at.to_string()),
        (None, None) => read.to_date().map(|day| day.to_string()),
    };
    iso.map_err(misfit)
}
