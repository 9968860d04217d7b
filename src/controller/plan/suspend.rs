//! Shrinking an idle cluster to its gateway, and waking it.

use super::{POLL, Plan, Situation};
use crate::api::status::Idle;

/// The next pass acts on what this one records.
pub(super) fn plan(situation: &Situation, plan: &mut Plan) {
    let Situation { cluster, observed, now, .. } = *situation;
    let before = plan.status.idle.take();
    let Some(limit) = cluster.spec.suspend_when_idle_for else { return };
    if cluster.is_suspended {
        // A query may have reached the coordinator just as that was told to go.
        let is_needed = observed.has_demand || observed.loads.values().any(|load| load.unfinished > 0);
        plan.status.idle = before.filter(|_| !is_needed);
        plan.wake_at(now + POLL);
    } else if let Some(load) = observed.load().filter(|load| load.unfinished == 0 && !cluster.spec.stopped) {
        let submitted = load.submitted as i64;
        let since = before.filter(|idle| idle.submitted == submitted && !idle.suspended).map_or(now, |idle| idle.since);
        plan.status.idle = Some(Idle { since, submitted, suspended: now >= since + limit.0 });
        plan.wake_at(since + limit.0);
    }
}
