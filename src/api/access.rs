//! The usual Kubernetes objects around a cluster.

use std::collections::BTreeMap;

use k8s_openapi::api::networking::v1::NetworkPolicyPeer;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{admission::read_strictly, values::rule, *};

/// What the API server requires of the values that are copied to children. They would cost too much as CEL rules.
const COPIED: &[(&str, syntax::Check)] = &[
    ("service|ingress|serviceAccount.annotations.[]", syntax::annotation_key),
    ("service|ingress|serviceAccount.annotations", syntax::annotations),
    ("service.loadBalancerSourceRanges.*", syntax::source_range),
    ("ingress.host", syntax::host),
    ("ingress.className|tlsSecret", syntax::object_name),
    ("ingress.gateway.namespace", syntax::dns_label),
    ("ingress.gateway.sectionName", syntax::object_name),
    ("serviceAccount.name", syntax::object_name),
    ("networkPolicy.clients|monitors.*", syntax::peer),
    ("monitoring.labels.[]", syntax::label_key),
    ("monitoring.labels.*", syntax::label_value),
    ("exchange.s3|gcs|azure.credentialsSecret", syntax::object_name),
    ("exchange.volume.claimName|storageClassName", syntax::object_name),
    ("trino.catalogs|eventListeners.*.secretProperties.*.name", syntax::object_name),
    ("trino.catalogs|eventListeners.*.secretProperties.*.key", syntax::data_key),
    ("trino.files.*.secret|configMap.name", syntax::object_name),
    ("trino.files.*.secret|configMap.key", syntax::data_key),
];

impl Spec {
    pub(super) fn check_access(&self) -> Result<(), Invalid> {
        if self
            .service_account
            .as_ref()
            .is_some_and(|account| account.name.is_some() && !account.annotations.is_empty())
        {
            return Err(Invalid::new(
                "spec.serviceAccount.annotations",
                "an existing account is never changed; remove this, or name",
            ));
        }
        self.network_policy.as_ref().map(NetworkPolicy::peers).transpose()?;
        syntax::check_all("spec", &serde_json::json!(self), COPIED)
    }

    /// The first field that lets clients in from outside Kubernetes.
    pub fn exposed_by(&self) -> Option<&'static str> {
        let service = (self.service.r#type != ServiceType::ClusterIP).then_some("spec.service.type");
        self.ingress.as_ref().map(|_| "spec.ingress").or(service)
    }
}

/// Labels or annotations.
pub type Tags = BTreeMap<String, Scalar>;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ServiceAccount {
    /// An existing service account. Without it, one is made with the cluster's name.
    pub name: Option<ObjectName>,
    /// The annotations of the account that is made, such as eks.amazonaws.com/role-arn.
    #[schemars(extend("maxProperties" = 64))]
    pub annotations: Tags,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rule(
    "!has(self.loadBalancerSourceRanges) || (has(self.type) && self.type in ['LoadBalancer', 'LOADBALANCER', 'loadbalancer'])",
    "loadBalancerSourceRanges limits only a load balancer; set type to LoadBalancer, or use networkPolicy",
), rule(
    "!has(self.nodePort) || (has(self.type) && !(self.type in ['ClusterIP', 'CLUSTERIP', 'clusterip']))",
    "nodePort needs the type NodePort or LoadBalancer",
)]))]
pub struct ServiceSettings {
    /// ClusterIP, NodePort or LoadBalancer. Default: ClusterIP.
    pub r#type: ServiceType,
    /// The Service's annotations.
    #[schemars(extend("maxProperties" = 64))]
    pub annotations: Tags,
    /// The networks that a load balancer lets in, such as 10.0.0.0/8. Default: all.
    #[schemars(length(max = 100))]
    pub load_balancer_source_ranges: Vec<Line>,
    /// The port that every node opens for HTTP, under NodePort or LoadBalancer. Default: a free one.
    #[schemars(range(min = 1, max = 65_535))]
    pub node_port: Option<i32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rule(
    "!has(self.gateway) || !(has(self.className) || has(self.tlsSecret))",
    "remove className and tlsSecret: a Gateway has its own",
)]))]
pub struct Ingress {
    /// The name that clients use, or a wildcard such as *.example.com.
    pub host: Line,
    /// The Ingress's class. Default: the default class.
    pub class_name: Option<ObjectName>,
    /// A kubernetes.io/tls Secret with which the Ingress ends TLS.
    pub tls_secret: Option<ObjectName>,
    /// Makes an HTTPRoute on this Gateway, in place of an Ingress.
    pub gateway: Option<Gateway>,
    /// The annotations of the Ingress or the HTTPRoute.
    #[serde(default)]
    #[schemars(extend("maxProperties" = 64))]
    pub annotations: Tags,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Gateway {
    /// The Gateway's name.
    pub name: ObjectName,
    /// Its namespace. The Gateway must allow routes from this one. Default: this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<ObjectName>,
    /// One of its listeners. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section_name: Option<ObjectName>,
    /// Only its listeners on this port.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 65_535))]
    pub port: Option<i32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NetworkPolicy {
    /// Who may reach the port for clients, as peers of a NetworkPolicy. Default: the pods of this namespace.
    #[schemars(length(min = 1, max = 64))]
    pub clients: Vec<FreeForm>,
    /// Who else may reach every pod, such as Prometheus.
    #[schemars(length(max = 64))]
    pub monitors: Vec<FreeForm>,
}

impl NetworkPolicy {
    /// The clients, and the monitors.
    pub fn peers(&self) -> Result<[Vec<NetworkPolicyPeer>; 2], Invalid> {
        let read = |list: &str, peers: &[FreeForm]| {
            let unknown = "is not a field of a peer, which has podSelector, namespaceSelector and ipBlock";
            let read = |(index, peer): (usize, &FreeForm)| {
                read_strictly(&format!("spec.networkPolicy.{list}[{index}]"), &serde_json::json!(peer), unknown)
            };
            peers.iter().enumerate().map(read).collect::<Result<_, _>>()
        };
        Ok([read("clients", &self.clients)?, read("monitors", &self.monitors)?])
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Monitoring {
    /// The labels by which your Prometheus picks ServiceMonitors.
    #[schemars(extend("maxProperties" = 64))]
    pub labels: Tags,
    /// The time between scrapes. Default: Prometheus's own.
    pub interval: Option<Duration>,
    /// A Secret with the username and password for a coordinator that has authentication.
    pub login_secret: Option<ObjectName>,
}

/// A claim that one pod mounts.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Claim {
    /// Its size. It can grow, but not shrink. Default: 1Gi, or 10Gi for a database.
    pub size: Option<IntOrText>,
    /// Its class. Default: the default class.
    pub storage_class_name: Option<ObjectName>,
}

impl Claim {
    /// `field` is where this is in the spec.
    pub fn named(&self, name: String, field: &str, default_size: &str) -> Result<WantedClaim, Invalid> {
        let volume = Volume {
            size: self.size.clone().or(Some(default_size.into())),
            storage_class_name: self.storage_class_name.clone(),
            access_mode: Some(AccessMode::ReadWriteOnce),
            claim_name: None,
        };
        volume.check(field)?;
        Ok(WantedClaim { name, field: field.into(), volume })
    }
}

/// A claim that the operator makes.
#[derive(Clone, Debug)]
pub struct WantedClaim {
    pub name: String,
    /// Where its settings are in the spec.
    pub field: String,
    pub volume: Volume,
}
