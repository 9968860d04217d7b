//! Taking an engine's roles through a change in its order.

use super::{
    Situation,
    pools::{PoolState, Pools},
};
use crate::{api::Role, engine, resources::labels};

/// Whether a pool must keep its old pods until those before it run new ones. A change of version always goes
/// by stages, and any other if `side_by_side`.
pub(super) fn waits(situation: &Situation, pools: &Pools, pool: &PoolState, side_by_side: bool) -> bool {
    let spec = &situation.cluster.spec;
    let (driver, version) = (engine::driver(spec.engine), spec.version.text());
    let version_of = |pool: &PoolState| pool.live.map(|live| live.annotation(labels::VERSION).to_owned());
    let is_old =
        |pool: &PoolState| side_by_side && pool.is_changed() || version_of(pool).is_some_and(|live| live != version);
    let Some(stage) = driver.upgrade_stage(pool.role()).filter(|_| is_old(pool)) else { return false };
    let numbers = |version: &str| version.split(['.', '-']).map_while(|part| part.parse().ok()).collect::<Vec<u32>>();
    let goes_back = pools.iter().filter_map(version_of).any(|live| numbers(&live) > numbers(version));
    let comes_first = |other: &&PoolState| {
        driver.upgrade_stage(other.role()).is_some_and(|own| if goes_back { own > stage } else { own < stage })
    };
    let is_settling = |other: &PoolState| {
        // Workers may have no node to run on for hours.
        let needed = other.replicas.min((other.role() != Role::Worker).into());
        other.live.is_some_and(|live| !live.is_rolled_out() || live.count("readyReplicas") < needed)
    };
    pools.iter().filter(comes_first).any(|other| is_old(other) || is_settling(other))
}
