//! What was seen of a cluster's children, and of the objects that it names.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;

use super::super::views::{Found, Job, Live, Pod};
use crate::{
    api::{Role, fingerprint},
    engine::Load,
    resources::{Inputs, Kind, Reference},
};

#[derive(Debug, Default)]
pub struct Observed {
    /// All but pods and Jobs.
    pub children: Vec<Live>,
    /// Of the engine and of the Jobs.
    pub pods: Vec<Pod>,
    pub gateway_pods: Vec<Pod>,
    pub jobs: Vec<Job>,
    pub inputs: Inputs,
    pub(in crate::controller) found: BTreeMap<(Kind, String), Arc<Found>>,
    /// What each coordinator pod said that was asked and answered.
    pub loads: BTreeMap<String, Load>,
    /// Whether a statement waits at the gateway of a suspended cluster.
    pub has_demand: bool,
    /// The coordinator pods that the gateway was asked about, and has no more use for.
    pub released: Vec<String>,
    /// The UIDs of other clusters that spool in the same folder.
    pub neighbours: Vec<String>,
    /// Kinds whose CRD is not installed.
    pub unserved: Vec<Kind>,
    /// Whether the operator is under its cap on Jobs of each kind.
    pub may_provision: bool,
    pub may_sweep: bool,
    /// Whether it is this cluster's turn to roll after an upgrade of the operator.
    pub may_upgrade: bool,
}

impl Observed {
    pub fn add_found(&mut self, reference: Reference, found: Arc<Found>) {
        if reference.kind == Kind::PersistentVolumeClaim {
            // A new claim of the same name is new storage.
            self.inputs.digests.insert(reference.clone(), found.object.uid().into());
            let modes = found.object.body["spec"]["accessModes"].as_array();
            if modes.is_some_and(|modes| !modes.contains(&"ReadWriteMany".into())) {
                self.inputs.single_node_claims.insert(reference.name.clone());
            }
        } else {
            let digest =
                reference.key.as_ref().map_or(Some(fingerprint(&found.digests)), |key| found.digests.get(key).cloned());
            self.inputs.digests.extend(digest.map(|digest| (reference.clone(), digest)));
        }
        self.found.insert((reference.kind, reference.name), found);
    }

    pub fn found(&self, kind: Kind, name: &str) -> Option<&Found> {
        self.found.get(&(kind, name.into())).map(|found| &**found)
    }

    /// Names the first of these that a pod could not start without.
    pub fn missing(&self, references: impl IntoIterator<Item = Reference>) -> Option<String> {
        references.into_iter().filter(|reference| !reference.optional).find_map(
            |Reference { kind, name, key, .. }| match (self.found(kind, &name), key) {
                (None, _) => Some(format!("{kind:?} {name} does not exist; create it in this namespace")),
                (Some(found), Some(key)) if !found.digests.contains_key(&key) => {
                    Some(format!("{kind:?} {name} has no key {key}; add it"))
                }
                _ => None,
            },
        )
    }

    pub fn is_a_claim_terminating(&self) -> bool {
        self.found
            .values()
            .any(|found| found.object.kind == Kind::PersistentVolumeClaim && found.object.is_terminating())
    }

    pub fn child(&self, kind: Kind, name: &str) -> Option<&Live> {
        self.children.iter().find(|child| child.kind == kind && child.name() == name)
    }

    /// The engine's.
    pub fn deployments(&self) -> impl Iterator<Item = &Live> {
        self.children.iter().filter(|child| child.kind == Kind::Deployment && !child.is_of_gateway())
    }

    pub fn gateway(&self) -> Option<&Live> {
        self.children.iter().find(|child| child.kind == Kind::Deployment && child.is_of_gateway())
    }

    /// Engine pods in which a process may run, canaries and terminating ones too.
    pub fn engine_pods(&self) -> impl Iterator<Item = &Pod> {
        self.pods.iter().filter(|pod| !pod.is_of_job() && !pod.ended)
    }

    /// What to tell a person about each engine pod that does not finish terminating.
    pub fn stuck_pods(&self, now: Timestamp) -> impl Iterator<Item = String> {
        self.engine_pods().filter(move |pod| pod.is_stuck(now)).map(|Pod { name, node, .. }| {
            format!(
                "pod {name} is stuck in Terminating on node {node}; once that node is off for good, run `kubectl delete node {node}`"
            )
        })
    }

    /// When the next terminating pod will count as stuck. No event marks that moment.
    pub fn next_stuck(&self, now: Timestamp) -> Option<Timestamp> {
        self.engine_pods().filter_map(|pod| pod.stuck_from).filter(|from| *from > now).min()
    }

    /// Terminating ones too, but not those that are stuck.
    pub fn coordinators(&self, now: Timestamp) -> impl Iterator<Item = &Pod> {
        self.engine_pods().filter(move |pod| pod.role == Some(Role::Coordinator) && !pod.is_stuck(now))
    }

    /// The newest coordinator that has finished starting and is not on its way out.
    pub fn coordinator(&self) -> Option<&Pod> {
        let serves = |pod: &&Pod| pod.role == Some(Role::Coordinator) && pod.process.is_some() && !pod.terminating;
        self.engine_pods().filter(serves).max_by_key(|pod| pod.created)
    }

    /// That of [`Self::coordinator`], if it says, with the queries that others still run.
    pub fn load(&self) -> Option<Load> {
        let unfinished = self.loads.values().map(|load| load.unfinished).sum();
        Some(Load { unfinished, ..*self.loads.get(&self.coordinator()?.name)? })
    }
}
