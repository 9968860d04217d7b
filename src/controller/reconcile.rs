//! One pass over one cluster.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::{SignedDuration, Timestamp};
use kube::{
    Api, Resource, ResourceExt,
    api::{Patch, PatchParams},
    runtime::{
        controller::Action,
        events::{Event, EventType},
        reflector::ObjectRef,
    },
};
use serde_json::{Value, json};
use tracing::Instrument;

use super::{
    Context, FINALIZER, MANAGER, Stored,
    execute::{Error, execute},
    observe::{default_file_system, observe},
    plan::{self, Group, Plan, Situation},
    turns::Turn,
};
use crate::{
    api::{
        Cluster, Invalid, Spec,
        status::{Finding, Reason},
    },
    resources::Blueprint,
};

/// A pass that takes longer is stuck on a request, and gives up its place.
const PASS_LIMIT: Duration = Duration::from_secs(60);

pub async fn reconcile(queued: Arc<Stored>, context: Arc<Context>) -> Result<Action, Error> {
    let key = ObjectRef::from_obj(&*queued);
    drop(queued);
    let turn = Turn::take(context.operator.turns.clone()).await;
    // It may have changed during the wait.
    let Some(stored) = context.clusters.get(&key) else { return Ok(Action::await_change()) };
    // On a task of its own, so that a panic over one cluster does not stop the operator for all.
    let (own_stored, own_context, began) = (stored.clone(), context.clone(), Instant::now());
    let span = tracing::info_span!("pass", cluster = key.name, namespace = key.namespace);
    let work = async move { pass(&own_stored, &own_context, turn).await }.instrument(span);
    let task = tokio::spawn(tokio::time::timeout(PASS_LIMIT, work));
    let result = task.await.ok().and_then(Result::ok).unwrap_or(Err(Error::Unfinished));
    if let Err(error @ Error::Unfinished) = &result {
        let mut plan = Plan::unchanged(&stored, now());
        plan.fail(finding(error));
        let _ = tokio::time::timeout(PASS_LIMIT / 6, write_status(&stored, &context, &plan)).await;
    }
    context.operator.metrics.count_pass(result.as_ref().err(), began.elapsed());
    let action = result?;
    context.memos.note_success(&stored.identity());
    Ok(action)
}

/// Each cluster backs off by itself, from a fifth of a second to a minute.
pub fn retry(stored: Arc<Stored>, error: &Error, context: Arc<Context>) -> Action {
    let id = stored.identity();
    if !matches!(error, Error::Stale) {
        tracing::warn!(cluster = id.name, namespace = id.namespace, "{error}");
    }
    let failures = context.memos.with(&id, |memo| {
        memo.failures += 1;
        memo.failures
    });
    let pause = plan::backoff(failures, SignedDuration::from_millis(200), SignedDuration::from_secs(50));
    Action::requeue(pause.unsigned_abs().mul_f64(1.0 + plan::spread(&id.uid) / 5.0))
}

async fn pass(stored: &Stored, context: &Context, mut turn: Turn) -> Result<Action, Error> {
    let id = stored.identity();
    let deleting = stored.metadata.deletion_timestamp.is_some();
    match (stored.finalizers().iter().any(|name| name == FINALIZER), deleting) {
        (false, true) => return Ok(Action::await_change()),
        (false, false) => return set_finalizer(stored, context, true).await,
        (true, _) => {}
    }
    let (mut plan, mut failures) = match decide(stored, context, &mut turn, now()).await {
        Ok(plan) => (plan, Vec::new()),
        Err(error) => (
            Plan::unchanged(stored, now()),
            vec![(Group::Pods, Error::about("cannot read what the spec names")(error))],
        ),
    };
    context.children.job_queue().update(stored, &plan.queued_jobs);
    let recorded = if plan.records_first { Some(write_status(stored, context, &plan).await?) } else { None };
    failures.extend(execute(plan.chains(), &id, context).await);
    if failures.iter().any(|(_, error)| matches!(error, Error::Stale)) {
        return Err(Error::Stale);
    }
    // In reverse, so that the first failure has the last word.
    for (group, error) in failures.iter().rev() {
        plan.refused(*group, finding(error));
    }
    if deleting && failures.iter().any(|(_, error)| error.is_namespace_ending()) {
        plan.give_up("the namespace is being deleted");
    }
    if plan.release {
        publish(stored, context, &plan).await;
        return set_finalizer(stored, context, false).await;
    }
    let latest = recorded.as_ref().unwrap_or(stored);
    if plan.status != latest.status {
        write_status(latest, context, &plan).await?;
    }
    if let Some((_, error)) = failures.into_iter().next() {
        // A failure backs off for up to a minute, which must not slow a hold or the autoscaler.
        let is_due_soon = plan.wake.is_some_and(|wake| wake <= now() + plan::POLL);
        if !is_due_soon {
            return Err(error);
        }
    }
    let pause = |wake: Timestamp| Duration::try_from(wake.duration_since(Timestamp::now())).unwrap_or_default();
    Ok(plan.wake.map_or(Action::await_change(), |wake| {
        Action::requeue(pause(wake).clamp(Duration::from_millis(200), Duration::from_hours(24)))
    }))
}

