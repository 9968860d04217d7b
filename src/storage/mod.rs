//! Spool stores, one file a backend. Nothing here knows an engine or Kubernetes.

mod azure;
mod blob;
mod error;
mod folder;
mod gcs;
mod hadoop;
mod hdfs;
mod marker;
mod ozone;
mod provision;
mod s3;

use async_trait::async_trait;
pub use error::{Error, Result};
use futures::stream::BoxStream;
use jiff::Timestamp;
pub use marker::{Marker, is_housekeeping};
pub use provision::{probe, provision};
use serde::{Deserialize, Serialize};
use url::Url;

/// How many entries make a page of a listing, and a request to delete.
pub const PAGE: usize = 1000;

/// The tag, label or metadata key that names the cluster that created a bucket.
const CREATED_BY: &str = "querycluster_created_by";

/// Something that a listing showed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// Its path under the root. A folder's ends with a slash.
    pub key: String,
    pub size: u64,
    /// By the store's clock.
    #[serde(skip)]
    pub modified: Timestamp,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    File,
    /// One version of an object, or a delete marker, by its id.
    Version(String),
    /// An unfinished multipart upload, by its id.
    Upload(String),
    /// Deleted only if it is empty.
    Folder,
    /// A link, a device or the like. Never followed, and never deleted.
    Other,
    /// A folder that may not be listed.
    Unreadable,
}

/// The index of an entry that was not deleted, and why.
pub type Refusal = (usize, String);

/// What to give a bucket or directory that has to be created.
#[derive(Clone, Debug, Default)]
pub struct Creation {
    /// Whether an absent bucket is created, or reported.
    pub create_bucket: bool,
    /// The UID of the cluster that it is for.
    pub creator: Option<String>,
    /// The mode of Hadoop directories.
    pub permissions: u32,
    /// Google's project and location.
    pub project: Option<String>,
    pub location: Option<String>,
}

/// One spool root. Every key is relative to it, so nothing outside it can be named.
#[async_trait]
pub trait Backend: Send + Sync {
    /// Makes the root ready for writes, creating only what is absent.
    async fn prepare(&self, creation: &Creation) -> Result<()>;

    async fn read(&self, key: &str) -> Result<Option<Vec<u8>>>;

    async fn write(&self, key: &str, content: Vec<u8>) -> Result<()>;

    /// Everything under `folder`, which is empty or ends with a slash, in no order.
    fn list<'a>(&'a self, folder: &'a str) -> BoxStream<'a, Result<Vec<Entry>>>;

    /// Deletes up to a [`PAGE`] of listed entries. One that has gone already counts as deleted.
    async fn delete(&self, entries: &[Entry]) -> Result<Vec<Refusal>>;

    /// The store's time, if it has a cheaper way to tell it than [`probe`].
    async fn clock(&self, _may_write: bool) -> Result<Option<Timestamp>> {
        Ok(None)
    }

    /// The names of the folders beside the root, its own among them.
    async fn siblings(&self) -> Result<Vec<String>>;

    /// Removes the root's own folder, where stores have such a thing, if it is empty.
    async fn remove_root(&self) -> Result<()> {
        Ok(())
    }

    /// Removes the bucket if `creator` made it and it is empty. For a volume, only tells whether
    /// it is empty: its claim is not ours to delete from here.
    async fn release_bucket(&self, _creator: &str) -> Result<bool> {
        Ok(false)
    }
}

/// Opens a root by its URL. Each backend takes its credentials from the environment.
pub async fn open(url: &Url) -> Result<Box<dyn Backend>> {
    if url.query().is_some() || url.fragment().is_some() || url.password().is_some() {
        return Err(Error::Settings(
            "a spool URL has no password, ? or #; write those characters as %3F and %23".into(),
        ));
    }
    Ok(match url.scheme() {
        "s3" => Box::new(s3::S3::open(Place::of(url)?, None).await?),
        "gs" => Box::new(gcs::open(Place::of(url)?).await?),
        "abfs" | "abfss" => Box::new(azure::open(url.username(), Place::of(url)?)?),
        "hdfs" => Box::new(hdfs::open(Place::of(url)?).await?),
        "ofs" => Box::new(ozone::open(Place::of(url)?)?),
        "file" => Box::new(folder::Folder::open(url)?),
        other => {
            return Err(Error::Settings(format!("{other}:// is not a spool; use s3, gs, abfs, hdfs, ofs or file")));
        }
    })
}

/// The same text for all spellings of one root, as far as that can be told without asking its server.
pub fn canonical(url: &Url) -> String {
    match (url.to_file_path().and_then(|path| path.canonicalize().map_err(drop)), Place::of(url)) {
        (Ok(path), _) if url.scheme() == "file" => path.display().to_string(),
        (_, Ok(Place { host, prefix })) => {
            let host = host.to_lowercase().replace(".blob.", ".dfs.");
            format!("{}://{}@{host}/{prefix}", url.scheme().replace("abfss", "abfs"), url.username())
        }
        _ => url.to_string(),
    }
}

/// A URL as a bucket or server, and a folder in it.
#[derive(Clone)]
struct Place {
    host: String,
    /// Empty, or ends with a slash, so that root `a` never matches `ab`.
    prefix: String,
}

impl Place {
    fn of(url: &Url) -> Result<Self> {
        let host = url.host_str().ok_or_else(|| Error::Settings(format!("{url} names no bucket or server")))?;
        let path = percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy();
        let prefix = path.split('/').filter(|part| !part.is_empty()).map(|part| format!("{part}/")).collect();
        Ok(Self { host: url.port().map_or(host.into(), |port| format!("{host}:{port}")), prefix })
    }

    fn parent(&self) -> &str {
        let end = self.prefix.trim_end_matches('/').rfind('/').map_or(0, |at| at + 1);
        &self.prefix[..end]
    }
}

/// An environment variable, unless it is unset or empty.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
