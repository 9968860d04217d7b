//! Accepting connections, within bounds, and stopping without dropping a request.

use std::{
    net::SocketAddr,
    pin::pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    Router,
    http::{HeaderValue, Request, StatusCode, header::CONNECTION},
    response::IntoResponse,
};
use hyper::{body::Incoming, service::service_fn};
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::conn::auto,
};
use tokio::{
    sync::Semaphore,
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;
use tokio_util::{either::Either, io::InspectReader, sync::CancellationToken};
use tower::ServiceExt;

use super::{
    budget::{Budget, Share},
    caller::Origin,
    lock,
};

/// Trino's own limit. Clients send one header for each session property and prepared statement.
pub const HEAD_BYTES: usize = 2 << 20;
pub const HEADERS: usize = 1000;
const CONNECTIONS: u32 = 10_000;
/// As long as Trino keeps an idle connection. It also bounds a client that stops reading, or sends half a request.
const IDLE: Duration = Duration::from_secs(200);
const HANDSHAKE: Duration = Duration::from_secs(10);
/// How long connections may still arrive after Kubernetes has said to stop.
const LAME_DUCK: Duration = Duration::from_secs(6);
const LAST_REQUESTS: Duration = Duration::from_secs(50);

pub struct Listener {
    pub address: SocketAddr,
    pub tls: Option<TlsAcceptor>,
    pub routes: Router,
    /// After this long, a connection takes no further request.
    pub max_age: Duration,
}

pub async fn serve(
    Listener { address, tls, routes, max_age }: Listener,
    budget: &Budget,
    stop: &CancellationToken,
) -> anyhow::Result<()> {
    let (listener, closing) = (crate::net::listen(address).await?, CancellationToken::new());
    let places = Arc::new(Semaphore::new(CONNECTIONS as usize));
    // Newer workers speak HTTP/2 without asking.
    let mut http = auto::Builder::new(TokioExecutor::new());
    http.http1().timer(TokioTimer::new()).header_read_timeout(IDLE).max_headers(HEADERS).max_buf_size(HEAD_BYTES);
    http.http2().timer(TokioTimer::new()).keep_alive_interval(IDLE).max_concurrent_streams(16);
    let http = Arc::new(http);
    let accept = async {
        loop {
            let Ok((stream, peer)) = listener.accept().await else {
                // It has run out of file descriptors.
                sleep(Duration::from_millis(100)).await;
                continue;
            };
            let _ = (stream.set_nodelay(true), socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(IDLE)));
            let origin = Origin { address: peer.ip().to_canonical(), is_tls: tls.is_some() };
            let place = places.clone().try_acquire_owned().ok();
            let (routes, stop) = (place.as_ref().map(|_| routes.clone()), stop.clone());
            let head = Arc::new(Head {
                share: Mutex::new(Some(budget.share())),
                budget: budget.clone(),
                has_no_room: CancellationToken::new(),
            });
            let own_head = head.clone();
            let answer =
                service_fn(move |request| answer(request, origin, routes.clone(), own_head.clone(), stop.clone()));
            let (http, tls, closing) = (http.clone(), tls.clone(), closing.clone());
            tokio::spawn(async move {
                timeout(if place.is_some() { IDLE } else { HANDSHAKE }, stream.readable()).await.ok()?.ok()?;
                let stream = match tls {
                    Some(tls) => Either::Left(Box::new(timeout(HANDSHAKE, tls.accept(stream)).await.ok()?.ok()?)),
                    None => Either::Right(stream),
                };
                let has_no_room = head.has_no_room.clone();
                let stream = InspectReader::new(stream, move |read| head.count(read.len()));
                let mut connection = pin!(http.serve_connection(TokioIo::new(stream), answer));
                let age = if place.is_some() { max_age } else { HANDSHAKE };
                let served = has_no_room.run_until_cancelled(&mut connection);
                if let Ok(Some(ended)) = timeout(age, closing.run_until_cancelled(served)).await {
                    return ended?.ok();
                }
                connection.as_mut().graceful_shutdown();
                timeout(LAST_REQUESTS, connection).await.ok()?.ok()
            });
        }
    };
    tokio::select! {
        () = accept => {}
        () = async { stop.cancelled().await; sleep(LAME_DUCK).await } => {}
    }
    drop(listener);
    closing.cancel();
    drop(timeout(LAST_REQUESTS, places.acquire_many(CONNECTIONS)).await);
    Ok(())
}

/// The head of a connection's next request, which hyper buffers before any route sees it.
struct Head {
    /// `None` while a request is being answered.
    share: Mutex<Option<Share>>,
    budget: Budget,
    has_no_room: CancellationToken,
}

impl Head {
    fn count(&self, bytes: usize) {
        if lock(&self.share).as_mut().is_some_and(|share| !share.grow(bytes)) {
            tracing::warn!("closed a connection, since too many requests with large headers are under way");
            self.has_no_room.cancel();
        }
    }
}

/// There are no `routes` for a connection past the limit.
async fn answer(
    mut request: Request<Incoming>,
    origin: Origin,
    routes: Option<Router>,
    head: Arc<Head>,
    stop: CancellationToken,
) -> Result<axum::response::Response, std::convert::Infallible> {
    let Some(routes) = routes else {
        let full = format!("the gateway has {CONNECTIONS} connections; raise spec.gateway.replicas\n");
        return Ok((StatusCode::SERVICE_UNAVAILABLE, [(CONNECTION, "close")], full).into_response());
    };
    request.extensions_mut().insert(origin);
    let share = lock(&head.share).take();
    let mut response = routes.oneshot(request).await?;
    *lock(&head.share) = Some(head.budget.share());
    // Busy clients move to another replica between two requests, where a close cannot cross one.
    // And a connection would keep the buffer of a large head.
    if stop.is_cancelled() || share.is_some_and(|share| share.is_large()) {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    Ok(response)
}
