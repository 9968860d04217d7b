//! The values of Trino's official Helm chart in, a `QueryCluster` out. Pure.
//!
//! Each part takes the values that it carries over. Nothing is dropped to make the result valid: what cannot be carried
//! stops the import, unless it is known to change no access, data or value.

mod access;
mod config;
mod exchange;
mod pods;
mod properties;
mod secrets;
mod security;
mod size;
mod values;

use std::collections::BTreeMap;

use serde_json::{Value, json};
use values::Values;

use crate::{
    api::{API_VERSION, Invalid},
    resources::Blueprint,
};

/// The release that the chart installed when this was written, if its values name none.
const DEFAULT_VERSION: &str = "480";

pub struct Import {
    /// A Secret and a service account, where the values call for them, and last the cluster.
    pub manifests: Vec<Value>,
    /// What was not carried over, or needs a look. Each starts with its key.
    pub notes: Vec<String>,
}

struct Draft {
    name: String,
    values: Values,
    spec: Value,
    secret: BTreeMap<String, String>,
    /// The metadata of a service account to make.
    account: Option<Value>,
    notes: Vec<String>,
}

/// `name` and `namespace` also stand for the release's, in Helm's templates.
pub fn import(values: Value, name: &str, namespace: Option<&str>) -> Result<Import, Invalid> {
    let values = Values::new(values, name, namespace);
    let mut draft =
        Draft { name: name.into(), values, spec: json!({}), secret: BTreeMap::new(), account: None, notes: Vec::new() };
    pods::image(&mut draft)?;
    let mut config = config::Config::take(&mut draft);
    size::carry(&mut draft, &mut config)?;
    exchange::carry(&mut draft, &mut config)?;
    config::catalogs(&mut draft, &mut config)?;
    security::carry(&mut draft, &mut config)?;
    config::files(&mut draft);
    access::carry(&mut draft)?;
    pods::carry(&mut draft)?;
    config.carry(&mut draft);
    pods::rename_volumes(&mut draft.spec);

    let Draft { values, spec, secret, account, mut notes, .. } = draft;
    notes.extend(values.left()?);
    let object = |version: &str, kind: &str, mut metadata: Value| {
        namespace.into_iter().for_each(|namespace| metadata["namespace"] = json!(namespace));
        json!({"apiVersion": version, "kind": kind, "metadata": metadata})
    };
    let mut cluster = object(API_VERSION, "QueryCluster", json!({"name": name}));
    cluster["spec"] = spec;
    // Every guard of the release has been carried over by now, so the cluster is open only if the release was.
    cluster["spec"]["allowAnonymous"] = json!(true);
    let blueprint = Blueprint::of_manifest(&mut cluster, "default", |_| None)?;
    match blueprint.cluster.spec.exposed_by().filter(|_| !blueprint.entrance().has_login) {
        Some(field) => notes.push(format!(
            "{field}: THE RELEASE IS EXPOSED WITH NO LOGIN, so spec.allowAnonymous is set; replace that with spec.trino.authentication"
        )),
        None => drop(cluster["spec"].as_object_mut().and_then(|spec| spec.remove("allowAnonymous"))),
    }
    let mut manifests = Vec::new();
    if !secret.is_empty() {
        manifests.push_mut(object("v1", "Secret", json!({"name": secret_name(name)})))["stringData"] = json!(secret);
    }
    manifests.extend(account.map(|metadata| object("v1", "ServiceAccount", metadata)));
    manifests.push(cluster);
    Ok(Import { manifests, notes })
}

/// Stops the import at a value that has no equal in the spec.
fn stop<T>(key: &str, why: &str) -> Result<T, Invalid> {
    Err(Invalid::new(key, format!("cannot be carried over: {why}")))
}

fn secret_name(cluster: &str) -> String {
    format!("{cluster}-imported")
}

impl Draft {
    /// A field of the spec, which is made if it is absent. Parts of `path` are separated by dots.
    fn at(&mut self, path: &str) -> &mut Value {
        path.split('.').fold(&mut self.spec, |parent, field| &mut parent[field])
    }

    /// Nothing is set for a value that is empty.
    fn set(&mut self, path: &str, value: Value) {
        if !values::is_empty(&value) {
            *self.at(path) = value;
        }
    }

    fn push(&mut self, path: &str, item: Value) {
        match self.at(path) {
            Value::Array(items) => items.push(item),
            absent => *absent = json!([item]),
        }
    }

    /// Moves a value to a field, as it is.
    fn carry(&mut self, key: &str, path: &str) {
        let value = self.values.take(key);
        self.set(path, value);
    }

    fn note(&mut self, key: &str, what: &str) {
        self.notes.push(format!("{key}: {what}"));
    }

    /// `role` is a prefix of the spec's paths: empty, `coordinator.` or `workers.`.
    fn add_to_container(&mut self, role: &str, list: &str, item: Value) {
        let items = &mut self.container(role)[list];
        match items {
            Value::Array(items) if items.contains(&item) => {}
            Value::Array(items) => items.push(item),
            absent => *absent = json!([item]),
        }
    }

    fn container(&mut self, role: &str) -> &mut Value {
        let containers = self.at(&format!("{role}podTemplate.spec.containers"));
        if containers.is_null() {
            *containers = json!([{"name": "trino"}]);
        }
        &mut containers[0]
    }

    fn add_file(&mut self, pods: &str, name: &str, content: &str) {
        let mut file = json!({"name": name, "pods": pods});
        if secrets::holds_secret(content) {
            file["secret"] = self.hide(name, content);
        } else {
            file["content"] = json!(content);
        }
        if !self.spec["trino"]["files"].as_array().is_some_and(|files| files.contains(&file)) {
            self.push("trino.files", file);
        }
    }
}
