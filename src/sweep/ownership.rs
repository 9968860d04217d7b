//! Rule 1: is this root ours?

use super::Root;
use crate::{
    engine::environment,
    storage::{Error, Marker, Result},
};

#[derive(Clone, Debug)]
pub enum Ownership {
    /// The root must be named after this UID, and hold its marker.
    Cluster(String),
    /// The same, for a cluster that is gone: a marker that is missing is not written again.
    Abandoned(String),
    /// The root must hold a marker, and the coordinator must match it.
    Marker,
    /// The user vouches that one cluster uses the root. A marker, if there is one, still counts.
    Sole,
}

impl Ownership {
    /// Returns the environment that coordinators must show, if the root has a marker.
    pub(super) async fn check(&self, root: &Root, delete: bool, retire: bool) -> Result<Option<String>> {
        let refuse = |problem: &str| Err(Error::Other(problem.into()));
        if let Self::Cluster(uid) | Self::Abandoned(uid) = self
            && root.name() != uid
        {
            return refuse(&format!("is not the root of the cluster {uid}, which ends with that UID"));
        }
        match (self, Marker::read(&*root.store).await?) {
            (Self::Cluster(uid) | Self::Abandoned(uid), found) => {
                let ours = Marker::new(environment(uid), Some(uid.clone()));
                match found {
                    Some(found) => ours.expect(&found)?,
                    None if !delete || (retire && root.is_empty().await?) => {}
                    None if matches!(self, Self::Abandoned(_)) => {
                        return refuse(&format!(
                            "has no marker; if it is that cluster's root, `querycluster provision --owner {uid}` writes one"
                        ));
                    }
                    // A lifecycle rule on the bucket expires the marker like any other object.
                    None => {
                        ours.claim(&*root.store).await?;
                        return Err(Error::Unmarked);
                    }
                }
                Ok(Some(ours.environment))
            }
            (_, Some(found)) => Ok(Some(found.environment)),
            (Self::Marker, None) if delete => refuse(
                "has no marker; write one with `querycluster provision --spool URL --environment NAME`, giving the coordinator's node.environment, or pass --sole-owner if one cluster alone spools here",
            ),
            _ => Ok(None),
        }
    }
}

/// All roots of one sweep must have one owner.
pub(super) fn agree(earlier: Option<String>, found: Option<String>) -> std::result::Result<Option<String>, String> {
    match (earlier, found) {
        (Some(earlier), Some(found)) if earlier != found => {
            Err(format!("the roots belong to two clusters, {earlier} and {found}; sweep them apart"))
        }
        (earlier, found) => Ok(earlier.or(found)),
    }
}
