//! The API server's checks, offline. Both read the CRD's schema, so each rule is written once.

use kube::core::{ObjectMeta, cel::Validator};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{API_VERSION, Invalid, Scalar, crd, syntax};

/// Does to a manifest what `kubectl apply` would: drops its nulls, and refuses it if it is invalid.
pub fn admit(manifest: &mut Value) -> Result<(), Invalid> {
    drop_nulls(manifest);
    for (field, expected) in [("apiVersion", API_VERSION), ("kind", "QueryCluster")] {
        if manifest[field] != expected {
            return Err(Invalid::new(field, format!("must be {expected}")));
        }
    }
    if !manifest["metadata"]["name"].is_string() {
        return Err(Invalid::new("metadata.name", "is required, as text"));
    }
    if let Some(fields) = manifest.as_object_mut() {
        fields.remove("status");
        let known = ["apiVersion", "kind", "metadata", "spec"];
        if let Some(unknown) = fields.keys().find(|name| !known.contains(&name.as_str())) {
            return Err(Invalid::new(unknown, "is not a top-level field; indent it under spec"));
        }
    }
    check_metadata(&manifest["metadata"])?;
    check_shape(&manifest["spec"])?;
    let broken = Validator::new().validate(crd::schema(), manifest, None).err();
    match broken.and_then(|errors| errors.into_vec().into_iter().next()) {
        Some(error) if error.field_path.is_empty() => {
            Err(Invalid::new("metadata.name", error.message.trim_start_matches("metadata.name ")))
        }
        Some(error) => Err(Invalid::new(error.field_path, error.message)),
        None => Ok(()),
    }
}

fn check_metadata(written: &Value) -> Result<(), Invalid> {
    let metadata: ObjectMeta = read_strictly("metadata", written, "is not a field of metadata; check its spelling")?;
    let rules: [(_, syntax::Check); 3] = [
        ("labels.[]", syntax::label_key),
        ("labels.*", syntax::label_value),
        ("annotations.[]", syntax::annotation_key),
    ];
    syntax::check_all("metadata", written, &rules)?;
    match metadata.namespace {
        Some(name) if name.len() > 63 || !name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-')) => {
            Err(Invalid::new("metadata.namespace", "use at most 63 lower-case letters, digits and dashes"))
        }
        _ => Ok(()),
    }
}

/// Reads one of Kubernetes' own types, which by themselves pass over fields that they do not know.
pub(super) fn read_strictly<T: DeserializeOwned>(field: &str, written: &Value, if_unknown: &str) -> Result<T, Invalid> {
    let mut unknown = None;
    let mut note = |path: serde_ignored::Path| unknown = Some(path.to_string().replace(".?", ""));
    let read = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(written, &mut note))
        .map_err(|error| Invalid::new(format!("{field}.{}", error.path()), error.inner()))?;
    unknown.map_or(Ok(read), |path| Err(Invalid::new(format!("{field}.{path}"), if_unknown)))
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// Checks a spec against the schema's types and limits.
pub(super) fn check_shape(spec: &Value) -> Result<(), Invalid> {
    check("spec", spec, &crd::schema()["properties"]["spec"])
}

fn check(path: &str, value: &Value, schema: &Value) -> Result<(), Invalid> {
    if let Some(problem) = wrong_type(value, schema).or_else(|| out_of_bounds(value, schema)) {
        return Err(Invalid::new(path, problem));
    }
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                let path = format!("{path}[{index}]");
                check(&path, item, &schema["items"])?;
                if schema["x-kubernetes-list-type"] == "map"
                    && items[..index].iter().any(|other| other["name"] == item["name"])
                {
                    return Err(Invalid::new(path + ".name", format!("{} is used twice; rename one", item["name"])));
                }
            }
        }
        Value::Object(fields) if schema["x-kubernetes-preserve-unknown-fields"].is_null() => {
            for (name, field) in fields {
                let path = format!("{path}.{name}");
                match schema["properties"].get(name).or(schema.get("additionalProperties")) {
                    Some(schema) => check(&path, field, schema)?,
                    None => {
                        let known: Vec<_> = schema["properties"]
                            .as_object()
                            .into_iter()
                            .flatten()
                            .map(|(name, _)| name.as_str())
                            .collect();
                        return Err(Invalid::new(
                            path,
                            format!("is not a field here; these are: {}", known.join(", ")),
                        ));
                    }
                }
            }
            let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            if let Some(name) = required.find(|name| !fields.contains_key(*name)) {
                let description = schema["properties"][name]["description"].as_str().unwrap_or_default();
                return Err(Invalid::new(format!("{path}.{name}"), format!("is required. {description}")));
            }
        }
        _ => {}
    }
    Ok(())
}

fn wrong_type(value: &Value, schema: &Value) -> Option<String> {
    let (fits, wanted) = match schema["type"].as_str() {
        // Quotes would not help a duration that lacks its unit, so the field's own rule speaks.
        Some("string") if let Some(rule) = schema["x-kubernetes-validations"][0]["message"].as_str() => {
            return (!value.is_string()).then(|| format!("must be text: {rule}"));
        }
        Some("string") => (value.is_string(), "text; put it in quotes"),
        Some("integer") => (value.is_i64(), "a whole number, without quotes"),
        Some("number") => (value.is_number(), "a number, without quotes"),
        Some("boolean") => (value.is_boolean(), "true or false, without quotes"),
        Some("array") => (value.is_array(), "a list; start each item with a dash"),
        Some(_) => (value.is_object(), "a map of `name: value` lines"),
        None if schema["x-kubernetes-int-or-string"] == true => {
            (value.is_string() || value.is_i64(), "a whole number or text")
        }
        None => return Scalar::try_from(value.clone()).err().map(String::from),
    };
    (!fits).then(|| format!("must be {wanted}"))
}

fn out_of_bounds(value: &Value, schema: &Value) -> Option<String> {
    if let Some(choices) = schema["enum"].as_array().filter(|choices| !choices.contains(value)) {
        let names: Vec<_> = choices.iter().step_by(3).filter_map(Value::as_str).collect();
        return Some(format!("must be one of {}", names.join(", ")));
    }
    let (size, least, most, unit) = match value {
        Value::Number(number) => (number.as_f64()?, "minimum", "maximum", ""),
        Value::String(text) => (text.chars().count() as f64, "minLength", "maxLength", " characters long"),
        Value::Array(items) => (items.len() as f64, "minItems", "maxItems", " items long"),
        Value::Object(fields) => (fields.len() as f64, "minProperties", "maxProperties", " entries long"),
        _ => return None,
    };
    let under =
        schema[least].as_f64().filter(|least| size < *least).map(|least| format!("must be at least {least}{unit}"));
    under.or(schema[most].as_f64().filter(|most| size > *most).map(|most| format!("must be at most {most}{unit}")))
}
