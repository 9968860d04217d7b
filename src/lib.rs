//! A Kubernetes operator for fault-tolerant query clusters.
//!
//! Imports run one way: each module uses only those listed before it here.
//!
//! | Module | Job |
//! |---|---|
//! | [`api`] | the `QueryCluster` resource, its rules and its status |
//! | [`storage`] | spool stores: provision, list, delete |
//! | [`engine`] | an engine's config files, spool layout and client |
//! | [`sweep`] | list, judge, delete, report |
//! | [`resources`] | a checked spec in, Kubernetes objects out |
//! | [`gateway`] | the proxy that carries Trino's clients across the loss of a coordinator |
//! | [`import`] | the values of Trino's Helm chart in, a `QueryCluster` out |
//! | [`controller`] | the reconcilers, and the only writer of a cluster's children and status |
//! | [`cli`] | arguments and output |

pub mod api;
pub mod cli;
pub mod controller;
pub mod engine;
pub mod gateway;
pub mod import;
mod net;
pub mod resources;
pub mod storage;
pub mod sweep;

/// Property tests give the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
