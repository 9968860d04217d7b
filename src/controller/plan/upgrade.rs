//! Taking an engine's roles through a change of version in its order.

use super::Situation;
use crate::{
    api::Role,
    engine,
    resources::{Blueprint, Kind, Workload, labels},
};

/// Whether a workload must keep its old version until those before it run the new one.
pub(super) fn waits(situation: &Situation, blueprint: &Blueprint, workload: &Workload) -> bool {
    let Situation { cluster, observed, .. } = *situation;
    let (driver, version) = (engine::driver(cluster.spec.engine), cluster.spec.version.text());
    let live = |workload: &Workload| observed.child(Kind::Deployment, &workload.name);
    let is_old = |workload: &Workload| live(workload).is_some_and(|live| live.annotation(labels::VERSION) != version);
    // A cluster that serves nothing has nothing to keep serving.
    let serves = observed.coordinator().is_some() && !cluster.spec.stopped;
    let Some(stage) = driver.upgrade_stage(workload.pool.role).filter(|_| serves && is_old(workload)) else {
        return false;
    };
    let numbers = |version: &str| version.split(['.', '-']).map_while(|part| part.parse().ok()).collect::<Vec<u32>>();
    let goes_back = observed.deployments().any(|live| numbers(live.annotation(labels::VERSION)) > numbers(version));
    let comes_first = |other: &&Workload| {
        driver.upgrade_stage(other.pool.role).is_some_and(|own| if goes_back { own > stage } else { own < stage })
    };
    let is_settling = |other: &Workload| {
        // Workers may have no node to run on for hours.
        let needed = i32::from(other.pool.role != Role::Worker);
        live(other).is_some_and(|live| !live.is_rolled_out() || live.count("readyReplicas") < needed)
    };
    blueprint.workloads.iter().filter(comes_first).any(|other| is_old(other) || is_settling(other))
}
