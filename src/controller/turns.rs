//! What clusters take turns at: calling the API server, running a Job, and rolling after an upgrade of the operator.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use kube::runtime::reflector::ObjectRef;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Stored;
use crate::{
    api::status::{Phase, Upgrade},
    resources::job,
};

/// One of the few places for a pass that calls the API server.
pub struct Turn(Arc<Semaphore>, Option<OwnedSemaphorePermit>);

impl Turn {
    pub async fn take(turns: Arc<Semaphore>) -> Self {
        let permit = turns.clone().acquire_owned().await.ok();
        Self(turns, permit)
    }

    /// Lets others pass meanwhile, so that coordinators which hang slow no other cluster.
    pub async fn yield_during<T>(&mut self, wait: impl Future<Output = T>) -> T {
        self.1 = None;
        let result = wait.await;
        *self = Self::take(self.0.clone()).await;
        result
    }
}

/// A kind of Job, by its component, and a cluster that needs one.
type Need = (&'static str, ObjectRef<Stored>);

/// Since when each cluster has waited for room under the cap on Jobs.
#[derive(Clone, Default)]
pub struct JobQueue(Arc<Mutex<HashMap<Need, Instant>>>);

impl JobQueue {
    /// Leaves the cluster in the queues of these components, and in no other.
    pub fn update(&self, cluster: &Stored, components: &[&str]) {
        let mut waiting = self.0.lock().expect("no holder panics");
        for component in [job::PROVISIONER, job::CLEANER] {
            let need = (component, ObjectRef::from_obj(cluster));
            if components.contains(&component) {
                waiting.entry(need).or_insert_with(Instant::now);
            } else {
                waiting.remove(&need);
            }
        }
    }

    /// Takes out the cluster that has waited longest.
    pub fn next(&self, component: &str) -> Option<ObjectRef<Stored>> {
        let mut waiting = self.0.lock().expect("no holder panics");
        let first = waiting.iter().filter(|((of, _), _)| *of == component).min_by_key(|(_, since)| **since)?.0.clone();
        waiting.remove(&first);
        Some(first.1)
    }
}

/// How long an admission counts by itself. By then it shows in the cluster's status.
const UNRECORDED: Duration = Duration::from_secs(10);

/// When each cluster was let in, by UID.
#[derive(Default)]
pub struct Upgrades(Mutex<HashMap<String, Instant>>);

impl Upgrades {
    pub fn admit(&self, uid: &str, most: usize, clusters: impl Iterator<Item = Arc<Stored>>) -> bool {
        let mut admitted = self.0.lock().expect("no holder panics");
        admitted.retain(|_, since| since.elapsed() < UNRECORDED);
        let rolls = |cluster: &Arc<Stored>| {
            let mut revisions = cluster.status.revisions.iter();
            !admitted.contains_key(&cluster.identity().uid)
                && revisions.any(|it| it.upgrade == Some(Upgrade::UnderWay) && it.phase != Phase::Failed)
        };
        if !admitted.contains_key(uid) && admitted.len() + clusters.filter(rolls).count() < most {
            admitted.insert(uid.into(), Instant::now());
        }
        admitted.contains_key(uid)
    }
}
