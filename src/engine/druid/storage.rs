//! The properties, extensions and credentials of the spool and of deep storage.

use std::collections::BTreeSet;

use super::{Setup, container::VAR};
use crate::{
    api::{Azure, DEEP_STORAGE_MOUNT, S3, SPOOL_MOUNT, Store},
    engine::{
        Process,
        java::{self, PropertiesFile},
        pod::{deep_storage_volume, secret_file, secret_variable, store_volume, variable},
    },
};

pub(super) const SPOOL: &str = "druid.msq.intermediate.storage";

/// Returns the extensions that the stores need.
pub(super) fn add(process: &mut Process, file: &mut PropertiesFile, setup: &Setup) -> BTreeSet<&'static str> {
    let Setup { cluster, deep_storage, .. } = *setup;
    let spool_volume = cluster.store.as_ref().and_then(|store| store_volume(store, &cluster.id.name));
    for (volume, path) in spool_volume.into_iter().chain(deep_storage_volume(deep_storage, &cluster.id.name)) {
        process.mount(volume, path);
    }
    java::add_trust_store(process, cluster);
    segments_and_logs(file, &deep_storage.store);
    if let Some(store) = &cluster.store {
        spool(file, store, &cluster.id.uid);
    }
    let mut stores: Vec<_> = cluster.stores().collect();
    stores.dedup_by_key(|store| store.name());
    stores.into_iter().filter_map(|store| connect(process, file, store)).collect()
}

/// With no slash at either end, which Druid would keep.
fn folder(prefix: &str, name: &str) -> String {
    prefix.split('/').filter(|part| !part.is_empty()).chain([name]).collect::<Vec<_>>().join("/")
}

fn spool(file: &mut PropertiesFile, store: &Store, uid: &str) {
    let (kind, place) = match store {
        Store::S3(s3) => ("s3", vec![("bucket", s3.bucket.to_string()), ("prefix", folder(&s3.prefix, uid))]),
        Store::Gcs(gcs) => ("google", vec![("bucket", gcs.bucket.to_string()), ("prefix", folder(&gcs.prefix, uid))]),
        Store::Azure(azure) => {
            ("azure", vec![("container", azure.container.to_string()), ("prefix", folder(&azure.prefix, uid))])
        }
        Store::Volume(_) | Store::Hadoop(_) => ("local", vec![("basePath", format!("{SPOOL_MOUNT}/{uid}"))]),
    };
    let always =
        [("enable", "true"), ("type", kind), ("cleaner.enabled", "false"), ("tempDir", &format!("{VAR}/spool"))]
            .map(|(key, value)| (key, value.to_owned()));
    for (key, value) in always.into_iter().chain(place) {
        file.set(&format!("{SPOOL}.{key}"), value);
    }
}

/// Task logs hold the reports, without which results cannot be fetched.
fn segments_and_logs(file: &mut PropertiesFile, store: &Store) {
    let (kind, bucket, prefix, keys) = match store {
        Store::S3(s3) => {
            // Buckets refuse ACLs by default.
            file.set("druid.storage.disableAcl", true);
            file.set("druid.indexer.logs.disableAcl", true);
            ("s3", &s3.bucket, &s3.prefix, ["storage.bucket", "storage.baseKey", "s3Bucket", "s3Prefix"])
        }
        Store::Gcs(gcs) => ("google", &gcs.bucket, &gcs.prefix, ["google.bucket", "google.prefix", "bucket", "prefix"]),
        Store::Azure(azure) => {
            ("azure", &azure.container, &azure.prefix, ["azure.container", "azure.prefix", "container", "prefix"])
        }
        Store::Volume(_) | Store::Hadoop(_) => {
            file.set("druid.storage.type", "local");
            file.set("druid.storage.storageDirectory", format!("{DEEP_STORAGE_MOUNT}/segments"));
            file.set("druid.indexer.logs.type", "file");
            return file.set("druid.indexer.logs.directory", format!("{DEEP_STORAGE_MOUNT}/task-logs"));
        }
    };
    file.set("druid.storage.type", kind);
    file.set(&format!("druid.{}", keys[0]), bucket);
    file.set(&format!("druid.{}", keys[1]), folder(prefix, "segments"));
    file.set("druid.indexer.logs.type", kind);
    file.set(&format!("druid.indexer.logs.{}", keys[2]), bucket);
    file.set(&format!("druid.indexer.logs.{}", keys[3]), folder(prefix, "task-logs"));
}

/// Tasks get every property on their command line, so a secret is never in one.
fn connect(process: &mut Process, file: &mut PropertiesFile, store: &Store) -> Option<&'static str> {
    match store {
        Store::S3(s3) => {
            process.set_variable(variable("AWS_REGION", s3.region()));
            file.set("druid.s3.enablePathStyleAccess", s3.path_style());
            if let Some(endpoint) = &s3.endpoint {
                file.set("druid.s3.endpoint.url", endpoint.url());
                file.set("druid.s3.endpoint.signingRegion", s3.region());
                // From release 39. Some stores refuse the newer checksums of a batch delete.
                file.set("druid.s3.enableLegacyMd5", true);
            }
            if let Some(secret) = &s3.credentials_secret {
                for key in [S3::ACCESS_KEY, S3::SECRET_KEY] {
                    process.set_variable(secret_variable(key, secret, key));
                }
                process.set_variable(variable("AWS_EC2_METADATA_DISABLED", true));
            }
            Some("druid-s3-extensions")
        }
        Store::Gcs(gcs) => {
            if let Some((secret, key)) = gcs.credentials_secret.as_ref().zip(gcs.service_account_key.as_ref()) {
                process.linked_files.push(secret_file(secret, key, "google.json"));
                let path = format!("{}/google.json", process.config_dir);
                process.set_variable(variable("GOOGLE_APPLICATION_CREDENTIALS", path));
            }
            Some("druid-google-extensions")
        }
        Store::Azure(azure) => {
            file.set("druid.azure.account", &azure.account);
            match &azure.credentials_secret {
                Some(secret) => {
                    process.set_variable(secret_variable(Azure::CONNECTION_STRING, secret, Azure::CONNECTION_STRING));
                    // start.sh takes it from the connection string.
                    file.set("druid.azure.key", "${env:AZURE_ACCOUNT_KEY}");
                }
                None => file.set("druid.azure.useAzureCredentialsChain", true),
            }
            Some("druid-azure-extensions")
        }
        Store::Volume(_) | Store::Hadoop(_) => None,
    }
}
