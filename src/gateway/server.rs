//! Accepting connections, within bounds, and stopping without dropping a request.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use axum::{
    Router,
    http::{HeaderValue, Request, StatusCode, header::CONNECTION},
    response::IntoResponse,
};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
};
use tokio::{
    sync::Semaphore,
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;
use tokio_util::{either::Either, sync::CancellationToken};
use tower::ServiceExt;

use super::caller::Origin;

/// Trino's own limit. Clients send one header for each session property and prepared statement.
pub const HEAD_BYTES: usize = 2 << 20;
pub const HEADERS: usize = 1000;
const CONNECTIONS: usize = 10_000;
/// As long as Trino keeps an idle connection. It also bounds a client that stops reading, or sends half a request.
const IDLE: Duration = Duration::from_secs(200);
const HANDSHAKE: Duration = Duration::from_secs(10);
/// How long connections may still arrive after Kubernetes has said to stop.
const LAME_DUCK: Duration = Duration::from_secs(6);
const LAST_REQUESTS: Duration = Duration::from_secs(50);

pub async fn serve(
    address: SocketAddr,
    tls: Option<TlsAcceptor>,
    routes: Router,
    stop: &CancellationToken,
) -> anyhow::Result<()> {
    let (listener, open) = (crate::net::listen(address).await?, GracefulShutdown::new());
    let places = Arc::new(Semaphore::new(CONNECTIONS));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(IDLE).max_headers(HEADERS).max_buf_size(HEAD_BYTES);
    let accept = async {
        loop {
            let Ok((stream, peer)) = listener.accept().await else {
                // It has run out of file descriptors.
                sleep(Duration::from_millis(100)).await;
                continue;
            };
            let _ = (stream.set_nodelay(true), socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(IDLE)));
            let origin = Origin { address: peer.ip().to_canonical(), is_tls: tls.is_some() };
            let (place, watcher) = (places.clone().try_acquire_owned().ok(), open.watcher());
            let (http, tls, routes, stop) = (http.clone(), tls.clone(), routes.clone(), stop.clone());
            let has_place = place.is_some();
            let answer = move |request| answer(request, origin, has_place.then(|| routes.clone()), stop.clone());
            tokio::spawn(async move {
                let stream = match tls {
                    Some(tls) => Either::Left(Box::new(timeout(HANDSHAKE, tls.accept(stream)).await.ok()?.ok()?)),
                    None => Either::Right(stream),
                };
                let connection = watcher.watch(http.serve_connection(TokioIo::new(stream), service_fn(answer)));
                let patience = if place.is_some() { Duration::MAX } else { HANDSHAKE };
                timeout(patience, connection).await.ok()?.ok()
            });
        }
    };
    tokio::select! {
        () = accept => {}
        () = async { stop.cancelled().await; sleep(LAME_DUCK).await } => {}
    }
    drop(listener);
    let _ = timeout(LAST_REQUESTS, open.shutdown()).await;
    Ok(())
}

/// There are no `routes` for a connection past the limit.
async fn answer(
    mut request: Request<Incoming>,
    origin: Origin,
    routes: Option<Router>,
    stop: CancellationToken,
) -> Result<axum::response::Response, std::convert::Infallible> {
    let Some(routes) = routes else {
        let full = format!("the gateway has {CONNECTIONS} connections; raise spec.gateway.replicas\n");
        return Ok((StatusCode::SERVICE_UNAVAILABLE, [(CONNECTION, "close")], full).into_response());
    };
    request.extensions_mut().insert(origin);
    let mut response = routes.oneshot(request).await?;
    // Busy clients move to another replica between two requests, where a close cannot cross one.
    if stop.is_cancelled() {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    Ok(response)
}
