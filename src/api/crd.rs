//! The CustomResourceDefinition, generated from the types.

use std::sync::LazyLock;

use kube::CustomResourceExt;
use serde_json::{Value, json};

use super::{QueryCluster, Workers, values::rule};

const SCHEMA: &str = "/spec/versions/0/schema/openAPIV3Schema";

static DEFINITION: LazyLock<Value> = LazyLock::new(|| {
    let mut crd = json!(QueryCluster::crd());
    let schema = crd.pointer_mut(SCHEMA).expect("a derived CRD has a schema");
    simplify(schema);
    // Names of children must fit in 63 characters, and a Service's starts with a letter.
    schema["x-kubernetes-validations"] = json!([rule(
        "self.metadata.name.matches('^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$')",
        "metadata.name must start with a letter, and hold at most 40 lower-case letters, digits and dashes",
    )]);
    // Without these, kstatus takes a new cluster for a ready one, and an HPA cannot read its scale.
    let (status, workers) = ("/properties/status", "/properties/spec/properties/workers");
    for (pointer, default) in [
        (status.to_owned(), json!({"observedGeneration": -1})),
        (workers.to_owned(), json!({})),
        (format!("{workers}/properties/replicas"), json!(Workers::default().replicas)),
    ] {
        schema.pointer_mut(&pointer).expect("the field exists")["default"] = default;
    }
    crd
});

pub fn definition() -> &'static Value {
    &DEFINITION
}

pub(super) fn schema() -> &'static Value {
    DEFINITION.pointer(SCHEMA).expect("a derived CRD has a schema")
}

/// Defaults stay in the code, where GitOps tools see no diff from them, and a null means absent.
fn simplify(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    schema.remove("default");
    schema.remove("nullable");
    for (keyword, inner) in schema {
        match (keyword.as_str(), inner) {
            ("properties", Value::Object(fields)) => fields.values_mut().for_each(simplify),
            ("items" | "additionalProperties", inner) => simplify(inner),
            ("enum", Value::Array(choices)) => choices.retain(|choice| !choice.is_null()),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn undescribed(path: &str, schema: &Value, found: &mut Vec<String>) {
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            let path = format!("{path}.{name}");
            if field["description"].is_null() {
                found.push(path.clone());
            }
            for inner in [field, &field["items"], &field["additionalProperties"]] {
                undescribed(&path, inner, found);
            }
        }
    }

    #[test]
    fn every_field_has_a_description() {
        let mut found = Vec::new();
        undescribed("", schema(), &mut found);
        assert_eq!(found, [""; 0]);
    }

    #[test]
    fn is_small_enough_for_plain_apply() {
        assert!(serde_saphyr::to_string(definition()).unwrap().len() < 200_000);
    }
}
