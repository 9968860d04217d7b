//! Properties that users may not set, and those with which Trino is known not to start.

use super::{
    authentication::TYPE,
    misplaced::{self, File},
};
use crate::{
    api::{Invalid, Role},
    engine::java::{PropertiesFile, Reserved},
};

pub(super) const RESERVED: Reserved = Reserved(&[
    ("exchange.base-directories", "set the location in spec.exchange"),
    ("exchange.base-directory", "set the location in spec.exchange"),
    ("exchange-manager.name", "choose the store in spec.exchange"),
    ("exchange-manager.config-file", "use spec.exchange.properties"),
    ("exchange.s3.endpoint", "use spec.exchange.s3.endpoint"),
    ("exchange.s3.aws-access-key", "use spec.exchange.s3.credentialsSecret"),
    ("exchange.s3.aws-secret-key", "use spec.exchange.s3.credentialsSecret"),
    ("exchange.s3.iam-role", "give the role to spec.serviceAccount, so that the cleaner has it too"),
    ("exchange.gcs.json-key", "use spec.exchange.gcs.serviceAccountKey"),
    ("exchange.azure.connection-string", "use spec.exchange.azure.credentialsSecret"),
    ("exchange.azure.endpoint", "use spec.exchange.azure.account"),
    ("hdfs.config.resources", "use spec.exchange.hadoop.configMap"),
    ("retry-policy", "use spec.retry.policy"),
    ("node.environment", "remove it: it comes from metadata.uid, and tells the cleaner whose coordinator it asks"),
    ("node.id", "remove it: each pod's name is its id"),
    ("node.data-dir", "remove it: mount a volume at /data/trino in podTemplate"),
    (
        "internal-communication.shared-secret",
        "remove it: the operator generates the secret, as the Secret CLUSTER-internal",
    ),
    ("internal-communication.https.required", "use spec.trino.tls.internal"),
    ("coordinator", "remove it: spec.coordinator and spec.workers set the roles"),
    ("discovery.uri", "remove it: workers find the coordinator through the cluster's Service"),
    ("http-server.http.port", "remove it: probes, the drain and the cleaner use port 8080"),
    ("http-server.http.enabled", "remove it: probes, the drain and the cleaner use port 8080"),
    ("catalog.management", "use spec.trino.catalogManagement"),
    ("protocol.spooling.enabled", "use spec.trino.results"),
]);

/// A worker does not use these, and so refuses to start with them.
const COORDINATOR_ONLY: &[&str] = &[
    "web-ui.",
    "failure-detector.",
    "catalog.prune.",
    "catalog.store",
    "discovery-server.enabled",
    "event.max-output-stage-size",
    "scheduler.http-client.",
];
/// A node uses these only if it has a way to log in.
const LOGIN: &[&str] = &[
    "password-authenticator.config-files",
    "http-server.authentication.password.",
    "http-server.authentication.jwt.",
    "http-server.authentication.oauth2.",
    "http-server.authentication.krb5.",
];

