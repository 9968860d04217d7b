//! Pieces of pods that engines and Jobs share.

use k8s_openapi::api::core::v1::*;

use crate::api::{S3, SPOOL_MOUNT, Store};

pub const CA_BUNDLE: &str = "/etc/spool-ca/ca.crt";
pub const HADOOP_CONF: &str = "/etc/spool-hadoop";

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

pub fn mount(name: &str, path: &str) -> VolumeMount {
    VolumeMount { name: name.into(), mount_path: path.into(), ..Default::default() }
}

pub fn scratch_volume(name: &str) -> Volume {
    Volume { name: name.into(), empty_dir: Some(Default::default()), ..Default::default() }
}

pub fn config_map_volume(name: &str, config_map: &str, items: Option<Vec<KeyToPath>>) -> Volume {
    let config_map = Some(ConfigMapVolumeSource { name: config_map.into(), items, ..Default::default() });
    Volume { name: name.into(), config_map, ..Default::default() }
}

/// The name of the Secret that the operator generates for a cluster.
pub fn internal_secret(cluster_name: &str) -> String {
    format!("{cluster_name}-internal")
}

/// What a pod must mount to reach a store.
pub fn store_mounts(store: &Store, cluster_name: &str) -> (Option<Volume>, Option<VolumeMount>) {
    let (volume, path) = match store {
        Store::Volume(volume) => {
            let claim = PersistentVolumeClaimVolumeSource { claim_name: volume.claim(cluster_name), read_only: None };
            (Volume { name: "spool".into(), persistent_volume_claim: Some(claim), ..Default::default() }, SPOOL_MOUNT)
        }
        Store::Hadoop(hadoop) => (config_map_volume("spool-hadoop", &hadoop.config_map, None), HADOOP_CONF),
        Store::S3(S3 { ca_bundle: Some(bundle), .. }) => {
            let (folder, file) = CA_BUNDLE.rsplit_once('/').expect("the path is absolute");
            let items = Some(vec![KeyToPath {
                key: bundle.key.as_deref().unwrap_or("ca.crt").into(),
                path: file.into(),
                mode: None,
            }]);
            let volume = match &bundle.config_map {
                Some(config_map) => config_map_volume("spool-ca", config_map, items),
                None => {
                    let secret = SecretVolumeSource {
                        secret_name: bundle.secret.as_deref().map(String::from),
                        items,
                        ..Default::default()
                    };
                    Volume { name: "spool-ca".into(), secret: Some(secret), ..Default::default() }
                }
            };
            (volume, folder)
        }
        _ => return (None, None),
    };
    let mount = mount(&volume.name, path);
    (Some(volume), Some(mount))
}
