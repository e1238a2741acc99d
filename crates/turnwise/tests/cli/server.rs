use std::{collections::HashMap, net::TcpListener, thread};

use axum::{
    Json, Router,
    extract::{Path, Query},
    http::{HeaderMap, Method, StatusCode, Uri},
    routing::any,
};
use serde_json::json;

type Fields = Query<HashMap<String, String>>;

/// `{"n":1}`
const GZIPPED: &[u8] =
    b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\xab\x56\xca\x53\xb2\x32\xac\x05\x00\x7e\x3b\x4b\xd4\x07\x00\x00\x00";

/// Gives the URL of a server for `fetch` steps. Any path that is not listed echoes the request.
pub fn start() -> String {
    let status = |code| StatusCode::from_u16(code).unwrap();
    let echo = async |method: Method, uri: Uri, Query(query): Fields, headers: HeaderMap, body: String| {
        let headers: HashMap<_, _> =
            headers.iter().map(|(name, value)| (name.as_str(), String::from_utf8_lossy(value.as_bytes()))).collect();
        Json(
            json!({ "method": method.as_str(), "uri": uri.to_string(), "query": query, "headers": headers, "body": body }),
        )
    };
    let routes = Router::new()
        .route("/status/{code}", any(async move |Path(code)| (status(code), "it went\nwrong")))
        .route(
            "/redirect/{code}",
            any(async move |Path(code), Query(query): Fields| (status(code), [("location", query["to"].clone())])),
        )
        .route("/circle", any(async || (StatusCode::FOUND, [("location", "/circle")])))
        .route("/gbk", any(async || ([("content-type", "text/plain; charset=GBK")], b"\xc4\xe3\xba\xc3")))
        .route("/gzip", any(async || ([("content-encoding", "gzip")], GZIPPED)))
        .route("/gzip-cut", any(async || ([("content-encoding", "gzip")], &GZIPPED[..15])))
        .route("/bytes", any(async || b"\xc4\xe3\xba\xc3"))
        .route("/busy", any(async || (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "3600")])))
        .route(
            "/reflect",
            any(async |Query(query): Fields| [("x-seen", query["text"].clone()), ("set-cookie", "id=1".into())]),
        )
        .route("/huge", any(async || vec![b'x'; 31 << 20]))
        .route("/never", any(std::future::pending::<()>))
        .fallback(echo);
    serve(routes)
}

/// Serves on a loopback port for the rest of the process, and gives its URL.
pub fn serve(routes: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    thread::spawn(move || {
        runtime.block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), routes).await })
    });
    url
}
