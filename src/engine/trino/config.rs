//! config.properties and node.properties.

use super::{
    Node, PORT, authentication,
    container::{DATA_DIR, SHARED_SECRET_VARIABLE},
    gateway, tls, units, validation,
};
use crate::{
    api::{Cluster, Duration, Invalid, Pool, RetryPolicy, Role},
    engine::{
        environment,
        java::{MIB, PropertiesFile},
    },
};

/// The share of the heap that Trino leaves for memory it does not track.
const HEADROOM_PERCENT: u64 = 30;
const HEADROOM: &str = "memory.heap-headroom-per-node";
pub(super) const GRACE: &str = "shutdown.grace-period";
const PER_NODE: &str = "query.max-memory-per-node";

pub(super) fn node(cluster: &Cluster) -> String {
    let mut file = PropertiesFile::default();
    file.set("node.environment", environment(&cluster.id.uid));
    file.set("node.id", "${ENV:POD_NAME}");
    file.set("node.data-dir", DATA_DIR);
    file.render()
}

/// What every cluster has: its role, its memory and the retry policy.
pub(super) fn generate(node: &mut Node, heap: u64) {
    let (cluster, pool, release, file) = (node.cluster, node.pool, node.release, &mut node.config);
    file.set("coordinator", pool.role == Role::Coordinator);
    file.set("http-server.http.port", PORT);
    // It would fill the pod's disk with the nodes' chatter.
    file.set("http-server.log.enabled", false);
    file.set("discovery.uri", coordinator_url(cluster));
    file.set("internal-communication.shared-secret", format!("${{ENV:{SHARED_SECRET_VARIABLE}}}"));
    file.set(HEADROOM, megabytes(heap * HEADROOM_PERCENT / 100));
    file.set(PER_NODE, megabytes(heap / 2));
    file.set("retry-policy", format!("{:?}", cluster.retry_policy()).to_uppercase());
    if pool.role == Role::Coordinator {
        coordinator(file, cluster);
    }
    if let Some(worker_heap) = node.process.assumed_worker_heap {
        task_memory(file, heap, worker_heap);
    }
    if let Some(compress) = cluster.spec.exchange.as_ref().and_then(|exchange| exchange.compression) {
        match release {
            ..437 => file.set("exchange.compression-enabled", compress),
            _ => file.set("exchange.compression-codec", if compress { "LZ4" } else { "NONE" }),
        }
    }
}

/// Lays the user's properties over the generated ones, checks the result, and writes it.
pub(super) fn finish(node: &mut Node, heap: u64) -> Result<(), Invalid> {
    let (pool, mut file) = (node.pool, std::mem::take(&mut node.config));
    for (key, (value, map)) in &pool.properties {
        validation::check_property(&file.set_users(map, key, value)?, key, value, pool.role, node.release)?;
    }
    if node.is_coordinator() {
        refuse_open_door(node, &file)?;
        // Only now, since the gateway is no proxy that has ended TLS.
        if gateway::of(node.cluster).is_some() && file.get(tls::FORWARDED).is_none() {
            file.set(tls::FORWARDED, true);
        }
    } else {
        // With a shorter one, a worker would leave while the coordinator still sends it tasks.
        file.set(GRACE, shutdown_grace(node.cluster, pool));
        let mut given = pool.properties.iter();
        given.try_for_each(|(key, (_, map))| validation::check_login_property(&format!("{map}.{key}"), key, &file))?;
    }
    // Trino would refuse to start.
    let size = |key: &str| {
        let share = |value| units::share(value).map(|share| (share * heap as f64) as u64);
        file.get(key).and_then(|value| units::bytes(value).or(share(value))).unwrap_or(0)
    };
    let given = [PER_NODE, HEADROOM].into_iter().find_map(|key| Some((key, &pool.properties.get(key)?.1)));
    if let Some((key, map)) = given.filter(|_| size(PER_NODE).saturating_add(size(HEADROOM)) > heap) {
        let problem = format!(
            "{PER_NODE} and {HEADROOM} add up to more than the {}'s heap of {}; lower this, or raise its memory",
            pool.name,
            megabytes(heap)
        );
        return Err(Invalid::new(format!("{map}.{key}"), problem));
    }
    node.add_file("config.properties", file.render());
    Ok(())
}

