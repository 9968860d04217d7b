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
//! | [`controller`] | the reconcilers, and the only writer to the Kubernetes API |
//! | [`cli`] | arguments and output |

pub mod api;
pub mod cli;
pub mod controller;
pub mod engine;
pub mod resources;
pub mod storage;
pub mod sweep;
