//! HDFS, over its own protocol. It reads `HADOOP_CONF_DIR` and `HADOOP_USER_NAME`.

use async_trait::async_trait;
use hdfs_native::{Client, ClientBuilder, HdfsError, WriteOptions, client::FileStatus};
use jiff::Timestamp;

use super::{
    Entry, Error, Kind, Place, Result,
    error::causes,
    hadoop::{FileSystem, Hadoop},
};

pub(super) async fn open(place: Place) -> Result<Hadoop<Client>> {
    Ok(Hadoop { files: ClientBuilder::new().with_url(format!("hdfs://{}", place.host)).build_async().await?, place })
}

impl From<HdfsError> for Error {
    fn from(error: HdfsError) -> Self {
        // The NameNode's errors end with a Java stack trace.
        let detail = causes(&error).split(" at org.").next().unwrap_or_default().to_owned();
        match error {
            HdfsError::PermissionDenied(_) => Self::Denied(detail),
            _ => Self::Other(detail),
        }
    }
}

fn unless_absent<T>(result: hdfs_native::Result<T>) -> Result<Option<T>> {
    match result {
        Err(HdfsError::FileNotFound(_)) => Ok(None),
        other => Ok(Some(other?)),
    }
}

#[async_trait]
impl FileSystem for Client {
    async fn children(&self, path: &str) -> Result<Option<Vec<Entry>>> {
        let entry = |status: FileStatus| Entry {
            key: status.path.rsplit('/').next().unwrap_or_default().into(),
            size: status.length as u64,
            modified: Timestamp::from_millisecond(status.modification_time as i64).unwrap_or(Timestamp::MAX),
            kind: if status.isdir { Kind::Folder } else { Kind::File },
        };
        Ok(unless_absent(self.list_status(path, false).await)?
            .map(|children| children.into_iter().map(entry).collect()))
    }

    async fn exists(&self, path: &str) -> Result<bool> {
        Ok(unless_absent(self.get_file_info(path).await)?.is_some())
    }

    async fn create_directory(&self, path: &str, permissions: u32) -> Result<()> {
        self.mkdirs(path, permissions, false).await?;
        // The umask has taken from the mode.
        Ok(self.set_permission(path, permissions).await?)
    }

    async fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let Some(file) = unless_absent(Client::read(self, path).await)? else { return Ok(None) };
        Ok(Some(file.read_range(0, file.file_length()).await?.into()))
    }

    /// Renamed into place, since a write that fails leaves an empty file.
    async fn write(&self, path: &str, content: Vec<u8>) -> Result<()> {
        let (folder, name) = path.rsplit_once('/').unwrap_or_default();
        let draft = format!("{folder}/{}{name}", super::marker::PROBE);
        let mut file = self.create(&draft, WriteOptions::default().overwrite(true)).await?;
        file.write_bytes(content.into()).await?;
        file.close().await?;
        Ok(self.rename(&draft, path, true).await?)
    }

    async fn remove(&self, path: &str) -> Result<()> {
        match self.delete(path, false).await {
            Err(error) if !format!("{error:?}").contains("PathIsNotEmptyDirectoryException") => Err(error.into()),
            _ => Ok(()),
        }
    }
}
