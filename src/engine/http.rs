//! Requests to an engine. Each has a time limit, and follows no redirect.

use std::{io::BufReader, time::Duration};

use axum::body::Bytes;
use futures::{Stream, TryStreamExt};
use reqwest::{Certificate, Method, RequestBuilder, Response, StatusCode};
use serde::de::DeserializeOwned;
use tokio_util::io::{StreamReader, SyncIoBridge};
use url::Url;

use super::EngineError;

#[derive(Clone)]
pub struct Client(reqwest::Client);

impl Client {
    /// With no `authorities`, https is not to be used.
    pub fn new(timeout: Duration, authorities: Option<Vec<Certificate>>) -> Result<Self, reqwest::Error> {
        let builder =
            reqwest::Client::builder().timeout(timeout).no_proxy().redirect(reqwest::redirect::Policy::none());
        let builder = match authorities {
            Some(extra) => builder.tls_certs_merge(extra),
            None => builder.tls_certs_only([]),
        };
        builder.build().map(Self)
    }

    pub async fn get<T: DeserializeOwned + Send + 'static>(&self, base: &Url, path: &str) -> Result<T, EngineError> {
        fetch(base, self.request(Method::GET, base, path)).await
    }

    pub(super) fn request(&self, method: Method, base: &Url, path: &str) -> RequestBuilder {
        self.0.request(method, format!("{}/{path}", base.as_str().trim_end_matches('/')))
    }
}

fn unreachable(url: &Url, error: reqwest::Error) -> EngineError {
    EngineError(format!("{url} did not answer: {}", anyhow::Error::from(error).root_cause()))
}

pub(super) async fn send(url: &Url, request: RequestBuilder) -> Result<Response, EngineError> {
    expect_login(url, attempt(url, request).await?)
}

/// Fails only if there is no response.
pub(super) async fn attempt(url: &Url, request: RequestBuilder) -> Result<Response, EngineError> {
    request.send().await.map_err(|error| unreachable(url, error))
}

pub(super) fn expect_login(url: &Url, response: Response) -> Result<Response, EngineError> {
    match response.status() {
        StatusCode::UNAUTHORIZED => {
            Err(EngineError(format!("{url} refused the login (401); check the user, password or token")))
        }
        _ => Ok(response),
    }
}

fn expect_ok(url: &Url, response: &Response) -> Result<(), EngineError> {
    match response.status() {
        StatusCode::OK => Ok(()),
        status => Err(EngineError(format!("{url} answered {status} to {}", response.url().path()))),
    }
}

/// The body of a 200.
pub(super) async fn text(url: &Url, response: Response) -> Result<String, EngineError> {
    expect_ok(url, &response)?;
    response.text().await.map_err(|error| unreachable(url, error))
}

/// Parses a body as it arrives. The reply about one query can be larger than a Job's memory.
pub async fn parse_stream<T: DeserializeOwned + Send + 'static>(
    body: impl Stream<Item = Result<Bytes, impl std::error::Error + Send + Sync + 'static>> + Send + Unpin + 'static,
) -> serde_json::Result<T> {
    let body = SyncIoBridge::new(StreamReader::new(body.map_err(std::io::Error::other)));
    let parsed = tokio::task::spawn_blocking(|| serde_json::from_reader(BufReader::new(body))).await;
    parsed.unwrap_or_else(|error| Err(serde_json::Error::io(error.into())))
}

pub(super) async fn json<T: DeserializeOwned + Send + 'static>(
    url: &Url,
    response: Response,
) -> Result<T, EngineError> {
    expect_ok(url, &response)?;
    match parse_stream(response.bytes_stream()).await {
        Ok(parsed) => Ok(parsed),
        Err(error) if error.is_io() => Err(EngineError(format!("{url} did not finish its answer"))),
        _ => Err(EngineError(format!("{url} did not answer as the engine does"))),
    }
}

pub(super) async fn fetch<T: DeserializeOwned + Send + 'static>(
    url: &Url,
    request: RequestBuilder,
) -> Result<T, EngineError> {
    json(url, send(url, request).await?).await
}
