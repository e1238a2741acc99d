use std::{error::Error, iter::successors};

use encoding_rs::{Encoding, UTF_8};
use reqwest::{
    Client, Method, Response, StatusCode, Url,
    header::{self, HeaderMap, HeaderName, HeaderValue},
    redirect::Policy,
};
use serde_json::json;
use tokio::{select, sync::OnceCell, task::spawn_blocking};
use turnwise_flow::{Fault, Json, Request, limits};

use super::{Finished, MAX_BYTES, cancelled, secrets::Secrets, too_large};

const MAX_REDIRECTS: usize = 20;

pub async fn fetch(request: &Request, cancel: impl Future<Output = ()>) -> Finished {
    let mut secrets = Secrets::from_environment();
    let exchange = async {
        let response = send(request, &mut secrets).await?;
        receive(response, &secrets).await
    };
    let finished = select! {
        biased;
        () = cancel => Err(cancelled("the request")),
        finished = exchange => finished,
    };
    finished.unwrap_or_else(|fault| secrets.fault(&fault.code, fault.message).into())
}

/// Built on first use, and off the engine's thread, since it reads the system's certificates.
async fn client() -> Result<&'static Client, Fault> {
    static CLIENT: OnceCell<Client> = OnceCell::const_new();
    let build = || {
        #[allow(deprecated, reason = "ring builds on every platform with only a C compiler")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let builder = Client::builder().user_agent(concat!("turnwise/", env!("CARGO_PKG_VERSION")));
        // A time-out for idle connections would wake an idle engine for good.
        builder.redirect(Policy::none()).pool_idle_timeout(None).pool_max_idle_per_host(16).build()
    };
    let built = async || spawn_blocking(build).await.map_err(|error| failed(&error))?.map_err(|error| failed(&error));
    CLIENT.get_or_try_init(built).await
}

fn failed(error: &dyn Error) -> Fault {
    let causes: Vec<_> = successors(Some(error), |error| (*error).source()).map(ToString::to_string).collect();
    Fault::new("fetch-failed", causes.join(": "))
}

/// Redirects are followed here, because the client cannot know which parts of a request hold secrets.
async fn send(request: &Request, secrets: &mut Secrets<'_>) -> Result<Response, Fault> {
    let mut method = Method::from_bytes(request.method.as_bytes()).map_err(|error| failed(&error))?;
    let url = Url::parse(&secrets.reveal(&request.url)?).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url =
        url.ok_or_else(|| Fault::new("invalid-url", format!("`{}` is not an http or https URL", request.url)))?;
    let mut body = request.body.as_ref().map(|body| secrets.reveal(body)).transpose()?;
    let body_is_secret = request.body.as_ref().is_some_and(|body| !body.secrets().is_empty());
    let mut headers = HeaderMap::new();
    let mut private = vec![header::AUTHORIZATION, header::COOKIE, header::PROXY_AUTHORIZATION, header::HOST];
    for (name, value) in &request.headers {
        let name = HeaderName::try_from(name).map_err(|error| failed(&error))?;
        private.extend((!value.secrets().is_empty()).then(|| name.clone()));
        headers
            .append(name, HeaderValue::from_bytes(secrets.reveal(value)?.as_bytes()).map_err(|error| failed(&error))?);
    }

    for _ in 0..=MAX_REDIRECTS {
        let mut builder = client().await?.request(method.clone(), url.clone()).headers(headers.clone());
        if let Some(body) = &body {
            builder = builder.body(body.clone());
        }
        let response = builder.send().await.map_err(|error| {
            let cause = failed(&error.without_url()).message;
            Fault::new("fetch-failed", format!("{} {:.200}: {cause}", request.method, request.url.to_string()))
        })?;
        let status = response.status().as_u16();
        let location = response.headers().get(header::LOCATION).filter(|_| matches!(status, 301..=303 | 307 | 308));
        let Some(next) = location.and_then(|to| url.join(&String::from_utf8_lossy(to.as_bytes())).ok()) else {
            return Ok(response);
        };
        if (status == 303 && method != Method::HEAD) || (status < 303 && method == Method::POST) {
            (method, body) = (Method::GET, None);
            headers.remove(header::CONTENT_TYPE);
            headers.remove(header::CONTENT_LENGTH);
        }
        if next.origin() != url.origin() {
            if (body_is_secret && body.is_some()) || secrets.occur_in(next[url::Position::BeforePath..].as_bytes()) {
                let to = next.origin().ascii_serialization();
                return Err(Fault::new("redirect-refused", format!("a redirect would carry a secret to {to}")));
            }
            for name in &private {
                headers.remove(name);
            }
        }
        url = next;
    }
    Err(Fault::new("redirect-refused", format!("the request was redirected more than {MAX_REDIRECTS} times")))
}

async fn receive(mut response: Response, secrets: &Secrets<'_>) -> Result<Finished, Fault> {
    let status = response.status();
    let mut output = json!({ "status": status.as_u16(), "ok": status.is_success() });
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| failed(&error.without_url()))? {
        if bytes.len() + chunk.len() > MAX_BYTES {
            let fault = too_large("the server sent", "download it to a file with a command");
            return Ok(Finished { output: Some(output), ..fault.into() });
        }
        bytes.extend_from_slice(&chunk);
    }
    let body = secrets.mask(charset(response.headers()).unwrap_or(UTF_8).decode(&bytes).0.as_bytes());
    let json: Json = turnwise_flow::number::read_json(&body).unwrap_or_default();
    let unfit = limits::check_value("the reply's JSON", &json).err();
    let json = if unfit.is_none() { json } else { Json::Null };
    let fault = refusal(status, &body).or(unfit);
    output["body"] = body.into();
    output["json"] = json;
    Ok(Finished { output: Some(output), fault, ..Finished::default() })
}

fn charset(headers: &HeaderMap) -> Option<&'static Encoding> {
    let content_type: mime::Mime = headers.get(header::CONTENT_TYPE)?.to_str().ok()?.parse().ok()?;
    Encoding::for_label(content_type.get_param(mime::CHARSET)?.as_str().as_bytes())
}

fn refusal(status: StatusCode, body: &str) -> Option<Fault> {
    (status.as_u16() >= 400).then(|| {
        let start = &body[..body.floor_char_boundary(300)];
        let words = start.split_whitespace().collect::<Vec<_>>().join(" ");
        let (colon, more) = (if words.is_empty() { "" } else { ": " }, if start.len() < body.len() { "…" } else { "" });
        Fault::new("http-status", format!("the server answered {status}{colon}{words}{more}"))
    })
}
