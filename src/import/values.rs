//! The chart's values, from which each one that is carried over is taken.

use serde_json::{Map, Value};

pub(super) struct Values(Value);

/// Values that the operator has no use for, and why.
const SUPERSEDED: &[(&str, &str)] = &[
    ("server.node.environment", "it comes from the cluster's UID"),
    ("server.keda", "use workers.autoscaling, or point the ScaledObject at the QueryCluster"),
    ("server.autoscaling", "use workers.autoscaling, or point the HPA at the QueryCluster"),
    ("jmx", "spec.monitoring scrapes Trino's own /metrics"),
    ("nameOverride", "children are named after the cluster"),
    ("fullnameOverride", "children are named after the cluster"),
    ("coordinator.deployment", "the operator decides how pods roll"),
    ("worker.deployment", "the operator decides how pods roll"),
    ("worker.gracefulShutdown", "workers always drain, for up to workers.drainTimeout"),
    ("networkPolicy.egress", "write a NetworkPolicy of your own"),
];

impl Values {
    /// Also returns a note for each template that cannot be filled in.
    pub fn new(mut values: Value, name: &str, namespace: Option<&str>) -> (Self, Vec<String>) {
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
        let mut notes = Vec::new();
        fill_in("", &mut values, &known, &mut notes);
        (Self(values), notes)
    }

    fn parent_of<'k>(&mut self, key: &'k str) -> Option<(&mut Map<String, Value>, &'k str)> {
        let (parents, last) = key.rsplit_once('.').unwrap_or(("", key));
        let parent = parents.split_terminator('.').try_fold(&mut self.0, |parent, field| parent.get_mut(field))?;
        Some((parent.as_object_mut()?, last))
    }

    pub fn get(&self, key: &str) -> &Value {
        key.split('.').fold(&self.0, |parent, field| &parent[field])
    }

    /// Whether it is written as null, which removes the chart's default.
    pub fn is_null(&self, top_key: &str) -> bool {
        self.0.get(top_key).is_some_and(Value::is_null)
    }

    pub fn take(&mut self, key: &str) -> Value {
        self.take_if(key, |_| true)
    }

    /// A value of another shape stays, and so is reported.
    pub fn take_if(&mut self, key: &str, fits: impl FnOnce(&Value) -> bool) -> Value {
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

    /// Whether a section is switched on. One that is off stays, and is reported as such.
    pub fn is_on(&mut self, section: &str) -> bool {
        !self.take_if(&format!("{section}.enabled"), |enabled| text(enabled) == "true").is_null()
    }

    /// A note for every key that has not been taken, and says anything. Each starts with the key and a colon.
    pub fn left(self) -> Vec<String> {
        fn visit(key: &str, value: &Value, notes: &mut Vec<String>) {
            let why = SUPERSEDED.iter().find(|(start, _)| key == *start || key.starts_with(&format!("{start}.")));
            match value {
                _ if is_empty(value) => {}
                Value::Object(fields) if fields.get("enabled") == Some(&Value::Bool(false)) => {
                    notes.push(format!("{key}: not carried over, since it is switched off"));
                }
                Value::Object(fields) => fields.iter().for_each(|(name, field)| visit(&join(key, name), field, notes)),
                _ => notes.push(format!(
                    "{key}: not carried over{}",
                    why.map_or(String::new(), |(_, why)| format!("; {why}"))
                )),
            }
        }
        let mut notes = Vec::new();
        visit("", &self.0, &mut notes);
        notes
    }
}

fn join(key: &str, name: &str) -> String {
    if key.is_empty() { name.into() } else { format!("{key}.{name}") }
}

/// Fills in the templates that only name a value, such as `{{ .Release.Name }}`.
fn fill_in(key: &str, value: &mut Value, known: &Value, notes: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(name, field)| fill_in(&join(key, name), field, known, notes))
        }
        Value::Array(items) => items.iter_mut().for_each(|item| fill_in(key, item, known, notes)),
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
            let note = format!("{key}: holds a Helm template that was not filled in; write out its value");
            notes.extend((filled.contains("{{") && !notes.contains(&note)).then_some(note));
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
