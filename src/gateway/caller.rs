//! A client's request, read within bounds, and rid of what a client may not claim.

use std::{net::IpAddr, sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes},
    extract::{FromRequest, Request},
    http::{HeaderMap, HeaderName, Method, StatusCode, header::HOST},
    response::{IntoResponse, Response},
};
use futures::StreamExt;

use super::{Gateway, budget::Share};
use crate::api::pattern;

/// Twice what Trino's million characters can take.
const ONE_BODY: usize = 8 << 20;
const BODY_TIME: Duration = Duration::from_secs(30);
pub const INTERNAL_TOKEN: &str = "x-trino-internal-bearer";
/// These are about one connection.
pub const HOP_BY_HOP: [&str; 7] =
    ["connection", "expect", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"];

#[derive(Clone, Copy)]
pub struct Origin {
    pub address: IpAddr,
    pub is_tls: bool,
}

pub struct Caller {
    pub origin: Origin,
    pub method: Method,
    /// The path and the query.
    pub target: String,
    pub headers: HeaderMap,
    pub body: Bytes,
    _share: Share,
}

fn is_from_proxy(name: &str) -> bool {
    ["forwarded", "x-proxied-https"].contains(&name) || name.starts_with("x-forwarded-") || name.starts_with("proxy-")
}

impl FromRequest<Arc<Gateway>> for Caller {
    type Rejection = Response;

    async fn from_request(request: Request, gateway: &Arc<Gateway>) -> Result<Self, Response> {
        let (mut head, body) = request.into_parts();
        let is_dropped = |name: &&HeaderName| {
            let name = name.as_str();
            name == "content-length"
                || HOP_BY_HOP.contains(&name)
                || is_from_proxy(name) && !gateway.settings.trusts_proxy
        };
        for name in head.headers.keys().filter(is_dropped).cloned().collect::<Vec<_>>() {
            head.headers.remove(name);
        }
        // HTTP/2 has the host in the URI.
        if let Some(host) = head.uri.authority().and_then(|host| host.as_str().parse().ok()) {
            head.headers.insert(HOST, host);
        }
        let slow = (StatusCode::REQUEST_TIMEOUT, "the request's body took too long\n");
        let read = tokio::time::timeout(BODY_TIME, read(body, gateway)).await.unwrap_or(Err(slow));
        let (body, _share) = read.map_err(IntoResponse::into_response)?;
        let origin = head.extensions.remove().expect("the server adds it");
        let target = head.uri.path_and_query().map_or("/", |target| target.as_str()).into();
        Ok(Self { origin, method: head.method, target, headers: head.headers, body, _share })
    }
}

async fn read(body: Body, gateway: &Gateway) -> Result<(Bytes, Share), (StatusCode, &'static str)> {
    let too_large = (StatusCode::PAYLOAD_TOO_LARGE, "a statement may take 8 MiB at most; shorten it\n");
    let no_room = (StatusCode::SERVICE_UNAVAILABLE, "the gateway holds too many large statements; try again\n");
    if hyper::body::Body::size_hint(&body).lower() > ONE_BODY as u64 {
        return Err(too_large);
    }
    let (mut chunks, mut all, mut share) = (body.into_data_stream(), Vec::new(), gateway.budget.share());
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|_| (StatusCode::BAD_REQUEST, "the request's body ended early\n"))?;
        if all.len() + chunk.len() > ONE_BODY {
            return Err(too_large);
        }
        if !share.grow(chunk.len()) {
            return Err(no_room);
        }
        all.extend(chunk);
    }
    Ok((all.into(), share))
}

pub fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

impl Caller {
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    /// The start of URLs by which this client reaches the gateway, worked out as Trino does.
    pub fn base_url(&self) -> String {
        let first = |name| text(&self.headers, name)?.split(',').next().map(str::trim);
        let forwarded = |key: &str| {
            let mut pairs = pattern!(r#"(\w+)="?([^";]*)"#).captures_iter(first("forwarded")?);
            pairs.find(|pair| pair[1].eq_ignore_ascii_case(key))?.get(2).map(|value| value.as_str())
        };
        let own_scheme = if self.origin.is_tls { "https" } else { "http" };
        let scheme = forwarded("proto").or(first("x-forwarded-proto")).unwrap_or(own_scheme);
        let host = forwarded("host").or(first("x-forwarded-host")).or(first(HOST.as_str())).unwrap_or_default();
        let port = first("x-forwarded-port").filter(|_| !pattern!(r":\d+$").is_match(host));
        let port = port.map(|port| format!(":{port}")).unwrap_or_default();
        format!("{scheme}://{host}{port}{}", first("x-forwarded-prefix").unwrap_or_default().trim_end_matches('/'))
    }
}
