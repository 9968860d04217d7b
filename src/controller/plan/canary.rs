//! Proving a change: one pod of each changed pool starts beside the cluster, where no query reaches it.

use super::{
    Situation,
    pools::{PoolState, Pools},
};
use crate::{
    api::status::{Finding, Reason},
    resources::{self, Blueprint, Manifest, Replacement},
};

pub(super) enum Proof {
    Starting(Finding),
    NoRoom(Finding),
    Failed(Finding),
    Passed,
}

/// The objects of the canaries for these pools, and how far they have come.
pub(super) fn prove(situation: &Situation, blueprint: &Blueprint, changed: &[&PoolState]) -> (Vec<Manifest>, Proof) {
    let blueprint = match blueprint.canary() {
        Ok(blueprint) => blueprint,
        Err(invalid) => return (Vec::new(), Proof::Failed(Reason::InvalidSpec.with(invalid))),
    };
    let (cluster, all) = (&blueprint.cluster, Pools::new(&blueprint, situation.observed, None));
    let canaries: Vec<_> = changed.iter().map(|pool| all.named(pool.name())).collect();
    let mut objects = vec![resources::coordinators_service(cluster, Default::default())];
    for PoolState { workload, .. } in &canaries {
        let deployment = workload.deployment(cluster, &situation.observed.inputs, 1, Replacement::InPlace);
        objects.extend([workload.config.clone(), deployment]);
    }
    let problem = |lacks_room: bool| {
        canaries.iter().filter(|pool| pool.no_room_since().is_some() == lacks_room).find_map(|pool| pool.problem())
    };
    let proof = match (problem(false), problem(true), canaries.iter().find(|pool| !pool.has_started())) {
        (Some(finding), ..) => Proof::Failed(finding),
        // One that is still starting may yet fail, and then the change must not go in for lack of room.
        (_, Some(finding), _) if canaries.iter().all(|pool| pool.has_started() || pool.no_room_since().is_some()) => {
            Proof::NoRoom(finding)
        }
        (.., Some(pool)) => Proof::Starting(
            Reason::Proving
                .with(format!("the change replaces nothing until the pod of {} has started", pool.workload.name)),
        ),
        (.., None) => Proof::Passed,
    };
    (objects, proof)
}
