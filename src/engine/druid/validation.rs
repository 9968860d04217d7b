//! What Druid cannot do, and what users may not set. The rules that admission can check are in the CRD.

use super::Setup;
use crate::{
    api::{Invalid, Store},
    engine::java::Reserved,
};

const SPOOL: &str = "set the location in spec.exchange";
const DEEP: &str = "use spec.druid.deepStorage";

pub(super) const RESERVED: Reserved = Reserved(&[
    ("druid.msq.intermediate.storage.enable", "add or remove spec.exchange"),
    ("druid.msq.intermediate.storage.type", SPOOL),
    ("druid.msq.intermediate.storage.bucket", SPOOL),
    ("druid.msq.intermediate.storage.container", SPOOL),
    ("druid.msq.intermediate.storage.prefix", SPOOL),
    ("druid.msq.intermediate.storage.basePath", SPOOL),
    ("druid.msq.intermediate.storage.cleaner.", "use spec.cleaner: Druid's own deletes foreign files and live results"),
    ("druid.indexer.storage.type", "remove it: the cleaner needs tasks to be in the metadata store"),
    ("druid.querycluster.environment", "remove it: it comes from metadata.uid, and tells the cleaner whom it asks"),
    ("druid.storage.type", DEEP),
    ("druid.storage.bucket", DEEP),
    ("druid.storage.baseKey", DEEP),
    ("druid.storage.storageDirectory", DEEP),
    ("druid.indexer.logs.type", DEEP),
    ("druid.indexer.logs.directory", DEEP),
    ("druid.indexer.logs.s3Bucket", DEEP),
    ("druid.indexer.logs.s3Prefix", DEEP),
    ("druid.indexer.logs.bucket", DEEP),
    ("druid.indexer.logs.container", DEEP),
    ("druid.indexer.logs.prefix", DEEP),
    ("druid.google.bucket", DEEP),
    ("druid.google.prefix", DEEP),
    ("druid.azure.container", DEEP),
    ("druid.azure.prefix", DEEP),
    ("druid.s3.endpoint.", "use the endpoint and region of spec.druid.deepStorage.s3"),
    ("druid.s3.accessKey", "use the store's credentialsSecret"),
    ("druid.s3.secretKey", "use the store's credentialsSecret"),
    ("druid.azure.key", "use the store's credentialsSecret"),
    ("druid.metadata.storage.type", "use spec.druid.metadataStore"),
    ("druid.metadata.storage.connector.connectURI", "use spec.druid.metadataStore.url"),
    ("druid.metadata.storage.connector.password", "use spec.druid.metadataStore.credentialsSecret"),
    ("druid.zk.service.host", "use spec.druid.zookeeper.hosts"),
    ("druid.extensions.loadList", "use spec.druid.extensions"),
    ("druid.indexer.runner.javaOpts", "use jvmOptions"),
    ("druid.indexer.runner.javaOptsArray", "use jvmOptions"),
    ("druid.query.default.context.", "use spec.druid.context"),
    ("druid.worker.category", "remove it: it keeps controllers off the workers"),
    ("druid.host", "remove it: each pod announces its address"),
    ("druid.plaintextPort", "remove it: probes, the drain and the cleaner use Druid's usual ports"),
    ("druid.enablePlaintextPort", "remove it: probes, the drain and the cleaner use Druid's usual ports"),
    (
        "druid.auth.authenticatorChain",
        "the drain and the cleaner cannot log in to Druid; use spec.networkPolicy, and a proxy that authenticates",
    ),
]);

pub(super) const RESERVED_CONTEXT: Reserved = Reserved(&[
    ("faultTolerance", "use spec.retry.policy"),
    ("durableShuffleStorage", "use spec.druid.durableShuffleStorage"),
    ("selectDestination", "use spec.druid.results"),
]);

