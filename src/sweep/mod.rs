//! One sweep: list everything, then judge each query, then delete. It knows no Kubernetes.
//!
//! A file is deleted only if all four rules hold:
//!
//! 1. its root is ours ([`ownership`]);
//! 2. its key has the engine's layout ([`survey`]);
//! 3. its query is proved dead after the file was listed (the [`Witness`]);
//! 4. it is older than the minimum age, by the store's clock ([`survey`]).

mod candidates;
mod neighbours;
mod ownership;
mod report;
mod survey;

use std::cell::Cell;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::SignedDuration;
pub use neighbours::abandoned_roots;
pub use ownership::Ownership;
pub use report::{QueryReport, Report, Summary};
use survey::Survey;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::{
    api::status::Tally,
    engine::{ListedQuery, Verdict, Witness},
    storage::{self, Backend, Entry, Error, Kind},
};

/// More would gain little, and take more of the store's capacity from running queries.
const DELETES_AT_ONCE: usize = 6;

/// How long the deletes under way get to finish, after a request to stop.
const STOP_LIMIT: std::time::Duration = std::time::Duration::from_secs(10);
pub const STOPPED: &str = "stopped by a signal before it had finished";

pub struct Root {
    pub url: Url,
    pub store: Box<dyn Backend>,
}

impl Root {
    pub async fn open(url: &Url) -> storage::Result<Self> {
        Ok(Self { url: url.clone(), store: storage::open(url).await? })
    }

    /// Its last part, which under the operator is the cluster's UID.
    fn name(&self) -> &str {
        self.url.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default()
    }

    /// A folder beside this root.
    pub async fn beside(&self, path: &str) -> storage::Result<Self> {
        let mut url = self.url.clone();
        url.path_segments_mut().expect("a root's URL has a path").pop_if_empty().pop().extend(path.split('/'));
        Self::open(&url).await
    }

    pub async fn is_empty(&self) -> storage::Result<bool> {
        self.store.list("").try_all(|page| std::future::ready(page.is_empty())).await
    }

    fn blame(&self, error: impl std::fmt::Display) -> String {
        format!("{}: {error}", self.url)
    }
}

pub struct Sweep<'a> {
    pub roots: &'a [Root],
    pub witness: &'a dyn Witness,
    pub ownership: Ownership,
    pub min_age: SignedDuration,
    /// Without it, nothing in the store changes.
    pub delete: bool,
    /// Also removes each root's marker and folder, if nothing else is left in it.
    pub retire: bool,
    pub progress: &'a (dyn Fn(Progress) + Sync),
    pub stop: &'a CancellationToken,
}

#[derive(Clone, Copy, Debug)]
pub enum Progress {
    Listed(u64),
    /// The listing is over, and this many entries are to go.
    Deleting(u64),
    Deleted(u64),
}

