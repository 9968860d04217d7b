//! Proof that a query is dead.

use std::collections::BTreeSet;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use url::Url;

use super::{druid, trino};
use crate::api::Engine;

/// Whoever can say which query a spool file belongs to, and whether that query is dead.
#[async_trait]
pub trait Witness: Send + Sync {
    /// The query that a key belongs to, if the key has the engine's layout.
    fn query_of<'a>(&self, key: &'a str) -> Option<&'a str>;

    /// One verdict for each sighting, in order. An error voids them all.
    async fn judge(&self, environment: Option<&str>, sightings: &[Sighting]) -> Result<Vec<Verdict>, Doubt>;
}

/// A query whose files were listed.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub query: String,
    /// When its newest file was written, counted back from the start of the sweep.
    pub last_write: SignedDuration,
}

impl Sighting {
    pub(super) fn wrote_within(&self, time: SignedDuration) -> bool {
        self.last_write.max(SignedDuration::ZERO) < time
    }
}

/// Each carries its grounds.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(tag = "verdict", content = "grounds", rename_all = "camelCase")]
pub enum Verdict {
    Dead(String),
    Live(String),
    Unknown(String),
}

impl Verdict {
    pub fn grounds(&self) -> &str {
        let (Self::Dead(grounds) | Self::Live(grounds) | Self::Unknown(grounds)) = self;
        grounds
    }
}

/// Why a coordinator's word cannot be had, or cannot be trusted.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Doubt(pub String);

/// `lookup` is a name with an address for each coordinator. Looked up after the listing, it covers
/// one that has started since `urls` were given.
pub(super) async fn addresses(urls: &[Url], lookup: Option<&str>) -> Result<BTreeSet<Url>, Doubt> {
    let mut urls: BTreeSet<_> = urls.iter().cloned().collect();
    if let Some(name) = lookup {
        let found =
            tokio::net::lookup_host(name).await.map_err(|error| Doubt(format!("cannot look up {name}: {error}")))?;
        urls.extend(found.filter_map(|address| format!("http://{address}").parse().ok()));
    }
    if urls.is_empty() { Err(Doubt("there is no coordinator to ask".into())) } else { Ok(urls) }
}

/// Stands in for the coordinators when it is known that no process of the cluster exists.
pub struct Stopped {
    /// `None` if nobody knows which engine the cluster had.
    pub engine: Option<Engine>,
    pub grounds: &'static str,
    /// A Job restored from a backup must not act on what was true when it was made.
    pub valid_until: Option<Timestamp>,
    /// Where there is only a person's word for it, a write within this time shows that they are wrong.
    pub quiet_for: SignedDuration,
    /// A cluster that starts again can still serve its results.
    pub results_ttl: SignedDuration,
}

#[async_trait]
impl Witness for Stopped {
    fn query_of<'a>(&self, key: &'a str) -> Option<&'a str> {
        match self.engine {
            Some(Engine::Trino) => trino::query_of(key),
            Some(Engine::Druid) => druid::query_of(key),
            None => trino::query_of(key).or(druid::query_of(key)),
        }
    }

    async fn judge(&self, _: Option<&str>, sightings: &[Sighting]) -> Result<Vec<Verdict>, Doubt> {
        if let Some(recent) = sightings.iter().find(|sighting| sighting.wrote_within(self.quiet_for)) {
            let (query, time) = (&recent.query, self.quiet_for);
            return Err(Doubt(format!(
                "query {query} wrote here in the last {time:#}, so the cluster may be running elsewhere"
            )));
        }
        if let Some(until) = self.valid_until.filter(|until| Timestamp::now() > *until) {
            return Err(Doubt(format!("the word that the engine is stopped ran out at {until}")));
        }
        let verdict = |sighting| {
            druid::kept_results(sighting, None, self.results_ttl).unwrap_or(Verdict::Dead(self.grounds.into()))
        };
        Ok(sightings.iter().map(verdict).collect())
    }
}
