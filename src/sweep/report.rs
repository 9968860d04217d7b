//! What a sweep did, and what it kept and why.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::survey::Seen;
use crate::{
    api::status::{Outcome, Tally},
    engine::Verdict,
};

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub dry_run: bool,
    pub files: Outcome,
    pub queries: Vec<QueryReport>,
    /// UIDs of roots beside ours that no known cluster owns.
    pub abandoned_roots: Vec<String>,
    /// Whether the bucket was deleted, or the volume is empty.
    #[serde(skip)]
    pub released: bool,
    /// Whether a root could not even be opened.
    #[serde(skip)]
    pub store_failed: bool,
    pub errors: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct QueryReport {
    pub query: String,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub files: Outcome,
    #[serde(skip)]
    last_write: SignedDuration,
}

impl QueryReport {
    pub(super) fn new(seen: &Seen, verdict: Verdict) -> Self {
        let mut all = seen.old;
        all += seen.young;
        let files = match verdict {
            Verdict::Dead(_) => Outcome { dead: seen.old, young: seen.young, ..Outcome::default() },
            Verdict::Live(_) => Outcome { live: all, ..Outcome::default() },
            Verdict::Unknown(_) => Outcome { unknown: all, ..Outcome::default() },
        };
        Self { query: seen.query.clone(), verdict, files, last_write: seen.last_write }
    }

    pub(super) fn count_deleted(&mut self, deleted: Tally) -> u64 {
        self.files.deleted += deleted;
        self.files.dead.files -= deleted.files;
        self.files.dead.bytes -= deleted.bytes;
        deleted.files
    }
}

impl Report {
    pub(super) fn add_up(&mut self) {
        self.files = Outcome { foreign: self.files.foreign, ..Outcome::default() };
        for QueryReport { files, .. } in &self.queries {
            self.files.deleted += files.deleted;
            self.files.dead += files.dead;
            self.files.live += files.live;
            self.files.young += files.young;
            self.files.unknown += files.unknown;
        }
    }

    /// Takes in the report of another folder.
    pub fn add(&mut self, other: Self) {
        self.files.foreign += other.files.foreign;
        self.queries.extend(other.queries);
        self.errors.extend(other.errors);
        self.add_up();
    }

    /// Whether every spool file that was listed has had its verdict, and every due delete was made.
    pub fn is_complete(&self) -> bool {
        self.errors.is_empty() && self.files.unknown.files == 0
    }

    /// Whether nothing at all is left.
    pub fn is_empty(&self) -> bool {
        self.errors.is_empty() && self.files.spool_left().files == 0 && self.files.foreign.files == 0
    }

    /// How long until the youngest file of a dead query is old enough to delete.
    pub fn wait_for_young(&self, min_age: SignedDuration) -> Option<SignedDuration> {
        let dead = self.queries.iter().filter(|query| matches!(query.verdict, Verdict::Dead(_)));
        dead.map(|query| min_age.saturating_sub(query.last_write.max(SignedDuration::ZERO)))
            .filter(SignedDuration::is_positive)
            .max()
    }

    pub fn summary(&self) -> Summary {
        let summary = Summary {
            files: Some(self.files),
            abandoned_roots: self.abandoned_roots.clone(),
            released: self.released,
            store_failed: self.store_failed,
            error: None,
        };
        summary.with_error(self.errors.first())
    }
}

/// What a Job tells the operator, through its termination message. It stays under 3 KiB.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Summary {
    pub files: Option<Outcome>,
    pub abandoned_roots: Vec<String>,
    pub released: bool,
    pub store_failed: bool,
    pub error: Option<String>,
}

impl Summary {
    pub fn with_error(self, error: Option<impl ToString>) -> Self {
        let shorten = |error: String| error[..error.floor_char_boundary(700)].replace(char::is_control, " ");
        Self { error: error.map(|error| shorten(error.to_string())), ..self }
    }
}
