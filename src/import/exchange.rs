//! Retries, where they spool, and where clients fetch results.

use serde_json::{Value, json};
use url::Url;

use super::{
    Draft,
    config::Config,
    properties::{Properties, properties},
    secret_name, stop,
    values::text,
};
use crate::api::{Azure, Gcs, Invalid, S3};

const KEY: &str = "server.exchangeManager.baseDir";
const UNKNOWN: &str = "it names a variable whose value is not in the values; write the value out";

pub(super) fn carry(draft: &mut Draft, config: &mut Config) -> Result<(), Invalid> {
    let given = draft.values.take_lines("additionalExchangeManagerProperties");
    let mut settings = properties(&both_roles(draft, "exchange-manager.properties")?.unwrap_or(given));
    draft.values.take("server.exchangeManager.name");
    settings.remove("exchange-manager.name");
    let listed = draft.values.take_lines(KEY).replace('\n', ",");
    let listed = settings.remove("exchange.base-directories").unwrap_or(listed);
    let policy = config.remove("retry-policy").map_or("NONE".into(), |policy| policy.to_uppercase());
    let Some(listed) = draft.resolve(&listed) else { return stop(KEY, UNKNOWN) };
    let places: Vec<_> = listed.split(',').map(str::trim).filter(|place| !place.is_empty()).collect();
    // The chart's values long had a local folder by default, which nothing used.
    if places.is_empty() || policy == "NONE" && !listed.contains("://") {
        let keys = places.first().map(|_| KEY).into_iter().chain(settings.keys().map(String::as_str));
        keys.for_each(|key| draft.note(key, "not carried over, since nothing spools"));
    } else {
        let exchange = store(draft, &places, &mut settings)?;
        draft.set("exchange", exchange);
        for (key, value) in settings {
            draft.at("exchange.properties")[&key] = draft.public("", &key, &key, &value);
        }
    }
    if policy == "NONE" {
        draft.note("retry-policy", "queries are not retried; to change that, add spec.exchange and remove spec.retry");
    }
    let usual = ["Task", "Query", "None"].into_iter().find(|usual| usual.eq_ignore_ascii_case(&policy));
    draft.set("retry.policy", json!(usual.unwrap_or(&policy)));
    results(draft, config)
}

/// A file of the user's own, of which the spec has one for all pods.
fn both_roles(draft: &mut Draft, name: &str) -> Result<Option<String>, Invalid> {
    match ["coordinator", "worker"].map(|role| draft.values.take_file(role, name)) {
        [Some(one), Some(other)] if properties(&one) != properties(&other) => stop(
            &format!("worker.additionalConfigFiles.{name}"),
            "it differs from the coordinator's; make them the same",
        ),
        [one, other] => Ok(one.or(other)),
    }
}

fn results(draft: &mut Draft, config: &mut Config) -> Result<(), Invalid> {
    const ENABLED: &str = "protocol.spooling.enabled";
    if !config.remove(ENABLED).is_some_and(|enabled| enabled.eq_ignore_ascii_case("true")) {
        return Ok(());
    }
    let settings = properties(&both_roles(draft, "spooling-manager.properties")?.unwrap_or_default());
    let Some(location) = settings.get("fs.location") else {
        return stop(ENABLED, "give its spooling-manager.properties, with fs.location, in additionalConfigFiles");
    };
    // Whatever the file leaves out comes from the exchange, and must not lead elsewhere.
    let exchange = &draft.spec["exchange"];
    let kind =
        [("s3", "s3"), ("gs", "gcs"), ("abfs", "azure")].into_iter().find(|(scheme, _)| location.starts_with(scheme));
    if kind.is_none_or(|(_, kind)| exchange[kind].is_null())
        || !exchange["s3"]["endpoint"].is_null() && !settings.contains_key("s3.endpoint")
    {
        return stop(ENABLED, "spec.trino.results needs an exchange on the same store; add one, or turn this off");
    }
    *draft.at("trino.results") = json!({});
    for (key, value) in settings {
        draft.at("trino.results.properties")[&key] = draft.public("", &format!("results.{key}"), &key, &value);
    }
    Ok(())
}

