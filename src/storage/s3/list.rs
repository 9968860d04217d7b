//! Listing a root: its objects or their versions, and its unfinished uploads.
//!
//! One page is enough for a small spool. Past that, the rest of the key space is cut into shards
//! that are listed side by side. Spool keys start with a random hex digit, so the shards are even.

use aws_sdk_s3::primitives::DateTime;
use futures::{StreamExt, TryStreamExt, stream, stream::BoxStream};
use jiff::Timestamp;

use super::{S3, client::is_unavailable};
use crate::storage::{Entry, Error, Kind, Result};

/// Each page in flight costs about a megabyte.
const SHARDS_AT_ONCE: usize = 8;

/// The keys that start with `prefix`, from `cursor` up to but not including `end`.
#[derive(Clone, Debug, Default, PartialEq)]
struct Shard {
    prefix: String,
    cursor: Cursor,
    end: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Cursor {
    after: Option<String>,
    /// A continuation token, or the last version of `after`.
    token: Option<String>,
}

impl Cursor {
    /// A page is the last only if it says so, or names no key to go on from.
    fn unless_last(self, is_truncated: Option<bool>) -> Result<Option<Self>> {
        match (is_truncated, self.after.as_ref().is_some_and(|after| !after.is_empty())) {
            (Some(true), false) => Err(stuck()),
            (Some(false), _) | (None, false) => Ok(None),
            _ => Ok(Some(self)),
        }
    }
}

fn stuck() -> Error {
    Error::Other("the store's listing does not advance".into())
}

type Page = (Vec<Entry>, Option<Shard>);

impl S3 {
    pub(super) fn list_all(&self, prefix: String) -> BoxStream<'_, Result<Vec<Entry>>> {
        let uploads = self.uploads(prefix.clone());
        let objects = async move {
            let versioned = self.is_versioned().await?;
            let (first, rest) = self.page(Shard { prefix, ..Shard::default() }, versioned).await?;
            let last_key = first.iter().map(|entry| &entry.key).max().map(|key| self.key(key));
            let shards = rest.map(|rest| split(rest, &last_key.unwrap_or_default())).unwrap_or_default();
            let pages = move |shard| {
                let next = move |shard: Option<Shard>| async move {
                    let Some(shard) = shard else { return Ok(None) };
                    self.page(shard, versioned).await.map(Some)
                };
                stream::try_unfold(Some(shard), next).boxed()
            };
            Ok::<_, Error>(
                stream::iter([Ok(first)]).chain(stream::iter(shards).flat_map_unordered(SHARDS_AT_ONCE, pages)),
            )
        };
        stream::select(stream::once(objects).try_flatten(), uploads).boxed()
    }

    pub(super) async fn is_versioned(&self) -> Result<bool> {
        match self.client.get_bucket_versioning().bucket(self.bucket()).send().await {
            // A bucket whose versioning is suspended still has its old versions.
            Ok(versioning) => {
                Ok(versioning.status.is_some_and(|status| matches!(status.as_str(), "Enabled" | "Suspended")))
            }
            Err(error) if is_unavailable(&error) => {
                tracing::warn!("GetBucketVersioning is not allowed, so old versions of objects are not looked for");
                Ok(false)
            }
            Err(error) => Err(self.explain("GetBucketVersioning", error)),
        }
    }

    async fn page(&self, shard: Shard, versioned: bool) -> Result<Page> {
        // A gap between the hex digits is nearly always empty. One key shows that.
        let limit = (shard.end.is_some() && shard.cursor.token.is_none() && !versioned).then_some(1);
        let (mut entries, cursor) =
            if versioned { self.versions(&shard).await? } else { self.objects(&shard, limit).await? };
        let listed = entries.len();
        if let Some(end) = shard.end.as_ref().and_then(|end| end.strip_prefix(&self.place.prefix)) {
            entries.retain(|entry| entry.key.as_str() < end);
        }
        if cursor.as_ref() == Some(&shard.cursor) {
            return Err(stuck());
        }
        let rest = cursor.filter(|_| entries.len() == listed).map(|cursor| Shard { cursor, ..shard });
        Ok((entries, rest))
    }

    async fn objects(&self, shard: &Shard, limit: Option<i32>) -> Result<(Vec<Entry>, Option<Cursor>)> {
        let Cursor { after, token } = shard.cursor.clone();
        let request = self.client.list_objects_v2().bucket(self.bucket()).prefix(&shard.prefix).set_max_keys(limit);
        let sent = request.set_start_after(after).set_continuation_token(token).send().await;
        let page = sent.map_err(|error| self.explain("ListObjectsV2", error))?;
        let objects = page.contents().iter();
        let entries = objects
            .filter_map(|object| self.entry(object.key(), object.size, object.last_modified, Kind::File))
            .collect();
        let token = page.next_continuation_token.clone().filter(|token| !token.is_empty());
        if token.is_some() {
            return Ok((entries, Some(Cursor { after: None, token })));
        }
        let last = page.contents().iter().rev().find_map(|object| object.key.clone());
        let rest = last.map(|last| Cursor { after: Some(last), token: None });
        match page.is_truncated {
            Some(true) if rest.is_none() => Err(stuck()),
            // SeaweedFS calls a page the last if empty folders took some of its room, so only an empty one is.
            Some(false) if !self.last_reply.is_from_seaweedfs() => Ok((entries, None)),
            _ => Ok((entries, rest)),
        }
    }

