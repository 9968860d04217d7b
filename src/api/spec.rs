//! The top of the spec. Doc comments here are the descriptions in the CRD.

#![allow(clippy::duplicated_attributes, reason = "printer columns that have one type")]

use std::collections::BTreeMap;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{status::Status, values::rule, *};

/// What the cluster should be.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "querycluster.dev",
    version = "v1alpha1",
    kind = "QueryCluster",
    shortname = "qc",
    namespaced,
    status = "Status",
    doc = "A fault-tolerant query cluster, with its spool storage and its cleaner.",
    scale(
        spec_replicas_path = ".spec.workers.replicas",
        status_replicas_path = ".status.replicas",
        label_selector_path = ".status.selector"
    ),
    printcolumn(name = "Version", type_ = "string", json_path = ".spec.version"),
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].reason"),
    printcolumn(name = "Workers", type_ = "string", json_path = ".status.workers"),
    printcolumn(name = "Spool", type_ = "string", json_path = ".status.conditions[?(@.type==\"SpoolClean\")].reason"),
    printcolumn(name = "Last sweep", type_ = "date", json_path = ".status.cleaner.lastSweep.time"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rule(
    "has(self.exchange) || (has(self.retry) && has(self.retry.policy) && self.retry.policy in ['None', 'NONE', 'none'])",
    "exchange is required: retries need somewhere to spool. Add one, or set retry.policy to None",
)]))]
pub struct Spec {
    /// The query engine. Default: Trino.
    #[serde(default)]
    pub engine: Engine,
    /// The engine's release, such as "484". It selects the property names, and the default image.
    pub version: IntOrText,
    /// An image with the layout of the engine's official one. Default: trinodb/trino:VERSION.
    pub image: Option<Image>,
    /// Entries of config.properties for every role. They win over generated ones.
    #[serde(default)]
    #[schemars(extend("maxProperties" = 500))]
    pub properties: Properties,
    /// Laid over the pods of every role, and over those of the Jobs.
    #[serde(default)]
    #[schemars(schema_with = "values::free_form")]
    pub pod_template: PodTemplate,
    /// The coordinator. There is always one.
    #[serde(default)]
    pub coordinator: RoleSettings,
    /// The default pool of workers.
    #[serde(default)]
    pub workers: Workers,
    /// Further pools of workers, each laid over `workers`.
    #[serde(default)]
    #[schemars(length(max = 16), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub worker_groups: Vec<WorkerGroup>,
    /// What is retried, and how soon.
    #[serde(default)]
    pub retry: Retry,
    /// Where queries spool. Required unless the retry policy is None.
    pub exchange: Option<Exchange>,
    /// Removes what dead queries left in the spool.
    #[serde(default)]
    pub cleaner: Cleaner,
    /// How changes that restart the coordinator are made.
    #[serde(default)]
    pub rollout: Rollout,
    /// The identity of the engine's pods and of the Jobs. Default: the namespace's.
    pub service_account: Option<ServiceAccount>,
    /// Scales every role to zero. Storage stays, and is still swept.
    #[serde(default)]
    pub stopped: bool,
    /// Leaves the children as they are, and starts no Job.
    #[serde(default)]
    pub reconcile_paused: bool,
    /// Settings that only Trino has.
    #[serde(default)]
    pub trino: Trino,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Retry {
    /// Task retries the tasks that failed, Query the whole query, None nothing. Default: Task.
    pub policy: RetryPolicy,
    /// How many times one task, or one query, is retried. Default: 30 for Task, 10 for Query.
    #[schemars(range(min = 0, max = 126))]
    pub attempts: Option<i32>,
    /// The pause before the first retry. Default: 200ms for Task, 5s for Query.
    pub initial_delay: Option<Duration>,
    /// The longest pause before a retry. Default: 1s for Task, 30s for Query, or initialDelay if that is longer.
    pub max_delay: Option<Duration>,
    /// Each pause is this many times the one before. Default: 2.
    #[schemars(range(min = 1, max = 100))]
    pub delay_factor: Option<f64>,
    /// How long requests to a worker may fail before its tasks are retried. At least 1s. Default: 1s for Task, 10s for Query.
    pub worker_lost_after: Option<Duration>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Cleaner {
    /// When to sweep, as in a CronJob: five fields, or a macro such as @daily. Default: @hourly.
    #[schemars(length(max = 256))]
    pub schedule: String,
    /// The IANA time zone of the schedule, such as Europe/Paris. Default: UTC.
    #[schemars(length(max = 64))]
    pub time_zone: String,
    /// Starts no sweep but those asked for, and the one on deletion.
    pub suspend: bool,
    /// Files younger than this stay, even if their query is dead. Default: 5m.
    pub min_age: Duration,
    /// Reports what a sweep would delete, and deletes nothing.
    pub dry_run: bool,
    /// The size of the Jobs' pods. Default: requests of 100m CPU and 64Mi, and a limit of 256Mi.
    pub resources: Resources,
}

impl Default for Cleaner {
    fn default() -> Self {
        Self {
            schedule: "@hourly".into(),
            time_zone: "UTC".into(),
            suspend: false,
            min_age: Duration::seconds(300),
            dry_run: false,
            resources: Resources::default(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Rollout {
    /// How long a restart of the coordinator waits for running queries. Default: 1h.
    pub max_wait: Duration,
}

impl Default for Rollout {
    fn default() -> Self {
        Self { max_wait: Duration::seconds(3600) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ServiceAccount {
    /// An existing service account.
    pub name: ObjectName,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Trino {
    /// The data sources.
    #[schemars(length(max = 200), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub catalogs: Vec<Catalog>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Catalog {
    /// The catalog's name in SQL.
    pub name: CatalogName,
    /// The catalog's properties, connector.name among them.
    #[schemars(extend("maxProperties" = 500))]
    pub properties: Properties,
    /// Properties whose values come from Secrets.
    #[serde(default)]
    #[schemars(extend("maxProperties" = 32))]
    pub secret_properties: BTreeMap<String, SecretKey>,
}

/// One value in a Secret.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SecretKey {
    /// A Secret in this namespace.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// The key in that Secret.
    #[schemars(length(min = 1, max = 253))]
    pub key: String,
}
