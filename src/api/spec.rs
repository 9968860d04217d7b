//! The top of the spec. Doc comments here are the descriptions in the CRD.

#![allow(clippy::duplicated_attributes, reason = "printer columns that have one type")]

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
    printcolumn(name = "Engine", type_ = "string", json_path = ".status.engine"),
    printcolumn(name = "Version", type_ = "string", json_path = ".spec.version"),
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].reason"),
    printcolumn(name = "Workers", type_ = "string", json_path = ".status.workers"),
    printcolumn(name = "Queries", type_ = "integer", json_path = ".status.queries"),
    printcolumn(name = "Spool", type_ = "string", json_path = ".status.conditions[?(@.type==\"SpoolClean\")].reason"),
    printcolumn(name = "Last sweep", type_ = "date", json_path = ".status.cleaner.lastSweep.time"),
    printcolumn(name = "Endpoint", type_ = "string", json_path = ".status.endpoint", priority = 1),
    printcolumn(
        name = "Message",
        type_ = "string",
        json_path = ".status.conditions[?(@.type==\"Ready\")].message",
        priority = 1
    ),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = rules()))]
pub struct Spec {
    /// Trino or Druid. It cannot change. Default: Trino.
    #[serde(default)]
    pub engine: Engine,
    /// The engine's release, such as "484" or "37.0.0". It selects the property names, and the default image.
    pub version: IntOrText,
    /// An image with the layout of the engine's official one. Default: docker.io/trinodb/trino:VERSION or docker.io/apache/druid:VERSION.
    pub image: Option<Image>,
    /// Secrets with which to pull the images of the engine's pods and of the Jobs.
    #[serde(default)]
    #[schemars(length(max = 16))]
    pub image_pull_secrets: Vec<Named>,
    /// Entries of config.properties, or of Druid's runtime.properties, for every role. They win over generated ones.
    #[serde(default)]
    #[schemars(extend("maxProperties" = 500))]
    pub properties: Properties,
    /// Laid over the pods of every role, and over those of the Jobs.
    #[serde(default)]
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
    /// Trino only: the proxy behind the Service, which carries clients across the loss or replacement of the coordinator.
    pub gateway: Option<GatewaySettings>,
    /// Trino only: after this long with no query, only the gateway runs. The next query wakes the cluster. Default: never.
    pub suspend_when_idle_for: Option<Duration>,
    /// The identity of the engine's pods and of the Jobs. Default: the namespace's.
    pub service_account: Option<ServiceAccount>,
    /// Sets no user or group id on any pod, for a platform that assigns them, as OpenShift does.
    #[serde(default)]
    pub assigned_user_ids: bool,
    /// The Service for clients.
    #[serde(default)]
    pub service: ServiceSettings,
    /// An Ingress, or an HTTPRoute, before that Service.
    pub ingress: Option<Ingress>,
    /// Accepts that anyone who reaches the cluster can use it. Without this or a login, no ingress, LoadBalancer or NodePort is made.
    #[serde(default)]
    pub allow_anonymous: bool,
    /// Lets only clients, the cluster's own pods and the operator reach its pods.
    pub network_policy: Option<NetworkPolicy>,
    /// A ServiceMonitor for Trino's metrics, if that CRD exists.
    pub monitoring: Option<Monitoring>,
    /// Scales every role to zero. Storage stays, and is still swept.
    #[serde(default)]
    pub stopped: bool,
    /// Leaves the children as they are, and starts no Job.
    #[serde(default)]
    pub reconcile_paused: bool,
    /// Settings that only Trino has.
    #[serde(default)]
    pub trino: Trino,
    /// Settings that only Druid has. Required for it.
    pub druid: Option<Druid>,
}

/// The rules that span fields.
fn rules() -> Vec<serde_json::Value> {
    let druid = |spec: &str| format!("(has({spec}.engine) && {spec}.engine in ['Druid', 'DRUID', 'druid'])");
    let policy = |name: &str| {
        let spellings = [name.into(), name.to_uppercase(), name.to_lowercase()];
        format!("(has(self.retry) && has(self.retry.policy) && self.retry.policy in {spellings:?})")
    };
    let (is_druid, was_druid) = (druid("self"), druid("oldSelf"));
    let not_for_druid = |condition: &str, message: &str| rule(&format!("!({is_druid} && {condition})"), message);
    let tuned = ["attempts", "initialDelay", "maxDelay", "delayFactor"].map(|field| format!("has(self.retry.{field})"));
    vec![
        rule(
            &format!("has(self.exchange) || {}", policy("None")),
            "exchange is required: retries need somewhere to spool. Add one, or set retry.policy to None",
        ),
        rule(&format!("{is_druid} == {was_druid}"), "engine cannot change; create another cluster"),
        rule(&format!("{is_druid} || !has(self.druid)"), "druid is set, but the engine is Trino; add `engine: Druid`"),
        not_for_druid("!has(self.druid)", "druid.deepStorage is required: it is where Druid keeps its data"),
        not_for_druid("has(self.trino)", "trino is set, but the engine is Druid; remove it"),
        not_for_druid("has(self.gateway)", "gateway is set, but only Trino has one; remove it"),
        not_for_druid("has(self.suspendWhenIdleFor)", "suspendWhenIdleFor needs Trino's gateway; remove it"),
        not_for_druid(&policy("Auto"), "the policy Auto needs Trino's gateway; set retry.policy to Task or None"),
        not_for_druid(&policy("Query"), "Druid cannot retry whole queries; set retry.policy to Task or None"),
        not_for_druid(
            &format!("has(self.retry) && ({})", tuned.join(" || ")),
            "Druid retries a task twice, at once; remove retry.attempts, initialDelay, maxDelay and delayFactor",
        ),
        not_for_druid(
            "has(self.exchange) && has(self.exchange.hadoop)",
            "Druid cannot spool to exchange.hadoop; use s3, gcs, azure or volume, or Ozone's S3 gateway",
        ),
    ]
}

/// An object in this namespace.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Named {
    /// Its name.
    pub name: ObjectName,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Retry {
    /// Task retries the tasks that failed, Query the whole query, None nothing. Auto is Task, but Trino's gateway runs short reads without spooling. Default: Auto, and Task on Druid.
    pub policy: RetryPolicy,
    /// How many times one task, or one query, is retried. Default: 30 for Task, 10 for Query.
    #[schemars(range(min = 0, max = 126))]
    pub attempts: Option<i32>,
    /// The pause before the first retry. Default: 50ms for Task, 5s for Query.
    pub initial_delay: Option<Duration>,
    /// The longest pause before a retry. Default: 6s for Task, 30s for Query, or initialDelay if that is longer.
    pub max_delay: Option<Duration>,
    /// Each pause is this many times the one before. Default: 2.
    #[schemars(range(min = 1, max = 100))]
    pub delay_factor: Option<f64>,
    /// How long requests to a worker may fail before its tasks are retried. At least 1s. Default: 1s for Task, 10s for Query, 30s on Druid.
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
    /// The size of the Jobs' pods. Default: requests of 100m CPU and 64Mi, and limits of 1 CPU and 256Mi.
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
    /// SideBySide starts new pods beside the old ones, to prove a change before it replaces anything. InPlace needs no spare room. Default: SideBySide.
    pub strategy: Strategy,
    /// How long a change waits for running queries, or for room to prove it in. Default: 1h.
    pub max_wait: Duration,
}

impl Default for Rollout {
    fn default() -> Self {
        Self { strategy: Strategy::SideBySide, max_wait: Duration::seconds(3600) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Strategy {
    SideBySide,
    InPlace,
}
