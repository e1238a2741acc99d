use proptest::prelude::*;
use serde_json::json;
use turnwise_flow::{Fault, Fetch, Json, Request, Sealed};

use crate::{awkward_text, cases, from, scope};

fn resolve(fetch: Json, input: Json) -> Result<Request, Fault> {
    from::<Fetch>(fetch).resolve(&scope(input))
}

proptest! {
    #![proptest_config(cases(100))]

    #[test]
    fn any_value_or_secret_comes_back(text in awkward_text(), secret: bool) {
        let hole = if secret { "{secret.K}" } else { "{input.v}" };
        let input = json!({ "base": "http://localhost:1/api", "v": text });
        let reveal = |sealed: &Sealed| sealed.reveal(&|_| secret.then(|| text.clone())).unwrap();
        let url = format!("{{input.base}}/x{hole}?q={hole}&end=1");
        let as_text = format!(r#"{{"whole":{hole},"part":"\"{hole}"}}"#);
        for body in [json!({ "whole": hole, "part": format!("\"{hole}") }), json!(as_text)] {
            let request = resolve(json!({ "url": url, "body": body }), input.clone()).unwrap();
            let sent: Json = serde_json::from_str(&reveal(&request.body.unwrap())).unwrap();
            prop_assert_eq!(sent, json!({ "whole": text, "part": format!("\"{text}") }));
            prop_assert_eq!(json!([request.method, request.headers]), json!(["POST", [["content-type", "application/json"]]]));
            let url = url::Url::parse(&reveal(&request.url)).unwrap();
            prop_assert_eq!(percent_encoding::percent_decode_str(url.path()).decode_utf8().unwrap(), format!("/api/x{text}"));
            prop_assert_eq!(json!(url.query_pairs().collect::<Vec<_>>()), json!([["q", text], ["end", "1"]]));
        }
        for body in [json!({ "q": hole }), json!(format!("q={hole}"))] {
            let form = json!({ "url": url, "body": body, "headers": { "Content-Type": "application/x-www-form-urlencoded" } });
            let sent = reveal(&resolve(form, input.clone()).unwrap().body.unwrap());
            prop_assert_eq!(json!(url::form_urlencoded::parse(sent.as_bytes()).collect::<Vec<_>>()), json!([["q", text]]));
        }
    }
}

#[test]
fn a_lone_placeholder_keeps_its_type() {
    let request = resolve(
        json!({ "url": "http://a", "body": { "n": "{input.n}" }, "headers": { "x-n": 7 } }),
        json!({ "n": [1] }),
    )
    .unwrap();
    assert_eq!(request.body.unwrap().to_string(), r#"{"n":[1]}"#);
    assert_eq!(request.headers[0].1.to_string(), "7");
}

#[test]
fn a_value_cannot_add_a_header_or_leave_its_place_in_the_url() {
    let header = json!({ "url": "http://a", "headers": { "x": "{input.v}", "y": "{secret.K}" } });
    assert_eq!(resolve(header.clone(), json!({ "v": "a\r\nb: c" })).unwrap_err().code, "invalid-value");
    let fault =
        resolve(header, json!({ "v": "a" })).unwrap().headers[1].1.reveal(&|_| Some("hidden\n".into())).unwrap_err();
    assert!(!fault.message.contains("hidden"));

    let url = |written: &str, value: &str| {
        resolve(json!({ "url": written }), json!({ "v": value })).map(|request| request.url.to_string())
    };
    assert_eq!(url("http://{input.v}/x", "localhost:80").unwrap(), "http://localhost:80/x");
    assert_eq!(url("http://a{input.v}/x", "@b/").unwrap_err().code, "invalid-url");
    assert_eq!(url("http://a/users/{input.v}/keys", "..").unwrap_err().code, "invalid-value");
    assert_eq!(url("{input.v}", "file:///x").unwrap_err().code, "invalid-url");
}
