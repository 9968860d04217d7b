//! The CRD's schema in other forms: for editors, and for people.

use serde_json::{Value, json};

use super::{API_VERSION, crd};

/// A strict JSON Schema of the whole manifest. It cannot hold the rules that span fields.
pub fn json_schema() -> Value {
    let mut schema = crd::schema().clone();
    make_strict(&mut schema);
    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    schema["properties"]["apiVersion"] = json!({"const": API_VERSION});
    schema["properties"]["kind"] = json!({"const": "QueryCluster"});
    schema["properties"]["metadata"] = json!({"type": "object"});
    schema["properties"]["status"] = json!({"type": "object"});
    schema["required"] = json!(["apiVersion", "kind", "metadata", "spec"]);
    schema
}

fn make_strict(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else { return };
    let rule = keywords.get("x-kubernetes-validations").and_then(|rules| rules[0]["rule"].as_str());
    let pattern =
        rule.and_then(|rule| rule.strip_prefix("self.matches('")?.strip_suffix("')")).map(|pattern| json!(pattern));
    keywords.extend(pattern.map(|pattern| ("pattern".into(), pattern)));
    if keywords.contains_key("x-kubernetes-int-or-string") {
        keywords.insert("type".into(), json!(["string", "integer"]));
    }
    keywords.entry("type").or_insert(json!(["string", "number", "boolean"]));
    keywords.retain(|keyword, _| !keyword.starts_with("x-") && keyword != "format");
    ["items", "additionalProperties"]
        .iter()
        .for_each(|inner| keywords.get_mut(*inner).into_iter().for_each(make_strict));
    if let Some(Value::Object(fields)) = keywords.get_mut("properties") {
        fields.values_mut().for_each(make_strict);
        keywords.insert("additionalProperties".into(), json!(false));
    }
}

/// docs/reference.md.
pub fn reference() -> String {
    let mut page = format!(
        "# API reference\n\n`make generate` writes this page from the types of `{API_VERSION}`. \
         Durations are Go's, such as `90s`, and sizes are Kubernetes', such as `4Gi`.\n"
    );
    let mut described = Vec::new();
    for part in ["spec", "status"] {
        describe(part, &crd::schema()["properties"][part], &mut described, &mut page);
    }
    page
}

/// Adds a table for an object, and for each within it that no earlier table covers.
fn describe<'a>(path: &str, schema: &'a Value, described: &mut Vec<(&'a Value, String)>, page: &mut String) {
    let Some(fields) = schema["properties"].as_object() else { return };
    *page += &format!("\n## {path}\n\n| Field | Type | Meaning |\n|---|---|---|\n");
    let mut within = Vec::new();
    for (name, field) in fields {
        let (inner, container) = match (field.get("items"), field.get("additionalProperties")) {
            (Some(item), _) => (item, "list of "),
            (_, Some(value)) => (value, "map of "),
            _ => (field, ""),
        };
        let kind = match (inner.get("properties"), inner["enum"].as_array()) {
            (Some(own), _) => {
                if described.iter().all(|(other, _)| *other != own) {
                    described.push((own, format!("{path}.{name}")));
                    within.push((format!("{path}.{name}"), inner));
                }
                let title = described.iter().find(|(other, _)| *other == own).map_or("", |(_, title)| title);
                format!("[object](#{})", title.to_lowercase().replace('.', ""))
            }
            (_, Some(choices)) => Vec::from_iter(choices.iter().step_by(3).filter_map(Value::as_str)).join(", "),
            _ => inner["type"].as_str().unwrap_or("value").into(),
        };
        let is_required = schema["required"].as_array().is_some_and(|required| required.contains(&json!(name)));
        let meaning = field["description"].as_str().unwrap_or_default().replace('\n', " ").replace('|', "\\|");
        *page +=
            &format!("| `{name}` | {container}{kind}{} | {meaning} |\n", if is_required { ", required" } else { "" });
    }
    within.iter().for_each(|(path, inner)| describe(path, inner, described, page));
}
