//! Apache Ozone, through its HttpFS gateway: no Rust library speaks `ofs://` itself.

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use serde_json::Value;
use url::Url;

use super::{
    Entry, Error, Kind, Place, Result,
    hadoop::{FileSystem, Hadoop},
    variable,
};

/// HttpFS answers these with a 500.
const NO_CONTAINER: [&str; 2] = ["Bucket not found", "Volume not found"];

pub(super) struct HttpFs {
    gateway: Url,
    user: String,
    http: reqwest::Client,
}

pub(super) fn open(place: Place) -> Result<Hadoop<HttpFs>> {
    let gateway = variable("OZONE_HTTPFS_URL").and_then(|url| Url::parse(&url).ok()).filter(Url::has_host);
    let files = HttpFs {
        gateway: gateway.ok_or(Error::Settings(
            "set OZONE_HTTPFS_URL to Ozone's HttpFS gateway, such as http://httpfs:14000".into(),
        ))?,
        user: variable("HADOOP_USER_NAME").unwrap_or("trino".into()),
        http: reqwest::Client::builder()
            .connect_timeout(Duration::from_secs(5))
            .timeout(Duration::from_secs(120))
            .build()?,
    };
    Ok(Hadoop { files, place })
}

impl HttpFs {
    fn request(&self, method: Method, operation: &str, path: &str) -> RequestBuilder {
        let mut url = self.gateway.clone();
        url.path_segments_mut()
            .expect("it has a host")
            .clear()
            .extend(["webhdfs", "v1"])
            .extend(path.split('/').skip(1));
        self.http.request(method, url).query(&[("op", operation), ("user.name", &self.user)])
    }
}

/// `None` if the path is absent.
async fn send(request: RequestBuilder) -> Result<Option<Response>> {
    let response = request.send().await?;
    let status = response.status();
    if status.is_success() {
        return Ok(Some(response));
    }
    let reply: Value = response.json().await.unwrap_or_default();
    match reply["RemoteException"]["message"].as_str() {
        // Some other server's 404 says nothing about the path.
        Some(message)
            if status == StatusCode::NOT_FOUND || NO_CONTAINER.iter().any(|words| message.contains(words)) =>
        {
            Ok(None)
        }
        message => Err(Error::from_status(
            status.as_u16(),
            format!(
                "HttpFS answered {status}, {}: {}",
                reply["RemoteException"]["exception"],
                message.unwrap_or_default()
            ),
        )),
    }
}

#[async_trait]
impl FileSystem for HttpFs {
    async fn children(&self, path: &str) -> Result<Option<Vec<Entry>>> {
        let Some(response) = send(self.request(Method::GET, "LISTSTATUS", path)).await? else { return Ok(None) };
        let entry = |status: &Value| {
            Some(Entry {
                key: status["pathSuffix"].as_str()?.into(),
                size: status["length"].as_u64()?,
                modified: Timestamp::from_millisecond(status["modificationTime"].as_i64()?).ok()?,
                kind: match status["type"].as_str()? {
                    "FILE" => Kind::File,
                    "DIRECTORY" => Kind::Folder,
                    _ => Kind::Other,
                },
            })
        };
        let listing: Value = response.json().await?;
        let entries =
            listing["FileStatuses"]["FileStatus"].as_array().and_then(|statuses| statuses.iter().map(entry).collect());
        entries.map(Some).ok_or(Error::Other("HttpFS sent a listing that cannot be read".into()))
    }

    async fn exists(&self, path: &str) -> Result<bool> {
        Ok(send(self.request(Method::GET, "GETFILESTATUS", path)).await?.is_some())
    }

    /// Ozone has no modes. The first two levels become a volume and a bucket.
    async fn create_directory(&self, path: &str, _: u32) -> Result<()> {
        send(self.request(Method::PUT, "MKDIRS", path)).await.map(drop)
    }

    async fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let Some(response) = send(self.request(Method::GET, "OPEN", path)).await? else { return Ok(None) };
        Ok(Some(response.bytes().await?.into()))
    }

    async fn write(&self, path: &str, content: Vec<u8>) -> Result<()> {
        let request = self.request(Method::PUT, "CREATE", path).query(&[("overwrite", true), ("data", true)]);
        let written = send(request.header("content-type", "application/octet-stream").body(content)).await?;
        written.map(drop).ok_or_else(|| Error::Absent(path.into()))
    }

    async fn remove(&self, path: &str) -> Result<()> {
        match send(self.request(Method::DELETE, "DELETE", path).query(&[("recursive", false)])).await {
            Err(error) if !error.to_string().contains("PathIsNotEmptyDirectoryException") => Err(error),
            _ => Ok(()),
        }
    }
}
