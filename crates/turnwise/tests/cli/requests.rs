use serde_json::json;

use crate::{
    server,
    support::{Place, id},
};

const GET: &str = "steps: { get: { kind: fetch, url: '{input.url}' } }";

#[test]
fn an_error_status_fails_the_step_and_keeps_the_reply() {
    let place = Place::new(GET);
    let run = place.run(&format!("run flow.yaml --json -i url={}/status/404", server::start()));
    let run = run.fails("404 Not Found: it went wrong").line();
    let output = &place.run(&format!("show {} --json", id(&run))).line()["visits"][0]["output"];
    assert_eq!(*output, json!({ "status": 404, "ok": false, "body": "it went\nwrong", "json": null }));
}

#[test]
fn a_reply_is_read_in_the_charset_that_it_names() {
    let run = Place::new(GET).run(&format!("run flow.yaml --json -i url={}/gbk", server::start()));
    assert_eq!(run.ok().line()["output"]["body"], "你好");
}

#[test]
fn endless_redirects_and_a_huge_reply_are_refused() {
    let (place, base) = (Place::new(GET), server::start());
    place.run(&format!("run flow.yaml -i url={base}/circle")).fails("redirected more than 20 times");
    place.run(&format!("run flow.yaml -i url={base}/huge")).fails("output-too-large");
}

#[test]
fn a_server_that_never_answers_times_out() {
    let place = Place::new("steps: { get: { kind: fetch, url: '{input.url}', timeout: 200ms } }");
    place.run(&format!("run flow.yaml -i url={}/never", server::start())).fails("timeout");
}
