//! The secret that the engine's nodes share. It is made once, and never changed.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Secret;

use super::{Kind, Manifest, labels};
use crate::{api::Cluster, engine::pod::internal_secret};

pub fn secret(cluster: &Cluster, contents: BTreeMap<String, String>) -> Manifest {
    let secret = Secret {
        metadata: labels::metadata(
            cluster,
            internal_secret(&cluster.id.name),
            labels::of_component(cluster, "internal"),
        ),
        immutable: Some(true),
        string_data: Some(contents),
        ..Secret::default()
    };
    Manifest::new(Kind::Secret, secret)
}
