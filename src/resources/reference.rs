//! The Secrets, ConfigMaps and claims that a pod needs, read off the pod itself.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::{KeyToPath, PodTemplateSpec};

use super::Kind;
use crate::{
    api::Cluster,
    engine::pod::{RELOADED, internal_secret},
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    pub kind: Kind,
    pub name: String,
    /// `None` for the whole object.
    pub key: Option<String>,
    pub optional: bool,
    /// Whether the engine takes a change in it with no restart.
    pub reloaded: bool,
}

impl Reference {
    /// The generated Secret. Mixed into a digest, it keeps a weak password from being guessed.
    pub(super) fn salt(cluster: &Cluster) -> Self {
        Self {
            kind: Kind::Secret,
            name: internal_secret(&cluster.id.name),
            key: None,
            optional: false,
            reloaded: false,
        }
    }
}

pub fn references_of(pod: &PodTemplateSpec) -> BTreeSet<Reference> {
    let mut found = BTreeSet::new();
    let Some(spec) = &pod.spec else { return found };
    let reloaded = std::cell::Cell::new(false);
    let mut add = |kind, name: &str, keys: Vec<&String>, optional: Option<bool>| {
        let whole = keys.is_empty().then_some(None);
        for key in keys.into_iter().cloned().map(Some).chain(whole) {
            let (optional, reloaded) = (optional.unwrap_or(false), reloaded.get());
            found.insert(Reference { kind, name: name.into(), key, optional, reloaded });
        }
    };
    for container in spec.containers.iter().chain(spec.init_containers.iter().flatten()) {
        for source in container.env.iter().flatten().filter_map(|variable| variable.value_from.as_ref()) {
            source.secret_key_ref.iter().for_each(|it| add(Kind::Secret, &it.name, vec![&it.key], it.optional));
            source.config_map_key_ref.iter().for_each(|it| add(Kind::ConfigMap, &it.name, vec![&it.key], it.optional));
        }
        for source in container.env_from.iter().flatten() {
            source.secret_ref.iter().for_each(|it| add(Kind::Secret, &it.name, vec![], it.optional));
            source.config_map_ref.iter().for_each(|it| add(Kind::ConfigMap, &it.name, vec![], it.optional));
        }
    }
    for volume in spec.volumes.iter().flatten() {
        reloaded.set(volume.name.starts_with(RELOADED));
        volume.secret.iter().for_each(|it| {
            add(Kind::Secret, it.secret_name.as_deref().unwrap_or_default(), keys(&it.items), it.optional)
        });
        volume.config_map.iter().for_each(|it| add(Kind::ConfigMap, &it.name, keys(&it.items), it.optional));
        for source in volume.projected.iter().flat_map(|projected| projected.sources.iter().flatten()) {
            source.secret.iter().for_each(|it| add(Kind::Secret, &it.name, keys(&it.items), it.optional));
            source.config_map.iter().for_each(|it| add(Kind::ConfigMap, &it.name, keys(&it.items), it.optional));
        }
        volume
            .persistent_volume_claim
            .iter()
            .for_each(|it| add(Kind::PersistentVolumeClaim, &it.claim_name, vec![], None));
    }
    found
}

fn keys(items: &Option<Vec<KeyToPath>>) -> Vec<&String> {
    items.iter().flatten().map(|item| &item.key).collect()
}
