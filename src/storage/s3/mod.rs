//! Amazon S3, and stores with its API.

mod bucket;
mod client;
mod delete;
mod list;

use async_trait::async_trait;
use aws_sdk_s3::{Client, error::ProvideErrorMetadata};
use futures::stream::BoxStream;
use jiff::Timestamp;

use super::{Backend, Creation, Entry, Error, Place, Refusal, Result, variable};

pub struct S3 {
    client: Client,
    place: Place,
    last_reply: client::LastReply,
}

/// An endpoint and a key to use in place of those in the environment.
pub(super) struct Account {
    pub endpoint: String,
    pub id: String,
    pub secret: String,
}

impl S3 {
    pub(super) async fn open(place: Place, account: Option<Account>) -> Result<Self> {
        let last_reply = client::LastReply::default();
        Ok(Self { client: client::connect(last_reply.clone(), account).await?, place, last_reply })
    }

    fn bucket(&self) -> &str {
        &self.place.host
    }

    fn key(&self, key: &str) -> String {
        format!("{}{key}", self.place.prefix)
    }
}

#[async_trait]
impl Backend for S3 {
    async fn prepare(&self, creation: &Creation) -> Result<()> {
        self.ensure_bucket(creation).await
    }

    async fn read(&self, key: &str) -> Result<Option<Vec<u8>>> {
        match self.client.get_object().bucket(self.bucket()).key(self.key(key)).send().await {
            Ok(object) => {
                Ok(Some(object.body.collect().await.map_err(|error| Error::Unreachable(error.to_string()))?.to_vec()))
            }
            Err(error) if error.code() == Some("NoSuchKey") => Ok(None),
            // To those who may list only one prefix, Amazon does not admit that a key is absent.
            Err(error) if error.code() == Some("AccessDenied") => {
                let listed =
                    self.client.list_objects_v2().bucket(self.bucket()).prefix(self.key(key)).max_keys(1).send().await;
                if listed.is_ok_and(|listed| listed.contents().is_empty()) {
                    Ok(None)
                } else {
                    Err(self.explain("GetObject", error))
                }
            }
            Err(error) => Err(self.explain("GetObject", error)),
        }
    }

    async fn write(&self, key: &str, content: Vec<u8>) -> Result<()> {
        let put = self.client.put_object().bucket(self.bucket()).key(self.key(key)).body(content.into());
        // A bucket's policy may insist on the encryption that the engine asks for, or its key may be forbidden.
        let put = put.set_server_side_encryption(variable("AWS_S3_SSE").as_deref().map(Into::into));
        let put = put.set_ssekms_key_id(variable("AWS_S3_SSE_KMS_KEY_ID"));
        put.send().await.map(drop).map_err(|error| self.explain("PutObject", error))
    }

    fn list<'a>(&'a self, folder: &'a str) -> BoxStream<'a, Result<Vec<Entry>>> {
        self.list_all(self.key(folder))
    }

    async fn delete(&self, entries: &[Entry]) -> Result<Vec<Refusal>> {
        self.delete_all(entries).await
    }

    async fn clock(&self, _: bool) -> Result<Option<Timestamp>> {
        Ok(self.last_reply.date())
    }

    async fn siblings(&self) -> Result<Vec<String>> {
        let parent = self.place.parent();
        let request = self.client.list_objects_v2().bucket(self.bucket()).prefix(parent).delimiter("/");
        // Ten pages hold more clusters than any bucket has, and bound the cost of a crowded one.
        let (mut pages, mut names) = (request.into_paginator().send(), Vec::new());
        for _ in 0..10 {
            let Some(page) = pages.try_next().await.map_err(|error| self.explain("ListObjectsV2", error))? else {
                break;
            };
            let folders = page.common_prefixes().iter().filter_map(|folder| folder.prefix()?.strip_prefix(parent));
            names.extend(folders.map(|name| name.trim_end_matches('/').to_owned()));
        }
        Ok(names)
    }

    async fn release_bucket(&self, creator: &str) -> Result<bool> {
        self.delete_bucket(creator).await
    }
}
