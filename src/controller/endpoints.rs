//! The operator's own health, and its metrics, over HTTP.

use std::{net::SocketAddr, sync::Arc};

use axum::{
    Router,
    extract::State,
    http::{StatusCode, header::CONTENT_TYPE},
    routing::get,
};
use futures::FutureExt;

use super::Operator;

type Shared = State<Arc<Operator>>;

pub async fn serve(address: SocketAddr, operator: Arc<Operator>) -> anyhow::Result<()> {
    let metrics = async |State(operator): Shared| {
        let text = operator.metrics.text(operator.leadership.is_held(), operator.clusters());
        ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
    };
    let routes = Router::new()
        .route("/healthz", get(async || StatusCode::OK))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics));
    let listener = crate::net::listen(address).await?;
    tokio::spawn(axum::serve(listener, routes.with_state(operator)).into_future());
    Ok(())
}

/// A leader is ready once every watch has made its first listing, of which the clusters' is the last.
async fn ready(State(operator): Shared) -> StatusCode {
    let has_listed =
        operator.stores.iter().all(|store| matches!(store.wait_until_ready().now_or_never(), Some(Ok(()))));
    if has_listed || operator.leadership.is_standby() { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }
}
