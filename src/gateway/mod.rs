//! The gateway: a proxy for Trino's client protocol, which carries clients across the loss or replacement of a
//! coordinator. docs/gateway.md has its rules.
//!
//! ```text
//! clients ──> statement ──> the coordinator that directory picks; until the first rows, all state is in a ticket
//!         └─> passthrough ──> the coordinator that knows the query
//! workers ──> discovery ──> every coordinator of their generation
//! hooks ────> activity: may this coordinator go?
//! ```

mod activity;
mod auto;
mod backlog;
mod budget;
mod caller;
mod certificates;
mod coordinator;
mod directory;
mod discovery;
mod later_runs;
mod metrics;
mod page;
mod passthrough;
mod read_only;
mod server;
mod statement;
mod ticket;
mod topology;
mod transactions;
mod upstream;

use std::{net::SocketAddr, path::PathBuf, sync::Arc, time::Duration};

use axum::{
    Router,
    extract::State,
    http::StatusCode,
    routing::{any, get, post},
};
pub use read_only::is_read_only;
use server::Listener;
use tokio_util::sync::CancellationToken;
pub use topology::Source;

pub struct Settings {
    pub source: Source,
    /// What the replicas share, to seal tickets with.
    pub key: String,
    pub listen: SocketAddr,
    /// For the cluster's own pods, the operator and Prometheus.
    pub listen_internal: SocketAddr,
    /// Where to listen for TLS, and the folder with tls.crt and tls.key.
    pub tls: Option<(SocketAddr, PathBuf)>,
    /// Whether a proxy in front may say who the client is, and that it used TLS.
    pub trusts_proxy: bool,
    /// Whether reads first run without the task retries that the coordinators have.
    pub has_auto_retries: bool,
    /// How long a statement may wait for a coordinator.
    pub max_wait: Duration,
}

struct Gateway {
    settings: Settings,
    key: ticket::Key,
    auto: auto::Auto,
    directory: directory::Directory,
    upstream: upstream::Upstream,
    announcements: discovery::Announcements,
    transactions: transactions::Transactions,
    metrics: metrics::Metrics,
    budget: budget::Budget,
}

type Shared = State<Arc<Gateway>>;

/// Runs until `stop`, and then until the requests in hand are answered.
pub async fn run(settings: Settings, stop: CancellationToken) -> anyhow::Result<()> {
    let certificates =
        settings.tls.as_ref().map(|(_, folder)| certificates::Certificates::follow(folder)).transpose()?;
    let gateway = Arc::new(Gateway {
        key: ticket::Key::new(&settings.key),
        auto: auto::Auto::default(),
        directory: directory::Directory::default(),
        upstream: upstream::Upstream::new(certificates.clone()),
        announcements: discovery::Announcements::default(),
        transactions: transactions::Transactions::default(),
        metrics: metrics::Metrics::default(),
        budget: budget::Budget::default(),
        settings,
    });
    tokio::spawn(topology::follow(gateway.clone()));

    let clients = Router::new()
        .route("/v1/statement", post(statement::submit).fallback(passthrough::forward))
        .route(&format!("{}{{ticket}}", ticket::PATH), any(statement::poll))
        .fallback(passthrough::forward)
        .layer(axum::middleware::from_fn_with_state(backlog::Backlog::default(), backlog::bound))
        .layer(axum::middleware::map_response_with_state(gateway.clone(), metrics::count))
        .with_state(gateway.clone());
    let ready = async |State(gateway): Shared| match gateway.directory.is_ready() {
        true => StatusCode::OK,
        false => StatusCode::SERVICE_UNAVAILABLE,
    };
    let insiders = Router::new()
        .route("/healthz", get(async || StatusCode::OK))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics::text))
        .route("/discovery/{generation}/{*path}", any(discovery::relay))
        .route("/activity/{coordinator}", get(activity::of_this_replica))
        .route("/release/{coordinator}", get(activity::release))
        .route("/demand", get(activity::demand))
        .with_state(gateway.clone());

    let settings = &gateway.settings;
    let for_clients = |address, tls| Listener { address, tls, routes: clients.clone(), max_age: Duration::MAX };
    // Each announcement then picks its replica anew, so every replica knows every worker, and a lost one costs none.
    let max_age = Duration::from_secs(2);
    let mut listeners = vec![
        for_clients(settings.listen, None),
        Listener { address: settings.listen_internal, tls: None, routes: insiders, max_age },
    ];
    let tls = settings.tls.as_ref().zip(certificates);
    listeners.extend(tls.map(|((address, _), own)| for_clients(*address, Some(own.acceptor()))));
    futures::future::try_join_all(listeners.into_iter().map(|listener| server::serve(listener, &gateway.budget, &stop)))
        .await
        .map(drop)
}

fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}
