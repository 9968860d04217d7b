//! The gateway's part of the spec, and what the operator and the gateway must agree on.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{PodTemplate, Resources};

pub const TRINO_PORT: u16 = 8080;
pub const TRINO_TLS_PORT: u16 = 8443;
/// Where the gateway serves the cluster's own pods, the operator and Prometheus.
pub const GATEWAY_INTERNAL_PORT: u16 = 8081;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct GatewaySettings {
    /// Without it, clients talk to the coordinator, and lose their queries with it. Default: true.
    pub enabled: bool,
    /// How many pods to run. Default: 2.
    #[schemars(range(min = 1, max = 100))]
    pub replicas: i32,
    /// The size of each pod. Default: requests of 100m CPU and 64Mi, and limits of 1 CPU and 256Mi.
    pub resources: Resources,
    /// Laid over these pods. Their container is named gateway.
    pub pod_template: PodTemplate,
}

impl Default for GatewaySettings {
    fn default() -> Self {
        Self { enabled: true, replicas: 2, resources: Resources::default(), pod_template: PodTemplate::default() }
    }
}

/// What the operator asks of the gateway, by a label that reaches it on the coordinators' endpoints.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Admission {
    #[default]
    Open,
    /// New queries wait, so that the coordinator becomes idle.
    Queue,
    /// A terminating coordinator is not to wait for its queries.
    Hurry,
}
