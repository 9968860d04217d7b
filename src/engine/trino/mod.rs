//! Trino: its config files and spool layout, which are pure, and its client.

mod catalogs;
mod client;
mod config;
mod container;
mod exchange;
mod jvm;
mod layout;
mod properties;
mod secret;
mod witness;

pub use client::{Client, Login};
pub use config::coordinator_url;
pub use secret::{SHARED_SECRET, new_secret};
pub use witness::{Coordinators, Stopped};

use super::Process;
use crate::api::{Cluster, Invalid, Pool, RetryPolicy, Role};

pub const PORT: u16 = 8080;
const OLDEST_RELEASE: u32 = 434;

/// The number in `484`, or in a vendor's `484-e.1`.
fn parse_release(version: &str) -> Option<u32> {
    version.split(['-', '.']).next()?.parse().ok()
}

pub(super) fn process(cluster: &Cluster, pool: &Pool) -> Result<Process, Invalid> {
    let version = cluster.spec.version.text();
    let is_tag = version.len() < 64 && version.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
    let release = parse_release(version).filter(|release| is_tag && *release >= OLDEST_RELEASE).ok_or_else(|| {
        Invalid::new(
            "spec.version",
            format!("give a Trino release from {OLDEST_RELEASE} on, such as \"484\"; a tag of your own goes in image"),
        )
    })?;
    let image = cluster.spec.image.as_ref().map_or_else(|| format!("trinodb/trino:{version}"), ToString::to_string);
    let jvm = jvm::Jvm::of(cluster, pool, release)?;

    let mut process = container::base(cluster, pool, release, image);
    if pool.role == Role::Coordinator && cluster.spec.retry.policy == RetryPolicy::Task {
        let workers = jvm::Jvm::of(cluster, &cluster.workers[0], release)?;
        process.assumed_worker_heap = cluster.assumed_worker_heap.or(Some(workers.heap));
    }
    let config = config::config(cluster, pool, release, jvm.heap, process.assumed_worker_heap)?;
    process.files.insert("config.properties".into(), config);
    process.files.insert("node.properties".into(), config::node(cluster));
    process.files.insert("jvm.config".into(), jvm.config);
    exchange::add(&mut process, cluster, release)?;
    catalogs::add(&mut process, cluster)?;
    Ok(process)
}
