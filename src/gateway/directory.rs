//! Which coordinators there are, and which of them takes new queries.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use super::{Gateway, coordinator::Coordinator, lock, topology::Topology};
use crate::api::Admission;

/// How long a new coordinator takes to find its workers.
const WARM_UP: Duration = Duration::from_secs(20);
/// How long a terminating coordinator takes new queries while it has no successor. That may need its room.
const STAND_IN: Duration = Duration::from_mins(3);

#[derive(Default)]
pub struct Directory {
    /// `None` until the first listing.
    known: Mutex<Option<Known>>,
    has_had_contact: AtomicBool,
}

#[derive(Clone, Default)]
struct Known {
    topology: Arc<Topology>,
    coordinators: Vec<Arc<Coordinator>>,
}

impl Gateway {
    pub(super) fn update(self: &Arc<Self>, topology: Topology) {
        let mut known = lock(&self.directory.known);
        let (mut former, mut coordinators) = (known.take().unwrap_or_default().coordinators, Vec::new());
        for member in &topology.coordinators {
            let same = former.extract_if(.., |it| it.pod == member.pod && it.address == member.address).next();
            let coordinator = same.unwrap_or_else(|| {
                let new = Arc::new(Coordinator::new(member.clone()));
                tokio::spawn(new.clone().probe(self.clone()));
                new
            });
            {
                let mut state = coordinator.state();
                state.terminating_since = state.terminating_since.or(member.is_terminating.then(Instant::now));
                state.member = member.clone();
            }
            coordinators.push(coordinator);
        }
        former.iter().for_each(|gone| gone.state().is_lost = true);
        *known = Some(Known { topology: Arc::new(topology), coordinators });
    }
}

impl Directory {
    pub fn topology(&self) -> Arc<Topology> {
        lock(&self.known).as_ref().map(|known| known.topology.clone()).unwrap_or_default()
    }

    /// All that are not lost.
    pub fn coordinators(&self) -> Vec<Arc<Coordinator>> {
        let known = lock(&self.known);
        known.iter().flat_map(|known| &known.coordinators).filter(|it| !it.state().is_lost).cloned().collect()
    }

    pub fn named(&self, pod: &str) -> Option<Arc<Coordinator>> {
        self.coordinators().into_iter().find(|coordinator| coordinator.pod == pod)
    }

    pub fn note_contact(&self) {
        self.has_had_contact.store(true, Relaxed);
    }

    /// A replica that a network policy cuts off from a serving coordinator must get no client.
    pub fn is_ready(&self) -> bool {
        let has_listed = lock(&self.known).is_some();
        has_listed && (self.has_had_contact.load(Relaxed) || self.topology().coordinators.iter().all(|it| !it.is_ready))
    }

    /// The one for new queries, unless they are to wait.
    pub fn active(&self) -> Option<Arc<Coordinator>> {
        let admission = self.topology().admission;
        let stand_in = if admission == Admission::Hurry { Duration::ZERO } else { STAND_IN };
        let best = self.best(|it| it.state().terminating_since.is_none_or(|since| since.elapsed() < stand_in));
        best.filter(|_| !admission.queues(jiff::Timestamp::now()))
    }

    /// The one for all else, such as the web UI.
    pub fn any(&self) -> Option<Arc<Coordinator>> {
        self.best(|_| true)
    }

    fn best(&self, is_allowed: impl Fn(&Arc<Coordinator>) -> bool) -> Option<Arc<Coordinator>> {
        let topology = self.topology();
        let rank = |coordinator: &Coordinator| {
            let state = coordinator.state();
            let (member, started) = (&state.member, state.started.filter(|_| state.silent_since.is_none())?);
            let mut workers = topology.workers.iter().filter(|it| it.is_ready && !it.is_terminating);
            // The workers of a coordinator with no generation cannot be seen from here.
            let has_workers = member.generation.is_empty() || workers.any(|it| it.generation == member.generation);
            let can_run_queries = has_workers && member.is_ready && started.elapsed() > WARM_UP;
            Some((can_run_queries, !member.is_terminating, !member.generation.is_empty(), started))
        };
        let ranked = self.coordinators().into_iter().filter(is_allowed).filter_map(|it| Some((rank(&it)?, it)));
        ranked.max_by_key(|(rank, _)| *rank).map(|(_, coordinator)| coordinator)
    }
}
