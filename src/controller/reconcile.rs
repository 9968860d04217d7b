//! One pass over one cluster.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;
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
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{
    Context, FINALIZER, MANAGER, Stored,
    execute::{Error, execute},
    observe::{default_file_system, observe},
    plan::{self, Plan, Situation},
};
use crate::{
    api::{Cluster, Identity, Spec, status::Reason},
    engine::Load,
    resources::Blueprint,
};

/// A pass that takes longer is stuck on a request, and gives up its place.
const PASS_LIMIT: Duration = Duration::from_secs(120);

/// What is kept of a cluster between passes. Losing it costs nothing but a request or a pause.
#[derive(Default)]
pub struct Memo {
    failures: u32,
    /// When the coordinator was last asked, and what it said.
    pub load: Option<(Instant, Option<Load>)>,
    /// The engine's reason for each exit, by container.
    pub crashes: BTreeMap<String, Option<String>>,
}

impl Context {
    pub(super) fn memo<T>(&self, id: &Identity, with: impl FnOnce(&mut Memo) -> T) -> T {
        with(self.memos.lock().expect("no holder panics").entry(id.uid.clone()).or_default())
    }
}

/// One of the few places for a pass that calls the API server.
pub struct Turn(Arc<Semaphore>, Option<OwnedSemaphorePermit>);

impl Turn {
    async fn take(turns: Arc<Semaphore>) -> Self {
        let permit = turns.clone().acquire_owned().await.ok();
        Self(turns, permit)
    }

    /// Lets others pass meanwhile, so that coordinators which hang slow no other cluster.
    pub async fn yield_during<T>(&mut self, wait: impl Future<Output = T>) -> T {
        self.1 = None;
        let result = wait.await;
        *self = Self::take(self.0.clone()).await;
        result
    }
}

pub async fn reconcile(queued: Arc<Stored>, context: Arc<Context>) -> Result<Action, Error> {
    let key = ObjectRef::from_obj(&*queued);
    drop(queued);
    let turn = Turn::take(context.operator.turns.clone()).await;
    // It may have changed during the wait.
    let Some(stored) = context.clusters.get(&key) else { return Ok(Action::await_change()) };
    // On a task of its own, so that a panic over one cluster does not stop the operator for all.
    let (own_stored, own_context, began) = (stored.clone(), context.clone(), Instant::now());
    let task =
        tokio::spawn(tokio::time::timeout(PASS_LIMIT, async move { pass(&own_stored, &own_context, turn).await }));
    let result = task.await.ok().and_then(Result::ok).unwrap_or(Err(Error::Unfinished));
    context.operator.metrics.count_pass(result.as_ref().err(), began.elapsed());
    let action = result?;
    if let Some(memo) = context.memos.lock().expect("no holder panics").get_mut(&stored.identity().uid) {
        memo.failures = 0;
    }
    Ok(action)
}

/// Each cluster backs off by itself, from a fifth of a second to a minute.
pub fn retry(stored: Arc<Stored>, error: &Error, context: Arc<Context>) -> Action {
    let id = stored.identity();
    if !matches!(error, Error::Stale) {
        tracing::warn!(cluster = id.name, namespace = id.namespace, "{error}");
    }
    let failures = context.memo(&id, |memo| {
        memo.failures = (memo.failures + 1).min(9);
        memo.failures
    });
    Action::requeue(Duration::from_millis(100 << failures).mul_f64(1.0 + plan::spread(&id.uid) / 5.0))
}

async fn pass(stored: &Stored, context: &Context, mut turn: Turn) -> Result<Action, Error> {
    let id = stored.identity();
    let deleting = stored.metadata.deletion_timestamp.is_some();
    match (stored.finalizers().iter().any(|name| name == FINALIZER), deleting) {
        (false, true) => return Ok(Action::await_change()),
        (false, false) => return set_finalizer(stored, context, true).await,
        (true, _) => {}
    }
    // Status holds whole seconds.
    let now = Timestamp::from_second(Timestamp::now().as_second()).expect("it is a valid time");
    let (mut plan, mut outcome) = match decide(stored, context, &mut turn, now).await {
        Ok(plan) => (plan, Ok(())),
        Err(error) => (Plan::unchanged(stored, now), Err(Error::about("cannot read what the spec names")(error))),
    };
    outcome = outcome.and(execute(&plan.cluster_actions, &id, context).await);
    let cleaned = execute(&plan.cleaner_actions, &id, context).await;
    if cleaned.is_err() {
        plan.take_back_cleaning();
    }
    outcome = outcome.and(cleaned).and(execute(&plan.claim_growth, &id, context).await);
    match &outcome {
        Ok(()) => {}
        Err(Error::Stale) => return Err(Error::Stale),
        Err(error) if deleting && error.is_namespace_ending() => plan.give_up("the namespace is being deleted"),
        Err(error @ Error::NameTaken(..)) => plan.fail(Reason::NameTaken.with(error)),
        Err(error) if error.code() == Some(422) => {
            plan.fail(Reason::InvalidSpec.with(format!("{error}; correct it in the spec")))
        }
        Err(error) => plan.fail(Reason::ApiError.with(error)),
    }
    if plan.release {
        publish(stored, context, &plan).await;
        return set_finalizer(stored, context, false).await;
    }
    if plan.status != stored.status {
        write_status(stored, context, &plan).await?;
        publish(stored, context, &plan).await;
    }
    outcome?;
    let pause = |wake: Timestamp| Duration::try_from(wake.duration_since(Timestamp::now())).unwrap_or_default();
    Ok(plan.wake.map_or(Action::await_change(), |wake| {
        Action::requeue(pause(wake).clamp(Duration::from_millis(200), Duration::from_hours(24)))
    }))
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
    let file_system = default_file_system(stored, context).await?;
    let checked = Spec::parse(&stored.spec).and_then(|spec| Cluster::check(id, spec, file_system.as_deref()));
    match checked.and_then(Blueprint::new) {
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
        context.memos.lock().expect("no holder panics").remove(&stored.identity().uid);
    }
    Ok(Action::await_change())
}

async fn write_status(stored: &Stored, context: &Context, plan: &Plan) -> Result<(), Error> {
    // An absent field is a null here, which removes it.
    let patch: Value = json!({"metadata": {"resourceVersion": stored.resource_version()}, "status": plan.status});
    let (api, params) = api(stored, context)?;
    let written = api
        .patch_status(&stored.name_any(), &params, &Patch::Merge(patch))
        .await
        .map_err(Error::about("cannot write status"))?;
    context.clusters_seen.reach(&written.metadata).await;
    Ok(())
}

/// The log gets each one too: no Event can be made in a namespace that is being deleted.
async fn publish(stored: &Stored, context: &Context, plan: &Plan) {
    for notice in plan.notices() {
        let (cluster, namespace) = (stored.name_any(), stored.namespace());
        let type_ = if notice.warning {
            tracing::warn!(cluster, namespace, reason = notice.reason, "{}", notice.message);
            EventType::Warning
        } else {
            tracing::info!(cluster, namespace, reason = notice.reason, "{}", notice.message);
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
