//! Gathering what the plan needs. It only reads.

use std::{collections::BTreeSet, net::SocketAddr};

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::{Event, Secret};
use kube::{Api, api::ListParams};

use super::{
    Context, Stored,
    plan::{Observed, needs_load},
    views::{Job, Pod},
};
use crate::{
    api::{Cluster, Identity, Store},
    engine::{self, Load, pod::internal_secret, trino},
    resources::{Blueprint, Kind, Reference, job},
};

/// How long a Job may have no pod before we look for the reason.
pub const POD_OVERDUE: SignedDuration = SignedDuration::from_secs(15);

/// `fs.defaultFS` of the ConfigMap that a `hadoop` exchange names, which checking the spec needs.
pub async fn default_file_system(stored: &Stored, context: &Context) -> kube::Result<Option<String>> {
    let Some(name) = stored.spec["exchange"]["hadoop"]["configMap"].as_str() else { return Ok(None) };
    let found = context.lookups.get(&stored.identity(), Kind::ConfigMap, name).await?;
    Ok(found.and_then(|found| found.default_file_system.clone()))
}

/// For a cluster that is being deleted, there is no `blueprint`.
pub async fn observe(
    stored: &Stored,
    cluster: &Cluster,
    blueprint: Option<&Blueprint>,
    context: &Context,
    now: Timestamp,
) -> kube::Result<Observed> {
    let id = &cluster.id;
    let (pods, children): (Vec<_>, Vec<_>) =
        context.children.of(id).into_iter().partition(|live| live.kind == Kind::Pod);
    let (jobs, children): (Vec<_>, Vec<_>) = children.into_iter().partition(|live| live.kind == Kind::Job);
    let pods: Vec<_> = pods.iter().map(|pod| Pod::of(pod, cluster.spec.engine.name())).collect();
    let spare = |component| context.children.running_jobs(component, now) < context.settings.max_jobs;
    let mut observed = Observed {
        jobs: jobs.into_iter().map(|job| Job::of(job, &pods)).collect(),
        may_provision: spare(job::PROVISIONER),
        may_sweep: spare(job::CLEANER),
        children,
        pods,
        ..Observed::default()
    };

    let stores =
        stored.status.roots.iter().map(|root| &root.store).filter(|store| Some(*store) != cluster.store.as_ref());
    let of_jobs = stores.chain(&cluster.store).flat_map(|store: &Store| job::references(cluster, store));
    let references: BTreeSet<Reference> =
        of_jobs.chain(blueprint.into_iter().flat_map(Blueprint::references)).collect();
    for reference in references {
        if let Some(found) = context.lookups.get(id, reference.kind, &reference.name).await? {
            observed.add_found(reference, found);
        }
    }

    for job in observed.jobs.iter_mut().filter(|job| !job.has_pod && job.result.is_none()) {
        if now.duration_since(job.live.created()) >= POD_OVERDUE {
            job.problem = Some(why_no_pod(id, job.live.uid(), context).await?);
        }
    }
    if let Some(blueprint) = blueprint {
        if needs_load(blueprint, &observed) {
            observed.load = load(id, &observed, context).await;
        }
        // Only a cluster whose storage has passed its check, now or before, starts a sweep.
        let passed = stored.status.storage.as_ref().is_some_and(|check| check.passed);
        if passed || observed.jobs.iter().any(|job| job.result.is_some()) {
            observed.neighbours = neighbours(stored, context);
        }
    }
    Ok(observed)
}

/// A quota or an admission rule that refuses a Job's pod shows only in an Event.
async fn why_no_pod(id: &Identity, job_uid: &str, context: &Context) -> kube::Result<String> {
    let about_job = ListParams::default().fields(&format!("involvedObject.uid={job_uid},type=Warning")).limit(1);
    let events = Api::<Event>::namespaced(context.client.clone(), &id.namespace).list(&about_job).await?;
    Ok(events.items.into_iter().find_map(|event| event.message).unwrap_or("Kubernetes has made no pod for it".into()))
}

/// The UIDs of the other clusters that have a root in the same folder as one of ours.
fn neighbours(stored: &Stored, context: &Context) -> Vec<String> {
    fn folders(cluster: &Stored) -> impl Iterator<Item = &str> {
        cluster.status.roots.iter().filter_map(|root| Some(root.url.rsplit_once('/')?.0))
    }
    let beside =
        context.clusters.state_filter(|other| folders(other).any(|folder| folders(stored).any(|ours| ours == folder)));
    let mut uids: Vec<_> = beside.iter().filter_map(|other| other.metadata.uid.clone()).collect();
    uids.retain(|uid| Some(uid) != stored.metadata.uid.as_ref());
    uids.sort();
    uids
}

/// `None` if the coordinator does not say. The operator calls no address but its own pod's.
async fn load(id: &Identity, observed: &Observed, context: &Context) -> Option<Load> {
    if let Some(recent) = context.memo(id, |memo| memo.recent_load()) {
        return Some(recent);
    }
    let address = SocketAddr::new(observed.coordinator()?.address?, trino::PORT);
    let asked = async {
        let secret =
            Api::<Secret>::namespaced(context.client.clone(), &id.namespace).get(&internal_secret(&id.name)).await?;
        let shared = secret.data.and_then(|mut data| data.remove(trino::SHARED_SECRET)).unwrap_or_default();
        let login = trino::Login::SharedSecret(String::from_utf8(shared.0)?);
        anyhow::Ok(
            context.engine.load(&format!("http://{address}").parse()?, &login, &engine::environment(&id.uid)).await?,
        )
    };
    let load = asked.await.inspect_err(|error| tracing::info!(%error, "cannot count the queries")).ok()?;
    context.memo(id, |memo| memo.remember_load(load));
    Some(load)
}
