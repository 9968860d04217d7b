//! Rules 2 and 4: sorting a listing by layout and age.

use std::collections::HashMap;

use futures::TryStreamExt;
use jiff::{SignedDuration, Timestamp};

use super::{Progress, Root, Sweep, candidates::Candidates, tally};
use crate::{
    api::status::Tally,
    storage::{self, Kind},
};

/// What the roots hold. Its size in memory goes by the number of queries, not of files.
#[derive(Default)]
pub(super) struct Survey {
    pub queries: Vec<Seen>,
    index: HashMap<String, usize>,
    pub candidates: Candidates,
    pub foreign: Tally,
    pub unreadable: Option<String>,
}

pub(super) struct Seen {
    pub query: String,
    pub old: Tally,
    pub young: Tally,
    /// The age of its newest file.
    pub last_write: SignedDuration,
}

impl Survey {
    pub async fn list(&mut self, sweep: &Sweep<'_>, root_index: usize, root: &Root) -> storage::Result<()> {
        // Read first, so that what is written during the listing counts as young.
        let now = match root.store.clock(sweep.delete).await? {
            Some(now) => now,
            None if sweep.delete => storage::probe(&*root.store).await?,
            None => Timestamp::now(),
        };
        let mut pages = root.store.list("");
        while let Some(page) = pages.try_next().await? {
            (sweep.progress)(Progress::Listed(page.len() as u64));
            for entry in page {
                let Some(query) = sweep.witness.query_of(&entry.key).filter(|_| entry.kind != Kind::Other) else {
                    if !storage::is_housekeeping(&entry.key) {
                        self.foreign += tally(&entry);
                    }
                    continue;
                };
                if entry.kind == Kind::Unreadable {
                    self.unreadable = Some(
                        root.blame(format!("may not list {}; run as the user that the engine writes as", entry.key)),
                    );
                    continue;
                }
                // A folder holds no data, goes only once it is empty, and is made new by every delete in it.
                let age =
                    if entry.kind == Kind::Folder { SignedDuration::MAX } else { now.duration_since(entry.modified) };
                let index = self.index_of(query);
                let seen = &mut self.queries[index];
                seen.last_write = seen.last_write.min(age);
                // The clock was read before the listing, so an age can be below zero.
                if age.max(SignedDuration::ZERO) < sweep.min_age {
                    seen.young += tally(&entry);
                } else {
                    seen.old += tally(&entry);
                    if sweep.delete {
                        self.candidates.add(root_index, index, &entry)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn index_of(&mut self, query: &str) -> usize {
        if let Some(index) = self.index.get(query) {
            return *index;
        }
        self.index.insert(query.into(), self.queries.len());
        self.queries.push(Seen {
            query: query.into(),
            old: Tally::default(),
            young: Tally::default(),
            last_write: SignedDuration::MAX,
        });
        self.queries.len() - 1
    }
}
