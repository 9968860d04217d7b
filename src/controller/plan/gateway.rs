//! The gateway's pods, and when clients move behind them.

use serde_json::json;

use super::{Action, Group, Plan, Situation, drift, name_taken, pools::Pools};
use crate::{
    api::status::{Finding, Reason},
    resources::{Blueprint, Kind, Manifest, gateway, labels},
};

#[derive(Default)]
pub(super) struct Front {
    /// Whether the Service is to lead to the gateway.
    pub has_gateway: bool,
    /// Whether it does already.
    pub has_moved: bool,
    /// Why the gateway is not as the spec says.
    pub unready: Option<Finding>,
    /// All that is not to be pruned.
    pub wanted: Vec<Manifest>,
}

pub(super) fn plan(situation: &Situation, blueprint: &Blueprint, pools: &Pools, plan: &mut Plan) -> Front {
    let Situation { cluster, observed, image, .. } = *situation;
    let (coordinator, live) = (pools.coordinator(), observed.gateway());
    let service = observed.child(Kind::Service, &cluster.id.name);
    let has_moved = service.is_some_and(|it| it.body["spec"]["selector"][labels::COMPONENT] == labels::GATEWAY);
    let Some(settings) = &blueprint.gateway else {
        let has_gateway = has_moved && coordinator.is_changed();
        return Front { has_gateway, has_moved: has_gateway, ..Front::default() };
    };

    let (name, mut wanted) = (gateway::name(cluster), gateway::supports(cluster));
    let secret = observed.found(Kind::Secret, &name);
    let taken = secret.filter(|secret| !secret.object.is_owned_by(&cluster.id.uid));
    let mut writes = Vec::from_iter(secret.is_none().then(|| Action::Create(gateway::secret(cluster))));
    writes.extend(wanted.iter().filter_map(|manifest| drift::apply(situation, manifest)));
    let (deployment, replicas) = (gateway::deployment(cluster, settings, image), gateway::replicas(cluster));
    // Its settings go with the coordinator's, as a certificate does, so they wait while a change of that waits.
    writes.extend(match live.filter(|_| has_moved && coordinator.is_changed()) {
        Some(live) => (live.replicas() != replicas).then(|| Action::Patch(live.into(), json!({"replicas": replicas}))),
        None => drift::apply(situation, &deployment),
    });
    plan.chain(Group::Pods, writes.into_iter().filter(|_| taken.is_none()));
    wanted.push(deployment);

    let count = |field| live.map_or(0, |live| live.count(field));
    // Clients of a coordinator that needs no gateway stay with it until the gateway can take them.
    let serves_alone = coordinator.live.is_some_and(|it| it.replicas() > 0 && it.template().generation.is_empty());
    let unready = match taken {
        Some(_) => Some(Reason::NameTaken.with(name_taken(Kind::Secret, &name))),
        None => (count("readyReplicas") < replicas || count("availableReplicas") < replicas.min(1))
            .then(|| problem(situation)),
    };
    Front { has_gateway: has_moved || !serves_alone || count("availableReplicas") > 0, has_moved, unready, wanted }
}

fn problem(situation: &Situation) -> Finding {
    let (observed, name) = (situation.observed, gateway::name(situation.cluster));
    let mut pods = observed.gateway_pods.iter().filter(|pod| !pod.terminating);
    let broken = pods.find_map(|pod| Some(format!("pod {} {}", pod.name, pod.problem.as_ref()?)));
    let refused =
        || Some(format!("Deployment {name} cannot make its pods: {}", observed.gateway()?.replica_failure()?.1));
    match broken.or_else(refused) {
        Some(why) => Reason::PodFailing.with(format!("{why}. To do without it, set spec.gateway.enabled to false")),
        None => Reason::Starting.with(format!("waiting for the pods of {name}, which must reach the coordinator")),
    }
}
