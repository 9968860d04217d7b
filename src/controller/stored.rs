//! A `QueryCluster` as the API server holds it. Reading one cannot fail, so a bad one stops no other.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::ResourceExt;
use serde::Deserialize;
use serde_json::{Map, Value, value::RawValue};

use crate::api::{Identity, QueryCluster, status::Status};

#[derive(kube::Resource, Clone, Debug, Default, Deserialize)]
#[resource(inherit = QueryCluster)]
#[serde(from = "Unparsed")]
pub struct Stored {
    pub metadata: ObjectMeta,
    pub spec: Value,
    /// A field of the spec that is nested too deep to parse, and so is not in `spec`.
    pub too_deep: Option<String>,
    pub status: Status,
}

type Fields = BTreeMap<String, Box<RawValue>>;

/// The parser gives up at 128 levels, and would fail the whole list that the cluster is in.
#[derive(Deserialize)]
struct Unparsed {
    metadata: Fields,
    spec: Option<Fields>,
    status: Option<Fields>,
}

/// The fields that can be parsed, and the name of one that cannot.
fn parse(fields: Fields) -> (Value, Option<String>) {
    let (mut parsed, mut too_deep) = (Map::new(), None);
    for (name, raw) in fields {
        match serde_json::from_str(raw.get()) {
            Ok(value) => drop(parsed.insert(name, value)),
            Err(_) => too_deep = Some(name),
        }
    }
    (parsed.into(), too_deep)
}

impl From<Unparsed> for Stored {
    fn from(Unparsed { mut metadata, spec, status }: Unparsed) -> Self {
        metadata.remove("managedFields");
        let (spec, too_deep) = parse(spec.unwrap_or_default());
        let metadata = ObjectMeta::deserialize(parse(metadata).0).unwrap_or_default();
        Self { metadata, spec, too_deep, status: readable_parts(parse(status.unwrap_or_default()).0) }
    }
}

/// Drops only the fields that a hand edit has spoiled, so that the record of roots survives.
fn readable_parts(mut status: Value) -> Status {
    if let Ok(whole) = Status::deserialize(&status) {
        return whole;
    }
    if let Some(fields) = status.as_object_mut() {
        fields.retain(|name, field| Status::deserialize(serde_json::json!({name: field})).is_ok());
    }
    Status::deserialize(status).unwrap_or_default()
}

impl Stored {
    pub fn trim(&mut self) {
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
