//! What Azure and Google have in common, through the `object_store` crate.

use std::{collections::HashSet, time::Duration};

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream, stream::BoxStream};
use jiff::Timestamp;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig, path::Path};

use super::{Backend, Creation, Entry, Error, Kind, PAGE, Place, Refusal, Result, error::causes};

/// The calls that `object_store` leaves out.
#[async_trait]
pub(super) trait Bucket: Send + Sync {
    fn describe(&self) -> String;
    async fn state(&self) -> Result<BucketState>;
    async fn create(&self, creation: &Creation) -> Result<()>;
    async fn delete(&self) -> Result<()>;
}

pub(super) enum BucketState {
    Absent,
    /// Also when we may not look: rights to objects often do not cover the bucket.
    Present {
        creator: Option<String>,
    },
}

pub(super) struct Blobs<B> {
    pub objects: Box<dyn ObjectStore>,
    /// Takes the writes, where the engine makes its own by another route and with other credentials.
    pub writer: Option<Box<dyn Backend>>,
    pub bucket: B,
    pub place: Place,
}

pub(super) fn retries() -> RetryConfig {
    RetryConfig { max_retries: 5, retry_timeout: Duration::from_secs(60), ..RetryConfig::default() }
}

impl From<object_store::Error> for Error {
    fn from(error: object_store::Error) -> Self {
        let mut detail = causes(&error);
        // A query string can hold a signature, and a reply's body can repeat it.
        if let Some(query) = detail.find('?') {
            detail = format!("{}{}", &detail[..query], detail[query..].trim_start_matches(|c| c != ' '));
        }
        detail.truncate(detail.find('<').unwrap_or(detail.len()));
        match error {
            object_store::Error::PermissionDenied { .. } | object_store::Error::Unauthenticated { .. } => {
                Self::Denied(detail)
            }
            _ => Self::Other(detail),
        }
    }
}

impl<B> Blobs<B> {
    fn path(&self, key: &str) -> Result<Path> {
        Path::parse(format!("{}{key}", self.place.prefix)).map_err(|error| Error::Settings(error.to_string()))
    }

    fn entry(&self, object: ObjectMeta) -> Option<Entry> {
        let key = object.location.as_ref().strip_prefix(&self.place.prefix)?.into();
        let modified = Timestamp::from_millisecond(object.last_modified.timestamp_millis()).unwrap_or(Timestamp::MAX);
        Some(Entry { key, size: object.size, modified, kind: Kind::File })
    }
}

#[async_trait]
impl<B: Bucket> Backend for Blobs<B> {
    async fn prepare(&self, creation: &Creation) -> Result<()> {
        match self.bucket.state().await? {
            BucketState::Present { .. } => Ok(()),
            BucketState::Absent if creation.create_bucket => self.bucket.create(creation).await,
            BucketState::Absent => Err(Error::Absent(self.bucket.describe())),
        }
    }

    async fn read(&self, key: &str) -> Result<Option<Vec<u8>>> {
        match self.objects.get(&self.path(key)?).await {
            Err(object_store::Error::NotFound { .. }) => match self.bucket.state().await? {
                BucketState::Absent => Err(Error::Absent(self.bucket.describe())),
                BucketState::Present { .. } => Ok(None),
            },
            found => Ok(Some(found?.bytes().await?.into())),
        }
    }

    async fn write(&self, key: &str, content: Vec<u8>) -> Result<()> {
        match &self.writer {
            Some(writer) => writer.write(key, content).await,
            None => Ok(self.objects.put(&self.path(key)?, content.into()).await.map(drop)?),
        }
    }

    fn list<'a>(&'a self, folder: &'a str) -> BoxStream<'a, Result<Vec<Entry>>> {
        let objects = stream::iter([self.path(folder)])
            .map_ok(|path| self.objects.list(Some(&path)).err_into::<Error>())
            .try_flatten();
        let page = |objects: Vec<Result<_>>| {
            objects.into_iter().filter_map(|object| object.map(|it| self.entry(it)).transpose()).collect()
        };
        objects.chunks(PAGE).map(page).boxed()
    }

    async fn delete(&self, entries: &[Entry]) -> Result<Vec<Refusal>> {
        let files = entries.iter().enumerate().filter(|(_, entry)| entry.kind == Kind::File);
        let (indexes, paths): (Vec<_>, Vec<_>) =
            files.map(|(index, entry)| Ok((index, self.path(&entry.key)?))).collect::<Result<_>>()?;
        let results: Vec<_> = self.objects.delete_stream(stream::iter(paths.clone()).map(Ok).boxed()).collect().await;
        // A request that failed whole gives one error for all its paths, so results are matched by name.
        let (mut gone, mut why) = (HashSet::new(), "the store did not confirm it".to_owned());
        for result in results {
            match result {
                Ok(path) => drop(gone.insert(String::from(path))),
                Err(object_store::Error::NotFound { path, .. }) => drop(gone.insert(path)),
                Err(error) => why = Error::from(error).to_string(),
            }
        }
        let left = indexes.into_iter().zip(paths).filter(|(_, path)| !gone.contains(path.as_ref()));
        Ok(left.map(|(index, _)| (index, why.clone())).collect())
    }

    async fn siblings(&self) -> Result<Vec<String>> {
        let listing = self.objects.list_with_delimiter(Some(&Path::from(self.place.parent()))).await?;
        Ok(listing.common_prefixes.iter().filter_map(|folder| folder.filename().map(String::from)).collect())
    }

    async fn release_bucket(&self, creator: &str) -> Result<bool> {
        let ours =
            matches!(self.bucket.state().await?, BucketState::Present { creator: Some(found) } if found == creator);
        if !ours || self.objects.list(None).try_next().await?.is_some() {
            return Ok(false);
        }
        self.bucket.delete().await.map(|()| true)
    }
}
