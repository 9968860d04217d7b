//! Retries, and how soon a worker counts as lost. docs/failure-modes.md gives the reasons for the timings.

use super::{Node, container::DATA_DIR, units};
use crate::api::{Cluster, Duration, Invalid, RetryPolicy};

/// How often the coordinator looks at its workers. No property changes it.
const NODE_POLL: Duration = Duration::seconds(5);
/// From this release on, that poll alone finds dead workers. Before it, heartbeats do.
const WITHOUT_HEARTBEATS: u32 = 477;
/// A stall or a cut that is shorter than this fails no task.
const PASSING_FAULT: Duration = Duration::seconds(9);
pub(super) const LONG_POLL: &str = "task.status-refresh-max-wait";

pub(super) fn add(node: &mut Node) -> Result<(), Invalid> {
    let policy = node.cluster.retry_policy();
    if policy == RetryPolicy::None {
        return Ok(());
    }
    if policy == RetryPolicy::Query {
        // Even a retry that has finished waits this long for the first attempt's exchange with a lost worker.
        node.config.set("exchange.max-error-duration", worker_lost_after(node.cluster));
    }
    if node.is_coordinator() {
        retries(node)?;
        failure_detection(node)?;
    }
    // A dead worker looks idle, so retries that come before the poll are drawn to it.
    if policy == RetryPolicy::Task && worker_lost_after(node.cluster) < NODE_POLL {
        drop_at_first_poll(node);
    }
    Ok(())
}

/// A false alarm costs one task under the Task policy, but the whole query under Query.
fn worker_lost_after(cluster: &Cluster) -> Duration {
    let seconds = if cluster.retry_policy() == RetryPolicy::Task { 1 } else { 10 };
    cluster.spec.retry.worker_lost_after.unwrap_or(Duration::seconds(seconds))
}

fn retries(node: &mut Node) -> Result<(), Invalid> {
    let (retry, file) = (&node.cluster.spec.retry, &mut node.config);
    let (attempts_key, attempts, initial, longest) = match node.cluster.retry_policy() {
        // These add up to more than the 130 s for which Trino's own retries wait for a source.
        RetryPolicy::Task => ("task-retry-attempts-per-task", 30, Duration::millis(50), Duration::seconds(6)),
        _ => ("query-retry-attempts", 10, Duration::seconds(5), Duration::seconds(30)),
    };
    let initial = retry.initial_delay.unwrap_or(initial.min(retry.max_delay.unwrap_or(initial)));
    let longest = retry.max_delay.unwrap_or(longest.max(initial));
    if longest < initial {
        return Err(Invalid::new(
            "spec.retry.maxDelay",
            format!("is below initialDelay; raise it to {initial} or more"),
        ));
    }
    file.set(attempts_key, retry.attempts.unwrap_or(attempts));
    file.set("retry-initial-delay", initial);
    file.set("retry-max-delay", longest);
    file.set("retry-delay-scale-factor", retry.delay_factor.unwrap_or(2.0));
    Ok(())
}

fn failure_detection(node: &mut Node) -> Result<(), Invalid> {
    let (lost_after, file) = (worker_lost_after(node.cluster), &mut node.config);
    if lost_after < Duration::seconds(1) {
        return Err(Invalid::new("spec.retry.workerLostAfter", "must be at least 1s, which is Trino's limit"));
    }
    file.set("query.remote-task.max-error-duration", lost_after);
    // It takes three errors in a row to lose a worker. A dead one resets its connections, and new ones soon fail.
    let connect = Duration(lost_after.0 / 2).min(Duration::seconds(5));
    // One that stalls or is cut off keeps them open, so it gives no error until a request times out.
    let request = Duration(lost_after.0 * 3 / 2).clamp(PASSING_FAULT, Duration::seconds(20));
    // A healthy worker holds each request for its status open this long.
    let long_poll = node.pool.properties.get(LONG_POLL).and_then(|(value, _)| units::seconds(value)).unwrap_or(1.0);
    let status = request.max(Duration::seconds(long_poll.ceil().min(86_400.0) as i64 + 2));
    let mut clients = vec![("scheduler", connect, status), ("node-manager", connect, request)];
    if node.release < WITHOUT_HEARTBEATS && node.cluster.retry_policy() == RetryPolicy::Task {
        // Missed heartbeats count against a worker for minutes, so a fault that loses no task must miss none.
        let patience = Duration(request.0 * 2);
        clients.push(("failure-detector", patience, patience));
    }
    for (client, connect, request) in clients {
        file.set(&format!("{client}.http-client.connect-timeout"), connect);
        file.set(&format!("{client}.http-client.request-timeout"), request);
    }
    Ok(())
}

fn drop_at_first_poll(node: &mut Node) {
    if !node.is_coordinator() {
        // A restarted Trino opens its port long before it serves, which hides the death from the poll.
        let (started, seconds) = (format!("{DATA_DIR}/started"), NODE_POLL.0.as_secs());
        node.before_start(&format!("if [[ -e {started} ]]; then sleep {seconds}; fi\ntouch {started}\n"));
    } else if node.release < WITHOUT_HEARTBEATS {
        // Three misses among the last minute's 300 heartbeats.
        node.config.set("failure-detector.heartbeat-interval", Duration::millis(200));
        node.config.set("failure-detector.threshold", 0.008);
    } else {
        // The poll waits for no answer, and so acts on that of the poll before. Only a blocking connect fails in time.
        node.config.set("node-manager.http-client.use-blocking-connect", true);
        // Each unreachable worker now holds up the poll for this long.
        node.config.set("node-manager.http-client.connect-timeout", Duration::millis(100));
    }
}
