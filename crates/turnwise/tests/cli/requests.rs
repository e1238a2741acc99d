use std::{
    fs,
    io::{self, Read, Write},
    net::{TcpListener, TcpStream},
    os::unix::fs::symlink,
    thread,
};

use serde_json::json;

use crate::{
    server,
    support::{Place, eventually, id},
};

const GET: &str = "steps: { get: { kind: fetch, url: '{input.url}' } }";

#[test]
fn an_error_status_fails_the_step_and_keeps_the_reply() {
    let place = Place::new(GET);
    let run = place.run(&format!("run flow.yaml --json -i url={}/status/404", server::start()));
    let run = run.fails("404 Not Found: it went wrong").line();
    let output = &place.run(&format!("show {} --json", id(&run))).line()["visits"][0]["output"];
    let kept = ["status", "ok", "body", "json"].map(|key| &output[key]);
    assert_eq!(json!(kept), json!([404, false, "it went\nwrong", null]));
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

fn fetching(url: &str, fields: &str) -> Place {
    Place::new(&format!("steps: {{ get: {{ kind: fetch, url: '{url}', {fields} }} }}"))
}

#[test]
fn a_compressed_reply_is_decompressed_and_one_that_is_not_text_fails() {
    let base = server::start();
    let run = |path: &str, fields| fetching(&format!("{base}/{path}"), fields).run("run flow.yaml --json");
    assert_eq!(run("gzip", "").ok().line()["output"]["json"], json!({ "n": 1 }));
    run("gzip-cut", "").fails("fetch-failed");
    run("bytes", "any_status: true").fails("`save_to`").fails("`encoding`");
    assert_eq!(run("bytes", "encoding: gbk").ok().line()["output"]["body"], "你好");
}

#[test]
fn a_reply_is_saved_whole_or_not_at_all() {
    let place = fetching(&format!("{}/{{input.from}}", server::start()), "save_to: 'out/{input.to}'");
    let output = &place.run("run flow.yaml --json -i from=bytes -i to=a.bin").ok().line()["output"];
    assert_eq!(fs::read(output["path"].as_str().unwrap()).unwrap(), b"\xc4\xe3\xba\xc3");
    place.run("run flow.yaml -i from=gzip-cut -i to=a.bin").fails("fetch-failed");
    place.run("run flow.yaml -i from=busy -i to=a.bin").fails("429");
    assert_eq!(fs::read(place.path("out/a.bin")).unwrap().len(), 4);
    assert_eq!(fs::read_dir(place.path("out")).unwrap().count(), 1);

    let outside = tempfile::tempdir().unwrap();
    symlink(outside.path(), place.path("out/folder")).unwrap();
    symlink(outside.path().join("file"), place.path("out/file")).unwrap();
    place.run("run flow.yaml -i from=bytes -i to=folder/a").fails("save-failed");
    place.run("run flow.yaml -i from=bytes -i to=../a").fails("would change the folder");
    place.run("run flow.yaml -i from=huge -i to=file").ok();
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
}

#[test]
fn only_a_request_that_may_succeed_is_repeated_and_no_sooner_than_the_server_says() {
    let base = server::start();
    let retry = "method: POST, retry: { attempts: 3, backoff: 1ms }";
    let visit = |place: &Place, run: &str| place.run(&format!("show {run} --json")).line()["visits"][0].clone();
    for (status, repeats) in [(401, 0), (404, 0), (429, 2), (503, 2)] {
        let place = fetching(&format!("{base}/status/{status}"), retry);
        let run = id(&place.run("run flow.yaml --json").fails("http-status").line());
        assert_eq!(visit(&place, &run)["attempts"].as_array().map_or(0, Vec::len), repeats, "{status}");
    }
    let place = fetching(&format!("{base}/busy"), retry);
    let _started = place.start("run flow.yaml");
    let run = eventually("the run", || place.run("runs --json").lines().first().map(id));
    let waiting = eventually("the wait", || Some(visit(&place, &run)).filter(|visit| visit["hold"].is_object()));
    let waited = waiting["hold"]["at"].as_u64().unwrap() - waiting["attempts"][0]["endedAt"].as_u64().unwrap();
    assert_eq!(waited, 3_600_000);
}

#[test]
fn the_headers_of_a_reply_show_no_secret_and_no_cookie() {
    let mut place = fetching(&format!("{}/reflect?text=a-{{secret.A}}", server::start()), "");
    place.env.push(("TURNWISE_SECRET_A", "sesame".into()));
    let headers = &place.run("run flow.yaml --json").ok().line()["output"]["headers"];
    assert_eq!([&headers["x-seen"], &headers["set-cookie"]], ["a-***", "***"]);
}

#[test]
fn a_post_needs_no_body_and_plain_http_no_certificates() {
    let mut place = fetching(&server::start(), "method: POST");
    place.env.extend(["SSL_CERT_FILE", "SSL_CERT_DIR"].map(|name| (name, "/nowhere".into())));
    assert_eq!(place.run("run flow.yaml --json").ok().line()["output"]["json"]["headers"]["content-length"], "0");
}

#[test]
fn a_proxy_gets_every_request_but_those_to_this_computer() {
    let (mut place, own) = (Place::new(GET), server::start());
    place.env.push(("http_proxy", server::start()));
    // A proxy is given the whole URL, and a server only its path.
    let asked = |url: &str| {
        place.run(&format!("run flow.yaml --json -i url={url}")).ok().line()["output"]["json"]["uri"].take()
    };
    assert_eq!(asked("http://far.invalid/a"), "http://far.invalid/a");
    assert_eq!(asked(&format!("{own}/a")), "/a");
    assert_eq!(asked(&format!("http://far.invalid/redirect/302?to={own}/b")), "/b");
}

#[test]
fn a_socks_proxy_carries_a_request() {
    let (proxy, behind) = (TcpListener::bind("127.0.0.1:0").unwrap(), server::start());
    let mut place = fetching("http://far.invalid/gzip", "");
    place.env.push(("all_proxy", format!("socks5h://{}", proxy.local_addr().unwrap())));
    thread::spawn(move || {
        let (mut client, _) = proxy.accept()?;
        // It asks for no password, and then says that it has connected.
        for answer in [&[5, 0][..], &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]] {
            assert!(client.read(&mut [0; 64])? > 0);
            client.write_all(answer)?;
        }
        let mut server = TcpStream::connect(behind.trim_start_matches("http://"))?;
        let (mut from, mut to) = (client.try_clone()?, server.try_clone()?);
        thread::spawn(move || io::copy(&mut from, &mut to));
        io::copy(&mut server, &mut client)
    });
    assert_eq!(place.run("run flow.yaml --json").ok().line()["output"]["json"], json!({ "n": 1 }));
}
