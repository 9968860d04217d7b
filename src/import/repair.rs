//! Leaving out what `render` would refuse, and saying so.

use serde_json::Value;

use crate::{api::Invalid, resources::Blueprint};

/// Without these the cluster would be open to more people than the release was, so they stop the import.
const GUARDS: [&str; 6] = ["authenticat", "accessControl", "access-control", "networkPolicy", "tls", "gateway"];
/// The same, for the chart's own keys.
const GUARDED_VALUES: [&str; 7] = [
    "additionalConfigProperties",
    "coordinatorExtraConfig",
    "coordinator.additionalConfigFiles",
    "authenticationType",
    "networkPolicy.enabled",
    "ingress.tls",
    "accessControl.type",
];

pub(super) fn refuse_open_cluster(notes: &[String]) -> Result<(), Invalid> {
    let mut lost = notes.iter().filter_map(|note| note.split_once(": not carried over"));
    match lost.find(|(key, _)| GUARDED_VALUES.iter().any(|guarded| key.ends_with(guarded))) {
        Some((key, why)) => Err(Invalid::new(key, format!("cannot be carried over, and may keep strangers out{why}"))),
        None => Ok(()),
    }
}

pub(super) fn repair(manifest: &mut Value) -> Result<Vec<String>, Invalid> {
    let mut notes = Vec::new();
    loop {
        let Err(invalid) = Blueprint::of_manifest(manifest, "default", |_| None) else { return Ok(notes) };
        let is_guard = |name: &String| {
            GUARDS.iter().any(|guard| name.contains(guard))
                || ["trino.files", "coordinator.properties", "properties"].contains(&&**name)
        };
        let removed = invalid.field.strip_prefix("spec.").and_then(|path| remove(&mut manifest["spec"], path));
        let Some(removed) = removed.filter(|removed| !is_guard(removed)) else { return Err(invalid) };
        notes.push(format!("spec.{removed}: not carried over; {invalid}"));
        if removed == "exchange" {
            manifest["spec"]["retry"]["policy"] = "None".into();
        }
    }
}

/// Removes the deepest part of `path` that exists, and names it. A key may hold dots.
fn remove(value: &mut Value, path: &str) -> Option<String> {
    match value {
        Value::Object(fields) => {
            let leads = |key: &&String| {
                path.strip_prefix(*key).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
            };
            let key = fields.keys().filter(leads).max_by_key(|key| key.len())?.clone();
            let rest = &path[key.len()..];
            let deeper = remove(&mut fields[&key], rest.trim_start_matches('.'));
            let dot = if rest.starts_with('.') { "." } else { "" };
            deeper.map(|deeper| format!("{key}{dot}{deeper}")).or_else(|| fields.remove(&key).map(|_| key))
        }
        Value::Array(items) => {
            let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
            let index = index.parse::<usize>().ok().filter(|index| *index < items.len())?;
            let deeper = remove(&mut items[index], rest.trim_start_matches('.'));
            let name = items[index]["name"].as_str().map_or(index.to_string(), String::from);
            Some(deeper.map(|deeper| format!("[{name}].{deeper}")).unwrap_or_else(|| {
                items.remove(index);
                format!("[{name}]")
            }))
        }
        _ => None,
    }
}
