//! The ServiceMonitor for the engine's own metrics.

use serde_json::json;

use super::{Kind, Manifest, labels, service};
use crate::{
    api::{Cluster, Role},
    engine::{self, METRICS_USER, MetricsLogin, pod::internal_secret},
};

pub(super) fn monitor(cluster: &Cluster) -> Vec<Manifest> {
    let Some(settings) = &cluster.spec.monitoring else { return Vec::new() };
    let endpoint = |role: Role, login: MetricsLogin| {
        let component = "__meta_kubernetes_pod_label_app_kubernetes_io_component";
        let mut endpoint = json!({
            "port": "http",
            "basicAuth": {"username": {"name": internal_secret(&cluster.id.name), "key": METRICS_USER}},
            "relabelings": [{"action": "keep", "sourceLabels": [component], "regex": role.name()}],
        });
        if let MetricsLogin::Password(secret) = login {
            (endpoint["port"], endpoint["scheme"]) = (json!("https"), json!("https"));
            endpoint["basicAuth"] =
                ["username", "password"].map(|key| (key, json!({"name": secret, "key": key}))).into_iter().collect();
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

    let own = labels::of_component(cluster, "metrics");
    let spec =
        json!({"selector": {"matchLabels": own}, "podTargetLabels": [labels::COMPONENT], "endpoints": endpoints});
    let all = labels::of_tags(&settings.labels).into_iter().chain(own).collect();
    let monitor = Manifest::of_spec(Kind::ServiceMonitor, labels::metadata(cluster, &cluster.id.name, all), spec);
    vec![service::for_metrics(cluster), monitor]
}
