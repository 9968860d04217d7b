//! What the rest of the operator needs to know of a query engine.

pub mod pod;
pub mod trino;

use std::collections::BTreeMap;

use async_trait::async_trait;
use jiff::SignedDuration;
use k8s_openapi::api::core::v1::{Container, Volume};

use crate::api::{Cluster, Engine, Invalid, Pool};

/// How to run the engine in the pods of one pool.
#[derive(Clone, Debug)]
pub struct Process {
    /// Config files, by their path under `config_dir`.
    pub files: BTreeMap<String, String>,
    pub config_dir: &'static str,
    pub container: Container,
    pub init_containers: Vec<Container>,
    pub volumes: Vec<Volume>,
    /// The workers' heap that the config plans for, if it does.
    pub assumed_worker_heap: Option<u64>,
    /// How long the pod may take to leave.
    pub grace_seconds: i64,
}

/// Checks what only the engine can judge, and writes a pool's config.
pub fn process(cluster: &Cluster, pool: &Pool) -> Result<Process, Invalid> {
    match cluster.spec.engine {
        Engine::Trino => trino::process(cluster, pool),
    }
}

/// The name by which a cluster's coordinator shows whose it is.
pub fn environment(uid: &str) -> String {
    format!("qc_{}", uid.replace('-', ""))
}

/// A coordinator's count of its queries, which no access control can hide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Load {
    /// Running, queued or waiting for workers.
    pub unfinished: u64,
    /// Since the coordinator started.
    pub submitted: u64,
}

/// Whoever can say which query a spool file belongs to, and whether that query is dead.
#[async_trait]
pub trait Witness: Send + Sync {
    /// The query that a key belongs to, if the key has the engine's layout.
    fn query_of<'a>(&self, key: &'a str) -> Option<&'a str>;

    /// One verdict for each sighting, in order. An error voids them all.
    async fn judge(&self, environment: Option<&str>, sightings: &[Sighting]) -> Result<Vec<Verdict>, Doubt>;
}

/// A query whose files were listed.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub query: String,
    /// When its newest file was written, counted back from the start of the sweep.
    pub last_write: SignedDuration,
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
pub struct Doubt(pub String);
