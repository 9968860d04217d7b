//! Gathering what the plan needs. It only reads.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::SocketAddr,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{self as core, Event, Secret};
use kube::{
    Api,
    api::{ListParams, LogParams},
};
use serde::de::DeserializeOwned;

use super::{
    Context, Stored,
    plan::{COUNT, Observed, POD_OVERDUE, follows_load, replaces_coordinator},
    turns::Turn,
    views::{Job, Live, Pod},
};
use crate::{
    api::{Cluster, GATEWAY_INTERNAL_PORT, Identity, Release, Store, request, status::Upgrade},
    engine::{self, Load, pod::internal_secret},
    resources::{Blueprint, Kind, Reference, job, labels},
};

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
    turn: &mut Turn,
    now: Timestamp,
) -> kube::Result<Observed> {
    let id = &cluster.id;
    let (pods, children): (Vec<_>, Vec<_>) =
        context.children.of(id).into_iter().partition(|live| live.kind == Kind::Pod);
    let (jobs, children): (Vec<_>, Vec<_>) = children.into_iter().partition(|live| live.kind == Kind::Job);
    let (gateway_pods, pods): (Vec<_>, Vec<_>) = pods.into_iter().partition(Live::is_of_gateway);
    let pods: Vec<_> = pods.iter().map(|pod| Pod::of(pod, cluster.spec.engine.name())).collect();
    let spare = |component| context.children.running_jobs(component, now) < context.operator.settings.max_jobs;
    let mut observed = Observed {
        jobs: jobs.into_iter().map(|job| Job::of(job, &pods)).collect(),
        may_provision: spare(job::PROVISIONER),
        may_sweep: spare(job::CLEANER),
        unserved: context.children.unserved(),
        gateway_pods: gateway_pods.iter().map(|pod| Pod::of(pod, labels::GATEWAY)).collect(),
        children,
        pods,
        ..Observed::default()
    };
    let operator = &context.operator;
    observed.may_upgrade = stored.status.revisions.iter().any(|revision| revision.upgrade == Some(Upgrade::Queued))
        && operator.upgrades.admit(&id.uid, operator.settings.max_upgrades, operator.clusters());
    observed.inputs.restart = stored.request(request::RESTART).or(stored.status.last_restart_request.as_ref()).cloned();
    observed.inputs.operator_namespace = context.operator.client.default_namespace().into();

    let stores =
        stored.status.roots.iter().map(|root| &root.store).filter(|store| Some(*store) != cluster.store.as_ref());
    let of_jobs = stores.chain(&cluster.store).flat_map(|store: &Store| job::references(cluster, store));
    let references: BTreeSet<Reference> = of_jobs.chain(blueprint.into_iter().flat_map(Blueprint::lookups)).collect();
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
        let is_replaced = observed.coordinators(now).next().is_some() && replaces_coordinator(blueprint, &observed);
        let is_needed = is_replaced || follows_load(&cluster.spec);
        let fresh_for = if is_needed { Duration::from_millis(500) } else { COUNT.unsigned_abs() / 2 };
        observed.loads = loads(cluster, &observed, fresh_for, context, turn, now).await;
        if cluster.is_suspended {
            observed.has_demand = turn.yield_during(ask_gateway(&observed, "demand", context)).await.unwrap_or(false);
        }
        if is_replaced {
            for pod in Vec::from_iter(observed.coordinators(now).map(|pod| pod.name.clone())) {
                let word = turn.yield_during(ask_gateway(&observed, &format!("release/{pod}"), context)).await;
                observed.released.extend(word.filter(|word: &Release| *word != Release::Stay).map(|_| pod));
            }
        }
        explain_crashes(cluster, &mut observed.pods, context).await;
    }
    // Only a cluster whose storage has passed its check, now or before, starts a sweep.
    let passed = stored.status.storage.as_ref().is_some_and(|check| check.passed);
    if passed || blueprint.is_none() || observed.jobs.iter().any(|job| job.result.is_some()) {
        observed.neighbours = neighbours(stored, &observed.jobs, context);
    }
    Ok(observed)
}

/// A quota or an admission rule that refuses a Job's pod shows only in an Event.
async fn why_no_pod(id: &Identity, job_uid: &str, context: &Context) -> kube::Result<String> {
    let about_job = ListParams::default().fields(&format!("involvedObject.uid={job_uid},type=Warning")).limit(1);
    let events = Api::<Event>::namespaced(context.operator.client.clone(), &id.namespace).list(&about_job).await?;
    Ok(events.items.into_iter().find_map(|event| event.message).unwrap_or("Kubernetes has made no pod for it".into()))
}

