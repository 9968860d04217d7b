//! Prometheus metrics. Those of a cluster are read off its status at each scrape, so they go when it does.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use super::{Stored, execute::Error};
use crate::api::status::{ConditionType, Reason, Status};

type ByCluster<M> = Family<[(&'static str, String); 2], M>;

pub struct Metrics {
    reconciles: Family<[(&'static str, &'static str); 1], Counter>,
    duration: Histogram,
}

/// A name, its help, and its value for a cluster that has one.
type Reading = (&'static str, &'static str, fn(&Status) -> Option<i64>);

const GAUGES: &[Reading] = &[
    ("cluster_ready", "Whether it is Ready, or holds a rollout while it serves", |status| {
        let ready = status.condition(ConditionType::Ready).filter(|ready| !ready.is(Reason::Paused))?;
        Some((ready.holds() || ready.is(Reason::RolloutHeld)).into())
    }),
    ("cluster_available", "Whether it serves queries, unless it is stopped or paused", |status| {
        let at_rest = [Reason::Stopped, Reason::Paused].map(|reason| status.conditions.iter().any(|it| it.is(reason)));
        Some(status.condition(ConditionType::Available).filter(|_| at_rest == [false; 2])?.holds().into())
    }),
    ("cluster_stalled", "Whether it needs an edit of its spec", |status| {
        Some(status.condition(ConditionType::Stalled)?.holds().into())
    }),
    ("spool_bytes", "What the last sweep left in the spool", |status| {
        Some(status.cleaner.last_sweep.as_ref()?.files?.spool_left().bytes as i64)
    }),
    ("sweep_failures", "How many sweeps in a row have failed", |status| Some(status.cleaner.failures.into())),
    ("last_successful_sweep_timestamp_seconds", "When the last sweep without errors ended", |status| {
        status.cleaner.last_successful_time.map(Timestamp::as_second)
    }),
    ("next_sweep_timestamp_seconds", "When the next sweep is due", |status| {
        status.cleaner.next_sweep_time.map(Timestamp::as_second)
    }),
];

impl Default for Metrics {
    fn default() -> Self {
        let metrics =
            Self { reconciles: Family::default(), duration: Histogram::new(exponential_buckets(0.002, 3.0, 10)) };
        // A rate needs the zero before the first error.
        ["ok", "stale", "error"]
            .into_iter()
            .for_each(|result| drop(metrics.reconciles.get_or_create(&[("result", result)])));
        metrics
    }
}

impl Metrics {
    pub fn count_pass(&self, error: Option<&Error>, took: Duration) {
        let result = match error {
            None => "ok",
            Some(Error::Stale) => "stale",
            Some(_) => "error",
        };
        self.reconciles.get_or_create(&[("result", result)]).inc();
        self.duration.observe(took.as_secs_f64());
    }

    pub fn text(&self, leads: bool, clusters: impl Iterator<Item = Arc<Stored>>) -> String {
        let mut registry = Registry::with_prefix("querycluster");
        let (leader, freed) = (Gauge::<i64>::default(), ByCluster::<Counter>::default());
        let gauges: Vec<_> = GAUGES.iter().map(|_| ByCluster::<Gauge>::default()).collect();
        leader.set(leads.into());
        for cluster in clusters {
            let id = cluster.identity();
            let labels = [("namespace", id.namespace), ("name", id.name)];
            freed.get_or_create(&labels).inc_by(cluster.status.cleaner.total_freed.bytes);
            for (gauge, (.., read)) in gauges.iter().zip(GAUGES) {
                read(&cluster.status).map(|value| gauge.get_or_create(&labels).set(value));
            }
        }
        registry.register("leader", "Whether this replica holds the Lease", leader);
        registry.register("reconciles", "Passes over a cluster", self.reconciles.clone());
        registry.register("reconcile_duration_seconds", "How long a pass takes", self.duration.clone());
        registry.register("spool_freed_bytes", "What all sweeps together have deleted", freed);
        for (gauge, (name, help, _)) in gauges.into_iter().zip(GAUGES) {
            registry.register(*name, *help, gauge);
        }
        let mut text = String::new();
        encode(&mut text, &registry).expect("a String takes any write");
        text
    }
}
