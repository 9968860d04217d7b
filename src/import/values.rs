//! The chart's values, from which each one that is carried over is taken.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::stop;
use crate::api::Invalid;

pub(super) struct Values {
    tree: Value,
    /// Keys that the import has looked for. One of these that is left has a shape or a value that it cannot carry.
    wanted: BTreeSet<String>,
    /// Keys that hold a template which cannot be filled in.
    templates: BTreeSet<String>,
}

/// Values that the operator has no use for, and why.
const SUPERSEDED: &[(&str, &str)] = &[
    ("server.node.environment", "it comes from the cluster's UID"),
    ("server.node.dataDir", "the data folder is /data/trino"),
    ("server.keda", "workers.autoscaling goes by the number of queries; or point the ScaledObject at the QueryCluster"),
    ("server.autoscaling", "workers.autoscaling goes by the number of queries; or point the HPA at the QueryCluster"),
    ("jmx", "spec.monitoring scrapes Trino's own /metrics"),
    ("nameOverride", "children are named after the cluster"),
    ("fullnameOverride", "children are named after the cluster"),
    ("coordinator.deployment", "the operator decides how pods roll"),
    ("worker.deployment", "the operator decides how pods roll"),
    ("worker.gracefulShutdown", "workers always drain, for up to workers.drainTimeout"),
];
/// The chart fills in no template in these.
const LITERAL: [&str; 3] = ["env", "ingress.annotations", "service.annotations"];

impl Values {
    pub fn new(mut values: Value, name: &str, namespace: Option<&str>) -> Self {
        let known = |own: &Value| {
            let mut all = own.clone();
            all["global"] = values["global"].clone();
            serde_json::json!({"Values": all, "Release": {"Name": name, "Namespace": namespace}})
        };
        let is_dependency = values["trino"].is_object();
        let known = known(if is_dependency { &values["trino"] } else { &values });
        if is_dependency {
            // The other keys are another chart's, whatever their names.
            let mut own = values["trino"].take();
            own["(outside trino)"] = values;
            values = own;
        }
        let mut templates = BTreeSet::new();
        fill_in("", &mut values, &known, &mut templates);
        Self { tree: values, wanted: BTreeSet::new(), templates }
    }

