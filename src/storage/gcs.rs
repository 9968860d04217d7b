//! Google Cloud Storage.

use std::time::Duration;

use async_trait::async_trait;
use object_store::{
    ClientOptions,
    gcp::{GcpCredentialProvider, GoogleCloudStorageBuilder},
};
use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};

use super::{
    Backend, CREATED_BY, Creation, Error, Place, Result,
    blob::{Blobs, Bucket, BucketState, retries},
    s3::{Account, S3},
    variable,
};

pub(super) struct GcsBucket {
    name: String,
    /// The JSON API's collection of buckets.
    buckets: String,
    credentials: GcpCredentialProvider,
    http: reqwest::Client,
}

/// Takes `GOOGLE_SERVICE_ACCOUNT_KEY`, or else application default credentials.
/// With `GCS_ACCESS_ID` and `GCS_SECRET`, writes go through the S3 API, as Trino's do.
pub(super) async fn open(place: Place) -> Result<Blobs<GcsBucket>> {
    let endpoint = variable("GOOGLE_BASE_URL").unwrap_or("https://storage.googleapis.com".into());
    let objects = GoogleCloudStorageBuilder::new()
        .with_client_options(ClientOptions::new().with_allow_http(endpoint.starts_with("http:")));
    let objects = match (variable("GOOGLE_SERVICE_ACCOUNT_KEY"), variable("GOOGLE_APPLICATION_CREDENTIALS")) {
        (Some(key), _) => objects.with_service_account_key(key),
        (_, Some(path)) => objects.with_application_credentials(path),
        _ => objects,
    };
    // The cause could quote the key.
    let unreadable =
        |_| Error::Settings("the Google credentials cannot be read; give a service account's JSON key, whole".into());
    let objects = objects
        .with_bucket_name(&place.host)
        .with_base_url(&endpoint)
        .with_retry(retries())
        .build()
        .map_err(unreadable)?;
    let bucket = GcsBucket {
        name: place.host.clone(),
        buckets: format!("{endpoint}/storage/v1/b"),
        credentials: objects.credentials().clone(),
        http: reqwest::Client::builder().timeout(Duration::from_secs(30)).build()?,
    };
    let writer: Option<Box<dyn Backend>> = match variable("GCS_ACCESS_ID").zip(variable("GCS_SECRET")) {
        Some((id, secret)) => Some(Box::new(S3::open(place.clone(), Some(Account { endpoint, id, secret })).await?)),
        None => None,
    };
    Ok(Blobs { objects: Box::new(objects), writer, bucket, place })
}

impl GcsBucket {
    /// Statuses in `expected` are answers, like those of success. Others are errors.
    async fn call(&self, request: RequestBuilder, expected: &[u16]) -> Result<Response> {
        let response = request.bearer_auth(&self.credentials.get_credential().await?.bearer).send().await?;
        match response.status() {
            status if status.is_success() || expected.contains(&status.as_u16()) => Ok(response),
            status => {
                Err(Error::from_status(status.as_u16(), format!("a call about {} got {status}", self.describe())))
            }
        }
    }

    fn url(&self) -> String {
        format!("{}/{}", self.buckets, self.name)
    }
}

#[async_trait]
impl Bucket for GcsBucket {
    fn describe(&self) -> String {
        format!("bucket {}", self.name)
    }

    async fn state(&self) -> Result<BucketState> {
        let response = self.call(self.http.get(self.url()), &[403, 404]).await?;
        Ok(match response.status().as_u16() {
            404 => BucketState::Absent,
            403 => BucketState::Present { creator: None },
            _ => BucketState::Present {
                creator: response.json::<Value>().await?["labels"][CREATED_BY].as_str().map(String::from),
            },
        })
    }

    async fn create(&self, creation: &Creation) -> Result<()> {
        let project = creation.project.as_ref().ok_or_else(|| {
            Error::Settings(format!("{} does not exist; set project to have it created", self.describe()))
        })?;
        let bucket = json!({
            "name": self.name,
            "location": creation.location.as_deref().unwrap_or("US"),
            "labels": {CREATED_BY: creation.creator.as_deref().unwrap_or("querycluster")},
            "iamConfiguration": {"publicAccessPrevention": "enforced", "uniformBucketLevelAccess": {"enabled": true}},
            // By default every deleted spool file would be kept, and billed, for a week.
            "softDeletePolicy": {"retentionDurationSeconds": "0"},
        });
        self.call(self.http.post(&self.buckets).query(&[("project", project)]).json(&bucket), &[409]).await.map(drop)
    }

    async fn delete(&self) -> Result<()> {
        self.call(self.http.delete(self.url()), &[404]).await.map(drop)
    }
}
