//! The `QueryCluster` resource: its types, the rules that they obey, and its status. Pure.

mod access;
pub mod admission;
mod checked;
pub mod crd;
mod druid;
mod exchange;
mod gateway;
mod hadoop;
mod pod_rules;
mod pod_template;
mod pool;
pub mod published;
mod quantity;
mod roles;
mod schedule;
mod spec;
pub mod status;
mod syntax;
mod trino;
mod values;

pub use access::*;
pub use checked::{Cluster, Identity};
pub use druid::*;
pub use exchange::*;
pub use gateway::*;
pub use hadoop::{Hadoop, HadoopFlavor, Ozone, default_file_system};
pub use pod_rules::check_pod;
pub use pod_template::{PodTemplate, lay_over};
pub use pool::{Pool, Role};
pub use quantity::parse_quantity;
pub use roles::*;
pub use schedule::Schedule;
pub use spec::*;
pub use trino::*;
pub use values::*;

pub const API_VERSION: &str = "querycluster.dev/v1alpha1";

/// A fault in a spec. Only an edit of the spec can put it right.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {problem}")]
pub struct Invalid {
    /// The path of the field, such as `spec.workers.replicas`.
    pub field: String,
    /// What is wrong, and what to do about it.
    pub problem: String,
}

impl Invalid {
    pub fn new(field: impl Into<String>, problem: impl ToString) -> Self {
        Self { field: field.into(), problem: problem.to_string() }
    }
}

/// Annotations that people set on a `QueryCluster` to ask for something once.
pub mod request {
    /// Any new value starts a sweep.
    pub const SWEEP: &str = "querycluster.dev/sweep";
    /// Any new value starts a sweep that only reports.
    pub const DRY_RUN: &str = "querycluster.dev/dry-run";
    /// Any new value restarts the engine's pods, as a change of the spec would.
    pub const RESTART: &str = "querycluster.dev/restart";
    /// Any new value ends a rollout's wait for running queries.
    pub const ROLL_NOW: &str = "querycluster.dev/roll-now";
    /// Set to the URL of an old root that cannot be emptied, it takes that root off the record.
    pub const FORGET_ROOT: &str = "querycluster.dev/forget-root";
    /// Set to a UID from `status.cleaner.abandonedRoots`, it removes that root.
    pub const REMOVE_ROOT: &str = "querycluster.dev/remove-root";
}

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($pattern:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is valid"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// A short, stable name for some content.
pub fn fingerprint(content: &impl serde::Serialize) -> String {
    use aws_lc_rs::digest::{SHA256, digest};
    let json = serde_json::to_vec(content).expect("our types serialize");
    hex::encode(&digest(&SHA256, &json).as_ref()[..5])
}
