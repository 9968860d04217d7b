//! Each pool as the spec wants it, beside its live Deployment and pods.

use jiff::Timestamp;

use super::{
    super::views::{Live, Pod},
    Observed,
};
use crate::{
    api::{
        Role,
        status::{Finding, Reason},
    },
    resources::{Blueprint, Kind, Workload, labels},
};

pub(super) struct PoolState<'a> {
    pub workload: &'a Workload,
    pub revision: String,
    pub replicas: i32,
    pub live: Option<&'a Live>,
    /// Of any revision, terminating ones too.
    pub pods: Vec<&'a Pod>,
}

pub(super) struct Pools<'a>(Vec<PoolState<'a>>);

impl<'a> Pools<'a> {
    /// `autoscaled` is the autoscaler's count for the default workers.
    pub fn new(blueprint: &'a Blueprint, observed: &'a Observed, autoscaled: Option<i32>) -> Self {
        let cluster = &blueprint.cluster;
        let state = |workload: &'a Workload| {
            let pool = &workload.pool;
            let is_its_own = |pod: &&Pod| pod.pool == pool.name && pod.role.is_none() == cluster.is_canary;
            PoolState {
                workload,
                revision: workload.revision(cluster, &observed.inputs),
                replicas: match autoscaled {
                    _ if cluster.spec.stopped => 0,
                    Some(replicas) if pool.is_default_workers() => replicas,
                    _ => pool.replicas,
                },
                live: observed.child(Kind::Deployment, &workload.name),
                pods: observed.engine_pods().filter(is_its_own).collect(),
            }
        };
        Self(blueprint.workloads.iter().map(state).collect())
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &PoolState<'a>> {
        self.0.iter()
    }

    pub fn named(&self, name: &str) -> &PoolState<'a> {
        self.iter().find(|pool| pool.name() == name).expect("the pool is one of this cluster's")
    }

    pub fn coordinator(&self) -> &PoolState<'a> {
        self.named(Role::Coordinator.name())
    }

    pub fn default_workers(&self) -> &PoolState<'a> {
        self.named(Role::Worker.name())
    }

    /// Whether the spec restarts a pool that running queries rest on.
    pub fn endanger_queries(&self) -> bool {
        self.iter().any(|pool| pool.workload.holds_queries && pool.is_changed())
    }
}

impl PoolState<'_> {
    pub fn name(&self) -> &str {
        &self.workload.pool.name
    }

    pub fn role(&self) -> Role {
        self.workload.pool.role
    }

    pub fn live_revision(&self) -> Option<&str> {
        self.live.map(|live| live.annotation(labels::REVISION))
    }

    /// Whether its Deployment has the wanted revision.
    pub fn is_applied(&self) -> bool {
        self.live_revision() == Some(&self.revision)
    }

    /// Whether its Deployment has another.
    pub fn is_changed(&self) -> bool {
        self.live.is_some() && !self.is_applied()
    }

    /// One of its Deployment's counts of pods.
    pub fn count(&self, field: &str) -> i32 {
        self.live.map_or(0, |live| live.count(field))
    }

    /// Those of the wanted revision, so that an old pod's error says nothing of a mended spec.
    pub fn new_pods(&self) -> impl Iterator<Item = &&Pod> {
        self.pods.iter().filter(|pod| pod.revision == self.revision && !pod.terminating)
    }

    pub fn has_started(&self) -> bool {
        self.new_pods().any(|pod| pod.process.is_some() && pod.unready_since.is_none())
    }

    /// Whether pods are left of a revision that its Deployment no longer has.
    pub fn is_draining(&self, now: Timestamp) -> bool {
        let current = self.live.map(|live| live.template().revision);
        self.pods.iter().any(|pod| Some(&pod.revision) != current.as_ref() && !pod.is_stuck(now))
    }

    fn replica_failure(&self) -> Option<(Timestamp, &str)> {
        self.live.filter(|_| self.is_applied())?.replica_failure()
    }

    /// Since when the nodes or a quota have had no room for a pod of the wanted revision.
    pub fn no_room_since(&self) -> Option<Timestamp> {
        let over_quota = self.replica_failure().filter(|(_, why)| why.contains("exceeded quota"));
        self.new_pods().filter_map(|pod| pod.no_room_since).chain(over_quota.map(|(since, _)| since)).min()
    }

    /// Why a pod of the wanted revision does not run.
    pub fn problem(&self) -> Option<Finding> {
        let broken = self.new_pods().find_map(|pod| {
            let reason = if pod.refused_config { Reason::ConfigRefused } else { Reason::PodFailing };
            Some(reason.with(format!("pod {} {}", pod.name, pod.problem.as_ref()?)))
        });
        let refused = |(_, why)| format!("Deployment {} cannot make its pods: {why}", self.workload.name);
        broken.or_else(|| Some(Reason::PodFailing.with(refused(self.replica_failure()?))))
    }
}
