//! The operator's own health.

use std::net::SocketAddr;

use anyhow::Context;
use axum::{Router, http::StatusCode, routing::get};
use futures::FutureExt;
use kube::runtime::reflector::Store;

use super::Stored;

/// Ready means that every watch has made its first listing, of which the clusters' is the last.
pub async fn serve(address: SocketAddr, clusters: Store<Stored>) -> anyhow::Result<()> {
    let ready = async move || match clusters.wait_until_ready().now_or_never() {
        Some(Ok(())) => StatusCode::OK,
        _ => StatusCode::SERVICE_UNAVAILABLE,
    };
    let routes = Router::new().route("/healthz", get(async || StatusCode::OK)).route("/readyz", get(ready));
    let listener =
        tokio::net::TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(())
}
