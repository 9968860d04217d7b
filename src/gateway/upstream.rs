//! Requests to coordinators, and to the gateway's other replicas.

use std::{error::Error, io::ErrorKind, net::SocketAddr, sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes},
    http::{HeaderMap, Method, Request, Uri},
    response::Response,
};
use http_body_util::Full;
use hyper_rustls::{DefaultServerNameResolver, HttpsConnector, ResolveServerName};
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use super::{
    Gateway,
    caller::{Caller, HOP_BY_HOP, INTERNAL_TOKEN},
    certificates::Certificates,
    coordinator::Coordinator,
    server::{HEAD_BYTES, HEADERS},
};
use crate::api::{TRINO_TLS_PORT, pattern};

const CONNECT: Duration = Duration::from_secs(2);

pub struct Upstream(Client<HttpsConnector<HttpConnector>, Full<Bytes>>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// Nothing listens there, so whichever process did has ended.
    Refused,
    /// It may be slow, frozen or cut off.
    NoAnswer,
}

/// One request, to any server.
#[derive(Clone)]
pub struct Call {
    pub method: Method,
    pub target: String,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// Until the head of the response.
    pub patience: Duration,
}

impl Call {
    pub fn get(target: impl Into<String>, patience: Duration) -> Self {
        Self { method: Method::GET, target: target.into(), headers: HeaderMap::new(), body: Bytes::new(), patience }
    }

    /// The request as the client made it.
    pub fn of(caller: &Caller, patience: Duration) -> Self {
        let (method, target) = (caller.method.clone(), caller.target.clone());
        Self { method, target, headers: caller.headers.clone(), body: caller.body.clone(), patience }
    }
}

impl Upstream {
    pub fn new(certificates: Option<Arc<Certificates>>) -> Self {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT));
        // This ends a download from a node that has gone silent.
        tcp.set_keepalive(Some(Duration::from_secs(30)));
        tcp.set_keepalive_interval(Some(Duration::from_secs(10)));
        let mut builder = Client::builder(TokioExecutor::new());
        builder.pool_timer(TokioTimer::new()).pool_idle_timeout(Duration::from_secs(20));
        builder.http1_max_headers(HEADERS).http1_max_buf_size(HEAD_BYTES);
        let tls = Certificates::client_config(certificates.clone());
        // With internal TLS, a coordinator has a second certificate, and picks by the name that it is asked for.
        let name = move |uri: &Uri| match certificates.as_ref().and_then(|own| own.name()) {
            Some(name) => Ok(name),
            None => DefaultServerNameResolver::default().resolve(uri),
        };
        Self(builder.build(HttpsConnector::new(tcp, tls, false, Arc::new(name))))
    }

    pub async fn send(&self, address: SocketAddr, is_tls: bool, call: Call) -> Result<Response, Failure> {
        let uri = format!("{}://{address}{}", if is_tls { "https" } else { "http" }, call.target);
        let request = Request::builder().method(call.method).uri(uri).body(Full::new(call.body));
        let mut request = request.map_err(|_| Failure::NoAnswer)?;
        *request.headers_mut() = call.headers;
        match timeout(call.patience, self.0.request(request)).await {
            Ok(Ok(mut response)) => {
                HOP_BY_HOP.iter().for_each(|name| drop(response.headers_mut().remove(*name)));
                Ok(response.map(Body::new))
            }
            Ok(Err(error)) => {
                let mut causes = std::iter::successors(error.source(), |cause| (*cause).source());
                let kind = causes.find_map(|cause| cause.downcast_ref::<std::io::Error>()).map(std::io::Error::kind);
                tracing::debug!(%address, ?error, "no answer");
                Err(if kind == Some(ErrorKind::ConnectionRefused) { Failure::Refused } else { Failure::NoAnswer })
            }
            Err(_) => Err(Failure::NoAnswer),
        }
    }

    pub async fn json<T: DeserializeOwned>(&self, address: SocketAddr, target: &str) -> Result<T, Failure> {
        let body = self.send(address, false, Call::get(target, CONNECT)).await?.into_body();
        let body = timeout(CONNECT, axum::body::to_bytes(body, HEAD_BYTES)).await.ok().and_then(Result::ok);
        body.and_then(|body| serde_json::from_slice(&body).ok()).ok_or(Failure::NoAnswer)
    }
}

impl Gateway {
    /// Makes a call for a client. It has TLS if the client had, since Trino asks for a login only then.
    pub(super) async fn call(&self, to: &Coordinator, caller: &Caller, mut call: Call) -> Result<Response, Failure> {
        // Without the nodes' token, Trino itself refuses its internal endpoints. A sweep by hand may log in with it.
        if call.method != Method::GET || !pattern!(r"^/v1/query(/\w+)?(\?|$)").is_match(&call.target) {
            call.headers.remove(INTERNAL_TOKEN);
        }
        // A coordinator from before the gateway may refuse this header.
        if to.has_generation() || self.settings.trusts_proxy {
            let address = caller.origin.address.to_string().parse().expect("an address is a header's value");
            call.headers.entry("x-forwarded-for").or_insert(address);
        }
        let mut address = to.address;
        if caller.origin.is_tls {
            address.set_port(TRINO_TLS_PORT);
        }
        self.upstream.send(address, caller.origin.is_tls, call).await
    }
}
