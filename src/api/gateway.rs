//! The gateway's part of the spec, and what the operator and the gateway must agree on.

use jiff::Timestamp;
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
    /// The size of each pod. Default: requests of 100m CPU and 64Mi, and limits of 1 CPU and 1Gi.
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Admission {
    #[default]
    Open,
    /// New queries wait, so that the coordinator becomes idle. It ends by itself, should the operator stop renewing it.
    QueueUntil(Timestamp),
    /// A terminating coordinator takes no query, and is not to wait for those that it has.
    Hurry,
}

impl Admission {
    /// For one to two minutes, so that it is written only once a minute.
    pub fn queue(now: Timestamp) -> Self {
        Self::QueueUntil(Timestamp::from_second((now.as_second() / 60 + 2) * 60).unwrap_or(now))
    }

    pub fn queues(self, now: Timestamp) -> bool {
        matches!(self, Self::QueueUntil(end) if now < end)
    }

    pub fn label(self) -> Option<String> {
        match self {
            Self::Open => None,
            Self::QueueUntil(end) => Some(format!("queue-until-{}", end.as_second())),
            Self::Hurry => Some("hurry".into()),
        }
    }

    pub fn of_label(label: &str) -> Option<Self> {
        let end = || Timestamp::from_second(label.strip_prefix("queue-until-")?.parse().ok()?).ok();
        if label == "hurry" { Some(Self::Hurry) } else { end().map(Self::QueueUntil) }
    }
}

/// The gateway's word on whether a coordinator may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Release {
    Stay,
    WhenIdle,
    Now,
}
