//! Signs that another cluster shares a spool. Our coordinator's 410 says nothing about that cluster's queries.
//!
//! A query of another process looks the same whether that process is our last coordinator or another cluster's present
//! one. Only the times in the spool tell them apart.

use std::collections::BTreeMap;

use jiff::{SignedDuration, civil::DateTime};

use super::layout::{coordinator_of, created};
use crate::engine::{EngineError, ListedQuery};

/// Three times the five minutes after which Trino fails a query whose client has gone.
const LONGEST_WATCH: SignedDuration = SignedDuration::from_mins(15);
/// In a rolling update, the old and the new coordinator both take queries for a moment.
const HANDOVER: SignedDuration = SignedDuration::from_mins(1);

pub struct Rivals {
    /// The ids of coordinators that the user knows to be gone.
    pub former: Vec<String>,
    pub min_age: SignedDuration,
}

impl Rivals {
    /// `strangers` are the queries of other processes, and `uptime` is that of our own. Gives one item for each.
    pub(super) fn reasons_to_keep(
        &self,
        strangers: &[&ListedQuery],
        uptime: SignedDuration,
    ) -> Result<Vec<Option<String>>, EngineError> {
        let is_vouched_for = |id: &str| self.former.iter().any(|former| former == id);
        let remedy = |id: &str| format!("pass --former-coordinator {id} if you know that that process is gone");
        let mut lives = BTreeMap::<_, (DateTime, DateTime)>::new();
        for ListedQuery { query, last_write } in
            strangers.iter().filter(|it| !is_vouched_for(coordinator_of(&it.query)))
        {
            let id = coordinator_of(query);
            if *last_write < uptime {
                return Err(EngineError(format!(
                    "another coordinator has written here since this one started (query {query}); give each cluster a \
                     spool of its own, or {}",
                    remedy(id)
                )));
            }
            if let Some(time) = created(query) {
                let life = lives.entry(id).or_insert((time, time));
                *life = (life.0.min(time), life.1.max(time));
            }
        }
        let watch = self.min_age.saturating_mul(3).min(LONGEST_WATCH);
        let reason = |stranger: &&ListedQuery| {
            let id = Some(coordinator_of(&stranger.query)).filter(|id| !is_vouched_for(id))?;
            let overlaps = |(other, life): &(&&str, &(DateTime, DateTime))| {
                let outlasts = |a: &(DateTime, DateTime), b: &(DateTime, DateTime)| a.1.duration_since(b.0) > HANDOVER;
                **other != id && lives.get(id).is_some_and(|own| outlasts(own, life) && outlasts(life, own))
            };
            match lives.iter().find(overlaps) {
                Some((other, _)) => {
                    Some(format!("its coordinator ran beside {other}, so two clusters spool here; {}", remedy(id)))
                }
                None if watch.is_positive() && uptime < watch => Some(format!(
                    "it may be another cluster's, and this coordinator is too new to tell; sweep again once that is {watch:#} old, or {}",
                    remedy(id)
                )),
                None => None,
            }
        };
        Ok(strangers.iter().map(reason).collect())
    }
}
