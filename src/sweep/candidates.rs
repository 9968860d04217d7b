//! Listed entries that wait for their query's verdict. They wait on disk, so memory stays flat.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    io::{BufRead, BufReader, BufWriter, Result, Seek, Write},
};

use tempfile::SpooledTempFile;

use crate::storage::{Entry, Kind, PAGE};

const IN_MEMORY: usize = 1 << 20;

/// By root, and then files before folders and deep folders before shallow ones.
#[derive(Default)]
pub(super) struct Candidates(BTreeMap<(usize, Reverse<usize>), Stage>);

/// Entries of one root that can be deleted in any order.
pub(super) struct Stage {
    root: usize,
    lines: BufWriter<SpooledTempFile>,
}

pub(super) struct Batch {
    pub root: usize,
    pub entries: Vec<Entry>,
    /// The index of each entry's query.
    pub queries: Vec<usize>,
}

impl Candidates {
    pub fn add(&mut self, root: usize, query: usize, entry: &Entry) -> Result<()> {
        let depth = if entry.kind == Kind::Folder { entry.key.matches('/').count() } else { usize::MAX };
        let new = || Stage { root, lines: BufWriter::with_capacity(1 << 16, SpooledTempFile::new(IN_MEMORY)) };
        let stage = self.0.entry((root, Reverse(depth))).or_insert_with(new);
        serde_json::to_writer(&mut stage.lines, &(query, entry))?;
        stage.lines.write_all(b"\n")
    }

    /// Each must be finished before the next starts.
    pub fn stages(&mut self) -> impl Iterator<Item = Stage> + use<> {
        std::mem::take(&mut self.0).into_values()
    }
}

impl Stage {
    pub fn batches(self, is_dead: impl Fn(usize) -> bool) -> Result<impl Iterator<Item = Result<Batch>>> {
        let mut file = self.lines.into_inner()?;
        file.rewind()?;
        let parse = |line: Result<String>| Ok(serde_json::from_str::<(usize, Entry)>(&line?)?);
        let lines = BufReader::with_capacity(1 << 16, file).lines().map(parse);
        let mut dead = lines.filter(move |line: &Result<_>| !matches!(line, Ok((query, _)) if !is_dead(*query)));
        Ok(std::iter::from_fn(move || match dead.by_ref().take(PAGE).collect::<Result<(Vec<_>, Vec<_>)>>() {
            Ok((_, entries)) if entries.is_empty() => None,
            taken => Some(taken.map(|(queries, entries)| Batch { root: self.root, entries, queries })),
        }))
    }
}
