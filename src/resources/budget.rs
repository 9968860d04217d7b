//! Disruption budgets. The coordinator has none: with one pod, it could only block.

use k8s_openapi::{
    api::policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec},
    apimachinery::pkg::util::intstr::IntOrString,
};

use super::{Inputs, Kind, Manifest, labels, store_access::single_node_claim};
use crate::api::{Cluster, Role};

/// The workers'. `lifted` is for when evicted workers do not come back, and a budget would block a drain for good.
pub fn budget(cluster: &Cluster, inputs: &Inputs, lifted: bool) -> Manifest {
    // On one node, no replacement can start until every pod has left it.
    let one_node = cluster.stores().any(|store| single_node_claim(cluster, store, inputs).is_some());
    let share = IntOrString::String(if lifted || one_node { "100%" } else { "25%" }.into());
    of_component(cluster, Role::Worker.name(), share)
}

pub(super) fn of_component(cluster: &Cluster, component: &str, max_unavailable: IntOrString) -> Manifest {
    let labels = labels::of_component(cluster, component);
    let budget = PodDisruptionBudget {
        metadata: labels::metadata(cluster, cluster.child_name(component), labels.clone()),
        spec: Some(PodDisruptionBudgetSpec {
            selector: labels::selector(labels),
            max_unavailable: Some(max_unavailable),
            unhealthy_pod_eviction_policy: Some("AlwaysAllow".into()),
            min_available: None,
        }),
        status: None,
    };
    Manifest::new(Kind::PodDisruptionBudget, budget).stamped()
}
