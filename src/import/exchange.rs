//! Retries, and where they spool.

use serde_json::{Value, json};
use url::Url;

use super::{
    Draft,
    config::Config,
    secret_name,
    text::{Properties, properties},
    values::text,
};
use crate::api::{Azure, Gcs, S3};

const KEY: &str = "server.exchangeManager.baseDir";

pub(super) fn carry(draft: &mut Draft, config: &mut Config) {
    let mut settings = properties(&draft.values.take_lines("additionalExchangeManagerProperties"));
    draft.values.take("server.exchangeManager.name");
    let listed = draft.values.take_lines(KEY).replace('\n', ",");
    let listed = settings.remove("exchange.base-directories").unwrap_or(listed);
    let places: Vec<_> = listed.split(',').map(str::trim).filter(|place| !place.is_empty()).collect();
    let mut policy = config.remove("retry-policy").map_or("NONE".into(), |policy| policy.to_uppercase());
    // The chart's values long had a local folder by default, which nothing used.
    let is_unused = policy == "NONE" && !listed.contains("://");
    match places.first().filter(|_| !is_unused).and_then(|_| store(draft, &places, &mut settings)) {
        Some(exchange) => {
            draft.set("exchange", exchange);
            for (key, value) in settings {
                draft.at("exchange.properties")[&key] = draft.public("", &key, &value);
            }
        }
        None => {
            let keys = places.first().map(|_| KEY).into_iter().chain(settings.keys().map(String::as_str));
            keys.for_each(|key| draft.note(key, "not carried over; write spec.exchange by hand"));
            policy = "NONE".into();
        }
    }
    if policy == "NONE" {
        draft.note("retry-policy", "queries are not retried; to change that, add spec.exchange and remove spec.retry");
    }
    let usual = ["Task", "Query", "None"].into_iter().find(|usual| usual.eq_ignore_ascii_case(&policy));
    draft.set("retry.policy", json!(usual.unwrap_or(&policy)));
}

fn store(draft: &mut Draft, places: &[&str], settings: &mut Properties) -> Option<Value> {
    let urls: Vec<_> =
        places.iter().filter_map(|place| Url::parse(place).ok()).filter(|url| url.scheme() != "file").collect();
    let Some(url) = urls.first() else {
        draft.note(KEY, "became a ReadWriteMany claim of 100Gi; check spec.exchange.volume");
        return Some(json!({"volume": {"size": "100Gi"}}));
    };
    let (bucket, prefix) = (url.host_str()?, url.path().trim_matches('/'));
    let mut store = if prefix.is_empty() { json!({}) } else { json!({"prefix": prefix}) };
    if urls.iter().any(|other| other.path() != url.path() || url.scheme() != "s3" && other != url) {
        draft.note(KEY, "only the first folder is carried over");
    }
    let keys = |id, secret| [("exchange.s3.aws-access-key", id), ("exchange.s3.aws-secret-key", secret)];
    let kind = match url.scheme() {
        "s3" => {
            store["bucket"] = json!(bucket);
            let mut others: Vec<_> = urls.iter().filter_map(Url::host_str).filter(|other| *other != bucket).collect();
            others.dedup();
            store["additionalBuckets"] = json!((!others.is_empty()).then_some(others));
            let endpoint = settings.remove("exchange.s3.endpoint");
            store["endpoint"] =
                json!(endpoint.map(|url| if url.contains("://") { url } else { format!("https://{url}") }));
            store["region"] = json!(settings.remove("exchange.s3.region").filter(|region| !region.contains("${")));
            if store["region"].is_null() && store["endpoint"].is_null() {
                draft.note("exchange.s3.region", "is not known; check spec.exchange.s3.region");
                store["region"] = json!("us-east-1");
            }
            store["pathStyle"] = json!(settings.remove("exchange.s3.path-style-access").map(|style| style == "true"));
            store["credentialsSecret"] = credentials(draft, settings, &keys(S3::ACCESS_KEY, S3::SECRET_KEY));
            "s3"
        }
        "gs" => {
            store["bucket"] = json!(bucket);
            settings.retain(|key, _| !["exchange.s3.endpoint", "exchange.s3.region"].contains(&&**key));
            store["serviceAccountKey"] = json!(settings.contains_key("exchange.gcs.json-key").then_some("key.json"));
            let [id, secret] = keys(Gcs::ACCESS_ID, Gcs::SECRET);
            store["credentialsSecret"] =
                credentials(draft, settings, &[id, secret, ("exchange.gcs.json-key", "key.json")]);
            "gcs"
        }
        "abfs" | "abfss" => {
            (store["account"], store["container"]) = (json!(bucket.split('.').next()), json!(url.username()));
            let connection = ("exchange.azure.connection-string", Azure::CONNECTION_STRING);
            store["credentialsSecret"] = credentials(draft, settings, &[connection]);
            "azure"
        }
        _ => return None,
    };
    Some(json!({kind: store}))
}

/// Moves properties to these keys of the Secret, and returns its name.
fn credentials(draft: &mut Draft, settings: &mut Properties, keys: &[(&str, &str)]) -> Value {
    let given: Vec<_> =
        keys.iter().filter_map(|(property, key)| Some((*property, *key, settings.remove(*property)?))).collect();
    let variable = |value: &str| {
        let name = value.strip_prefix("${ENV:")?.strip_suffix('}')?;
        let found = draft.values.get("env").as_array()?.iter().find(|variable| variable["name"] == name)?;
        Some(text(&found["value"])).filter(|value| !value.is_empty())
    };
    let given: Vec<_> =
        given.into_iter().map(|(property, key, value)| (property, key, variable(&value).unwrap_or(value))).collect();
    if given.is_empty() {
        return Value::Null;
    }
    if given.iter().all(|(.., value)| !value.contains("${")) {
        draft.secret.extend(given.into_iter().map(|(_, key, value)| (key.into(), value)));
        return json!(secret_name(&draft.name));
    }
    let name = format!("{}-spool", draft.name);
    for (property, key, _) in given {
        draft.note(property, &format!("is not in the values; create the Secret {name}, with the key {key}"));
    }
    json!(name)
}