/// Status holds whole seconds.
fn now() -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second()).expect("it is a valid time")
}

fn finding(error: &Error) -> Finding {
    match error {
        Error::NameTaken(..) => Reason::NameTaken.with(error),
        _ if error.code() == Some(422) => Reason::InvalidSpec.with(format!("{error}; correct it in the spec")),
        _ => Reason::ApiError.with(error),
    }
}

async fn decide(stored: &Stored, context: &Context, turn: &mut Turn, now: Timestamp) -> kube::Result<Plan> {
    let (id, image) = (stored.identity(), &context.operator.settings.image);
    if stored.metadata.deletion_timestamp.is_some() {
        let cluster = &Cluster::salvage(id, &stored.spec);
        let observed = &observe(stored, cluster, None, context, turn, now).await?;
        return Ok(plan::deletion(&Situation { stored, cluster, observed, image, now }));
    }
    if stored.spec["reconcilePaused"] == true {
        return Ok(plan::paused(stored, now));
    }
    if let Some(field) = &stored.too_deep {
        let invalid = Invalid::new(format!("spec.{field}"), "is nested more than 127 levels deep; flatten it");
        return Ok(plan::invalid(stored, &invalid, now));
    }
    let file_system = default_file_system(stored, context).await?;
    let checked = Spec::parse(&stored.spec).and_then(|spec| Cluster::check(id, spec, file_system.as_deref()));
    match checked.and_then(|cluster| Blueprint::new(cluster.as_of(&stored.status))) {
        Err(invalid) => Ok(plan::invalid(stored, &invalid, now)),
        Ok(blueprint) => {
            let observed = &observe(stored, &blueprint.cluster, Some(&blueprint), context, turn, now).await?;
            Ok(plan::plan(&Situation { stored, cluster: &blueprint.cluster, observed, image, now }, &blueprint))
        }
    }
}

fn api(stored: &Stored, context: &Context) -> Result<(Api<Stored>, PatchParams), Error> {
    let params = PatchParams { field_manager: Some(MANAGER.into()), ..Default::default() };
    Ok((Api::namespaced(context.operator.writer()?, &stored.identity().namespace), params))
}

/// Like every write to the cluster, this fails unless the cluster is as the pass saw it.
async fn set_finalizer(stored: &Stored, context: &Context, present: bool) -> Result<Action, Error> {
    let others = stored.finalizers().iter().map(String::as_str).filter(|name| *name != FINALIZER);
    let finalizers: Vec<_> = others.chain(present.then_some(FINALIZER)).collect();
    let patch =
        Patch::Merge(json!({"metadata": {"resourceVersion": stored.resource_version(), "finalizers": finalizers}}));
    let (api, params) = api(stored, context)?;
    let written =
        api.patch(&stored.name_any(), &params, &patch).await.map_err(Error::about("cannot set the finalizer"))?;
    if present {
        context.clusters_seen.reach(&written.metadata).await;
    } else {
        context.lookups.forget(&stored.identity());
        context.memos.forget(&stored.identity());
    }
    Ok(Action::await_change())
}

/// With the Events that tell of it.
async fn write_status(stored: &Stored, context: &Context, plan: &Plan) -> Result<Stored, Error> {
    // An absent field is a null here, which removes it.
    let patch: Value = json!({"metadata": {"resourceVersion": stored.resource_version()}, "status": plan.status});
    let (api, params) = api(stored, context)?;
    let written = api
        .patch_status(&stored.name_any(), &params, &Patch::Merge(patch))
        .await
        .map_err(Error::about("cannot write status"))?;
    context.clusters_seen.reach(&written.metadata).await;
    publish(stored, context, plan).await;
    Ok(written)
}

/// The log gets each one too: no Event can be made in a namespace that is being deleted.
async fn publish(stored: &Stored, context: &Context, plan: &Plan) {
    for notice in plan.notices() {
        let type_ = if notice.warning {
            tracing::warn!(reason = notice.reason, "{}", notice.message);
            EventType::Warning
        } else {
            tracing::info!(reason = notice.reason, "{}", notice.message);
            EventType::Normal
        };
        // The recorder merges Events that have one action, whatever their notes say.
        let action = crate::api::fingerprint(&notice.message);
        let event = Event { type_, reason: notice.reason, note: Some(notice.message), action, secondary: None };
        if context.operator.leadership.is_held()
            && let Err(error) = context.operator.recorder.publish(&event, &stored.object_ref(&())).await
        {
            tracing::debug!(%error, "cannot record an Event");
        }
    }
}
