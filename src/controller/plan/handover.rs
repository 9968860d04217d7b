//! Behind a gateway, a new coordinator takes new queries while the old one finishes its own.

use super::{
    super::views::Pod,
    POLL, Plan, Situation,
    pools::{PoolState, Pools},
};
use crate::{api::Role, resources::Replacement};

/// Coordinators of another generation than this, which need workers of their own.
fn former<'a>(situation: &Situation<'a>, generation: &str) -> Vec<&'a Pod> {
    situation.observed.coordinators(situation.now).filter(|pod| pod.generation != generation).collect()
}

/// Whether a coordinator of an earlier generation runs beside one that the Deployment has started.
pub(super) fn is_under_way(situation: &Situation, pools: &Pools) -> bool {
    pools.coordinator().live.map(|live| live.template().generation).is_some_and(|generation| {
        let has_successor = situation.observed.coordinator().is_some_and(|pod| pod.generation == generation);
        has_successor && !former(situation, &generation).is_empty()
    })
}

/// How a pool keeps pods for an old coordinator, if it must.
pub(super) fn linger(situation: &Situation, pools: &Pools, pool: &PoolState, plan: &mut Plan) -> Option<Replacement> {
    let Situation { observed, now, .. } = *situation;
    let former = former(situation, &pool.workload.generation(&observed.inputs)?);
    if pool.role() == Role::Worker {
        let is_needed =
            |worker: &&Pod| !worker.terminating && former.iter().any(|it| it.generation == worker.generation);
        // A quarter moves over for the new coordinator's start, and then all but a quarter.
        return pool
            .pods
            .iter()
            .any(is_needed)
            .then(|| Replacement::Linger(if pools.coordinator().has_started() { 75 } else { 25 }));
    }
    // A coordinator that was made with no gateway has no hook to wait in.
    let unguarded = former.into_iter().find(|pod| pod.generation.is_empty() && !pod.terminating)?;
    let is_idle = observed.loads.get(&unguarded.name).is_some_and(|load| load.unfinished == 0);
    plan.wake_at(now + POLL);
    (!is_idle || !observed.released.contains(&unguarded.name)).then_some(Replacement::Linger(0))
}
