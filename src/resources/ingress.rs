//! An Ingress, or an HTTPRoute.

use serde_json::json;

use super::{Kind, Manifest, labels, service::entrance};
use crate::api::Cluster;

pub fn ingress(cluster: &Cluster) -> Option<Manifest> {
    let settings = cluster.spec.ingress.as_ref()?;
    let (name, host, port) = (&cluster.id.name, &settings.host, entrance(cluster).http);
    let mut metadata = labels::metadata(cluster, name, labels::of_component(cluster, "ingress"));
    metadata.annotations = Some(labels::of_tags(&settings.annotations));
    let Some(gateway) = &settings.gateway else {
        let path = json!({"path": "/", "pathType": "Prefix", "backend": {"service": {"name": name, "port": {"number": port}}}});
        let mut spec = json!({"rules": [{"host": host, "http": {"paths": [path]}}]});
        if let Some(class) = &settings.class_name {
            spec["ingressClassName"] = json!(class);
        }
        if let Some(secret) = &settings.tls_secret {
            spec["tls"] = json!([{"hosts": [host], "secretName": secret}]);
        }
        return Some(Manifest::of_spec(Kind::Ingress, metadata, spec));
    };
    let rule = json!({"backendRefs": [{"name": name, "port": port}]});
    Some(Manifest::of_spec(
        Kind::HTTPRoute,
        metadata,
        json!({"parentRefs": [gateway], "hostnames": [host], "rules": [rule]}),
    ))
}