    async fn versions(&self, shard: &Shard) -> Result<(Vec<Entry>, Option<Cursor>)> {
        let Cursor { after, token } = shard.cursor.clone();
        let request = self.client.list_object_versions().bucket(self.bucket()).prefix(&shard.prefix);
        let sent = request.set_key_marker(after).set_version_id_marker(token).send().await;
        let page = sent.map_err(|error| self.explain("ListObjectVersions", error))?;
        let kind = |id: Option<&str>| Kind::Version(id.filter(|id| !id.is_empty()).unwrap_or("null").into());
        let versions =
            page.versions().iter().map(|it| self.entry(it.key(), it.size, it.last_modified, kind(it.version_id())));
        let markers =
            page.delete_markers().iter().map(|it| self.entry(it.key(), None, it.last_modified, kind(it.version_id())));
        let entries = versions.chain(markers).flatten().collect();
        let cursor = Cursor { after: page.next_key_marker, token: page.next_version_id_marker };
        Ok((entries, cursor.unless_last(page.is_truncated)?))
    }

    /// Asks for the whole bucket's, since MinIO takes a prefix here for the name of one object.
    fn uploads(&self, prefix: String) -> BoxStream<'_, Result<Vec<Entry>>> {
        let next = move |cursor: Option<Cursor>| {
            let prefix = prefix.clone();
            async move {
                let Some(Cursor { after, token }) = cursor.clone() else { return Ok(None) };
                let request = self.client.list_multipart_uploads().bucket(self.bucket());
                let page = match request.set_key_marker(after).set_upload_id_marker(token).send().await {
                    Err(error) if is_unavailable(&error) => {
                        tracing::warn!("ListMultipartUploads is not allowed, so unfinished uploads are not looked for");
                        return Ok(None);
                    }
                    page => page.map_err(|error| self.explain("ListMultipartUploads", error))?,
                };
                let ours =
                    page.uploads().iter().filter(|upload| upload.key().is_some_and(|key| key.starts_with(&prefix)));
                let entries = ours
                    .filter_map(|it| self.entry(it.key(), None, it.initiated, Kind::Upload(it.upload_id.clone()?)))
                    .collect();
                let rest = Cursor { after: page.next_key_marker, token: page.next_upload_id_marker };
                match rest.unless_last(page.is_truncated)? {
                    rest if rest == cursor => Err(stuck()),
                    rest => Ok(Some((entries, rest))),
                }
            }
        };
        stream::try_unfold(Some(Cursor::default()), next).boxed()
    }

    fn entry(&self, key: Option<&str>, size: Option<i64>, modified: Option<DateTime>, kind: Kind) -> Option<Entry> {
        let key = key?.strip_prefix(&self.place.prefix).filter(|key| !key.is_empty())?;
        // With no time of its own, a file is never old enough.
        let modified = modified.and_then(|time| Timestamp::new(time.secs(), time.subsec_nanos() as i32).ok());
        Some(Entry {
            key: key.into(),
            size: size.unwrap_or(0) as u64,
            modified: modified.unwrap_or(Timestamp::MAX),
            kind,
        })
    }
}

/// Cuts what is left of a listing, whose last key was `last_key`, into shards that do not overlap.
fn split(rest: Shard, last_key: &str) -> Vec<Shard> {
    let root = rest.prefix.clone();
    let at = |first: char| format!("{root}{first}");
    let digits = ('0'..='9').chain('a'..='f').map(|digit| (at(digit), Shard { prefix: at(digit), ..Shard::default() }));
    // The gaps after 9 and after f hold no spool, but their files are counted.
    let gaps = [('9', ':', Some(at('a'))), ('f', 'g', None)].map(|(digit, first, end)| {
        let after = Some(format!("{}{}", at(digit), char::MAX));
        (at(first), Shard { prefix: root.clone(), cursor: Cursor { after, token: None }, end })
    });
    let mut ahead: Vec<_> = digits.chain(gaps).filter(|(first_key, _)| first_key.as_str() > last_key).collect();
    ahead.sort_by(|a, b| a.0.cmp(&b.0));
    let current = Shard { end: ahead.first().map(|(first_key, _)| first_key.clone()), ..rest };
    [current].into_iter().chain(ahead.into_iter().map(|(_, shard)| shard)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn each_later_key_is_in_exactly_one_shard(last in "r/[ -~é]{1,3}", key in "r/[ -~é]{1,3}") {
            let rest = Shard { prefix: "r/".into(), cursor: Cursor { after: Some(last.clone()), token: None }, end: None };
            let holds = |shard: &&Shard| {
                key.starts_with(&shard.prefix)
                    && shard.cursor.after.as_ref().is_none_or(|after| key > *after)
                    && shard.end.as_ref().is_none_or(|end| key < *end)
            };
            prop_assert_eq!(split(rest, &last).iter().filter(holds).count(), usize::from(key > last));
        }
    }
}
