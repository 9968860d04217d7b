//! Proof from the leading Overlord that a task is over.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::{SignedDuration, Timestamp};
use url::Url;

use super::{
    client::{Login, Overlord, Settings, TaskStatus, is_over},
    config::TASK_STORAGE,
    layout::{is_results, query_of, task_of},
    storage::SPOOL,
};
use crate::engine::{EngineError, ListedQuery, Verdict, Witness, http::Client, witness::addresses};

const IDS_AT_ONCE: usize = 500;
const QUESTIONS_AT_ONCE: usize = 8;

/// A cluster's Overlords. The leader speaks for all, from the metadata store.
pub struct Overlords {
    pub client: Client,
    pub login: Option<Login>,
    pub urls: Vec<Url>,
    /// A name with an address for each Overlord.
    pub lookup: Option<String>,
    /// The roots that are being swept, which the leader must call its own.
    pub roots: Vec<Url>,
    pub results_ttl: SignedDuration,
    /// A task that the leader does not know, and that wrote within this time, may be another cluster's.
    pub quiet_for: SignedDuration,
}

#[async_trait]
impl Witness for Overlords {
    fn query_of<'a>(&self, key: &'a str) -> Option<&'a str> {
        query_of(key)
    }

    async fn judge(&self, environment: Option<&str>, listed: &[ListedQuery]) -> Result<Vec<Verdict>, EngineError> {
        let urls = addresses(&self.urls, self.lookup.as_deref()).await?;
        let leader = self.leader(&urls).await?;
        self.check(leader.url, environment, &leader.settings(environment).await?)?;
        let tasks: BTreeSet<_> = listed.iter().map(|listed_query| task_of(&listed_query.query)).collect();
        let mut statuses = BTreeMap::new();
        for tasks in Vec::from_iter(tasks).chunks(IDS_AT_ONCE) {
            statuses.extend(leader.statuses(tasks).await?);
        }
        let verdicts = stream::iter(0..listed.len()).map(|index| self.verdict(leader, &listed[index], &statuses));
        let verdicts = verdicts.buffered(QUESTIONS_AT_ONCE).try_collect().await?;
        // The address must not have changed hands while we asked.
        leader.settings(environment).await?;
        leader.expect_leader().await?;
        Ok(verdicts)
    }
}

impl Overlords {
    async fn leader<'a>(&'a self, urls: &'a BTreeSet<Url>) -> Result<Overlord<'a>, EngineError> {
        let mut doubt =
            EngineError("no Overlord leads; try again later, or give each one's address or a Router's".into());
        for url in urls {
            let overlord = Overlord { http: &self.client, url, login: self.login.as_ref() };
            match overlord.is_leader().await {
                Ok(true) => return Ok(overlord),
                Ok(false) => {}
                Err(silence) => doubt = silence,
            }
        }
        Err(doubt)
    }

    fn check(&self, url: &Url, environment: Option<&str>, settings: &Settings) -> Result<(), EngineError> {
        let setting = |name: &str| settings.get(name).map_or("", String::as_str);
        if setting(TASK_STORAGE) != "metadata" {
            return Err(EngineError(format!("{url} forgets its tasks when it restarts; set {TASK_STORAGE}=metadata")));
        }
        // With no marker, its own settings are all that ties it to the spool.
        let [bucket, container, prefix, path] =
            ["bucket", "container", "prefix", "basePath"].map(|key| setting(&format!("{SPOOL}.{key}")));
        let is_its_own = |root: &&Url| {
            let folder = percent_encoding::percent_decode_str(root.path()).decode_utf8_lossy();
            let in_bucket = root.host_str() == Some(bucket) || !container.is_empty() && root.username() == container;
            match root.scheme() {
                "file" => !path.is_empty() && folder.trim_end_matches('/') == path.trim_end_matches('/'),
                _ => in_bucket && folder.trim_matches('/') == prefix.trim_matches('/'),
            }
        };
        match self.roots.iter().find(|root| environment.is_none() && !is_its_own(root)) {
            Some(root) => Err(EngineError(format!(
                "{url} does not spool to {root}; compare its {SPOOL} properties, or give the root a marker"
            ))),
            None => Ok(()),
        }
    }

    async fn verdict(
        &self,
        leader: Overlord<'_>,
        listed_query: &ListedQuery,
        statuses: &BTreeMap<String, TaskStatus>,
    ) -> Result<Verdict, EngineError> {
        let (url, task) = (leader.url, task_of(&listed_query.query));
        Ok(match statuses.get(task).map(|known| &*known.status) {
            None if listed_query.wrote_within(self.quiet_for) => Verdict::Unknown(format!(
                "{url} does not know it, but it has just written; it may be another cluster's"
            )),
            None => Verdict::Dead(format!("{url} has no such task in its metadata store")),
            Some(status) if is_over(status) => {
                let mut kept = kept_results(listed_query, None, self.results_ttl);
                if kept.is_none() && is_results(&listed_query.query) {
                    kept = kept_results(listed_query, Some(leader.end_of(task).await?), self.results_ttl);
                }
                kept.unwrap_or(Verdict::Dead(format!("{url} says {status}")))
            }
            Some(status) => Verdict::Live(format!("{url} says {status:.32}")),
        })
    }
}

/// Results stay for `ttl` after their last write, and after the `end` of their task if that is later.
pub fn kept_results(listed_query: &ListedQuery, end: Option<Timestamp>, ttl: SignedDuration) -> Option<Verdict> {
    let is_fresh = listed_query.wrote_within(ttl) || end.is_some_and(|end| Timestamp::now().duration_since(end) < ttl);
    (is_results(&listed_query.query) && is_fresh).then(|| Verdict::Live(format!("results stay for {ttl:#}")))
}
