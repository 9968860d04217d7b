//! A bound on the memory that replies take while their clients have not read them.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use axum::{
    body::{Body, Bytes},
    extract::{Request, State},
    http::StatusCode,
    middleware::Next,
    response::{IntoResponse, Response},
};
use http_body_util::BodyExt;
use hyper::body::Body as _;

const ALL: usize = 64 << 20;
/// The kernel takes a reply of this size at once, so it never waits here.
const SMALL: u64 = 16 << 10;

/// In bytes.
#[derive(Clone, Default)]
pub struct Backlog(Arc<AtomicUsize>);

/// Marks a reply for which the gateway has read ahead. Trino no longer has its first page.
#[derive(Clone)]
pub struct Unrepeatable;

/// Part of a reply, which counts until it has been written.
struct Unsent(Bytes, Backlog);

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Unsent {
    fn drop(&mut self) {
        self.1.0.fetch_sub(self.0.len(), Relaxed);
    }
}

/// Trino keeps a page until the next is asked for, so a client can ask for a refused one again.
pub async fn bound(State(backlog): State<Backlog>, request: Request, next: Next) -> Response {
    let may_repeat = request.method().is_safe();
    let response = next.run(request).await;
    if response.body().size_hint().upper().is_some_and(|size| size <= SMALL) {
        return response;
    }
    if may_repeat && response.extensions().get::<Unrepeatable>().is_none() && backlog.0.load(Relaxed) > ALL {
        let why = "too many clients are slow to read their results; try again, or raise spec.gateway.replicas\n";
        return (StatusCode::SERVICE_UNAVAILABLE, why).into_response();
    }
    let count = move |data: Bytes| {
        backlog.0.fetch_add(data.len(), Relaxed);
        Bytes::from_owner(Unsent(data, backlog.clone()))
    };
    response.map(|body| Body::new(body.map_frame(move |frame| frame.map_data(&count))))
}
