//! One coordinator pod, and the probe that tells what its process is doing.

use std::{
    collections::BTreeSet,
    net::SocketAddr,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use serde::Deserialize;

use super::{Gateway, discovery, lock, topology::Member, upstream::Failure};

/// A pod that Kubernetes has given up, and that has not answered for this long, is on a lost node.
const SILENCE: Duration = Duration::from_secs(10);

pub struct Coordinator {
    pub pod: String,
    pub address: SocketAddr,
    state: Mutex<State>,
}

pub struct State {
    pub member: Member,
    pub terminating_since: Option<Instant>,
    /// Since when its process has been seen to serve.
    pub started: Option<Instant>,
    /// Since when it has answered no probe.
    pub silent_since: Option<Instant>,
    /// For good: should its node come back, it gets no client and no worker.
    pub is_lost: bool,
    /// When a client last needed it.
    pub last_used: Instant,
    /// The ends of the query ids that its process gives out.
    suffixes: BTreeSet<String>,
}

#[derive(Deserialize)]
struct Info {
    starting: bool,
}

fn suffix(query: &str) -> &str {
    query.rsplit('_').next().unwrap_or_default()
}

impl Coordinator {
    pub fn new(member: Member) -> Self {
        let (pod, address) = (member.pod.clone(), member.address);
        let (last_used, suffixes) = (Instant::now(), BTreeSet::new());
        let state = State {
            member,
            terminating_since: None,
            started: None,
            silent_since: None,
            is_lost: false,
            last_used,
            suffixes,
        };
        Self { pod, address, state: Mutex::new(state) }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn has_generation(&self) -> bool {
        !self.state().member.generation.is_empty()
    }

    pub fn gave_out(&self, query: &str) -> bool {
        self.state().suffixes.contains(suffix(query))
    }

    /// Notes that it has answered a client about this query.
    pub fn note_use(&self, query: &str) {
        let mut state = self.state();
        state.last_used = Instant::now();
        if !state.suffixes.contains(suffix(query)) {
            state.suffixes.insert(suffix(query).into());
        }
    }

    /// Runs until the pod has gone.
    pub async fn probe(self: Arc<Self>, gateway: Arc<Gateway>) {
        loop {
            let (asked, answer) = (Instant::now(), gateway.upstream.json::<Info>(self.address, "/v1/info").await);
            let (started, ended, is_lost) = self.record(asked, &answer);
            if answer.is_ok() {
                gateway.directory.note_contact();
            }
            if !ended.is_empty() {
                tracing::warn!(coordinator = self.pod, "its process has gone, with its queries");
                tokio::spawn(discovery::free_workers(gateway.clone(), ended));
            }
            if is_lost {
                return;
            }
            // Left to themselves, workers would take seconds to find a new process.
            let is_settled = started.is_some_and(|since| since.elapsed() > Duration::from_secs(1));
            if answer.is_ok() && !is_settled {
                discovery::replay(&gateway, &self).await;
            }
            tokio::time::sleep(Duration::from_millis(if is_settled { 1000 } else { 200 })).await;
        }
    }

    /// Gives the new `started`, the suffixes of a process that has ended, and whether the pod is lost.
    fn record(&self, asked: Instant, answer: &Result<Info, Failure>) -> (Option<Instant>, BTreeSet<String>, bool) {
        let state = &mut *self.state();
        let (started, silent_since) = (state.started, state.silent_since.take());
        match answer {
            Ok(Info { starting: false }) => state.started = started.or(Some(asked)),
            Ok(Info { starting: true }) | Err(Failure::Refused) => state.started = None,
            Err(Failure::NoAnswer) => state.silent_since = silent_since.or(Some(asked)),
        }
        let is_given_up = state.member.is_terminating && !state.member.is_ready;
        state.is_lost |= is_given_up && state.silent_since.is_some_and(|since| since.elapsed() > SILENCE);
        let has_ended = state.is_lost || started.is_some() && state.started.is_none();
        (state.started, if has_ended { std::mem::take(&mut state.suffixes) } else { BTreeSet::new() }, state.is_lost)
    }
}
