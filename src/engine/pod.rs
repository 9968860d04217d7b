//! Pieces of pods that engines and Jobs share.

use k8s_openapi::{api::core::v1::*, apimachinery::pkg::util::intstr::IntOrString};

use crate::api::{CaBundle, DEEP_STORAGE_MOUNT, DeepStore, S3, SPOOL_MOUNT, Store};

pub const CA_BUNDLE: &str = "/etc/spool-ca/ca.crt";
pub const HADOOP_CONF: &str = "/etc/spool-hadoop";
/// The engine reads a volume whose name starts with this again by itself, so a change in it restarts nothing.
pub const RELOADED: &str = "reloaded";
/// Label: a coordinator works only with workers that have its value. It is a fingerprint of what they must agree on.
pub const GENERATION: &str = "querycluster.dev/generation";

/// Keeps Kubernetes from expanding `$(NAME)` in a command, an argument or a variable.
pub fn literal(text: &str) -> String {
    text.replace('$', "$$")
}

pub fn variable(name: &str, value: impl ToString) -> EnvVar {
    EnvVar { name: name.into(), value: Some(literal(&value.to_string())), value_from: None }
}

pub fn secret_variable(name: &str, secret: &str, key: &str) -> EnvVar {
    let secret_key_ref = Some(SecretKeySelector { name: secret.into(), key: key.into(), optional: None });
    EnvVar { name: name.into(), value: None, value_from: Some(EnvVarSource { secret_key_ref, ..Default::default() }) }
}

/// A field of the pod itself, such as `metadata.name`.
pub(super) fn field_variable(name: &str, field: &str) -> EnvVar {
    let field_ref = Some(ObjectFieldSelector { field_path: field.into(), api_version: Some("v1".into()) });
    EnvVar { name: name.into(), value: None, value_from: Some(EnvVarSource { field_ref, ..Default::default() }) }
}

pub fn mount(name: &str, path: &str) -> VolumeMount {
    VolumeMount { name: name.into(), mount_path: path.into(), ..Default::default() }
}

pub fn scratch_volume(name: &str) -> Volume {
    Volume { name: name.into(), empty_dir: Some(Default::default()), ..Default::default() }
}

pub(super) fn claim_volume(name: &str, claim: &str) -> Volume {
    let claim = PersistentVolumeClaimVolumeSource { claim_name: claim.into(), read_only: None };
    Volume { name: name.into(), persistent_volume_claim: Some(claim), ..Default::default() }
}

pub fn files_volume(name: &str, sources: Vec<VolumeProjection>) -> Volume {
    let projected = Some(ProjectedVolumeSource { sources: Some(sources), default_mode: None });
    Volume { name: name.into(), projected, ..Default::default() }
}

fn item(key: &str, path: &str) -> KeyToPath {
    KeyToPath { key: key.into(), path: path.into(), mode: None }
}

pub(super) fn secret_file(secret: &str, key: &str, path: &str) -> VolumeProjection {
    let secret = Some(SecretProjection { name: secret.into(), items: Some(vec![item(key, path)]), optional: None });
    VolumeProjection { secret, ..Default::default() }
}

/// `files` are keys and their paths. With none, each key is a file.
pub fn config_map_files(config_map: &str, files: &[(&str, &str)]) -> VolumeProjection {
    let items = (!files.is_empty()).then(|| files.iter().map(|(key, path)| item(key, path)).collect());
    let config_map = Some(ConfigMapProjection { name: config_map.into(), items, optional: None });
    VolumeProjection { config_map, ..Default::default() }
}

pub(super) fn ca_file(bundle: &CaBundle, path: &str) -> VolumeProjection {
    let key = bundle.key.as_deref().unwrap_or("ca.crt");
    match &bundle.config_map {
        Some(config_map) => config_map_files(config_map, &[(key, path)]),
        None => secret_file(bundle.secret.as_deref().unwrap_or_default(), key, path),
    }
}

pub fn port(name: &str, number: u16) -> ContainerPort {
    ContainerPort { name: Some(name.into()), container_port: number.into(), ..Default::default() }
}

pub(super) fn bash(script: &str) -> Option<ExecAction> {
    Some(ExecAction { command: Some(vec!["bash".into(), "-c".into(), script.into()]) })
}

/// Runs a script before the container is told to stop.
pub(super) fn before_stop(script: &str) -> Option<Lifecycle> {
    Some(Lifecycle {
        pre_stop: Some(LifecycleHandler { exec: bash(script), ..Default::default() }),
        ..Default::default()
    })
}

/// A GET on a named port, every ten seconds.
pub fn answers(port: &str, path: &str, failures: i32) -> Probe {
    let get = HTTPGetAction { path: Some(path.into()), port: IntOrString::String(port.into()), ..Default::default() };
    Probe {
        http_get: Some(get),
        period_seconds: Some(10),
        timeout_seconds: Some(5),
        failure_threshold: Some(failures),
        ..Default::default()
    }
}

/// Gives the container ten minutes for a script to succeed.
pub(super) fn started_when(script: &str) -> Probe {
    Probe {
        exec: bash(script),
        period_seconds: Some(2),
        timeout_seconds: Some(10),
        failure_threshold: Some(300),
        ..Default::default()
    }
}

/// The name of the Secret that the operator generates for a cluster.
pub fn internal_secret(cluster_name: &str) -> String {
    format!("{cluster_name}-internal")
}

/// What a pod must mount to reach a spool, and where.
pub fn store_volume(store: &Store, cluster_name: &str) -> Option<(Volume, &'static str)> {
    match store {
        Store::Volume(volume) => Some((claim_volume("spool", &volume.claim(cluster_name)), SPOOL_MOUNT)),
        Store::Hadoop(hadoop) => {
            Some((files_volume("spool-hadoop", vec![config_map_files(&hadoop.config_map, &[])]), HADOOP_CONF))
        }
        Store::S3(S3 { ca_bundle: Some(bundle), .. }) => {
            let (folder, file) = CA_BUNDLE.rsplit_once('/')?;
            Some((files_volume("spool-ca", vec![ca_file(bundle, file)]), folder))
        }
        _ => None,
    }
}

pub fn deep_storage_volume(deep_store: &DeepStore, cluster_name: &str) -> Option<(Volume, &'static str)> {
    match &deep_store.store {
        Store::Volume(volume) => Some((claim_volume("deep-storage", &volume.claim(cluster_name)), DEEP_STORAGE_MOUNT)),
        store => store_volume(store, cluster_name),
    }
}
