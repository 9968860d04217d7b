//! What HDFS and Ozone have in common: a tree of directories on a server.

use async_trait::async_trait;
use futures::{
    FutureExt, StreamExt, TryStreamExt,
    future::BoxFuture,
    stream::{self, BoxStream},
};

use super::{Backend, Creation, Entry, Error, Kind, Place, Refusal, Result};

const CALLS_AT_ONCE: usize = 8;

/// Paths are absolute, with no slash at the end.
#[async_trait]
pub(super) trait FileSystem: Send + Sync {
    /// A directory's entries, with bare names for keys, or `None` if it is absent.
    async fn children(&self, path: &str) -> Result<Option<Vec<Entry>>>;
    async fn exists(&self, path: &str) -> Result<bool>;
    /// Creates one directory with exactly this mode.
    async fn create_directory(&self, path: &str, permissions: u32) -> Result<()>;
    async fn read(&self, path: &str) -> Result<Option<Vec<u8>>>;
    async fn write(&self, path: &str, content: Vec<u8>) -> Result<()>;
    /// Never recursive: a directory that is not empty stays, and that is no error.
    async fn remove(&self, path: &str) -> Result<()>;
}

pub(super) struct Hadoop<F> {
    pub files: F,
    pub place: Place,
}

fn absolute(path: &str) -> String {
    format!("/{}", path.trim_end_matches('/'))
}

impl<F: FileSystem> Hadoop<F> {
    fn path(&self, key: &str) -> String {
        absolute(&format!("{}{key}", self.place.prefix))
    }

    async fn children(&self, folder: &str) -> Result<Vec<Entry>> {
        let mut entries = self.files.children(&self.path(folder)).await?.unwrap_or_default();
        for entry in &mut entries {
            entry.key = format!("{folder}{}{}", entry.key, if entry.kind == Kind::Folder { "/" } else { "" });
        }
        Ok(entries)
    }

    /// An entry, and everything under it.
    fn subtree(&self, mut top: Entry) -> BoxFuture<'_, Result<Vec<Entry>>> {
        async move {
            let mut entries = Vec::new();
            if top.kind == Kind::Folder {
                match self.children(&top.key).await {
                    Err(Error::Denied(_)) => top.kind = Kind::Unreadable,
                    children => {
                        for child in children? {
                            entries.extend(self.subtree(child).await?);
                        }
                    }
                }
            }
            entries.push(top);
            Ok(entries)
        }
        .boxed()
    }
}

#[async_trait]
impl<F: FileSystem> Backend for Hadoop<F> {
    async fn prepare(&self, creation: &Creation) -> Result<()> {
        let mut absent = Vec::new();
        for (end, _) in self.place.prefix.rmatch_indices('/') {
            let path = absolute(&self.place.prefix[..end]);
            if self.files.exists(&path).await? {
                break;
            }
            absent.push(path);
        }
        for path in absent.iter().rev() {
            self.files.create_directory(path, creation.permissions).await?;
        }
        Ok(())
    }

    async fn read(&self, key: &str) -> Result<Option<Vec<u8>>> {
        match self.files.read(&self.path(key)).await? {
            None if !self.files.exists(&self.path("")).await? => Err(Error::Absent(self.path(""))),
            content => Ok(content),
        }
    }

    async fn write(&self, key: &str, content: Vec<u8>) -> Result<()> {
        self.files.write(&self.path(key), content).await
    }

    fn list<'a>(&'a self, folder: &'a str) -> BoxStream<'a, Result<Vec<Entry>>> {
        let subtrees = |entries: Vec<Entry>| {
            stream::iter(entries).map(|entry| self.subtree(entry)).buffer_unordered(CALLS_AT_ONCE)
        };
        stream::once(self.children(folder)).map_ok(subtrees).try_flatten().boxed()
    }

    async fn delete(&self, entries: &[Entry]) -> Result<Vec<Refusal>> {
        let remove = |index: usize| async move {
            let removed = self.files.remove(&self.path(&entries[index].key)).await;
            removed.err().map(|error| (index, error.to_string()))
        };
        let refusals: Vec<_> =
            stream::iter(0..entries.len()).map(remove).buffer_unordered(CALLS_AT_ONCE).collect().await;
        Ok(refusals.into_iter().flatten().collect())
    }

    async fn siblings(&self) -> Result<Vec<String>> {
        let entries = self.files.children(&absolute(self.place.parent())).await?.unwrap_or_default();
        Ok(entries.into_iter().map(|entry| entry.key).collect())
    }

    async fn remove_root(&self) -> Result<()> {
        self.files.remove(&self.path("")).await
    }
}
