//! What each service takes, how often, and how it says no.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use turnwise_flow::{Json, Language, NotifyFormat};
use turnwise_machine::{Millis, Repeat};
use url::Url;

use super::message::{Message, cut};
use crate::signature::{HUB_SIGNATURE, hmac_sha256, hub_signature};

const SECOND: Millis = 1_000;
const MINUTE: Millis = 60 * SECOND;
/// WeCom's limit on a text.
const WECOM_BYTES: usize = 2_048;
/// ntfy makes an attachment of more than 4,096 bytes. Feishu and DingTalk take a body of 20 KB and Slack a text of
/// 40,000 characters, which this stays below however much of it must be escaped.
const TEXT_BYTES: usize = 4_000;

/// A message with all that it takes to lay it out.
pub struct Outgoing {
    /// The same in each try.
    pub id: String,
    pub created_at: Millis,
    pub message: Message,
    pub language: Language,
    /// Where DSH's page is, if that is known.
    pub page: Option<String>,
}

/// An HTTP POST.
pub struct Post {
    pub url: Url,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

impl Outgoing {
    fn title(&self) -> &str {
        self.message.title.in_language(self.language)
    }

    fn detail(&self) -> &str {
        self.message.detail.in_language(self.language)
    }

    fn address(&self) -> Option<String> {
        let within = self.message.run.as_ref().map(|run| format!("/run/{run}")).unwrap_or_default();
        self.page.as_ref().map(|page| format!("{page}#turnwise{within}"))
    }

    fn command(&self) -> Option<String> {
        match (&self.message.run, self.message.event) {
            (Some(run), _) => Some(format!("turnwise show {run}")),
            (None, Some(_)) => Some("turnwise triggers".to_owned()),
            (None, None) => None,
        }
    }

    /// All below the title, in at most so many bytes. The run's text is marked as a quotation, so that none of its
    /// lines can pass for ours, and it is what gets cut.
    fn body(&self, bytes: usize) -> String {
        let links = self.address().into_iter().chain(self.command()).collect::<Vec<_>>().join("\n");
        let quoted: Vec<String> = defused(self.detail()).lines().map(|line| format!("│ {line}")).collect();
        let quoted = cut(&quoted.join("\n"), bytes.saturating_sub(links.len() + 1));
        format!("{quoted}\n{links}").trim().to_owned()
    }

    fn text(&self, bytes: usize) -> String {
        let title = defused(self.title());
        format!("{title}\n{}", self.body(bytes.saturating_sub(title.len() + 1)))
    }

