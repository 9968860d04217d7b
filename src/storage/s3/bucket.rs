//! Creating a bucket, and deleting one that we created.

use aws_sdk_s3::{
    error::ProvideErrorMetadata,
    types::{CreateBucketConfiguration, PublicAccessBlockConfiguration, Tag, Tagging},
};

use super::{
    S3,
    client::{add_content_md5, status},
};
use crate::storage::{CREATED_BY, Creation, Error, Result};

const MOST_FOLDERS: usize = 1000;

impl S3 {
    pub(super) async fn ensure_bucket(&self, creation: &Creation) -> Result<()> {
        // Look first: in us-east-1, creating a bucket that we own already succeeds and resets its ACLs.
        match self.client.head_bucket().bucket(self.bucket()).send().await {
            Err(error) if status(&error) == Some(404) => {}
            Err(error) if status(&error).is_none() => return Err(self.explain("HeadBucket", error)),
            // Rights to one prefix do not cover this call. The calls that follow tell what is wrong.
            _ => return Ok(()),
        }
        if !creation.create_bucket {
            return Err(Error::Absent(format!("bucket {}", self.bucket())));
        }
        let region = self.client.config().region().map(AsRef::as_ref).filter(|region: &&str| *region != "us-east-1");
        let location =
            region.map(|region| CreateBucketConfiguration::builder().location_constraint(region.into()).build());
        match self.client.create_bucket().bucket(self.bucket()).set_create_bucket_configuration(location).send().await {
            Err(error) if error.code() == Some("BucketAlreadyOwnedByYou") => return Ok(()),
            created => created.map_err(|error| self.explain("CreateBucket", error))?,
        };
        tracing::info!(bucket = self.bucket(), "created the bucket");
        // A new bucket is private on every store, and an untagged one is merely never deleted.
        for result in
            [self.tag(creation.creator.as_deref().unwrap_or("querycluster")).await, self.block_public_access().await]
        {
            if let Err(error) = result {
                tracing::info!(%error, "the store did not take an optional setting");
            }
        }
        Ok(())
    }

    async fn tag(&self, creator: &str) -> Result<()> {
        let tag = Tag::builder().key(CREATED_BY).value(creator).build().expect("key and value are set");
        let tagging = Tagging::builder().tag_set(tag).build().expect("a tag is set");
        let request = self.client.put_bucket_tagging().bucket(self.bucket()).tagging(tagging);
        let sent = request.customize().mutate_request(add_content_md5).send().await;
        sent.map(drop).map_err(|error| self.explain("PutBucketTagging", error))
    }

    async fn block_public_access(&self) -> Result<()> {
        let block = PublicAccessBlockConfiguration::builder()
            .block_public_acls(true)
            .ignore_public_acls(true)
            .block_public_policy(true)
            .restrict_public_buckets(true);
        let request = self
            .client
            .put_public_access_block()
            .bucket(self.bucket())
            .public_access_block_configuration(block.build());
        let sent = request.customize().mutate_request(add_content_md5).send().await;
        sent.map(drop).map_err(|error| self.explain("PutPublicAccessBlock", error))
    }

    pub(super) async fn delete_bucket(&self, creator: &str) -> Result<bool> {
        let ours = match self.client.get_bucket_tagging().bucket(self.bucket()).send().await {
            Ok(tags) => tags.tag_set().iter().any(|tag| tag.key() == CREATED_BY && tag.value() == creator),
            Err(error) if status(&error).is_some_and(|status| status < 500 || status == 501) => false,
            Err(error) => return Err(self.explain("GetBucketTagging", error)),
        };
        // Amazon refuses to delete a bucket that holds anything, but SeaweedFS deletes it whole.
        if !ours || self.is_versioned().await? || !self.is_surely_empty().await? {
            return Ok(false);
        }
        match self.client.delete_bucket().bucket(self.bucket()).send().await {
            Ok(_) => Ok(true),
            Err(error) if error.code() == Some("BucketNotEmpty") => Ok(false),
            Err(error) => Err(self.explain("DeleteBucket", error)),
        }
    }

    /// Goes folder by folder: a flat listing on SeaweedFS ends early after many empty folders.
    async fn is_surely_empty(&self) -> Result<bool> {
        let mut folders = vec![String::new()];
        for _ in 0..MOST_FOLDERS {
            let Some(folder) = folders.pop() else { return Ok(true) };
            let listed = self.client.list_objects_v2().bucket(self.bucket()).prefix(folder).delimiter("/").send().await;
            let listed = listed.map_err(|error| self.explain("ListObjectsV2", error))?;
            if !listed.contents().is_empty() || listed.is_truncated != Some(false) {
                break;
            }
            folders.extend(listed.common_prefixes().iter().filter_map(|folder| folder.prefix.clone()));
        }
        Ok(false)
    }
}
