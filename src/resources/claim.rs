//! The claim of a volume exchange. It has no owner, so that it outlasts its cluster.

use k8s_openapi::{api::core::v1::*, apimachinery::pkg::api::resource::Quantity};

use super::{Kind, Manifest, labels};
use crate::api::{Cluster, Store};

/// Its label [`labels::CLUSTER_UID`] stays that of the cluster that created it.
pub fn claim(cluster: &Cluster) -> Option<Manifest> {
    let Some(Store::Volume(volume)) = &cluster.store else { return None };
    let requests = Some([("storage".into(), Quantity(volume.size.as_ref()?.text().into()))].into());
    let mut metadata =
        labels::metadata(cluster, volume.claim(&cluster.id.name), labels::of_component(cluster, "spool"));
    metadata.owner_references = None;
    let spec = PersistentVolumeClaimSpec {
        access_modes: Some(vec![format!("{:?}", volume.access_mode.unwrap_or_default())]),
        storage_class_name: volume.storage_class_name.as_deref().map(String::from),
        resources: Some(VolumeResourceRequirements { requests, limits: None }),
        ..Default::default()
    };
    Some(Manifest::new(Kind::PersistentVolumeClaim, PersistentVolumeClaim { metadata, spec: Some(spec), status: None }))
}