impl Sweep<'_> {
    /// Never fails: what went wrong is in the report, beside what was done.
    pub async fn run(&self) -> Report {
        let mut report = Report { dry_run: !self.delete, ..Report::default() };
        if let Err(error) = self.run_into(&mut report).await {
            report.errors.insert(0, error);
        }
        report.add_up();
        report
    }

    async fn run_into(&self, report: &mut Report) -> Result<(), String> {
        let mut survey = Survey::default();
        let examined = self.stop.run_until_cancelled(self.examine(&mut survey, report)).await;
        let present = examined.ok_or(STOPPED)??;
        if !self.delete {
            return Ok(());
        }
        tokio::select! {
            deleted = self.delete_dead(&mut survey, &present, report) => deleted?,
            () = async { self.stop.cancelled().await; tokio::time::sleep(STOP_LIMIT).await } => {
                return Err(format!("{STOPPED}; the store did not confirm the last deletes, so they are not counted"));
            }
        }
        report.add_up();
        if self.retire && report.is_empty() {
            self.stop.run_until_cancelled(self.retire(&present)).await.ok_or(STOPPED)??;
        }
        Ok(())
    }

    /// Lists and judges. Returns the roots that exist.
    async fn examine(&self, survey: &mut Survey, report: &mut Report) -> Result<Vec<&Root>, String> {
        let mut environment = None;
        let mut present = Vec::new();
        for root in self.roots {
            match self.ownership.check(root, self.delete, self.retire).await {
                // A root that was never created holds nothing to retire. A person, though, has mistyped it.
                Err(Error::Absent(_)) if self.retire && matches!(self.ownership, Ownership::Cluster(_)) => continue,
                Err(error @ (Error::Absent(_) | Error::Denied(_) | Error::Unreachable(_))) => {
                    report.store_failed = true;
                    return Err(root.blame(error));
                }
                checked => environment = ownership::agree(environment, checked.map_err(|error| root.blame(error))?)?,
            }
            survey.list(self, present.len(), root).await.map_err(|error| root.blame(error))?;
            present.push(root);
        }
        report.files.foreign = survey.foreign;
        report.errors.extend(survey.unreadable.take());
        self.judge(survey, environment.as_deref(), report).await?;
        Ok(present)
    }

    async fn judge(&self, survey: &Survey, environment: Option<&str>, report: &mut Report) -> Result<(), String> {
        let listed_query = |seen: &survey::Seen| ListedQuery { query: seen.query.clone(), last_write: seen.last_write };
        let listed: Vec<_> = survey.queries.iter().map(listed_query).collect();
        let verdicts = self.witness.judge(environment, &listed).await;
        for (index, seen) in survey.queries.iter().enumerate() {
            let verdict = verdicts.as_ref().ok().and_then(|verdicts| verdicts.get(index).cloned());
            report.queries.push(QueryReport::new(seen, verdict.unwrap_or(Verdict::Unknown("no answer".into()))));
        }
        verdicts.map(drop).map_err(|doubt| doubt.0)
    }

    async fn delete_dead(&self, survey: &mut Survey, roots: &[&Root], report: &mut Report) -> Result<(), String> {
        let dead: Vec<_> = report.queries.iter().map(|query| matches!(query.verdict, Verdict::Dead(_))).collect();
        (self.progress)(Progress::Deleting(report.queries.iter().map(|query| query.files.dead.files).sum()));
        // Before the first delete, so that a sweep that is killed has still said why.
        for QueryReport { query, verdict, files, .. } in
            report.queries.iter().filter(|query| query.files.dead.files > 0)
        {
            tracing::info!("deleting {} of query {query}: {}", files.dead, verdict.grounds());
        }
        let (mut refusal, failures) = (None, Cell::new(0));
        // A store that refuses every batch is not sent the rest. Those under way are always counted.
        let goes_on = || failures.get() < DELETES_AT_ONCE && !self.stop.is_cancelled();
        for stage in survey.candidates.stages() {
            let batches = stage.batches(|query| dead[query]).map_err(|error| error.to_string())?;
            let delete = |batch: std::io::Result<candidates::Batch>| async move {
                let batch = batch.map_err(|error| error.to_string())?;
                let root = roots[batch.root];
                let refused = root.store.delete(&batch.entries).await.map_err(|error| root.blame(error))?;
                Ok::<_, String>((batch, refused))
            };
            let batches = batches.take_while(|_| goes_on());
            let mut deletes = stream::iter(batches).map(delete).buffer_unordered(DELETES_AT_ONCE);
            while let Some(done) = deletes.next().await {
                let has_worked = done.as_ref().is_ok_and(|(batch, refused)| refused.len() < batch.entries.len());
                failures.set(if has_worked { 0 } else { failures.get() + 1 });
                let Ok((batch, refused)) = done.map_err(|error| refusal.get_or_insert(error)) else { continue };
                let mut gone = vec![true; batch.entries.len()];
                for (index, why) in refused {
                    gone[index] = false;
                    refusal.get_or_insert_with(|| {
                        roots[batch.root].blame(format!("could not delete {}: {why}", batch.entries[index].key))
                    });
                }
                let deleted = batch.entries.iter().zip(&batch.queries).zip(gone).filter(|(_, gone)| *gone);
                let files = deleted.map(|((entry, query), _)| report.queries[*query].count_deleted(tally(entry))).sum();
                (self.progress)(Progress::Deleted(files));
            }
        }
        refusal.or(self.stop.is_cancelled().then(|| STOPPED.into())).map_or(Ok(()), Err)
    }

    /// Lists each root again, since no sweep can reach a file that outlasts its marker.
    async fn retire(&self, roots: &[&Root]) -> Result<(), String> {
        for root in roots {
            let mut left: Vec<Entry> = root.store.list("").try_concat().await.map_err(|error| root.blame(error))?;
            left.retain(|entry| entry.kind != Kind::Folder || storage::is_housekeeping(&entry.key));
            if let Some(entry) = left.iter().find(|entry| !storage::is_housekeeping(&entry.key)) {
                return Err(root.blame(format!("still holds {}, so its marker stays; sweep again", entry.key)));
            }
            // Files first, so that their folders are empty.
            left.sort_by_key(|entry| entry.kind == Kind::Folder);
            for entry in left {
                if let Some((_, why)) = root.store.delete(&[entry]).await.map_err(|error| root.blame(error))?.pop() {
                    return Err(root.blame(format!("could not delete the marker: {why}")));
                }
            }
            root.store.remove_root().await.map_err(|error| root.blame(error))?;
        }
        Ok(())
    }
}

/// Folders are deleted, but not counted.
fn tally(entry: &Entry) -> Tally {
    if entry.kind == Kind::Folder { Tally::default() } else { Tally { files: 1, bytes: entry.size } }
}
