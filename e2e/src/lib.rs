//! What the lab's scenarios and benchmarks are written with. All of it runs inside `lab exec`.

pub mod bare;
pub mod certificates;
pub mod clients;
pub mod cluster;
pub mod druid;
pub mod faults;
pub mod guest;
pub mod kubernetes;
pub mod proxy;
pub mod shell;
pub mod spool;
pub mod story;
pub mod tpch;
pub mod traffic;
pub mod trino;
pub mod warehouse;

use std::time::{Duration, Instant};

pub use anyhow::{Context, Result, bail, ensure};

/// The node's address, on which the stores listen.
pub const NODE: &str = "10.244.0.1";

/// A setting that the Makefile or the lab provides.
pub fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run this through make, which starts the lab"))
}

pub fn repository(path: &str) -> String {
    format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"))
}

pub async fn pause(seconds: f64) {
    tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
}

/// Fails with what was `found`, for [`eventually`] to report.
pub fn holds(condition: bool, found: impl std::fmt::Debug) -> Result<()> {
    ensure!(condition, "found {found:?}");
    Ok(())
}

/// Tries until `attempt` succeeds, and reports its last error if that takes too long.
pub async fn eventually<T>(seconds: u64, what: &str, mut attempt: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    let deadline = Instant::now() + Duration::from_secs(seconds);
    loop {
        match attempt().await {
            Err(_) if Instant::now() < deadline => pause(0.25).await,
            last => return last.with_context(|| format!("waited {seconds} s for {what}")),
        }
    }
}
