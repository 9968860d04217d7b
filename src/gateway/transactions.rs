//! A transaction stays with its coordinator: the id that the client holds names the pod.

use std::{
    num::NonZero,
    sync::Mutex,
    time::{Duration, Instant},
};

use axum::http::HeaderMap;
use lru::LruCache;

use super::{caller::text, lock};
use crate::api::fingerprint;

const CURRENT: &str = "x-trino-transaction-id";
const STARTED: &str = "x-trino-started-transaction-id";
const ENDED: &str = "x-trino-clear-transaction-id";
/// After this long, Trino drops an idle transaction.
const IDLE: Duration = Duration::from_mins(5);
const REMEMBERED: NonZero<usize> = NonZero::new(20_000).unwrap();

/// The transaction of a request, as the client names it.
pub fn of(headers: &HeaderMap) -> Option<&str> {
    text(headers, CURRENT).filter(|id| !id.is_empty() && !id.eq_ignore_ascii_case("none"))
}

/// Gives the header the id that Trino knows, and returns the pod's name, if there was one.
pub fn take_pod(headers: &mut HeaderMap) -> Option<String> {
    let (id, pod) = of(headers)?.split_once('@').map(|(id, pod)| (id.parse(), pod.to_owned()))?;
    headers.insert(CURRENT, id.ok()?);
    Some(pod)
}

/// What this replica has seen of each: its pod, when, and whether it has ended.
pub struct Transactions(Mutex<LruCache<String, (String, Instant, bool)>>);

impl Default for Transactions {
    fn default() -> Self {
        Self(Mutex::new(LruCache::sparse(REMEMBERED)))
    }
}

impl Transactions {
    /// `reply` has the headers of a reply from `pod`, to a statement in the transaction `current`.
    pub fn note(&self, pod: &str, current: Option<&str>, reply: &mut HeaderMap) {
        let started = text(reply, STARTED).map(|id| format!("{id}@{pod}"));
        if let Some(value) = started.as_ref().and_then(|id| id.parse().ok()) {
            reply.insert(STARTED, value);
        }
        if let Some(id) = started.as_deref().or(current) {
            // Other replicas ask for these, and an id is as good as a key to its transaction.
            lock(&self.0).put(fingerprint(&id), (pod.into(), Instant::now(), reply.contains_key(ENDED)));
        }
    }

    /// The fingerprints of a pod's transactions that were last seen open, or those seen to end.
    pub fn on(&self, pod: &str, ended: bool) -> Vec<String> {
        let all = lock(&self.0);
        let found =
            all.iter().filter(|(_, (on, time, has_ended))| on == pod && *has_ended == ended && time.elapsed() < IDLE);
        found.map(|(id, _)| id.clone()).collect()
    }
}
