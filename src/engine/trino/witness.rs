//! Proof from the coordinators that a query is dead.
//!
//! A 410 does not say who sent it, and is true only of the process that did. So it counts only after [`cross_examine`]
//! has found one process behind the address, and [`rivals`](super::rivals) no sign of another in the spool.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Instant,
};

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::SignedDuration;
use reqwest::StatusCode;
use url::Url;

use super::{
    client::{Answer, Login, Session},
    layout::{coordinator_of, query_of},
    rivals::Rivals,
};
use crate::engine::{EngineError, ListedQuery, Verdict, Witness, http::Client, witness::addresses};

const QUESTIONS_AT_ONCE: usize = 8;
/// How often a control question is put in a row. The first ones use up the connections that the real questions left
/// open, and the rest go wherever a load balancer sends them.
const REPEATS: usize = 2 * QUESTIONS_AT_ONCE;

/// Every coordinator process of a cluster. A query is dead only if all of them say so.
pub struct Coordinators {
    pub client: Client,
    pub login: Login,
    pub urls: Vec<Url>,
    /// A name with an address for each coordinator.
    pub lookup: Option<String>,
    /// `None` where a UID keeps other clusters out of the root.
    pub rivals: Option<Rivals>,
    /// The moment from which the ages of listed files count back, or an earlier one.
    pub sweep_started: Instant,
}

#[async_trait]
impl Witness for Coordinators {
    fn query_of<'a>(&self, key: &'a str) -> Option<&'a str> {
        query_of(key)
    }

    async fn judge(&self, environment: Option<&str>, listed: &[ListedQuery]) -> Result<Vec<Verdict>, EngineError> {
        let urls = addresses(&self.urls, self.lookup.as_deref()).await?;
        let mut sessions = Vec::new();
        for url in &urls {
            sessions.push(Session::greet(&self.client, url, &self.login, environment).await?);
        }
        let uptime = self.uptime(&sessions);
        let mut verdicts: Vec<Option<Verdict>> = vec![None; listed.len()];
        let (mut own_ids, mut all_gone) = (BTreeSet::new(), vec![true; listed.len()]);
        for session in &sessions {
            let questions = stream::iter(0..listed.len()).map(|index| session.ask(&listed[index].query));
            let answers: Vec<_> = questions.buffered(QUESTIONS_AT_ONCE).try_collect().await?;
            own_ids.extend(cross_examine(session, listed, &answers).await?);
            for (index, answer) in answers.into_iter().enumerate() {
                all_gone[index] &= answer == Answer::Gone;
                verdicts[index] = Some(combine(verdicts[index].take(), verdict(session.url, answer)));
            }
        }
        let mut verdicts: Vec<_> = verdicts.into_iter().flatten().collect();
        if let Some(rivals) = &self.rivals {
            let is_stranger =
                |index: &usize| all_gone[*index] && !own_ids.contains(coordinator_of(&listed[*index].query));
            let (indexes, strangers): (Vec<_>, Vec<_>) =
                (0..listed.len()).filter(is_stranger).map(|index| (index, &listed[index])).unzip();
            for (index, reason) in indexes.into_iter().zip(rivals.reasons_to_keep(&strangers, uptime)?) {
                reason.into_iter().for_each(|reason| verdicts[index] = Verdict::Unknown(reason));
            }
        }
        Ok(verdicts)
    }
}

impl Coordinators {
    /// How long before the sweep the oldest coordinator can have started.
    fn uptime(&self, sessions: &[Session]) -> SignedDuration {
        let uptimes =
            sessions.iter().map(|session| session.info.uptime().map_or(SignedDuration::MAX, |(_, most)| most));
        let elapsed = SignedDuration::try_from(self.sweep_started.elapsed()).unwrap_or_default();
        // A store's clock may be up to a second behind, which would make the last writes before a crash look later.
        uptimes.max().unwrap_or(SignedDuration::MAX).saturating_sub(elapsed + SignedDuration::from_secs(1))
    }
}

/// Checks that every answer came from one process, and returns its id if that shows.
async fn cross_examine(
    session: &Session<'_>,
    listed: &[ListedQuery],
    answers: &[Answer],
) -> Result<Option<String>, EngineError> {
    let several = || {
        EngineError(format!(
            "{} restarted, or is a proxy or a load balancer whose answers disagree; try again, with each coordinator's own address",
            session.url
        ))
    };
    let with = |wanted: fn(&Answer) -> bool| {
        listed.iter().zip(answers).filter(move |(_, answer)| wanted(answer)).map(|(listed_query, _)| listed_query)
    };
    let gone: Vec<_> = with(|answer| *answer == Answer::Gone).collect();
    // Only its own coordinator knows a query, so any other answer speaks for itself.
    if gone.is_empty() {
        return session.is_unchanged().await?.then_some(None).ok_or_else(several);
    }
    for _ in 0..REPEATS {
        session.is_unchanged().await?.then_some(()).ok_or_else(several)?;
    }

    // A process shows only queries with its own id, and none that it has called unknown.
    let listed = session.list().await?;
    let known =
        with(|answer| matches!(answer, Answer::State(_) | Answer::Hidden)).map(|listed_query| &*listed_query.query);
    let shown: BTreeSet<_> = listed.iter().map(|query| &*query.query_id).chain(known).collect();
    let ids = shown.iter().map(|query| coordinator_of(query)).chain(session.info.coordinator_id.as_deref());
    let ids: BTreeSet<_> = ids.collect();
    if ids.len() > 1 || gone.iter().any(|listed_query| shown.contains(&*listed_query.query)) {
        return Err(several());
    }

    // The newest query that it lists is the last to leave its history, and must never get a 410. Of each process's
    // queries that got one, the last to write is the likeliest to be known elsewhere, and must always get it.
    let control = listed.iter().map(|query| &*query.query_id).max().map(|query| (query, false));
    let mut latest = BTreeMap::<_, &ListedQuery>::new();
    for listed_query in gone {
        let kept = latest.entry(coordinator_of(&listed_query.query)).or_insert(listed_query);
        *kept = std::cmp::min_by_key(*kept, listed_query, |listed_query| listed_query.last_write);
    }
    let controls: Vec<_> =
        control.into_iter().chain(latest.values().map(|listed_query| (&*listed_query.query, true))).collect();
    for (query, is_gone) in controls {
        for _ in 0..REPEATS {
            if (session.ask_again(query).await? == StatusCode::GONE) != is_gone {
                return Err(several());
            }
        }
    }
    Ok(ids.first().map(ToString::to_string))
}

fn verdict(url: &Url, answer: Answer) -> Verdict {
    match answer {
        Answer::Gone => Verdict::Dead(format!("{url} does not know it (410)")),
        Answer::State(state) if state == "FINISHED" || state == "FAILED" => {
            Verdict::Dead(format!("{url} says {state}"))
        }
        Answer::State(state) => Verdict::Live(format!("{url} says {state:.32}")),
        Answer::Hidden => Verdict::Unknown(format!("{url} hides it (403), until it leaves the history")),
        Answer::Failed(why) => Verdict::Unknown(why),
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
