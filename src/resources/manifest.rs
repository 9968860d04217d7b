//! An object that the operator wants, in the form in which it is sent.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::api::{ApiResource, GroupVersionKind};
use serde::Serialize;
use serde_json::{Value, json};

use super::labels;
use crate::api::fingerprint;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::AsRefStr)]
pub enum Kind {
    ConfigMap,
    Deployment,
    HTTPRoute,
    Ingress,
    Job,
    NetworkPolicy,
    PersistentVolumeClaim,
    Pod,
    PodDisruptionBudget,
    Role,
    RoleBinding,
    Secret,
    Service,
    ServiceAccount,
    ServiceMonitor,
}

impl Kind {
    pub fn resource(self) -> ApiResource {
        let group = match self {
            Self::Deployment => "apps",
            Self::HTTPRoute => "gateway.networking.k8s.io",
            Self::Ingress | Self::NetworkPolicy => "networking.k8s.io",
            Self::Job => "batch",
            Self::PodDisruptionBudget => "policy",
            Self::Role | Self::RoleBinding => "rbac.authorization.k8s.io",
            Self::ServiceMonitor => "monitoring.coreos.com",
            _ => "",
        };
        ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1", self.as_ref()))
    }

    /// Whether it comes with a CRD, which may not be installed.
    pub fn is_optional(self) -> bool {
        matches!(self, Self::HTTPRoute | Self::ServiceMonitor)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Manifest {
    pub kind: Kind,
    pub body: Value,
}

impl Manifest {
    pub(super) fn new(kind: Kind, object: impl Serialize) -> Self {
        Self { kind, body: json!(object) }
    }

    pub(super) fn of_spec(kind: Kind, metadata: ObjectMeta, spec: Value) -> Self {
        let ApiResource { api_version, kind: name, .. } = kind.resource();
        Self::new(kind, json!({"apiVersion": api_version, "kind": name, "metadata": metadata, "spec": spec})).stamped()
    }

    /// Adds its own fingerprint, by which a live copy shows that it holds a field since dropped.
    pub(super) fn stamped(mut self) -> Self {
        self.body["metadata"]["annotations"][labels::APPLIED] = json!(fingerprint(&self.body));
        self
    }

    pub fn name(&self) -> &str {
        self.body["metadata"]["name"].as_str().unwrap_or_default()
    }
}
