//! Proof that a query is dead.

use std::{collections::BTreeSet, net::SocketAddr, time::Duration};

use async_trait::async_trait;
use futures::future::join_all;
use jiff::SignedDuration;
use tokio::{
    net::TcpStream,
    time::{sleep, timeout},
};
use url::Url;

/// Whoever can say which query a spool file belongs to, and whether that query is dead.
#[async_trait]
pub trait Witness: Send + Sync {
    /// The query that a key belongs to, if the key has the engine's layout.
    fn query_of<'a>(&self, key: &'a str) -> Option<&'a str>;

    /// One verdict for each query, in order. An error voids them all.
    async fn judge(&self, environment: Option<&str>, listed: &[ListedQuery]) -> Result<Vec<Verdict>, EngineError>;
}

/// A query whose files were listed.
#[derive(Clone, Debug)]
pub struct ListedQuery {
    pub query: String,
    /// When its newest file was written, counted back from the start of the sweep.
    pub last_write: SignedDuration,
}

impl ListedQuery {
    pub(super) fn wrote_within(&self, time: SignedDuration) -> bool {
        self.last_write.max(SignedDuration::ZERO) < time
    }
}

/// Each carries its grounds.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(tag = "verdict", content = "grounds", rename_all = "camelCase")]
pub enum Verdict {
    Dead(String),
    Live(String),
    Unknown(String),
}

impl Verdict {
    pub fn grounds(&self) -> &str {
        let (Self::Dead(grounds) | Self::Live(grounds) | Self::Unknown(grounds)) = self;
        grounds
    }
}

/// Why a coordinator's word cannot be had, or cannot be trusted.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct EngineError(pub String);

/// A network policy lets a new pod in only once its enforcer has heard of that pod, and a Job's pod is always new.
const POLICY_DELAY: Duration = Duration::from_secs(15);

async fn wait_until_reachable(address: &SocketAddr) {
    while TcpStream::connect(address).await.is_err() {
        sleep(Duration::from_millis(250)).await;
    }
}

/// `lookup` is a name with an address for each coordinator. Looked up after the listing, it covers
/// one that has started since `urls` were given.
pub(super) async fn addresses(urls: &[Url], lookup: Option<&str>) -> Result<BTreeSet<Url>, EngineError> {
    let mut urls: BTreeSet<_> = urls.iter().cloned().collect();
    if let Some(name) = lookup {
        let found = tokio::net::lookup_host(name)
            .await
            .map_err(|error| EngineError(format!("cannot look up {name}: {error}")))?;
        let found: Vec<_> = found.collect();
        // Whether they then answer is for the questions to show.
        drop(timeout(POLICY_DELAY, join_all(found.iter().map(wait_until_reachable))).await);
        urls.extend(found.iter().filter_map(|address| format!("http://{address}").parse().ok()));
    }
    if urls.is_empty() { Err(EngineError("there is no coordinator to ask".into())) } else { Ok(urls) }
}
