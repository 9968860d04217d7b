//! A pool's config files. They never change: new content has a new name.

use k8s_openapi::api::core::v1::ConfigMap;

use super::{Kind, Manifest, labels};
use crate::{
    api::{Cluster, Invalid, Pool, fingerprint},
    engine::Process,
};

/// Kubernetes allows 1 MiB for the whole object.
const MOST_BYTES: usize = 900 << 10;

/// A key cannot hold a slash. No file's name holds two dots in a row.
pub(super) fn key_of(path: &str) -> String {
    path.replace('/', "..")
}

pub(super) fn config_map(cluster: &Cluster, pool: &Pool, process: &Process) -> Result<Manifest, Invalid> {
    if process.files.values().map(String::len).sum::<usize>() > MOST_BYTES {
        return Err(Invalid::new(
            "spec",
            "its properties and catalogs are over the limit of 900 KiB; move large values to files",
        ));
    }
    let name = format!("{}-{}", cluster.name_of(pool), fingerprint(&process.files));
    let config_map = ConfigMap {
        metadata: labels::metadata(cluster, name, labels::of_pool(cluster, pool)),
        immutable: Some(true),
        data: Some(process.files.iter().map(|(path, content)| (key_of(path), content.clone())).collect()),
        binary_data: None,
    };
    Ok(Manifest::new(Kind::ConfigMap, config_map))
}
