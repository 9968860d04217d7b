//! The file that says whose a root is.

use serde::{Deserialize, Serialize};

use super::{Backend, Error, Result};

const MARKER: &str = ".querycluster-marker.json";
pub(super) const PROBE: &str = ".querycluster-probe-";
const FORMAT: u32 = 1;

/// Whether a key is the marker, or left from a check of the store.
pub fn is_housekeeping(key: &str) -> bool {
    key == MARKER || key.starts_with(PROBE)
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Marker {
    format: u32,
    /// What the owner's coordinator reports as its environment.
    pub environment: String,
    /// The owner's UID, if it is a `QueryCluster`.
    pub uid: Option<String>,
}

impl Marker {
    pub fn new(environment: String, uid: Option<String>) -> Self {
        Self { format: FORMAT, environment, uid }
    }

    pub async fn read(store: &dyn Backend) -> Result<Option<Self>> {
        let Some(content) = store.read(MARKER).await? else { return Ok(None) };
        match serde_json::from_slice::<Self>(&content) {
            Ok(marker) if marker.format == FORMAT => Ok(Some(marker)),
            _ => Err(Error::Other(format!(
                "{MARKER} is damaged, or from a later release; upgrade, or remove it and provision again"
            ))),
        }
    }

    /// Writes this marker unless there is one, and tells whether it had to. Another's is an error.
    pub async fn claim(&self, store: &dyn Backend) -> Result<bool> {
        match Self::read(store).await? {
            Some(found) => self.expect(&found).map(|()| false),
            None => store.write(MARKER, serde_json::to_vec(self).expect("a marker serializes")).await.map(|()| true),
        }
    }

    pub fn expect(&self, found: &Self) -> Result<()> {
        if found == self {
            return Ok(());
        }
        let owner = found.uid.as_ref().unwrap_or(&found.environment);
        Err(Error::Other(format!(
            "its marker names another cluster, {owner}; use another location, or delete {MARKER} if it is wrong"
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_stays_readable() {
        let stored = r#"{"format":1,"environment":"qc_1","uid":"1"}"#;
        assert_eq!(serde_json::from_str::<Marker>(stored).unwrap(), Marker::new("qc_1".into(), Some("1".into())));
    }
}
