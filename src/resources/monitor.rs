//! The ServiceMonitor for the engine's own metrics.

use serde_json::{Value, json};

use super::{Kind, Manifest, identity, labels, service};
use crate::{
    api::{Cluster, Role},
    engine::{self, MetricsLogin},
};

/// A name to scrape under where no login is asked. Trino refuses any password but an empty one there, and the
/// Prometheus Operator insists on a key for it.
pub fn metrics_secret(cluster: &Cluster) -> Option<Manifest> {
    cluster.spec.monitoring.as_ref()?;
    let login = labels::map([("username", "prometheus"), ("password", "")]);
    Some(identity::named_secret(cluster, "metrics", login))
}

pub fn monitor(cluster: &Cluster) -> Vec<Manifest> {
    let Some(settings) = &cluster.spec.monitoring else { return Vec::new() };
    let endpoint = |role: Role, login: MetricsLogin| {
        let component = "__meta_kubernetes_pod_label_app_kubernetes_io_component";
        let keys_of = |secret: &str| {
            Value::from_iter(["username", "password"].map(|key| (key, json!({"name": secret, "key": key}))))
        };
        let mut endpoint = json!({
            "port": "http",
            "basicAuth": keys_of(&cluster.child_name("metrics")),
            "relabelings": [{"action": "keep", "sourceLabels": [component], "regex": role.name()}],
        });
        if let MetricsLogin::Password(secret) = login {
            (endpoint["port"], endpoint["scheme"], endpoint["basicAuth"]) =
                (json!("https"), json!("https"), keys_of(&secret));
            // Prometheus calls the pod's address, which a certificate for clients does not name.
            endpoint["tlsConfig"] = json!({"insecureSkipVerify": true});
        }
        if let Some(interval) = settings.interval {
            endpoint["interval"] = json!(interval);
        }
        endpoint
    };
    let coordinator = engine::driver(cluster.spec.engine).metrics_login(cluster);
    let mut endpoints = vec![endpoint(Role::Worker, MetricsLogin::Name)];
    endpoints.extend(coordinator.map(|login| endpoint(Role::Coordinator, login)));
    if engine::driver(cluster.spec.engine).gateway(cluster).is_some() {
        let mut own = endpoint(Role::Worker, MetricsLogin::Name);
        (own["port"], own["relabelings"][0]["regex"]) = (json!("internal"), json!(labels::GATEWAY));
        endpoints.push(own);
    }

    let own = labels::of_component(cluster, "metrics");
    let spec =
        json!({"selector": {"matchLabels": own}, "podTargetLabels": [labels::COMPONENT], "endpoints": endpoints});
    let all = labels::of_tags(&settings.labels).into_iter().chain(own).collect();
    let monitor = Manifest::of_spec(Kind::ServiceMonitor, labels::metadata(cluster, &cluster.id.name, all), spec);
    vec![service::for_metrics(cluster), monitor]
}
