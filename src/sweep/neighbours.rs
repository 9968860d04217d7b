//! Roots that vanished clusters left beside ours. They are reported, and never touched.

use super::Root;
use crate::storage::{Marker, Result};

const MOST_REPORTED: usize = 10;
const MOST_READ: usize = 50;

/// `known` holds the UIDs of the clusters that exist.
pub async fn abandoned_roots(root: &Root, known: &[String]) -> Result<Vec<String>> {
    let is_uid = |name: &str| name.len() == 36 && name.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    let mut names = root.store.siblings().await?;
    names.retain(|name| is_uid(name) && name != root.name() && !known.contains(name));
    names.sort();
    let mut abandoned = Vec::new();
    for name in names.into_iter().take(MOST_READ) {
        let marker = Marker::read(&*root.beside(&name).await?.store).await.ok().flatten();
        abandoned.extend(marker.and_then(|marker| marker.uid).filter(|uid| *uid == name));
        if abandoned.len() == MOST_REPORTED {
            break;
        }
    }
    Ok(abandoned)
}