/// With neither TLS nor a trusted proxy, Trino passes over its ways to log in, and lets anyone in.
fn refuse_open_door(node: &Node, file: &PropertiesFile) -> Result<(), Invalid> {
    let is = |key, values: &[&str]| file.get(key).is_some_and(|value| values.contains(&&*value.trim().to_lowercase()));
    let asks_for_login = file.get(authentication::TYPE).is_some() && !is(authentication::TYPE, &["insecure"]);
    if !asks_for_login || is(tls::HTTPS, &["true"]) || is(tls::FORWARDED, &["true", "accept"]) {
        return Ok(());
    }
    let blamed = [tls::HTTPS, tls::FORWARDED, authentication::TYPE].into_iter();
    let mut fields = blamed.filter_map(|key| Some(format!("{}.{key}", node.pool.properties.get(key)?.1)));
    Err(Invalid::new(
        fields.next().unwrap_or("spec.trino.tls".into()),
        "without TLS, Trino would let anyone in; set spec.trino.tls.secret, or spec.trino.tls.endedAtProxy",
    ))
}

pub(super) fn coordinator_url(cluster: &Cluster) -> String {
    let service = if cluster.is_canary { cluster.canary_name() } else { cluster.id.name.clone() };
    format!("http://{}:{PORT}", cluster.host(&service))
}

/// A leaving worker waits this long before it looks for tasks, and again after the last one. The
/// coordinator sends it tasks for up to 10 seconds, and for 5 more without task retries.
pub(super) fn shutdown_grace(cluster: &Cluster, pool: &Pool) -> Duration {
    let least = if cluster.retry_policy() == RetryPolicy::Task { 11 } else { 16 };
    let users = pool.properties.get(GRACE).and_then(|(value, _)| units::seconds(value));
    Duration::seconds(users.map_or(least, |seconds| (seconds.ceil() as i64).clamp(least, 86_400)))
}

fn coordinator(file: &mut PropertiesFile, cluster: &Cluster) {
    file.set("node-scheduler.include-coordinator", false);
    // Time for a new node to join Kubernetes, when a query arrives and there is no worker.
    file.set("query-manager.required-workers-max-wait", "15m");
    file.set("query.low-memory-killer.policy", "total-reservation-on-blocked-nodes");
    if cluster.retry_policy() == RetryPolicy::None {
        return;
    }
    let encrypt = cluster.spec.exchange.as_ref().and_then(|exchange| exchange.encryption);
    // Later releases renamed this property, and still take this name.
    file.set("fault-tolerant-execution.exchange-encryption-enabled", encrypt.unwrap_or(true));
    if cluster.retry_policy() == RetryPolicy::Task {
        file.set("task.low-memory-killer.policy", "total-reservation-on-blocked-nodes");
        file.set("node-scheduler.allowed-no-matching-node-period", "15m");
    }
}

/// Trino's defaults reserve 5GB for a task, so that a small worker runs one at a time.
fn task_memory(file: &mut PropertiesFile, coordinator_heap: u64, worker_heap: u64) {
    let share = |heap: u64| (heap / 100 * (100 - HEADROOM_PERCENT) / 8).clamp(16 * MIB, 5120 * MIB);
    file.set("fault-tolerant-execution-task-memory", megabytes(share(worker_heap)));
    file.set("fault-tolerant-execution-task-runtime-memory-estimation-overhead", megabytes(share(worker_heap) / 4));
    file.set("fault-tolerant-execution-coordinator-task-memory", megabytes(share(coordinator_heap)));
}

fn megabytes(bytes: u64) -> String {
    format!("{}MB", bytes / MIB)
}
