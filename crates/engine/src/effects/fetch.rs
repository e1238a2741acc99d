use reqwest::{
    Method, Response, Url,
    header::{self, HeaderMap, HeaderName, HeaderValue},
};
use tokio::select;
use turnwise_flow::{Code, Fault, Request, words};
use turnwise_machine::{Finished, Repeat};

use super::{
    client::{client_for, failed},
    download::Download,
    faults::cancelled,
    reply::receive,
    secrets::Secrets,
};

const MAX_REDIRECTS: usize = 20;

pub async fn fetch(request: &Request, cancel: impl Future<Output = ()>) -> Finished {
    let mut secrets = Secrets::from_environment();
    let exchange = async {
        // First, so that no request is made whose reply could not be kept.
        let download = request.save_to.as_ref().map(Download::begin).transpose()?;
        let response = send(request, &mut secrets).await?;
        Ok::<_, Fault>(receive(request, response, download, &secrets).await)
    };
    let finished = select! {
        biased;
        () = cancel => return cancelled(words!(http.cancelled)).into(),
        finished = exchange => finished,
    };
    finished.unwrap_or_else(|fault| {
        let repeat = if fault.is(Code::FetchFailed) { Repeat::AfterBackoff } else { Repeat::Never };
        Finished { repeat, ..secrets.fault(&fault.code, fault.message).into() }
    })
}

/// Redirects are followed here, because the client cannot know which parts of a request hold secrets.
async fn send(request: &Request, secrets: &mut Secrets<'_>) -> Result<Response, Fault> {
    let mut method = Method::from_bytes(request.method.as_bytes()).map_err(|error| failed(&error))?;
    let url = Url::parse(&secrets.reveal(&request.url)?).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url =
        url.ok_or_else(|| Fault::new("invalid-url", words!(http.not_a_url, text = request.url.to_string())))?;
    let mut body = request.body.as_ref().map(|body| secrets.reveal(body)).transpose()?;
    let body_is_secret = request.body.as_ref().is_some_and(|body| !body.secrets().is_empty());
    let mut headers = HeaderMap::new();
    let mut private = vec![header::AUTHORIZATION, header::COOKIE, header::PROXY_AUTHORIZATION, header::HOST];
    for (name, value) in &request.headers {
        let name = HeaderName::try_from(name).map_err(|error| failed(&error))?;
        if !value.secrets().is_empty() {
            private.push(name.clone());
        }
        headers
            .append(name, HeaderValue::from_bytes(secrets.reveal(value)?.as_bytes()).map_err(|error| failed(&error))?);
    }

    for _ in 0..=MAX_REDIRECTS {
        let mut builder = client_for(&url).await?.request(method.clone(), url.clone()).headers(headers.clone());
        if let Some(body) = body.as_ref().filter(|body| !body.is_empty()) {
            builder = builder.body(body.clone());
        } else if matches!(method, Method::POST | Method::PUT | Method::PATCH) {
            // Many servers refuse these without a length.
            builder = builder.headers([(header::CONTENT_LENGTH, HeaderValue::from(0))].into_iter().collect());
        }
        let response = builder.send().await.map_err(|error| {
            let cause = failed(&error.without_url()).message;
            Fault::new(
                "fetch-failed",
                words!(
                    http.no_answer,
                    method = request.method,
                    url = format!("{:.200}", request.url.to_string()),
                    cause
                ),
            )
        })?;
        let status = response.status().as_u16();
        let location = response.headers().get(header::LOCATION).filter(|_| matches!(status, 301..=303 | 307 | 308));
        let Some(next) = location.and_then(|to| url.join(&String::from_utf8_lossy(to.as_bytes())).ok()) else {
            return Ok(response);
        };
        if (status == 303 && method != Method::HEAD) || (status < 303 && method == Method::POST) {
            method = Method::GET;
            body = None;
            headers.remove(header::CONTENT_TYPE);
            headers.remove(header::CONTENT_LENGTH);
        }
        if next.origin() != url.origin() {
            if (body_is_secret && body.is_some()) || secrets.occur_in(next[url::Position::BeforePath..].as_bytes()) {
                let to = next.origin().ascii_serialization();
                return Err(Fault::new("redirect-refused", words!(http.redirect_with_secret, to)));
            }
            for name in &private {
                headers.remove(name);
            }
        }
        url = next;
    }
    Err(Fault::new("redirect-refused", words!(http.too_many_redirects, max_redirects = MAX_REDIRECTS)))
}
