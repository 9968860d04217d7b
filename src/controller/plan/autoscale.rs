//! How many workers the load calls for.

use jiff::Timestamp;

use super::{POLL, Plan, Situation};
use crate::{
    api::{Autoscaling, Duration, status::Scale},
    engine::Load,
    resources::Kind,
};

/// The autoscaler's count for the default workers, if it is on. It goes to status, and never to the spec.
pub(super) fn workers(situation: &Situation, plan: &mut Plan) -> Option<i32> {
    let Situation { stored, cluster, observed, now, .. } = *situation;
    plan.status.autoscaling =
        cluster.spec.workers.autoscaling.as_ref().filter(|_| !cluster.spec.stopped).map(|settings| {
            // Turning the autoscaler on starts from the workers that there are.
            let live = observed.child(Kind::Deployment, &cluster.name_of(cluster.default_workers()));
            let replicas = live.map_or(0, |live| live.replicas());
            let before = stored.status.autoscaling.clone().unwrap_or(Scale { replicas, ..Scale::default() });
            step(settings, &before, observed.load(), now)
        });
    let replicas = plan.status.autoscaling.as_ref()?.replicas;
    if observed.coordinator().is_some() {
        plan.wake_at(now + POLL);
    }
    Some(replicas)
}

/// Up at once; down only to the most that was needed throughout `scaleDownAfter`.
fn step(settings: &Autoscaling, before: &Scale, load: Option<Load>, now: Timestamp) -> Scale {
    let bound = |replicas: i32| replicas.min(settings.max_replicas).max(settings.min_replicas);
    let current = bound(before.replicas);
    let Some(load) = load else { return Scale { replicas: current, ..Scale::default() } };

    let submitted = load.submitted as i64;
    let came_and_went = before.submitted.is_some_and(|earlier| earlier != submitted);
    let queries = load.unfinished.max(came_and_went.into());
    let needed = bound((queries as f64 * settings.workers_per_query.unwrap_or(1.0)).ceil() as i32);
    let (since, peak) = (before.surplus_since.unwrap_or(now), before.peak.max(needed));
    let steady = Scale { submitted: (load.unfinished == 0).then_some(submitted), ..Scale::default() };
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
            let load = load.map(|(unfinished, submitted)| Load { unfinished, submitted, has_broken_rules: false });
            scale = step(&settings, &scale, load, Timestamp::from_second(*second).unwrap());
            scale.replicas
        };
        looks.iter().map(&mut look).collect()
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