/// The first release that is known to refuse each, and what took its place.
const DROPPED: &[(&str, u32, &str)] = &[
    ("query.max-total-memory-per-node", 434, "query.max-memory-per-node"),
    ("query.max-memory-per-task", 434, ""),
    ("task.max-memory", 434, "query.max-memory-per-node"),
    ("resources.reserved-system-memory", 434, "memory.heap-headroom-per-node"),
    ("experimental.reserved-pool-enabled", 434, ""),
    ("experimental.reserved-pool-disabled", 434, ""),
    ("query.low-memory-killer.enabled", 434, "query.low-memory-killer.policy"),
    ("query.remote-task.min-error-duration", 434, "spec.retry.workerLostAfter"),
    ("query.remote-task.max-consecutive-error-count", 434, "spec.retry.workerLostAfter"),
    ("exchange.min-error-duration", 434, "exchange.max-error-duration"),
    ("exchange.encryption-enabled", 434, "spec.exchange.encryption"),
    ("query.queue-config-file", 434, "spec.trino.resourceGroups"),
    ("query-manager.initialization-required-workers", 434, "query-manager.required-workers"),
    ("query-manager.initialization-timeout", 434, "query-manager.required-workers-max-wait"),
    ("dispatcher.forwarded-header", 434, "spec.trino.tls.endedAtProxy"),
    ("http-server.authentication.allow-forwarded-https", 434, "spec.trino.tls.endedAtProxy"),
    ("http-server.https.keystore.password", 434, "http-server.https.keystore.key"),
    ("internal-communication.jwt.enabled", 434, ""),
    ("deprecated.legacy-timestamp", 434, ""),
    ("parse-decimal-literals-as-double", 434, ""),
    ("optimizer.use-mark-distinct", 434, "optimizer.mark-distinct-strategy"),
    ("spill-order-by", 434, ""),
    ("spill-window-operator", 434, ""),
    ("fault-tolerant-execution-target-task-input-size", 434, ""),
    ("fault-tolerant-execution-target-task-split-count", 434, "fault-tolerant-execution-max-task-split-count"),
    ("node-scheduler.allocator-type", 434, ""),
    ("log.max-history", 434, "log.max-total-size"),
    ("experimental.spill-enabled", 445, "spill-enabled"),
    ("experimental.spiller-spill-path", 445, "spiller-spill-path"),
    ("query.initial-hash-partitions", 445, "query.max-hash-partition-count"),
    ("query.max-age", 445, "query.min-expire-age"),
    ("retry-attempts", 445, "spec.retry.attempts"),
    ("optimizer.optimize-mixed-distinct-aggregations", 453, "optimizer.distinct-aggregations-strategy"),
    ("query.low-memory-killer.delay", 454, ""),
    ("experimental.protocol.spooling.enabled", 469, "spec.trino.results"),
    ("optimizer.optimize-hash-generation", 476, ""),
    ("discovery-server.enabled", 479, ""),
    ("task.statistics-cpu-timer-enabled", 479, ""),
    ("enable-large-dynamic-filters", 480, ""),
];

fn starts_with_any(key: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| key.starts_with(start))
}

/// Why an entry of another installation's config.properties can be left out with nothing lost.
pub fn why_needless(key: &str, release: u32) -> Option<String> {
    let is_ours = [
        "coordinator",
        "discovery.uri",
        "node.environment",
        "node.id",
        "node.data-dir",
        "internal-communication.shared-secret",
    ]
    .contains(&key);
    let is_dropped = DROPPED.iter().any(|(name, since, _)| *name == key && release >= *since);
    (is_ours || is_dropped)
        .then(|| check_property(key, key, "", Role::Coordinator, release).err())
        .flatten()
        .map(|it| it.problem)
}

/// Refuses an entry of config.properties that cannot work on this role and release. `field` is its path.
pub fn check_property(field: &str, key: &str, value: &str, role: Role, release: u32) -> Result<(), Invalid> {
    RESERVED.refuse(field, key)?;
    let problem =
        if let Some((.., successor)) = DROPPED.iter().find(|(name, since, _)| *name == key && release >= *since) {
            let remedy = if successor.is_empty() { "remove it".into() } else { format!("use {successor}") };
            format!("Trino {release} does not have this property; {remedy}")
        } else if role == Role::Worker && starts_with_any(key, COORDINATOR_ONLY) {
            return Err(coordinator_only(field));
        } else if role == Role::Worker && key.starts_with("management.user") {
            "would take the drain's right to shut a worker down; move it to spec.coordinator.properties".into()
        } else {
            return misplaced::check(field, key, value, File::Config, release);
        };
    Err(Invalid::new(field, problem))
}

/// `config` is the whole of a worker's file.
pub(super) fn check_login_property(field: &str, key: &str, config: &PropertiesFile) -> Result<(), Invalid> {
    if starts_with_any(key, LOGIN) && config.get(TYPE).is_none() { Err(coordinator_only(field)) } else { Ok(()) }
}

fn coordinator_only(field: &str) -> Invalid {
    Invalid::new(field, "a worker does not start with this; move it to spec.coordinator.properties")
}