/// The UIDs of the other clusters that may have a root beside ours, or that a sweep or a person has named.
fn neighbours(stored: &Stored, jobs: &[Job], context: &Context) -> Vec<String> {
    // Two names may lead to one server, so only the path tells folders apart.
    fn folders(cluster: &Stored) -> impl Iterator<Item = &str> {
        let paths = cluster.status.roots.iter().filter_map(|root| root.url.splitn(4, '/').nth(3));
        paths.map(|path| path.rsplit_once('/').map_or("", |(folder, _)| folder))
    }
    let reported = jobs.iter().flat_map(|job| &job.result).flat_map(|(_, summary)| &summary.abandoned_roots);
    let named: Vec<_> = reported.chain(&stored.status.cleaner.abandoned_roots).collect();
    let is_neighbour = |other: &Stored| {
        other.metadata.uid.as_ref().is_some_and(|uid| named.contains(&uid))
            || folders(other).any(|folder| folders(stored).any(|ours| ours == folder))
    };
    let found = context.operator.stores.iter().flat_map(|store| store.state_filter(is_neighbour));
    let mut uids: Vec<_> = found.filter_map(|other| other.metadata.uid.clone()).collect();
    uids.retain(|uid| Some(uid) != stored.metadata.uid.as_ref());
    uids.sort();
    // One argument of a process holds 128 KiB.
    uids.sort_by_key(|uid| !named.contains(&uid));
    uids.truncate(3000);
    uids
}

/// Puts the engine's own words in place of an exit code, for the first pod of each revision.
async fn explain_crashes(cluster: &Cluster, pods: &mut [Pod], context: &Context) {
    let (id, driver) = (&cluster.id, engine::driver(cluster.spec.engine));
    let known = context.memos.with(id, |memo| std::mem::take(&mut memo.crashes));
    let mut revisions = BTreeSet::new();
    for pod in pods.iter_mut().filter(|pod| !pod.terminating) {
        let Some(crash) = pod.crash.as_ref().filter(|_| revisions.insert(pod.revision.clone())) else { continue };
        let params = LogParams {
            container: Some(cluster.spec.engine.name().into()),
            previous: crash.replaced,
            tail_lines: Some(500),
            limit_bytes: Some(1 << 20),
            ..LogParams::default()
        };
        let api = Api::<core::Pod>::namespaced(context.operator.client.clone(), &id.namespace);
        let why = match known.get(&crash.container_id) {
            Some(why) => why.clone(),
            // The node may be what is wrong, and never answer.
            None => match tokio::time::timeout(Duration::from_secs(2), api.logs(&pod.name, &params)).await {
                Ok(Ok(log)) => driver.why_failed(&log),
                _ => continue,
            },
        };
        context.memos.with(id, |memo| memo.crashes.insert(crash.container_id.clone(), why.clone()));
        if let Some(why) = why {
            pod.refused_config = driver.blames_config(&why);
            pod.problem = Some(format!("did not start: {why}"));
        }
    }
}

/// Any replica speaks for all.
async fn ask_gateway<T: DeserializeOwned + Send + 'static>(
    observed: &Observed,
    path: &str,
    context: &Context,
) -> Option<T> {
    let address = observed.gateway_pods.iter().filter(|pod| pod.unready_since.is_none()).find_map(|pod| pod.address)?;
    let url = format!("http://{}", SocketAddr::new(address, GATEWAY_INTERNAL_PORT)).parse().ok()?;
    let answer = context.operator.engine.get(&url, path).await;
    answer.inspect_err(|error| tracing::info!(%error, "cannot ask the gateway")).ok()
}

/// What each coordinator says, if it does. The operator calls no address but those of the cluster's own pods.
async fn loads(
    cluster: &Cluster,
    observed: &Observed,
    fresh_for: Duration,
    context: &Context,
    turn: &mut Turn,
    now: Timestamp,
) -> BTreeMap<String, Load> {
    let (id, operator, driver) = (&cluster.id, &context.operator, engine::driver(cluster.spec.engine));
    let started = observed.coordinators(now).filter(|pod| pod.process.is_some());
    let pods: Vec<_> = started.filter_map(|pod| Some((&pod.name, pod.address?))).collect();
    let recent = context.memos.with(id, |memo| memo.loads.clone()).filter(|(read, _)| read.elapsed() < fresh_for);
    let mut loads = BTreeMap::new();
    if pods.is_empty() || recent.is_some() {
        return recent.map_or(loads, |(_, loads)| loads);
    }
    for (pod, address) in pods {
        let asked = async {
            let mut login = String::new();
            if let Some((_, key)) = driver.login() {
                let api = Api::<Secret>::namespaced(operator.client.clone(), &id.namespace);
                let value = api.get(&internal_secret(&id.name)).await?.data.and_then(|mut data| data.remove(key));
                login = String::from_utf8(value.unwrap_or_default().0)?;
            }
            let url = format!("http://{}", SocketAddr::new(address, driver.coordinator_port())).parse()?;
            anyhow::Ok(
                turn.yield_during(driver.load(&operator.engine, &url, login, &engine::environment(&id.uid))).await?,
            )
        };
        let load = asked.await.inspect_err(|error| tracing::info!(%error, "cannot count the queries"));
        loads.extend(load.map(|load| (pod.clone(), load)));
    }
    context.memos.with(id, |memo| memo.loads = Some((Instant::now(), loads.clone())));
    loads
}