    fn fields(&self) -> Json {
        let Message { event, flow, run, batch, .. } = &self.message;
        let time = jiff::Timestamp::from_millisecond(self.created_at.cast_signed()).unwrap_or_default();
        json!({
            "id": self.id, "event": event.map_or(json!("test"), |event| json!(event)), "time": format!("{time:.0}"),
            "flow": flow, "run": run, "batch": batch, "title": self.title(), "detail": self.detail(),
            "url": self.address(), "command": self.command(), "text": self.text(TEXT_BYTES),
        })
    }
}

/// Text that no service reads as a mention, a tag or a link under another name. The signs that make those are
/// replaced by their full-width twins, since these services have no way to escape them.
fn defused(text: &str) -> String {
    let harmless = |sign: char| match sign {
        '<' => Some('＜'),
        '>' => Some('＞'),
        '@' => Some('＠'),
        '\n' | '\u{2028}' | '\u{2029}' => Some('\n'),
        '\t' => Some(' '),
        // These reorder the text around them.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => None,
        _ => Some(sign).filter(|sign| !sign.is_control()),
    };
    text.chars().filter_map(harmless).collect::<String>().replace("](", "］(")
}

/// A signature holds the time, so each try makes its own.
pub fn post(format: NotifyFormat, mut url: Url, key: Option<&str>, outgoing: &Outgoing, now: Millis) -> Post {
    let mut headers = Vec::new();
    let mut content_type = "application/json; charset=utf-8";
    let body = match format {
        NotifyFormat::Json => {
            let body = outgoing.fields().to_string();
            headers.push(("idempotency-key", outgoing.id.clone()));
            headers.extend(key.map(|key| (HUB_SIGNATURE, hub_signature(key, &body))));
            body
        }
        NotifyFormat::Slack => {
            let text = outgoing.text(TEXT_BYTES).replace('&', "&amp;");
            json!({ "text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false }).to_string()
        }
        NotifyFormat::Feishu => {
            // A plain `text` message has markup of its own, and the texts of a `post` have none.
            let paragraph = json!([{ "tag": "text", "text": outgoing.body(TEXT_BYTES) }]);
            let post = json!({ "zh_cn": { "title": defused(outgoing.title()), "content": [paragraph] } });
            let mut body = json!({ "msg_type": "post", "content": { "post": post } });
            if let Some(key) = key {
                let seconds = now / SECOND;
                body["timestamp"] = seconds.to_string().into();
                body["sign"] = BASE64_STANDARD.encode(hmac_sha256(&format!("{seconds}\n{key}"), "")).into();
            }
            body.to_string()
        }
        NotifyFormat::Dingtalk => {
            if let Some(key) = key {
                let sign = BASE64_STANDARD.encode(hmac_sha256(key, format!("{now}\n{key}")));
                url.query_pairs_mut().append_pair("timestamp", &now.to_string()).append_pair("sign", &sign);
            }
            json!({ "msgtype": "text", "text": { "content": outgoing.text(TEXT_BYTES) } }).to_string()
        }
        NotifyFormat::Wecom => {
            json!({ "msgtype": "text", "text": { "content": outgoing.text(WECOM_BYTES) } }).to_string()
        }
        NotifyFormat::Ntfy => {
            // Unlike a header, the query takes any script.
            url.query_pairs_mut().append_pair("title", &defused(outgoing.title()));
            if let Some(address) = outgoing.address() {
                url.query_pairs_mut().append_pair("click", &address);
            }
            headers.extend(key.map(|token| ("authorization", format!("Bearer {token}"))));
            content_type = "text/plain; charset=utf-8";
            outgoing.body(TEXT_BYTES)
        }
    };
    headers.push(("content-type", content_type.to_owned()));
    Post { url, headers, body }
}

/// How many posts a channel takes in how long a time.
pub fn rate_limits(format: NotifyFormat) -> &'static [(usize, Millis)] {
    match format {
        NotifyFormat::Json => &[],
        NotifyFormat::Slack => &[(1, SECOND)],
        NotifyFormat::Feishu => &[(5, SECOND), (100, MINUTE)],
        NotifyFormat::Dingtalk | NotifyFormat::Wecom => &[(20, MINUTE)],
        NotifyFormat::Ntfy => &[(60, 5 * MINUTE)],
    }
}

/// What the body of an answer says, whatever its status.
#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// Only the status tells.
    ByStatus,
    Refused(Repeat),
    /// It is not from the service that the format names.
    Foreign,
}

pub fn verdict(format: NotifyFormat, body: &str) -> Verdict {
    let answer: Json = serde_json::from_str(body).unwrap_or_default();
    let code = match format {
        NotifyFormat::Feishu => &answer["code"],
        NotifyFormat::Dingtalk | NotifyFormat::Wecom => &answer["errcode"],
        _ if answer["ok"] == false => return Verdict::Refused(Repeat::Never),
        _ => return Verdict::ByStatus,
    };
    // DingTalk's own example has its code as a text.
    let Some(code) = code.as_i64().or_else(|| code.as_str()?.parse().ok()) else { return Verdict::Foreign };
    Verdict::Refused(match (format, code) {
        (_, 0) => return Verdict::ByStatus,
        // The service is busy.
        (NotifyFormat::Feishu, 11_232) | (_, -1) => Repeat::AfterBackoff,
        // Too many posts, after which DingTalk takes none for ten minutes.
        (NotifyFormat::Dingtalk, 410_100 | 130_101) => Repeat::After(10 * MINUTE),
        (NotifyFormat::Wecom, 45_009) => Repeat::After(MINUTE),
        _ => Repeat::Never,
    })
}

/// The service at a host. Some answer 200 to a post in another format, and drop it.
pub fn format_at(host: &str) -> Option<NotifyFormat> {
    match host {
        "open.feishu.cn" | "open.larksuite.com" => Some(NotifyFormat::Feishu),
        "oapi.dingtalk.com" => Some(NotifyFormat::Dingtalk),
        "qyapi.weixin.qq.com" => Some(NotifyFormat::Wecom),
        _ => None,
    }
}