    fn parent_of<'k>(&mut self, key: &'k str) -> Option<(&mut Map<String, Value>, &'k str)> {
        let (parents, last) = key.rsplit_once('.').unwrap_or(("", key));
        let parent = parents.split_terminator('.').try_fold(&mut self.tree, |parent, field| parent.get_mut(field))?;
        Some((parent.as_object_mut()?, last))
    }

    pub fn get(&self, key: &str) -> &Value {
        key.split('.').fold(&self.tree, |parent, field| &parent[field])
    }

    /// Whether it is written as null, which removes the chart's default.
    pub fn is_null(&self, key: &str) -> bool {
        self.tree.pointer(&format!("/{}", key.replace('.', "/"))).is_some_and(Value::is_null)
    }

    pub fn take(&mut self, key: &str) -> Value {
        self.take_if(key, |_| true)
    }

    /// A value of another shape stays, and so stops the import.
    pub fn take_if(&mut self, key: &str, fits: impl FnOnce(&Value) -> bool) -> Value {
        self.wanted.insert(key.into());
        let parent = self.parent_of(key).filter(|(parent, last)| parent.get(*last).is_some_and(fits));
        parent.and_then(|(parent, last)| parent.remove(last)).unwrap_or_default()
    }

    pub fn take_text(&mut self, key: &str) -> String {
        text(&self.take_if(key, |value| !value.is_object() && !value.is_array()))
    }

    pub fn take_list(&mut self, key: &str) -> Vec<Value> {
        serde_json::from_value(self.take_if(key, Value::is_array)).unwrap_or_default()
    }

    pub fn take_map(&mut self, key: &str) -> Map<String, Value> {
        serde_json::from_value(self.take_if(key, Value::is_object)).unwrap_or_default()
    }

    /// An object that is written as text.
    pub fn take_json(&mut self, key: &str) -> Value {
        let parsed = serde_json::from_str::<Value>(&text(self.get(key))).ok().filter(Value::is_object);
        self.take_if(key, |_| parsed.is_some());
        parsed.unwrap_or_default()
    }

    /// Text, or a list of its lines.
    pub fn take_lines(&mut self, key: &str) -> String {
        let is_lines = |value: &Value| {
            value.as_array().is_some_and(|items| items.iter().all(|item| item.is_string() || item.is_null()))
        };
        match self.take_if(key, |value| value.is_string() || is_lines(value)) {
            Value::Array(lines) => lines.iter().map(|line| text(line) + "\n").collect(),
            other => text(&other),
        }
    }

    /// One of a role's own config files, whose name has dots.
    pub fn take_file(&mut self, role: &str, name: &str) -> Option<String> {
        let files = self.tree.get_mut(role)?.get_mut("additionalConfigFiles")?.as_object_mut()?;
        files.get(name).filter(|content| content.is_string())?;
        files.remove(name).map(|content| text(&content))
    }

    pub fn has_file(&self, name: &str) -> bool {
        !self.get("coordinator.additionalConfigFiles")[name].is_null()
    }

    /// Whether a section is switched on. Helm takes any text for true, "false" too. One that is off stays, and is reported.
    pub fn is_on(&mut self, section: &str) -> bool {
        let key = format!("{section}.enabled");
        let is_on = !is_empty(self.get(&key)) && *self.get(&key) != false;
        is_on && !self.take_if(&key, |enabled| text(enabled) == "true").is_null()
    }

    /// A note for every key that has not been taken, and says anything. Each starts with the key and a colon.
    pub fn left(self) -> Result<Vec<String>, Invalid> {
        let mut notes = Vec::new();
        self.visit("", &self.tree, &mut notes)?;
        let was_carried = |key: &&String| self.wanted.iter().any(|wanted| is_within(key, wanted));
        match self.templates.iter().find(was_carried) {
            Some(key) => {
                stop(key, "it holds a Helm template; write out its value, or give --namespace if that is what it names")
            }
            None => Ok(notes),
        }
    }

    fn visit(&self, key: &str, value: &Value, notes: &mut Vec<String>) -> Result<(), Invalid> {
        let why = SUPERSEDED.iter().find(|(start, _)| is_within(key, start));
        // The chart reads no other key, so the release does not depend on it.
        let is_read =
            self.wanted.contains(key) || !value.is_object() && self.wanted.iter().any(|wanted| is_within(wanted, key));
        match value {
            _ if is_empty(value) => {}
            _ if is_read && why.is_none() => {
                return stop(
                    key,
                    "the operator has no equal for this value, or it has the wrong shape; correct it, or remove it",
                );
            }
            Value::Object(fields)
                if fields.get("enabled") == Some(&Value::Bool(false))
                    && !self.wanted.iter().any(|it| is_within(it, key)) =>
            {
                notes.push(format!("{key}: not carried over, since it is switched off"));
            }
            Value::Object(fields) => {
                fields.iter().try_for_each(|(name, field)| self.visit(&join(key, name), field, notes))?
            }
            _ => notes
                .push(format!("{key}: not carried over{}", why.map_or(String::new(), |(_, why)| format!("; {why}")))),
        }
        Ok(())
    }
}

fn is_within(key: &str, parent: &str) -> bool {
    key.strip_prefix(parent).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn join(key: &str, name: &str) -> String {
    if key.is_empty() { name.into() } else { format!("{key}.{name}") }
}

/// Fills in the templates that only name a value, such as `{{ .Release.Name }}`.
fn fill_in(key: &str, value: &mut Value, known: &Value, unfilled: &mut BTreeSet<String>) {
    match value {
        _ if LITERAL.contains(&key) => {}
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(name, field)| fill_in(&join(key, name), field, known, unfilled))
        }
        Value::Array(items) => items.iter_mut().for_each(|item| fill_in(key, item, known, unfilled)),
        Value::String(written) if written.contains("{{") => {
            let mut parts = written.split("{{");
            let mut filled = parts.next().unwrap_or_default().to_owned();
            for part in parts {
                let named = part.split_once("}}").and_then(|(template, rest)| {
                    let path = template.trim_matches([' ', '-']).strip_prefix('.')?;
                    let found = text(path.split('.').fold(known, |parent, field| &parent[field]));
                    (!found.is_empty()).then(|| found + rest)
                });
                filled += &named.unwrap_or_else(|| format!("{{{{{part}"));
            }
            unfilled.extend(filled.contains("{{").then(|| key.into()));
            *written = filled;
        }
        _ => {}
    }
}

/// Empty for what is not a single value.
pub(super) fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => String::new(),
    }
}

pub(super) fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => false,
    }
}
