//! The values of Trino's official Helm chart in, a `QueryCluster` out. Pure.
//!
//! Each part takes the values that it carries over. Whatever is left at the end is reported.

mod config;
mod exchange;
mod pods;
mod repair;
mod security;
mod surroundings;
mod text;
mod values;

use std::collections::BTreeMap;

use serde_json::{Value, json};
use values::Values;

use crate::api::{API_VERSION, Invalid};

/// The release that the chart installed when this was written, if its values name none.
const DEFAULT_VERSION: &str = "480";

pub struct Import {
    /// A Secret, if the values held any, and the cluster.
    pub manifests: Vec<Value>,
    /// What was not carried over, or needs a look. Each starts with its key.
    pub notes: Vec<String>,
}

struct Draft {
    name: String,
    values: Values,
    spec: Value,
    secret: BTreeMap<String, String>,
    notes: Vec<String>,
}

/// `name` and `namespace` also stand for the release's, in Helm's templates.
pub fn import(values: Value, name: &str, namespace: Option<&str>) -> Result<Import, Invalid> {
    let (values, notes) = Values::new(values, name, namespace);
    let mut draft = Draft { name: name.into(), values, spec: json!({}), secret: BTreeMap::new(), notes };
    pods::image(&mut draft);
    let mut config = config::Config::take(&mut draft);
    exchange::carry(&mut draft, &mut config);
    config::catalogs(&mut draft);
    let files = config::files(&mut draft);
    security::carry(&mut draft, &mut config, &files);
    pods::carry(&mut draft);
    surroundings::carry(&mut draft);
    config.carry(&mut draft);
    pods::rename_volumes(&mut draft.spec);

    let Draft { values, spec, secret, mut notes, .. } = draft;
    notes.extend(values.left());
    repair::refuse_open_cluster(&notes)?;
    let metadata = |name: &str| match namespace {
        Some(namespace) => json!({"name": name, "namespace": namespace}),
        None => json!({"name": name}),
    };
    let mut cluster =
        json!({"apiVersion": API_VERSION, "kind": "QueryCluster", "metadata": metadata(name), "spec": spec});
    notes.extend(repair::repair(&mut cluster)?);
    let secret = (!secret.is_empty())
        .then(|| json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata(&secret_name(name)), "stringData": secret}));
    Ok(Import { manifests: secret.into_iter().chain([cluster]).collect(), notes })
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

    /// Puts a value in the Secret, and returns a reference to it.
    fn hide(&mut self, label: &str, value: &str) -> Value {
        if value.contains("${ENV:") && !value.contains('\n') {
            self.note(
                label,
                "mixes a secret with a variable, which is not filled in; write the variable's value in the Secret",
            );
        }
        let mut key = label.replace(|c: char| !c.is_ascii_alphanumeric() && !"-._".contains(c), "_");
        while self.secret.get(&key).is_some_and(|other| other != value) {
            key.push('_');
        }
        self.secret.insert(key.clone(), value.into());
        json!({"name": secret_name(&self.name), "key": key})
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

    /// A property's value as it may stand in the spec: a secret one becomes a variable.
    fn public(&mut self, role: &str, key: &str, value: &str) -> Value {
        if !text::is_secret(key, value) {
            return json!(value);
        }
        let source = self.hide(key, value);
        let name = values::text(&source["key"]).to_uppercase().replace(['.', '-'], "_");
        self.add_to_container(role, "env", json!({"name": name, "valueFrom": {"secretKeyRef": source}}));
        json!(format!("${{ENV:{name}}}"))
    }

    fn add_file(&mut self, pods: &str, name: &str, content: &str) {
        let mut file = json!({"name": name, "pods": pods});
        if text::holds_secret(content) {
            file["secret"] = self.hide(name, content);
        } else {
            file["content"] = json!(content);
        }
        self.push("trino.files", file);
    }
}
