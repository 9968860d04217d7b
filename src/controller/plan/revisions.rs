//! The record of revisions in status.

use super::{
    Plan, Situation,
    pools::{PoolState, Pools},
};
use crate::api::{
    fingerprint,
    status::{Finding, Phase, Reason, Revision, Upgrade},
};

pub(super) struct Revisions {
    /// Whether there is a good revision to keep. It stays one while its coordinator restarts.
    pub has_served: bool,
    /// What the Deployments have.
    current: Revision,
    /// What the spec asks for, if that differs.
    pub next: Option<Revision>,
}

impl Revisions {
    pub fn read(situation: &Situation, pools: &Pools, storage_ready: bool) -> Self {
        let Situation { stored, cluster, observed, image, now } = *situation;
        let (status, coordinator) = (&stored.status, pools.coordinator());
        let is_up = observed.coordinator().is_some();
        let has_served = !cluster.spec.stopped
            && coordinator.live.is_some()
            && (status.revisions.iter().any(|it| it.proved) || is_up && (storage_ready || status.revisions.is_empty()));
        let recorded = |name: String| {
            let new = Revision { name, phase: Phase::Pending, proved: false, cramped: false, upgrade: None };
            status.revisions.iter().find(|it| it.name == new.name).cloned().ok_or(new)
        };
        let name = |of: fn(&PoolState) -> String| fingerprint(&pools.iter().map(of).collect::<Vec<_>>());

        let (Ok(current) | Err(current)) = recorded(name(|pool| pool.live_revision().unwrap_or(&pool.revision).into()));
        let current = match is_up && (!coordinator.is_draining(now) || coordinator.has_started()) {
            true => Revision { phase: Phase::Serving, upgrade: None, ..current },
            false if coordinator.problem().is_some() => Revision { phase: Phase::Failed, ..current },
            false => Revision { phase: Phase::Starting, ..current },
        };
        let is_upgrade = has_served
            && status.operator_image.as_deref() != Some(image)
            && status.last_restart_request == observed.inputs.restart
            && Some(status.observed_generation) == stored.metadata.generation;
        let next =
            pools.iter().any(PoolState::is_changed).then(|| match recorded(name(|pool| pool.revision.clone())) {
                Ok(next) => Revision { phase: Phase::Pending, ..next },
                Err(new) => Revision { upgrade: is_upgrade.then_some(Upgrade::Queued), ..new },
            });
        Self { has_served, current: Revision { proved: has_served, ..current }, next }
    }

    /// Whether the revision that is coming in had no room beside the old one.
    pub fn is_cramped(&self) -> bool {
        self.next.as_ref().unwrap_or(&self.current).cramped
    }

    /// `waiting` is why the next revision replaces nothing yet.
    pub fn record(mut self, situation: &Situation, pools: &Pools, waiting: Option<&Finding>, plan: &mut Plan) {
        if let Some(next) = self.next.as_mut().filter(|next| next.phase != Phase::Failed) {
            let fails =
                |pool: &PoolState| pool.is_applied() && pool.is_draining(situation.now) && pool.problem().is_some();
            next.phase = match waiting.map(|finding| finding.reason) {
                _ if pools.iter().any(fails) => Phase::Failed,
                Some(Reason::ProvisioningFailed | Reason::ReferenceMissing) => Phase::Failed,
                None | Some(Reason::Proving) => Phase::Starting,
                Some(_) => Phase::Pending,
            };
        }
        let kept: Vec<_> = [self.current].into_iter().chain(self.next).collect();
        let mut before = situation.stored.status.revisions.iter();
        let former = before
            .find(|it| {
                matches!(it.phase, Phase::Serving | Phase::Draining) && kept.iter().all(|new| new.name != it.name)
            })
            .filter(|_| pools.iter().any(|pool| pool.is_draining(situation.now)))
            .map(|former| Revision { phase: Phase::Draining, ..former.clone() });
        plan.status.revisions = former.into_iter().chain(kept).filter(|_| !situation.cluster.spec.stopped).collect();
        // An upgrade that changes no pod costs no write.
        if plan.status.revisions != situation.stored.status.revisions {
            plan.status.operator_image = Some(situation.image.into());
        }
    }
}
