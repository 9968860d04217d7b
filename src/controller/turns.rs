//! What clusters take turns at: calling the API server, and rolling after an upgrade of the operator.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Stored;
use crate::api::status::{Phase, Upgrade};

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