fn store(draft: &mut Draft, places: &[&str], settings: &mut Properties) -> Result<Value, Invalid> {
    if places.iter().all(|place| !place.contains("://") || place.starts_with("file:")) {
        return volume(draft, places[0].trim_start_matches("file://"));
    }
    let urls: Option<Vec<_>> = places.iter().map(|place| Url::parse(place).ok().filter(Url::has_host)).collect();
    let Some(urls @ [url, ..]) = urls.as_deref() else { return stop(KEY, "write each as SCHEME://BUCKET/FOLDER") };
    let (bucket, prefix) = (url.host_str().unwrap_or_default(), url.path().trim_matches('/'));
    if urls.iter().any(|other| {
        other.scheme() != url.scheme()
            || other.path().trim_matches('/') != prefix
            || url.scheme() != "s3" && other != url
    }) {
        return stop(KEY, "the spec takes one folder, or the same one in several S3 buckets");
    }
    let mut setting = |key: &str| {
        settings.remove(key).map(|value| draft.resolve(&value).map_or_else(|| stop(key, UNKNOWN), Ok)).transpose()
    };
    let endpoint =
        setting("exchange.s3.endpoint")?.map(|url| if url.contains("://") { url } else { format!("https://{url}") });
    let (region, path_style) = (setting("exchange.s3.region")?, setting("exchange.s3.path-style-access")?);
    let mut store = json!({"prefix": Some(prefix).filter(|prefix| !prefix.is_empty())});
    let keys = |id, secret| [("exchange.s3.aws-access-key", id), ("exchange.s3.aws-secret-key", secret)];
    let kind = match url.scheme() {
        "s3" => {
            let mut others: Vec<_> = urls.iter().filter_map(Url::host_str).filter(|other| *other != bucket).collect();
            others.dedup();
            store["additionalBuckets"] = json!((!others.is_empty()).then_some(others));
            // With an endpoint, Trino's default is not ours.
            let path_style = path_style.map(|style| style.eq_ignore_ascii_case("true"));
            store["pathStyle"] = json!(path_style.or(endpoint.as_ref().map(|_| false)));
            (store["bucket"], store["endpoint"], store["region"]) = (json!(bucket), json!(endpoint), json!(region));
            store["credentialsSecret"] = credentials(draft, settings, &keys(S3::ACCESS_KEY, S3::SECRET_KEY));
            "s3"
        }
        "gs" => {
            let endpoint = endpoint.filter(|url| url.trim_end_matches('/') != "https://storage.googleapis.com");
            (store["bucket"], store["endpoint"]) = (json!(bucket), json!(endpoint));
            store["serviceAccountKey"] = json!(settings.contains_key("exchange.gcs.json-key").then_some("key.json"));
            let [id, secret] = keys(Gcs::ACCESS_ID, Gcs::SECRET);
            store["credentialsSecret"] =
                credentials(draft, settings, &[id, secret, ("exchange.gcs.json-key", "key.json")]);
            "gcs"
        }
        "abfs" | "abfss" if let Some(account) = bucket.strip_suffix(".dfs.core.windows.net") => {
            (store["account"], store["container"]) = (json!(account), json!(url.username()));
            let usual = format!("https://{account}.blob.core.windows.net");
            settings.retain(|key, value| key != "exchange.azure.endpoint" || value.trim_end_matches('/') != usual);
            let connection = ("exchange.azure.connection-string", Azure::CONNECTION_STRING);
            store["credentialsSecret"] = credentials(draft, settings, &[connection]);
            "azure"
        }
        _ => {
            return stop(
                KEY,
                "only S3, GCS and Azure's public cloud are imported; remove it, and write spec.exchange by hand",
            );
        }
    };
    Ok(json!({kind: store}))
}

/// A folder on a claim stays on that claim.
fn volume(draft: &mut Draft, folder: &str) -> Result<Value, Invalid> {
    let list = |key: &str| draft.values.get(key).as_array().into_iter().flatten();
    let holds =
        |mount: &&Value| mount["mountPath"].as_str().is_some_and(|path| std::path::Path::new(folder).starts_with(path));
    let mount = list("worker.additionalVolumeMounts").find(holds);
    let volume =
        mount.and_then(|mount| list("worker.additionalVolumes").find(|volume| volume["name"] == mount["name"]));
    match volume
        .filter(|volume| volume["emptyDir"].is_null())
        .map(|volume| text(&volume["persistentVolumeClaim"]["claimName"]))
    {
        Some(claim) if claim.is_empty() => {
            stop(KEY, "it is on a volume that is not a claim; make a claim for that volume")
        }
        Some(claim) => Ok(json!({"volume": {"claimName": claim}})),
        None => {
            draft.note(
                KEY,
                "is on no shared volume, so it became a ReadWriteMany claim of 100Gi; check spec.exchange.volume",
            );
            Ok(json!({"volume": {"size": "100Gi"}}))
        }
    }
}

/// Moves properties to these keys of the Secret, and returns its name.
fn credentials(draft: &mut Draft, settings: &mut Properties, keys: &[(&str, &str)]) -> Value {
    let given: Vec<_> =
        keys.iter().filter_map(|(property, key)| Some((*property, *key, settings.remove(*property)?))).collect();
    let given: Vec<_> = given
        .into_iter()
        .map(|(property, key, value)| (property, key, draft.resolve(&value).unwrap_or(value)))
        .collect();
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
