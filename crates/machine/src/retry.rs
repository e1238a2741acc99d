//! The one policy for failed turns and failed steps.

use turnwise_flow::{Code, pattern};

use crate::{Millis, Settings, host::Failure, record::Halt};

pub(crate) const FIRST_BACKOFF: Millis = 2_000;
const LONGEST_BACKOFF: Millis = 300_000;
const BAD_KEY: [&str; 5] =
    ["AUTH", "MISSING_CREDENTIAL", "INVALID_CREDENTIAL", "ACCOUNT_SIGN_IN_REQUIRED", "ACCOUNT_TOKEN_INVALID"];
const INVALID_REQUEST: [&str; 5] =
    ["INVALID_REQUEST", "UNKNOWN_MODEL", "NO_ADAPTER", "CLIENT_UPGRADE_REQUIRED", "MODEL_UNSUPPORTED"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Passing,
    RateLimit(Millis),
    ContextFull,
    /// Trying the same again cannot help.
    Lasting(Halt),
}

impl Class {
    pub fn of(failure: &Failure, settings: &Settings) -> Self {
        let class = match (failure.code.as_str(), failure.http_status()) {
            ("CONTEXT_WINDOW_EXCEEDED", _) => return Self::ContextFull,
            ("QUOTA" | "ACCOUNT_QUOTA", _) | (_, Some(402)) => Self::Lasting(Halt::NoBalance),
            // Where there is a status, it decides: DSH guesses some codes from the words of the message.
            (_, Some(401 | 403)) => Self::Lasting(Halt::BadKey),
            (_, Some(408 | 429)) | ("RATE_LIMIT", None) => {
                return failure.retry_after_ms.map_or(Self::Passing, Self::RateLimit);
            }
            (_, Some(400..500)) => Self::Lasting(Halt::InvalidRequest),
            (_, Some(500..)) => return Self::Passing,
            _ if !failure.is_providers() => Self::Lasting(Halt::Local),
            (code, _) if BAD_KEY.contains(&code) => Self::Lasting(Halt::BadKey),
            (code, _) if INVALID_REQUEST.contains(&code) || code.starts_with("UNSUPPORTED_") => {
                Self::Lasting(Halt::InvalidRequest)
            }
            _ => return Self::Passing,
        };
        let text = format!("{} {}", failure.code, failure.message);
        let wanted = |pattern: &String| !pattern.is_empty() && pattern::matches_at_once(pattern, &text) == Ok(true);
        if settings.retry_patterns.iter().any(wanted) { Self::Passing } else { class }
    }

    pub fn is_account(self) -> bool {
        matches!(self, Self::Lasting(Halt::BadKey | Halt::NoBalance))
    }
}

impl Failure {
    /// DSH's adapter for other providers gives the status only as the first word of its message.
    fn http_status(&self) -> Option<u16> {
        let first_word = || self.message.split([' ', ':']).next()?.parse().ok();
        self.status.or_else(|| first_word().filter(|status| self.is_providers() && (400..600).contains(status)))
    }

    /// DSH writes providers' codes in capitals; ours are in lower case.
    pub(crate) fn is_providers(&self) -> bool {
        !self.code.starts_with(|first: char| first.is_ascii_lowercase())
    }

    /// The session is gone or archived, or a hook turned the message down. Nothing failed that waiting could mend.
    pub(crate) fn is_refusal(&self) -> bool {
        self.is(Code::NoSession) || self.is(Code::TurnBlocked)
    }
}

/// How far trying has come.
pub(crate) struct Tries {
    /// Further tries made so far.
    pub made: u32,
    pub cap: u32,
    pub backoff: Millis,
    /// From [`next_fallback`].
    pub fallback: Option<usize>,
    pub can_compact: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct NextTry {
    pub delay: Millis,
    pub fallback: Option<usize>,
    pub compact: bool,
}

/// How many of the fallbacks are taken once the next is. The model that has just failed is no fallback for itself.
pub(crate) fn next_fallback(fallbacks: &[String], taken: usize, failed: Option<&str>) -> Option<usize> {
    (taken..fallbacks.len()).find(|index| Some(fallbacks[*index].trim()) != failed).map(|index| index + 1)
}

pub(crate) fn decide(class: Class, tries: &Tries) -> Result<NextTry, Halt> {
    let delay = backoff(tries.backoff, tries.made);
    let next = NextTry { delay, fallback: tries.fallback, compact: false };
    let next = match class {
        Class::Passing => next,
        // Another model has limits, a key and a balance of its own.
        Class::RateLimit(_) if tries.fallback.is_some() => next,
        Class::Lasting(_) if class.is_account() && tries.fallback.is_some() => next,
        Class::RateLimit(reset) => NextTry { delay: reset, ..next },
        Class::ContextFull if tries.can_compact => NextTry { compact: true, ..NextTry::default() },
        Class::ContextFull => return Err(Halt::ContextFull),
        Class::Lasting(halt) => return Err(halt),
    };
    if tries.made < tries.cap { Ok(next) } else { Err(Halt::UsedUp) }
}

pub(crate) fn backoff(first: Millis, made: u32) -> Millis {
    first.saturating_mul(1 << made.min(32)).min(LONGEST_BACKOFF.max(first))
}
