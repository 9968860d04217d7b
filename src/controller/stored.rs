//! A `QueryCluster` as the API server holds it. Reading one cannot fail, so a bad one stops no other.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::ResourceExt;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::api::{Identity, QueryCluster, status::Status};

#[derive(kube::Resource, Clone, Debug, Default, Deserialize)]
#[resource(inherit = QueryCluster)]
pub struct Stored {
    pub metadata: ObjectMeta,
    #[serde(default)]
    pub spec: Value,
    #[serde(default, deserialize_with = "readable_parts")]
    pub status: Status,
}

/// Drops only the fields that a hand edit has spoiled, so that the record of roots survives.
fn readable_parts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Status, D::Error> {
    let mut status = Value::deserialize(deserializer)?;
    if let Ok(whole) = Status::deserialize(&status) {
        return Ok(whole);
    }
    if let Some(fields) = status.as_object_mut() {
        fields.retain(|name, field| Status::deserialize(serde_json::json!({name: field})).is_ok());
    }
    Ok(Status::deserialize(status).unwrap_or_default())
}

impl Stored {
    pub fn trim(&mut self) {
        self.metadata.managed_fields = None;
        self.annotations_mut().retain(|key, _| key.starts_with("querycluster.dev/"));
    }

    pub fn identity(&self) -> Identity {
        Identity {
            name: self.name_any(),
            namespace: self.namespace().unwrap_or_default(),
            uid: self.uid().unwrap_or_default(),
        }
    }

    pub fn request(&self, annotation: &str) -> Option<&String> {
        self.annotations().get(annotation).filter(|value| !value.is_empty())
    }
}
