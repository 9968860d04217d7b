//! The coordinator's and the workers' parts of the spec.

use std::collections::BTreeMap;

use k8s_openapi::{api::core::v1::ResourceRequirements, apimachinery::pkg::api::resource::Quantity};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{quantity::quantity_at, values::rule, *};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RoleSettings {
    /// The size of each pod. The heap comes from the memory limit, else the request. Default: 1 CPU and 4Gi.
    pub resources: Resources,
    /// Entries of config.properties, or of runtime.properties, for these pods.
    #[schemars(extend("maxProperties" = 500))]
    pub properties: Properties,
    /// JVM flags, one an item. Each replaces a generated flag of the same name.
    #[schemars(length(max = 100), inner(length(max = 4096)))]
    pub jvm_options: Vec<String>,
    /// Laid over these pods. The engine's container is named trino or druid.
    pub pod_template: PodTemplate,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Workers {
    /// How many workers to run, unless autoscaling is set. May be 0. Default: 2.
    #[schemars(range(min = 0, max = 10_000))]
    pub replicas: i32,
    /// How long a worker that is told to leave may take to finish its tasks. Default: 10m.
    pub drain_timeout: Duration,
    /// Sizes this pool by the number of running and waiting queries.
    pub autoscaling: Option<Autoscaling>,
    #[serde(flatten)]
    pub settings: RoleSettings,
}

impl Default for Workers {
    fn default() -> Self {
        Self {
            replicas: 2,
            drain_timeout: Duration::seconds(600),
            autoscaling: None,
            settings: RoleSettings::default(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkerGroup {
    /// The group's Deployment is CLUSTER-worker-NAME.
    pub name: GroupName,
    /// How many workers to run in this group. May be 0.
    #[schemars(range(min = 0, max = 10_000))]
    pub replicas: i32,
    /// How long a worker that is told to leave may take to finish its tasks. Default: that of `workers`.
    pub drain_timeout: Option<Duration>,
    #[serde(flatten)]
    pub settings: RoleSettings,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rule(
    "!has(self.minReplicas) || self.minReplicas <= self.maxReplicas",
    "minReplicas is above maxReplicas; lower it",
)]))]
pub struct Autoscaling {
    /// The fewest workers. At 0, a query that arrives waits for workers to start. Default: 0.
    #[serde(default)]
    #[schemars(range(min = 0, max = 10_000))]
    pub min_replicas: i32,
    /// The most workers.
    #[schemars(range(min = 1, max = 10_000))]
    pub max_replicas: i32,
    /// Workers to run at least for each query; 0.5 is one for every two. Default: none where the pool grows by waiting tasks, which is on Trino 451 or later with task retries; otherwise 1.
    #[schemars(range(min = 0.001, max = 10_000))]
    pub workers_per_query: Option<f64>,
    /// How long demand must stay lower before workers are removed. Default: 10m.
    pub scale_down_after: Option<Duration>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Resources {
    /// What the container is sure to get, such as cpu and memory.
    #[schemars(extend("maxProperties" = 16))]
    pub requests: BTreeMap<String, Scalar>,
    /// The most that the container may use.
    #[schemars(extend("maxProperties" = 16))]
    pub limits: BTreeMap<String, Scalar>,
}

impl Resources {
    /// Lays `layers` over one another, then fills in CPU and memory where none of them gives any.
    pub(super) fn resolve(layers: &[(String, &Self)], defaults: Sizes) -> Result<ResourceRequirements, Invalid> {
        let (mut requests, mut limits) = (BTreeMap::new(), BTreeMap::new());
        for (path, layer) in layers {
            for (kind, given, merged) in
                [("requests", &layer.requests, &mut requests), ("limits", &layer.limits, &mut limits)]
            {
                for (name, Scalar(text)) in given {
                    let field = format!("{path}.resources.{kind}.{name}");
                    if !["cpu", "memory", "ephemeral-storage"].contains(&&**name)
                        && !name.contains('/')
                        && !name.starts_with("hugepages-")
                    {
                        return Err(Invalid::new(field, "is not a resource; use cpu, memory or ephemeral-storage"));
                    }
                    quantity_at(&field, text)?;
                    merged.insert(name.clone(), Quantity(text.clone()));
                }
            }
            for (name, Quantity(request)) in &requests {
                if let Some(Quantity(limit)) = limits.get(name)
                    && parse_quantity(request) > parse_quantity(limit)
                {
                    let problem = format!("the request of {request} is above the limit of {limit}; set both");
                    return Err(Invalid::new(format!("{path}.resources.requests.{name}"), problem));
                }
            }
        }
        if !requests.contains_key("cpu") && !limits.contains_key("cpu") {
            requests.insert("cpu".into(), Quantity(defaults.cpu.into()));
            limits.extend(defaults.cpu_limit.map(|limit| ("cpu".into(), Quantity(limit.into()))));
        }
        if !requests.contains_key("memory") && !limits.contains_key("memory") {
            requests.insert("memory".into(), Quantity(defaults.memory.into()));
            limits.insert("memory".into(), Quantity(defaults.memory_limit.into()));
        }
        Ok(ResourceRequirements { requests: Some(requests), limits: Some(limits), claims: None })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Sizes {
    cpu: &'static str,
    cpu_limit: Option<&'static str>,
    memory: &'static str,
    memory_limit: &'static str,
}

impl Sizes {
    pub const ENGINE: Self = Self { cpu: "1", cpu_limit: None, memory: "4Gi", memory_limit: "4Gi" };
    pub const ROUTER: Self = Self { cpu: "250m", cpu_limit: None, memory: "1Gi", memory_limit: "1Gi" };
    pub const STAND_IN: Self = Self { cpu: "100m", cpu_limit: None, memory: "512Mi", memory_limit: "512Mi" };
    /// For the pods that run this program. With every limit, since a ResourceQuota refuses a pod that lacks one.
    pub const OWN: Self = Self { cpu: "100m", cpu_limit: Some("1"), memory: "64Mi", memory_limit: "256Mi" };
    /// Enough for all the connections that a replica accepts, each with a poll under way.
    pub const GATEWAY: Self = Self { memory_limit: "1Gi", ..Self::OWN };
}
