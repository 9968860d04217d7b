//! The gateway's metrics.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use axum::{
    extract::State,
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use prometheus_client::{
    encoding::text::encode,
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};
use strum::IntoEnumIterator;

use super::{Shared, auto::Move, lock, page::Cause};

pub struct Metrics {
    registry: Registry,
    requests: Family<[(&'static str, u16); 1], Counter>,
    failures: Family<[(&'static str, &'static str); 1], Counter>,
    moves: Family<[(&'static str, &'static str); 1], Counter>,
    pub resubmissions: Counter,
    waiting: Gauge,
    last_wait: Mutex<Option<Instant>>,
}

impl Default for Metrics {
    fn default() -> Self {
        let (requests, failures) = (Family::default(), Family::<_, Counter>::default());
        let (moves, resubmissions, waiting) = (Family::<_, Counter>::default(), Counter::default(), Gauge::default());
        // A rate needs the zero before the first failure.
        Cause::iter().for_each(|cause| drop(failures.get_or_create(&[("cause", cause.into())])));
        Move::iter().for_each(|cause| drop(moves.get_or_create(&[("cause", cause.into())])));
        let mut registry = Registry::with_prefix("querycluster_gateway");
        registry.register("requests", "Requests of clients, by status", requests.clone());
        registry.register("failures", "Queries that the gateway had to fail", failures.clone());
        registry.register(
            "resubmissions",
            "Reads submitted again, after their coordinator was lost",
            resubmissions.clone(),
        );
        registry.register("moves", "Reads that began without spooling, and moved to task retries", moves.clone());
        registry.register("waiting_queries", "Statements that wait for a coordinator", waiting.clone());
        Self { registry, requests, failures, moves, resubmissions, waiting, last_wait: Mutex::default() }
    }
}

/// Counts one waiting statement until it is dropped.
pub struct Waiting<'a>(&'a Metrics);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.waiting.dec();
        *lock(&self.0.last_wait) = Some(Instant::now());
    }
}

impl Metrics {
    pub fn count_failure(&self, cause: Cause) {
        self.failures.get_or_create(&[("cause", cause.into())]).inc();
    }

    pub fn count_move(&self, cause: Move) {
        self.moves.get_or_create(&[("cause", cause.into())]).inc();
    }

    pub fn wait(&self) -> Waiting<'_> {
        self.waiting.inc();
        Waiting(self)
    }

    /// A waiting client may be between two polls.
    pub fn has_waiting(&self) -> bool {
        self.waiting.get() > 0 || lock(&self.last_wait).is_some_and(|time| time.elapsed() < Duration::from_secs(10))
    }
}

pub async fn count(State(gateway): Shared, response: Response) -> Response {
    gateway.metrics.requests.get_or_create(&[("status", response.status().as_u16())]).inc();
    response
}

pub async fn text(State(gateway): Shared) -> impl IntoResponse {
    let mut text = String::new();
    encode(&mut text, &gateway.metrics.registry).expect("a String takes any write");
    ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
}
