//! How many workers the load calls for.

use jiff::Timestamp;

use super::{POLL, Plan, Situation};
use crate::{
    api::{Autoscaling, Duration, RetryPolicy, status::Scale},
    engine::Load,
    resources::Kind,
};

/// Tasks must wait this long before the pool grows. A burst of short queries is over by then, and the coordinator has
/// found a worker that has just become ready.
const SHORTAGE: Duration = Duration::seconds(15);

/// The autoscaler's count for the default workers, if it is on. It goes to status, and never to the spec.
pub(super) fn workers(situation: &Situation, plan: &mut Plan) -> Option<i32> {
    let Situation { stored, cluster, observed, now, .. } = *situation;
    plan.status.autoscaling =
        cluster.spec.workers.autoscaling.as_ref().filter(|_| !cluster.spec.stopped).map(|settings| {
            // Turning the autoscaler on starts from the workers that there are.
            let live = observed.child(Kind::Deployment, &cluster.name_of(cluster.default_workers()));
            let replicas = live.map_or(0, |live| live.replicas());
            let before = stored.status.autoscaling.clone().unwrap_or(Scale { replicas, ..Scale::default() });
            let is_complete = live.is_some_and(|live| live.count("readyReplicas") >= before.replicas);
            let has_task_retries = cluster.retry_policy() == RetryPolicy::Task;
            let load = observed.load().map(|load| Load { tasks: load.tasks.filter(|_| has_task_retries), ..load });
            step(settings, &before, load, is_complete, now)
        });
    let replicas = plan.status.autoscaling.as_ref()?.replicas;
    if observed.coordinator().is_some() {
        plan.wake_at(now + POLL);
    }
    Some(replicas)
}

