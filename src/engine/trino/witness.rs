//! Proof from the coordinators that a query is dead.

use std::{collections::BTreeSet, time::Instant};

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::SignedDuration;
use url::Url;

use super::{
    client::{Login, Session},
    layout::{coordinator_of, query_of},
};
use crate::engine::{Doubt, Sighting, Verdict, Witness, http::Client, witness::addresses};

const QUESTIONS_AT_ONCE: usize = 8;

/// Every coordinator process of a cluster. A query is dead only if all of them say so.
pub struct Coordinators {
    pub client: Client,
    pub login: Login,
    pub urls: Vec<Url>,
    /// A name with an address for each coordinator.
    pub lookup: Option<String>,
    /// Where no UID keeps others out of the root, their writes must stop the sweep. These are
    /// the ids of coordinators that the user knows to be gone. `None` turns the check off.
    pub former: Option<Vec<String>>,
    /// No later than the moment that sightings count back from.
    pub sweep_started: Instant,
}

#[async_trait]
impl Witness for Coordinators {
    fn query_of<'a>(&self, key: &'a str) -> Option<&'a str> {
        query_of(key)
    }

    async fn judge(&self, environment: Option<&str>, sightings: &[Sighting]) -> Result<Vec<Verdict>, Doubt> {
        let urls = addresses(&self.urls, self.lookup.as_deref()).await?;
        let mut sessions = Vec::new();
        for url in &urls {
            sessions.push(Session::greet(&self.client, url, &self.login, environment).await?);
        }
        let earliest_start = self.earliest_start(&sessions);
        let mut verdicts: Vec<Option<Verdict>> = vec![None; sightings.len()];
        let mut own_ids = BTreeSet::new();
        for session in &sessions {
            let questions = stream::iter(0..sightings.len()).map(|index| session.ask(&sightings[index].query));
            let answers: Vec<_> = questions.buffered(QUESTIONS_AT_ONCE).try_collect().await?;
            // The address must not have changed hands while we asked.
            let again = Session::greet(&self.client, session.url, &self.login, Some(&session.info.environment)).await?;
            if again.info.uptime().zip(session.info.uptime()).is_some_and(|(now, before)| now.1 < before.0) {
                return Err(Doubt(format!(
                    "{} restarted, or hides several coordinators; try again, with each one's own address",
                    session.url
                )));
            }
            for ((verdict, (answer, known)), sighting) in verdicts.iter_mut().zip(answers).zip(sightings) {
                own_ids.extend(known.then(|| coordinator_of(&sighting.query).to_owned()));
                *verdict = Some(combine(verdict.take(), answer));
            }
        }
        if let Some(former) = &self.former {
            own_ids.extend(former.iter().cloned());
            refuse_rivals(&sessions, own_ids, earliest_start, sightings).await?;
        }
        Ok(verdicts.into_iter().flatten().collect())
    }
}

impl Coordinators {
    /// How long before the sweep the oldest coordinator can have started.
    fn earliest_start(&self, sessions: &[Session]) -> SignedDuration {
        let uptimes =
            sessions.iter().map(|session| session.info.uptime().map_or(SignedDuration::MAX, |(_, most)| most));
        let elapsed = SignedDuration::try_from(self.sweep_started.elapsed()).unwrap_or_default();
        // A store's clock may be up to a second behind, which would make the last writes before a crash look later.
        uptimes.max().unwrap_or(SignedDuration::MAX).saturating_sub(elapsed + SignedDuration::from_secs(1))
    }
}

fn combine(earlier: Option<Verdict>, answer: Verdict) -> Verdict {
    match (earlier, answer) {
        (Some(Verdict::Dead(first)), Verdict::Dead(second)) => Verdict::Dead(format!("{first}; {second}")),
        (Some(live @ Verdict::Live(_)), _) => live,
        (Some(unknown), Verdict::Dead(_)) => unknown,
        (_, answer) => answer,
    }
}

/// A coordinator's 410 says nothing about the queries of another that shares the spool.
async fn refuse_rivals(
    sessions: &[Session<'_>],
    mut own_ids: BTreeSet<String>,
    start: SignedDuration,
    sightings: &[Sighting],
) -> Result<(), Doubt> {
    let rival = |own_ids: &BTreeSet<String>| {
        let mut recent = sightings.iter().filter(|sighting| sighting.last_write < start);
        recent.find(|sighting| !own_ids.contains(coordinator_of(&sighting.query)))
    };
    own_ids.extend(sessions.iter().filter_map(|session| session.info.coordinator_id.clone()));
    for session in sessions.iter().filter(|session| session.info.coordinator_id.is_none()) {
        if rival(&own_ids).is_some() {
            own_ids.extend(session.any_query().await?.map(|query| coordinator_of(&query).to_owned()));
        }
    }
    let Some(Sighting { query, .. }) = rival(&own_ids) else { return Ok(()) };
    let id = coordinator_of(query);
    Err(Doubt(format!(
        "another coordinator has written here since this one started (query {query}); give each cluster a spool \
         of its own, or pass --former-coordinator {id} if you know that that process is gone"
    )))
}
