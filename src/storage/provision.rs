//! Creating a root, and proving that it works.

use futures::TryStreamExt;
use jiff::Timestamp;

use super::{Backend, Creation, Entry, Error, Kind, Marker, Result, marker::PROBE};

/// Safe to repeat, and to interrupt.
pub async fn provision(store: &dyn Backend, creation: &Creation, marker: Option<&Marker>) -> Result<()> {
    store.prepare(creation).await?;
    if let Some(marker) = marker {
        marker.claim(store).await?;
    }
    probe(store).await.map(drop)
}

/// Writes, lists and deletes a file, as the engine will. Returns when the store says it was written.
pub async fn probe(store: &dyn Backend) -> Result<Timestamp> {
    let folder = format!("{PROBE}{:x}/", Timestamp::now().as_nanosecond());
    store.write(&format!("{folder}probe"), b"probe".to_vec()).await?;
    let mut listed: Vec<Entry> = store.list(&folder).try_concat().await?;
    let written =
        listed.first().ok_or(Error::Other("the store did not list a file just written to it".into()))?.modified;
    listed.retain(|entry| entry.kind != Kind::Folder);
    let own_folder = Entry { key: folder.clone(), size: 0, modified: written, kind: Kind::Folder };
    for entries in [listed, vec![own_folder]] {
        if let Some((_, reason)) = store.delete(&entries).await?.pop() {
            return Err(Error::Denied(format!("could not delete: {reason}")));
        }
    }
    match store.read(&format!("{folder}probe")).await? {
        Some(_) => Err(Error::Other("the store kept a file that it said it had deleted".into())),
        None => Ok(written),
    }
}
