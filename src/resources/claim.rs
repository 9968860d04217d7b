//! Claims. They have no owner, so that they outlast their cluster.

use k8s_openapi::{api::core::v1::*, apimachinery::pkg::api::resource::Quantity};

use super::{Kind, Manifest, labels};
use crate::api::{Cluster, Store, WantedClaim};

/// Those of the stores that are volumes, unless they name an existing claim.
pub(super) fn of_stores(cluster: &Cluster) -> impl Iterator<Item = WantedClaim> {
    let spool = cluster.store.iter().map(|store| (store, "spec.exchange.volume"));
    let deep_store = cluster.deep_store.iter().map(|deep_store| (&deep_store.store, &*deep_store.field));
    spool.chain(deep_store).filter_map(|(store, field)| match store {
        Store::Volume(volume) if volume.size.is_some() => {
            Some(WantedClaim { name: volume.claim(&cluster.id.name), field: field.into(), volume: volume.clone() })
        }
        _ => None,
    })
}

/// Its label [`labels::CLUSTER_UID`] stays that of the cluster that created it.
pub fn claim(cluster: &Cluster, wanted: &WantedClaim) -> Manifest {
    let WantedClaim { name, volume, .. } = wanted;
    let requests = volume.size.as_ref().map(|size| [("storage".into(), Quantity(size.text().into()))].into());
    let component = name.strip_prefix(&cluster.child_name("")).unwrap_or(name);
    let mut metadata = labels::metadata(cluster, name, labels::of_component(cluster, component));
    metadata.owner_references = None;
    let spec = PersistentVolumeClaimSpec {
        access_modes: Some(vec![format!("{:?}", volume.access_mode.unwrap_or_default())]),
        storage_class_name: volume.storage_class_name.as_deref().map(String::from),
        resources: Some(VolumeResourceRequirements { requests, limits: None }),
        ..Default::default()
    };
    Manifest::new(Kind::PersistentVolumeClaim, PersistentVolumeClaim { metadata, spec: Some(spec), status: None })
}
