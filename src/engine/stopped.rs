//! The witness for a cluster that has no process.

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};

use super::{EngineError, ListedQuery, Verdict, Witness, druid, trino};
use crate::api::Engine;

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

    async fn judge(&self, _: Option<&str>, listed: &[ListedQuery]) -> Result<Vec<Verdict>, EngineError> {
        if let Some(recent) = listed.iter().find(|listed_query| listed_query.wrote_within(self.quiet_for)) {
            let (query, time) = (&recent.query, self.quiet_for);
            return Err(EngineError(format!(
                "query {query} wrote here in the last {time:#}, so the cluster may be running elsewhere"
            )));
        }
        if let Some(until) = self.valid_until.filter(|until| Timestamp::now() > *until) {
            return Err(EngineError(format!("the word that the engine is stopped ran out at {until}")));
        }
        let verdict = |listed_query| {
            druid::kept_results(listed_query, None, self.results_ttl).unwrap_or(Verdict::Dead(self.grounds.into()))
        };
        Ok(listed.iter().map(verdict).collect())
    }
}
