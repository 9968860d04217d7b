//! Getting storage ready: the claim, then a Job that proves that the store works.

use jiff::SignedDuration;
use serde_json::json;

use super::{
    super::views::{Job, Live},
    Action, FIRST_RETRY, Group, POD_OVERDUE, Plan, RECHECK, Situation, backoff, name_taken,
};
use crate::{
    api::{
        Store, parse_quantity,
        status::{Finding, Reason, StorageCheck},
    },
    resources::{self, Blueprint, Kind, Manifest, job, job::Task, labels},
};

/// The claims that the spec asks for.
#[derive(Default)]
pub(super) struct Claims {
    /// These come before any pod that names them.
    pub to_create: Vec<Action>,
    /// What is wrong with each that has a fault.
    pub findings: Vec<Finding>,
}

pub(super) fn claims(situation: &Situation, blueprint: &Blueprint, plan: &mut Plan) -> Claims {
    let mut claims = Claims::default();
    for settings in blueprint.claims() {
        let wanted = resources::claim(situation.cluster, &settings);
        match situation.observed.found(wanted.kind, wanted.name()) {
            Some(found) => claims.findings.extend(compare(situation, &found.object, &wanted, &settings.field, plan)),
            None => {
                claims.findings.push(Reason::Provisioning.with(format!("creating the claim {}", wanted.name())));
                claims.to_create.push(Action::Create(wanted));
            }
        }
    }
    claims
}

/// Grows a claim, or says why it cannot be as `place` in the spec has it.
fn compare(situation: &Situation, live: &Live, wanted: &Manifest, place: &str, plan: &mut Plan) -> Option<Finding> {
    let name = wanted.name();
    if !live.was_made_for(&situation.cluster.id.name) {
        let remedy =
            if place.ends_with(".volume") { format!("; to use it, set {place}.claimName") } else { String::new() };
        return Some(Reason::NameTaken.with(format!("{}{remedy}", name_taken(wanted.kind, name))));
    }
    let (has, wants) = (&live.body["spec"], &wanted.body["spec"]);
    let size = |spec: &serde_json::Value| spec["resources"]["requests"]["storage"].as_str().and_then(parse_quantity);
    if size(wants) > size(has) && live.is_bound() {
        plan.chain(Group::Storage, [Action::Patch(live.into(), json!({"resources": wants["resources"]}))]);
    }
    let differs = |field: &&str| !wants[*field].is_null() && wants[*field] != has[*field];
    let field = ["accessModes", "storageClassName"].into_iter().find(differs)?;
    Some(Reason::ClaimMismatch.with(format!(
        "the claim {name} has the {field} {}, which cannot change; put that in {place}, or stop the cluster and delete the claim",
        has[field]
    )))
}