pub(super) fn refuse(setup: &Setup) -> Result<(), Invalid> {
    let Setup { cluster, druid, deep_storage, pool, .. } = *setup;
    let (exchange, no_spool) = (cluster.spec.exchange.as_ref(), cluster.store.is_none());
    let mut variables =
        pool.pod_template.spec.iter().flat_map(|spec| &spec.containers).flat_map(|it| &it.env).flatten();
    let (deep, template) = (&deep_storage.field, format!("{}.podTemplate", pool.field));
    let mistakes = [
        (
            exchange.is_some_and(|it| it.encryption.is_some()),
            "spec.exchange.encryption",
            "is only for Trino; remove it",
        ),
        (
            exchange.is_some_and(|it| it.compression.is_some()),
            "spec.exchange.compression",
            "is only for Trino; remove it",
        ),
        (
            cluster.spec.monitoring.is_some(),
            "spec.monitoring",
            "is only for Trino; load an emitter with spec.druid.extensions",
        ),
        (no_spool && druid.results.is_some(), "spec.druid.results", "needs spec.exchange, where results are kept"),
        (
            no_spool && druid.durable_shuffle_storage,
            "spec.druid.durableShuffleStorage",
            "needs spec.exchange to shuffle through",
        ),
        (
            variables.any(|variable| variable.name.starts_with("druid_")),
            &template,
            "druid_ variables are not read; use properties, with ${ENV:NAME} for a secret value",
        ),
    ];
    match mistakes.into_iter().find(|(made, ..)| *made) {
        Some((_, field, problem)) => Err(Invalid::new(field, problem)),
        None => {
            refuse_store(&deep_storage.store, deep)?;
            let Some(spool) = &cluster.store else { return Ok(()) };
            let field = format!("spec.exchange.{}", spool.name());
            let first_release = match spool {
                Store::Azure(_) => 28,
                Store::Gcs(_) => 29,
                _ => 0,
            };
            if setup.release < first_release {
                return Err(Invalid::new(field, format!("needs Druid {first_release} or later; raise version")));
            }
            refuse_store(spool, &field).and(refuse_two_identities(setup, spool))
        }
    }
}

fn refuse_store(store: &Store, field: &str) -> Result<(), Invalid> {
    let (name, problem) = match store {
        Store::S3(s3) if !s3.additional_buckets.is_empty() => ("additionalBuckets", "Druid uses one bucket; remove it"),
        Store::Gcs(gcs) if gcs.endpoint.is_some() => ("endpoint", "Druid talks only to Google; remove it"),
        Store::Gcs(gcs) if gcs.credentials_secret.is_some() && gcs.service_account_key.is_none() => {
            ("serviceAccountKey", "is required with credentialsSecret: Druid takes a JSON key, and no HMAC key")
        }
        _ => return Ok(()),
    };
    Err(Invalid::new(format!("{field}.{name}"), problem))
}

/// Druid has one client for each kind of store.
fn refuse_two_identities(setup: &Setup, spool: &Store) -> Result<(), Invalid> {
    let field = &setup.deep_storage.field;
    let shared: &[&str] = match (spool, &setup.deep_storage.store) {
        (Store::S3(_), Store::S3(_)) => &["region", "endpoint", "pathStyle", "caBundle", "credentialsSecret"],
        (Store::Gcs(_), Store::Gcs(_)) => &["credentialsSecret", "serviceAccountKey"],
        (Store::Azure(_), Store::Azure(_)) => &["account", "credentialsSecret"],
        (Store::Volume(spool), Store::Volume(deep))
            if Some(&*spool.claim(&setup.cluster.id.name)) == deep.claim_name.as_deref() =>
        {
            return Err(Invalid::new(format!("{field}.claimName"), "is the spool's claim; use another"));
        }
        _ => &[],
    };
    let [of_spool, of_deep] =
        [spool, &setup.deep_storage.store].map(|store| serde_json::json!(store)[store.name()].take());
    let plain =
        |value: &serde_json::Value| value.as_str().map_or(value.to_string(), |text| text.trim_end_matches('/').into());
    match shared.iter().find(|name| plain(&of_spool[name]) != plain(&of_deep[name])) {
        Some(name) => Err(Invalid::new(
            format!("{field}.{name}"),
            format!("must be the same as in spec.exchange.{}: Druid has one client for both", spool.name()),
        )),
        None => Ok(()),
    }
}