/// Up at once; down only to the most that was needed throughout `scaleDownAfter`.
/// `is_complete` says that all the workers which were asked for are ready.
fn step(settings: &Autoscaling, before: &Scale, load: Option<Load>, is_complete: bool, now: Timestamp) -> Scale {
    let bound = |replicas: i32| replicas.min(settings.max_replicas).max(settings.min_replicas);
    let current = bound(before.replicas);
    let Some(load) = load else { return Scale { replicas: current, ..Scale::default() } };

    let submitted = load.submitted as i64;
    let came_and_went = before.submitted.is_some_and(|earlier| earlier != submitted);
    let is_in_use = load.unfinished > 0 || came_and_went;
    let queries = load.unfinished.saturating_sub(load.held_back).max(is_in_use.into());
    let is_short = load.tasks.is_some_and(|tasks| tasks.waiting > 0);
    let shortage_since = (is_short && is_complete).then(|| before.shortage_since.unwrap_or(now));
    let for_tasks = load.tasks.map(|tasks| match shortage_since {
        // Enough for the waiting tasks, if they are like those that run.
        Some(since) if now >= since + SHORTAGE.0 => {
            current + (tasks.waiting as f64 * f64::from(current) / tasks.placed.max(1) as f64).ceil() as i32
        }
        _ if is_short => current,
        // One task can fill a worker, and a short read places none. So each of either keeps a worker.
        _ => current.min(queries.max(tasks.placed) as i32),
    });
    let needed = bound(match (settings.workers_per_query, for_tasks) {
        (None, Some(for_tasks)) => for_tasks.max(is_in_use.into()),
        (each, for_tasks) => ((queries as f64 * each.unwrap_or(1.0)).ceil() as i32).max(for_tasks.unwrap_or(0)),
    });
    let (since, peak) = (before.surplus_since.unwrap_or(now), before.peak.max(needed));
    let steady = Scale {
        submitted: (load.unfinished == 0).then_some(submitted),
        shortage_since: shortage_since.filter(|_| needed <= current),
        ..Scale::default()
    };
    if needed >= current {
        Scale { replicas: needed, ..steady }
    } else if now >= since + settings.scale_down_after.unwrap_or(Duration::seconds(600)).0 {
        Scale { replicas: bound(peak), ..steady }
    } else {
        Scale { replicas: current, surplus_since: Some(since), peak, ..steady }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each look is a second, the unfinished queries, and the count of all that were submitted.
    fn replicas_after(looks: &[(i64, Option<(u64, u64)>)]) -> Vec<i32> {
        let settings = Autoscaling {
            min_replicas: 0,
            max_replicas: 4,
            workers_per_query: Some(0.5),
            scale_down_after: Some(Duration::seconds(60)),
        };
        let mut scale = Scale::default();
        let mut look = |(second, load): &(i64, Option<(u64, u64)>)| {
            let load = load.map(|(unfinished, submitted)| Load { unfinished, submitted, ..Load::default() });
            scale = step(&settings, &scale, load, true, Timestamp::from_second(*second).unwrap());
            scale.replicas
        };
        looks.iter().map(&mut look).collect()
    }

    /// Each look is a second, the running queries, their placed and their waiting tasks, and whether all workers are ready.
    fn replicas_by_work(workers_per_query: Option<f64>, looks: &[(i64, u64, u64, u64, bool)]) -> Vec<i32> {
        let settings = Autoscaling { min_replicas: 0, max_replicas: 20, workers_per_query, scale_down_after: None };
        let mut scale = Scale::default();
        let mut look = |&(second, running, placed, waiting, is_complete): &(i64, u64, u64, u64, bool)| {
            let (held_back, tasks) = (running * 100, Some(crate::engine::Tasks { placed, waiting }));
            let load = Load { unfinished: running + held_back, held_back, tasks, ..Load::default() };
            scale = step(&settings, &scale, Some(load), is_complete, Timestamp::from_second(second).unwrap());
            scale.replicas
        };
        looks.iter().map(&mut look).collect()
    }

    #[test]
    fn grows_for_tasks_that_go_on_waiting_once_the_last_workers_have_come() {
        let looks = [
            (0, 1, 0, 0, true),
            (10, 1, 8, 20, true),
            (25, 1, 8, 20, true),
            (27, 1, 8, 20, false),
            (300, 1, 32, 8, true),
            (315, 1, 32, 8, true),
            (320, 1, 3, 0, true),
            (920, 1, 1, 0, true),
            (922, 0, 0, 0, true),
            (1522, 0, 0, 0, true),
        ];
        assert_eq!(replicas_by_work(None, &looks), [1, 1, 4, 4, 4, 5, 5, 3, 3, 0]);
    }

    #[test]
    fn queries_that_are_trivial_or_held_back_bring_no_workers() {
        let looks = [(0, 50, 0, 0, true), (2, 50, 8, 90, true), (10, 50, 8, 0, true), (20, 50, 8, 90, true)];
        assert_eq!(replicas_by_work(None, &looks), [1, 1, 1, 1]);
        assert_eq!(replicas_by_work(Some(2.0), &[(0, 3, 0, 0, true)]), [6]);
    }

    #[test]
    fn goes_up_at_once_to_the_most() {
        assert_eq!(
            replicas_after(&[(0, Some((0, 0))), (2, Some((1, 1))), (4, Some((5, 5))), (6, Some((99, 99)))]),
            [0, 1, 3, 4]
        );
    }

    #[test]
    fn goes_to_zero_only_after_the_idle_time() {
        assert_eq!(
            replicas_after(&[(0, Some((1, 1))), (10, Some((0, 1))), (69, Some((0, 1))), (70, Some((0, 1)))]),
            [1, 1, 1, 0]
        );
    }

    #[test]
    fn keeps_a_worker_under_a_long_query() {
        assert_eq!(
            replicas_after(&[(0, Some((8, 8))), (10, Some((1, 8))), (70, Some((1, 8))), (9000, Some((1, 8)))]),
            [4, 4, 1, 1]
        );
    }

    #[test]
    fn a_query_between_two_looks_starts_the_idle_time_again() {
        assert_eq!(
            replicas_after(&[(0, Some((1, 1))), (10, Some((0, 1))), (68, Some((0, 2))), (70, Some((0, 2)))]),
            [1, 1, 1, 1]
        );
    }

    #[test]
    fn silence_is_not_idleness() {
        assert_eq!(
            replicas_after(&[(0, Some((1, 1))), (10, Some((0, 1))), (500, None), (502, Some((0, 1)))]),
            [1, 1, 1, 1]
        );
    }
}
