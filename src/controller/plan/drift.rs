//! Whether a live object still holds all that we applied.

use serde_json::Value;

use super::{super::views::Live, Action, Situation};
use crate::{
    api::parse_quantity,
    resources::{Kind, Manifest},
};

/// The write that makes an object as wanted, unless it is so already.
pub(super) fn apply(situation: &Situation, manifest: &Manifest) -> Option<Action> {
    let live = situation.child(manifest);
    // Its name is its content's fingerprint.
    if manifest.kind == Kind::ConfigMap {
        return live.is_none().then(|| Action::Create(manifest.clone()));
    }
    let has_drifted = |live: &Live| {
        // To change a value is to own it. So with no other writer, a value that differs is a mutating webhook's.
        let mut parts = manifest.body.as_object().into_iter().flatten().filter(|(_, part)| !part.is_string());
        let grants_more = |list| {
            matches!(manifest.kind, Kind::Role | Kind::RoleBinding)
                && live.body[list].as_array().map(Vec::len) > manifest.body[list].as_array().map(Vec::len)
        };
        live.is_hand_edited()
            || ["rules", "subjects"].into_iter().any(grants_more)
            || !parts.all(|(name, part)| holds(&live.body[name], part, name != "spec" || live.has_other_writers()))
    };
    live.is_none_or(|live| !live.is_terminating() && has_drifted(live))
        .then(|| Action::Apply(manifest.clone(), live.map(|live| live.uid().into())))
}

/// The live object may hold more: the server's defaults, and what others have added. Unless `exact`, it may
/// also hold other values.
fn holds(live: &Value, wanted: &Value, exact: bool) -> bool {
    match (live, wanted) {
        (Value::Object(_) | Value::Null, Value::Object(fields)) => {
            fields.iter().all(|(name, field)| match name.as_str() {
                // A selector with more in it selects less.
                "selector" if field.get("matchLabels").is_none() => live[name] == *field,
                "requests" | "limits" if exact => field
                    .as_object()
                    .into_iter()
                    .flatten()
                    .all(|(resource, amount)| same_amount(&live[name][resource], amount)),
                "sizeLimit" if exact => same_amount(&live[name], field),
                // Scaling to zero leaves no record of who did it.
                _ => holds(&live[name], field, exact || name == "name" || name == "replicas"),
            })
        }
        (Value::Array(live), Value::Array(items)) if items.iter().all(Value::is_object) => {
            items.iter().all(|item| live.iter().any(|candidate| holds(candidate, item, exact)))
        }
        // The server drops empty values.
        (Value::Null, Value::Array(items)) => items.is_empty(),
        (Value::Null, _) => *wanted == "" || *wanted == false || *wanted == 0 || wanted.is_null(),
        _ => live == wanted || !exact,
    }
}

/// The server respells quantities: `0.5` comes back as `500m`.
fn same_amount(live: &Value, wanted: &Value) -> bool {
    let [live, wanted] = [live, wanted].map(|amount| amount.as_str().and_then(parse_quantity));
    live.zip(wanted).is_some_and(|(live, wanted)| (live - wanted).abs() < 1e-3 + wanted * 1e-12)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn additions_and_respellings_are_not_drift() {
        let wanted =
            json!({"env": [{"name": "A", "value": ""}], "limits": {"cpu": "0.5", "memory": "2048Mi"}, "requests": {}});
        let live = json!({"env": [{"name": "B"}, {"name": "A"}], "limits": {"cpu": "500m", "memory": "2Gi"}, "dnsPolicy": "ClusterFirst"});
        assert!(holds(&live, &wanted, true));
    }

    #[test]
    fn changes_and_removals_are_drift() {
        for (live, wanted) in [
            (json!({"replicas": 3}), json!({"replicas": 2})),
            (json!({}), json!({"replicas": 2})),
            (json!({"args": ["a", "b"]}), json!({"args": ["a"]})),
            (json!({"env": [{"name": "B"}]}), json!({"env": [{"name": "A"}]})),
            (json!({"limits": {"cpu": "1"}}), json!({"limits": {"cpu": "2"}})),
            (json!({"selector": {"a": "1", "b": "2"}}), json!({"selector": {"a": "1"}})),
        ] {
            assert!(!holds(&live, &wanted, true), "{live} against {wanted}");
        }
    }
}
