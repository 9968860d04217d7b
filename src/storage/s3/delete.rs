//! Deleting listed objects, versions and uploads.

use std::{collections::HashMap, time::Duration};

use aws_sdk_s3::{
    error::ProvideErrorMetadata,
    types::{Delete, ObjectIdentifier},
};

use super::{S3, client::add_content_md5};
use crate::storage::{Entry, Kind, Refusal, Result};

/// The SDK retries a request that failed, but not a key that failed inside a reply of 200.
const PASSING_ERRORS: [&str; 3] = ["SlowDown", "InternalError", "ServiceUnavailable"];
const PAUSES: [Duration; 3] = [Duration::from_millis(500), Duration::from_secs(2), Duration::from_secs(8)];

impl S3 {
    pub(super) async fn delete_all(&self, entries: &[Entry]) -> Result<Vec<Refusal>> {
        let (mut refusals, mut pending) = (Vec::new(), Vec::new());
        for (index, entry) in entries.iter().enumerate() {
            match &entry.kind {
                Kind::File | Kind::Version(_) => pending.push(index),
                Kind::Upload(id) => {
                    refusals.extend(self.abort(&entry.key, id).await.err().map(|error| (index, error.to_string())))
                }
                _ => {}
            }
        }
        let mut pauses = PAUSES.into_iter();
        while !pending.is_empty() {
            let codes = match self.delete_objects(pending.iter().map(|index| &entries[*index])).await {
                Ok(codes) => codes,
                // What earlier requests deleted still counts.
                Err(error) => {
                    refusals.extend(pending.iter().map(|index| (*index, error.to_string())));
                    break;
                }
            };
            let pause = pauses.next();
            pending.retain(|index| match codes.get(&self.key(&entries[*index].key)) {
                Some(code) if pause.is_some() && PASSING_ERRORS.contains(&code.as_str()) => true,
                code => {
                    refusals.extend(code.map(|code| (*index, code.clone())));
                    false
                }
            });
            if !pending.is_empty() {
                tokio::time::sleep(pause.unwrap_or_default()).await;
            }
        }
        Ok(refusals)
    }

    /// Returns the error code of each key that is still there.
    async fn delete_objects(&self, entries: impl Iterator<Item = &Entry>) -> Result<HashMap<String, String>> {
        let identify = |entry: &Entry| {
            let version = if let Kind::Version(id) = &entry.kind { Some(id.clone()) } else { None };
            ObjectIdentifier::builder()
                .key(self.key(&entry.key))
                .set_version_id(version)
                .build()
                .expect("the key is set")
        };
        let delete = Delete::builder()
            .quiet(true)
            .set_objects(Some(entries.map(identify).collect()))
            .build()
            .expect("objects are set");
        let request = self.client.delete_objects().bucket(self.bucket()).delete(delete);
        let sent = request.customize().mutate_request(add_content_md5).send().await;
        let errors = sent.map_err(|error| self.explain("DeleteObjects", error))?.errors.unwrap_or_default();
        let codes = errors.into_iter().map(|error| (error.key.unwrap_or_default(), error.code.unwrap_or_default()));
        Ok(codes.filter(|(_, code)| code != "NoSuchKey" && code != "NoSuchVersion").collect())
    }

    async fn abort(&self, key: &str, id: &str) -> Result<()> {
        match self.client.abort_multipart_upload().bucket(self.bucket()).key(self.key(key)).upload_id(id).send().await {
            Err(error) if error.code() != Some("NoSuchUpload") => Err(self.explain("AbortMultipartUpload", error)),
            _ => Ok(()),
        }
    }
}
