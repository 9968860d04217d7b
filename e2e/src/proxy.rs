//! An HTTP proxy on loopback, for delays and faults that a real server cannot be made to show.

use std::sync::{Arc, Mutex};

use axum::{
    Router,
    body::{Bytes, to_bytes},
    extract::Request,
    response::{IntoResponse, Response},
};
use http::{HeaderMap, Method};
use tokio::task::JoinHandle;

use crate::Result;

#[derive(Clone, Debug)]
pub struct Call {
    pub method: Method,
    /// The path and the query.
    pub target: String,
    pub headers: HeaderMap,
    pub body: Bytes,
    upstream: String,
    http: reqwest::Client,
}

impl Call {
    /// The Host header goes along unchanged, so signatures stay valid.
    pub async fn forward(self) -> Response {
        let request =
            self.http.request(self.method, self.upstream + &self.target).headers(self.headers).body(self.body);
        let forwarded = async {
            let reply = request.send().await?;
            let (status, mut headers) = (reply.status(), reply.headers().clone());
            headers.remove("transfer-encoding");
            reqwest::Result::Ok((status, headers, reply.bytes().await?).into_response())
        };
        forwarded.await.unwrap_or_else(|error| (http::StatusCode::BAD_GATEWAY, error.to_string()).into_response())
    }

    pub fn is_bulk_delete(&self) -> bool {
        self.method == Method::POST && self.target.contains("?delete")
    }
}

pub struct Proxy {
    pub url: String,
    calls: Arc<Mutex<Vec<String>>>,
    server: JoinHandle<()>,
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.server.abort();
    }
}

impl Proxy {
    pub async fn start<F>(upstream: &str, handle: impl Fn(Call) -> F + Clone + Send + Sync + 'static) -> Result<Self>
    where
        F: Future<Output = Response> + Send + 'static,
    {
        Self::listen("127.0.0.1", upstream, handle).await
    }

    /// A server that the lab's pods can reach.
    pub async fn for_pods<F>(handle: impl Fn(Call) -> F + Clone + Send + Sync + 'static) -> Result<Self>
    where
        F: Future<Output = Response> + Send + 'static,
    {
        Self::listen(crate::NODE, "", handle).await
    }

    async fn listen<F>(
        address: &str,
        upstream: &str,
        handle: impl Fn(Call) -> F + Clone + Send + Sync + 'static,
    ) -> Result<Self>
    where
        F: Future<Output = Response> + Send + 'static,
    {
        let listener = tokio::net::TcpListener::bind((address, 0)).await?;
        let url = format!("http://{}", listener.local_addr()?);
        let calls = Arc::new(Mutex::new(Vec::new()));
        let (log, upstream, http) = (calls.clone(), upstream.to_owned(), reqwest::Client::new());
        let serve = async move |request: Request| {
            let (head, body) = request.into_parts();
            let (target, body) = (head.uri.to_string(), to_bytes(body, usize::MAX).await.unwrap_or_default());
            log.lock().expect("no holder panics").push(format!("{} {target}", head.method));
            handle(Call { method: head.method, target, headers: head.headers, body, upstream, http }).await
        };
        let server = tokio::spawn(async {
            axum::serve(listener, Router::new().fallback(serve)).await.expect("it serves until dropped")
        });
        Ok(Self { url, calls, server })
    }

    /// The requests since the last look.
    pub fn take_calls(&self) -> Vec<String> {
        std::mem::take(&mut self.calls.lock().expect("no holder panics"))
    }
}
