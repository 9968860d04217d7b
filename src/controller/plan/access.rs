//! Who can reach the cluster. Access narrows at once, and widens only when every pod that serves clients has the
//! spec's revision, and so its login.

use ipnet::IpNet;
use serde_json::{Value, json};

use super::{super::views::Live, Action, Group, Plan, RECHECK, Situation, drift, pools::Pools};
use crate::{
    api::{
        Invalid, ServiceType,
        status::{ConditionType, Finding, Reason},
    },
    resources::{self, Blueprint, Kind, Manifest},
};

pub(super) struct Access {
    /// What must exist before a pod is made.
    pub to_create: Vec<Action>,
    /// Set while pods with no login must not be made.
    pub objection: Option<Finding>,
    /// Set while wider access waits for a rollout.
    pub waiting: Option<Finding>,
    /// All that is not to be pruned.
    pub wanted: Vec<Manifest>,
}

fn is_ingress(live: &&Live) -> bool {
    matches!(live.kind, Kind::Ingress | Kind::HTTPRoute)
}

/// Refuses to expose a cluster that has no login, unless it is exposed so already.
pub(super) fn refusal(situation: &Situation, blueprint: &Blueprint) -> Option<Invalid> {
    let Situation { cluster, observed, .. } = *situation;
    let invalid = blueprint.open_door()?;
    let entrance = observed.child(Kind::Deployment, &blueprint.entrance().name);
    let config = entrance.and_then(|live| observed.child(Kind::ConfigMap, &live.template().config));
    let (service, wanted) = (observed.child(Kind::Service, &cluster.id.name), cluster.spec.service.r#type);
    let is_so_already = config.is_some_and(|config| !config.has_login())
        && (cluster.spec.ingress.is_none() || observed.children.iter().any(|live| is_ingress(&live)))
        && (wanted == ServiceType::ClusterIP || service.is_some_and(|live| live.body["spec"]["type"] == json!(wanted)));
    (!is_so_already).then_some(invalid)
}

pub(super) fn plan(
    situation: &Situation,
    blueprint: &Blueprint,
    pools: &Pools,
    to_gateway: bool,
    plan: &mut Plan,
) -> Access {
    let Situation { cluster, observed, now, .. } = *situation;
    let entrance = pools.named(&blueprint.entrance().pool.name);
    let may_widen = !entrance.is_changed() && !entrance.is_draining(now);
    let only_gateway =
        to_gateway && blueprint.gateway.is_some() && observed.coordinators(now).all(|pod| !pod.generation.is_empty());
    let (policies, service) = (
        resources::network_policies(cluster, &observed.inputs, only_gateway),
        resources::client_service(cluster, to_gateway),
    );
    let ingress = served(situation, resources::ingress(cluster), plan);

    let unwanted = situation.children().filter(is_ingress);
    let unwanted: Vec<_> = unwanted.filter(|live| ingress.iter().all(|wanted| wanted.kind != live.kind)).collect();
    let mut narrowing: Vec<_> =
        unwanted.iter().filter(|live| !live.is_terminating()).map(|live| Action::Delete((*live).into())).collect();
    if !may_widen {
        narrowing.extend(situation.child(&service).and_then(|live| narrow_service(live, &service)));
        let narrower =
            policies.iter().filter(|wanted| situation.child(wanted).is_some_and(|live| admits_fewer(live, wanted)));
        narrowing.extend(narrower.filter_map(|wanted| drift::apply(situation, wanted)));
    }
    let is_too_wide = !narrowing.is_empty()
        || !unwanted.is_empty()
        || situation.child(&service).is_some_and(|live| narrow_service(live, &service).is_some());
    let objection = (is_too_wide && !blueprint.entrance().has_login && !entrance.is_applied()).then(|| {
        Reason::Starting.with("closing access that the spec no longer gives, before pods with no login start")
    });
    narrowing.into_iter().for_each(|action| plan.chain(Group::Access, [action]));

    // The gateway asks for no login and hides none, so clients move behind it whenever it is ready.
    let selector = &service.body["spec"]["selector"];
    let moves = situation.child(&service).filter(|live| !may_widen && live.body["spec"]["selector"] != *selector);
    let moves = moves.map(|live| Action::Patch(live.into(), json!({"selector": selector})));

    let first_service =
        if may_widen { service.clone() } else { resources::unexposed_client_service(cluster, to_gateway) };
    let absent = policies.iter().chain([&first_service]).filter(|wanted| situation.child(wanted).is_none());
    let to_create: Vec<_> = absent.filter_map(|wanted| drift::apply(situation, wanted)).collect();
    plan.chain(Group::Access, moves.filter(|_| to_create.is_empty()));
    // What restricts access comes before what gives it.
    let mut wanted: Vec<_> = policies.into_iter().chain([service]).chain(ingress).collect();
    let mut widening: Vec<_> = wanted.iter().filter_map(|wanted| drift::apply(situation, wanted)).collect();
    let spare = situation.children().filter(|live| live.kind == Kind::NetworkPolicy && !live.is_terminating());
    let is_spare = |live: &&Live| wanted.iter().all(|it| it.kind != live.kind || it.name() != live.name());
    widening.extend(spare.filter(is_spare).map(|live| Action::Delete(live.into())));
    let finding = match may_widen || widening.is_empty() {
        true => Reason::Applied.with("the Services, ingress and network policies are as the spec says"),
        false => {
            Reason::WaitingForRollout.with("access widens once every pod that serves clients has the new revision")
        }
    };
    plan.set(ConditionType::AccessReady, Some(finding.reason == Reason::Applied), &finding);
    plan.chain(Group::Access, widening.into_iter().filter(|_| may_widen && to_create.is_empty()));

    let monitor = served(situation, resources::monitor(cluster), plan);
    let login =
        resources::metrics_secret(cluster).filter(|secret| observed.found(Kind::Secret, secret.name()).is_none());
    let applies = monitor.iter().filter_map(|wanted| drift::apply(situation, wanted));
    plan.chain(Group::Access, login.map(Action::Create).into_iter().chain(applies));
    wanted.extend(monitor);
    Access { to_create, objection, waiting: (finding.reason != Reason::Applied).then_some(finding), wanted }
}

/// Leaves out what Kubernetes has no CRD for, and says so.
fn served(situation: &Situation, wanted: impl IntoIterator<Item = Manifest>, plan: &mut Plan) -> Vec<Manifest> {
    let (unserved, served): (Vec<_>, _) =
        wanted.into_iter().partition(|manifest| situation.observed.unserved.contains(&manifest.kind));
    for Manifest { kind, .. } in unserved {
        plan.status.warnings.push(format!("no {kind:?} is made until its CRD is installed"));
        plan.wake_at(situation.now + RECHECK);
    }
    served
}

/// Takes from a live Service what the wanted one does not give, and adds nothing.
fn narrow_service(live: &Live, wanted: &Manifest) -> Option<Action> {
    const RANGES: &str = "loadBalancerSourceRanges";
    let (has, wants) = (&live.body["spec"], &wanted.body["spec"]);
    let reach = |spec: &Value| ["ClusterIP", "NodePort", "LoadBalancer"].iter().position(|kind| spec["type"] == *kind);
    if reach(wants) < reach(has) {
        return Some(Action::Patch(live.into(), json!({"type": wants["type"], RANGES: null})));
    }
    let ranges = |spec: &Value| -> Vec<IpNet> {
        spec[RANGES].as_array().into_iter().flatten().filter_map(|range| range.as_str()?.trim().parse().ok()).collect()
    };
    let (has_ranges, wanted_ranges) = (ranges(has), ranges(wants));
    // No ranges stand for every address.
    let within = |outer: &[IpNet], range: &IpNet| outer.is_empty() || outer.iter().any(|outer| outer.contains(range));
    let mut both: Vec<_> = wanted_ranges.iter().filter(|range| within(&has_ranges, range)).collect();
    both.extend(has_ranges.iter().filter(|range| within(&wanted_ranges, range)));
    let loses_none = has_ranges.iter().all(|range| both.contains(&range)) && has_ranges.is_empty() == both.is_empty();
    both.sort();
    both.dedup();
    let both: Vec<_> = both.iter().map(ToString::to_string).collect();
    // Ranges with nothing in common cannot be written, so the old ones stay until the new ones may come.
    (has["type"] == "LoadBalancer" && !loses_none && !both.is_empty())
        .then(|| Action::Patch(live.into(), json!({RANGES: both})))
}

/// Whether the wanted NetworkPolicy only drops peers of the live one.
fn admits_fewer(live: &Live, wanted: &Manifest) -> bool {
    let peers = |policy: &Value| -> Vec<Value> {
        let rules = policy["spec"]["ingress"].as_array().into_iter().flatten();
        rules.flat_map(|rule| rule["from"].as_array().cloned().unwrap_or_default()).collect()
    };
    let (has, wants) = (peers(&live.body), peers(&wanted.body));
    wants.len() < has.len() && wants.iter().all(|peer| has.contains(peer))
}