/// Runs the check until it passes, and again whenever the settings or the credentials change.
pub(super) fn provision(situation: &Situation, plan: &mut Plan) -> Finding {
    let Situation { cluster, observed, now, .. } = *situation;
    let jobs = situation.jobs();
    let places = job::provisioned(cluster);
    let settings = if places.is_empty() { String::new() } else { jobs.provision_settings() };
    let name = jobs.provision_name(&settings);
    let mut check = plan
        .status
        .storage
        .take()
        .filter(|check| check.settings == settings)
        .unwrap_or(StorageCheck { settings, ..Default::default() });

    // A Job goes only once status holds its result, so that a crash in between loses nothing.
    let is_spent = |job: &Job| {
        job.live.name() != name || check.passed || check.retry_time.is_some_and(|retry| job.live.created() < retry)
    };
    let provisioners = || observed.jobs.iter().filter(|job| job.live.label(labels::COMPONENT) == job::PROVISIONER);
    let spent = provisioners().filter(|job| is_spent(job) && !job.live.is_terminating());
    plan.chain(Group::Storage, spent.map(|job| Action::Delete((&job.live).into())));
    let current = provisioners().find(|job| !is_spent(job));

    let Some(first) = places.first() else { return Reason::NoExchange.with("the cluster has no exchange") };
    let missing = observed.missing(job::provision_references(cluster));
    let mut finding = None;
    match current {
        _ if missing.is_some() => finding = missing.map(|missing| Reason::ReferenceMissing.with(missing)),
        _ if check.passed => {}
        Some(Job { result: Some((_, summary)), .. }) => {
            (check.passed, check.error) = (summary.error.is_none(), summary.error.clone());
            check.failures = if check.passed { 0 } else { check.failures + 1 };
            check.retry_time =
                (!check.passed).then(|| now + backoff(check.failures, FIRST_RETRY, SignedDuration::from_mins(2)));
        }
        Some(job) => finding = waiting_for(situation, job, plan),
        None if check.retry_time.is_some_and(|retry| now < retry) => {}
        None if provisioners().next().is_some() || is_being_retired(situation) => {}
        None if observed.may_provision => plan.chain(Group::Storage, [Action::Create(jobs.provision(&check.settings))]),
        None => plan.queue_job(job::PROVISIONER, &cluster.id.uid),
    }
    check.retry_time.filter(|retry| *retry > now).into_iter().for_each(|retry| plan.wake_at(retry));

    let roots: Vec<_> = places.iter().map(|(url, _)| &**url).collect();
    let finding = finding.unwrap_or_else(|| match &check.error {
        _ if check.passed => {
            Reason::Provisioned.with(format!("wrote, listed and deleted a file in {}", roots.join(" and ")))
        }
        Some(error) => {
            let (_, field) = places.iter().find(|(url, _)| error.contains(url)).unwrap_or(first);
            Reason::ProvisioningFailed.with(format!("{field}: {error}. The check is retried"))
        }
        None => Reason::Provisioning.with(format!("checking {}", roots.join(" and "))),
    });
    if check.passed {
        plan.status
            .roots
            .iter_mut()
            .filter(|root| Some(&root.store) == cluster.store.as_ref())
            .for_each(|root| root.provisioned = true);
    }
    plan.status.storage = Some(check);
    finding
}

fn waiting_for(situation: &Situation, job: &Job, plan: &mut Plan) -> Option<Finding> {
    if job.running {
        return None;
    }
    let overdue = situation.age(job) >= POD_OVERDUE;
    plan.wake_at(if overdue { situation.now + 4 * RECHECK } else { job.live.created() + POD_OVERDUE });
    let mut claims = situation.cluster.stores().filter_map(|store| match store {
        Store::Volume(volume) => {
            situation.observed.found(Kind::PersistentVolumeClaim, &volume.claim(&situation.cluster.id.name))
        }
        _ => None,
    });
    if let Some(claim) = claims.find(|claim| !claim.object.is_bound()) {
        let (name, modes) = (claim.object.name(), &claim.object.body["spec"]["accessModes"]);
        return overdue.then(|| {
            Reason::ClaimPending.with(format!(
                "the claim {name} is not bound; check that its storage class exists and offers {modes}. `kubectl describe pvc {name}` says more"
            ))
        });
    }
    job.problem.as_ref().map(|problem| cannot_start(job, problem))
}

pub(super) fn cannot_start(job: &Job, problem: &str) -> Finding {
    Reason::JobCannotStart.with(format!("Job {} has not started: {problem}", job.live.name()))
}

/// A root that has come back into use may still have a Job that is about to remove its marker.
fn is_being_retired(situation: &Situation) -> bool {
    let Some(store) = &situation.cluster.store else { return false };
    let ids: Vec<_> = store.roots(&situation.cluster.id.uid).iter().map(|url| store.root_id(url)).collect();
    let mut unfinished =
        situation.observed.jobs.iter().filter(|job| job.result.is_none()).filter_map(|job| job.order.as_ref());
    unfinished.any(|order| matches!(&order.task, Task::Retire { root, .. } if ids.contains(root)))
}
