//! Carrying out a plan's actions.

use std::collections::BTreeMap;

use kube::{
    Api,
    api::{DeleteParams, DynamicObject, ListParams, ObjectMeta, Patch, PatchParams, PostParams, Preconditions},
    core::{PartialObjectMeta, PartialObjectMetaExt},
};
use serde_json::json;

use super::{
    Context, MANAGER, Stored,
    plan::{Action, Group, Guard, name_taken},
    views::{Job, Live, Pod, is_hand_edit},
};
use crate::{
    api::Identity,
    resources::{Kind, Manifest, labels},
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}", name_taken(*.0, .1))]
    NameTaken(Kind, String),
    /// What the plan rested on was out of date. The next pass sees more.
    #[error("the cache was behind")]
    Stale,
    #[error("the operator's pass over this cluster took too long, or panicked; its log says more")]
    Unfinished,
    #[error("{subject}: {}", message(.source))]
    Api { subject: String, source: Box<kube::Error> },
}

fn message(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => status.message.clone(),
        other => other.to_string(),
    }
}

impl Error {
    pub fn about(subject: impl ToString) -> impl FnOnce(kube::Error) -> Self {
        move |source| match source {
            kube::Error::Api(status) if status.code == 409 => Self::Stale,
            source => Self::Api { subject: subject.to_string(), source: source.into() },
        }
    }

    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Api { source, .. } if let kube::Error::Api(status) = &**source => Some(status.code),
            _ => None,
        }
    }

    pub fn is_namespace_ending(&self) -> bool {
        self.code() == Some(403) && self.to_string().contains("because it is being terminated")
    }
}

/// Of an object that has been written, the server is asked to send back no more than this.
type Metadata = PartialObjectMeta<DynamicObject>;

struct Executor<'a> {
    id: &'a Identity,
    context: &'a Context,
}

/// A chain stops at its first failure, since later actions rest on earlier ones. The other chains go on.
pub async fn execute<'a>(
    chains: impl IntoIterator<Item = (Group, &'a [Action])>,
    id: &Identity,
    context: &Context,
) -> Vec<(Group, Error)> {
    let executor = Executor { id, context };
    let (mut written, mut failures) = (Vec::new(), Vec::new());
    for (group, actions) in chains {
        for action in actions {
            match executor.run(action).await {
                Ok(object) => written.extend(object),
                Err(error) => {
                    failures.push((group, error));
                    break;
                }
            }
        }
    }
    for (kind, metadata) in written {
        context.children.reach(kind, &metadata).await;
    }
    failures
}

impl Executor<'_> {
    fn api(&self, kind: Kind) -> Api<Metadata> {
        Api::namespaced_with(self.context.operator.client.clone(), &self.id.namespace, &kind.resource())
    }

    fn whole(&self, kind: Kind) -> Api<DynamicObject> {
        Api::namespaced_with(self.context.operator.client.clone(), &self.id.namespace, &kind.resource())
    }

    async fn run(&self, action: &Action) -> Result<Option<(Kind, ObjectMeta)>, Error> {
        let (kind, name) = match action {
            Action::Require(guard) => return self.require(*guard).await.map(|()| None),
            Action::DryRun(manifest, uid) => return self.apply(manifest, uid.clone(), action).await.map(|_| None),
            Action::Create(manifest) | Action::Apply(manifest, _) => (manifest.kind, manifest.name()),
            Action::Patch(target, _) | Action::Delete(target) => (target.kind, &*target.name),
        };
        self.context.operator.writer()?;
        tracing::info!("{action}");
        let (api, failed) = (self.api(kind), Error::about(format!("cannot {action}")));
        let written = match action {
            Action::Require(_) | Action::DryRun(..) => None,
            Action::Create(manifest) => Some(self.create(manifest, failed).await?),
            Action::Apply(manifest, uid) => {
                let applied = self.apply(manifest, uid.clone(), action).await?;
                Some(self.undo_hand_edits(manifest, applied).await.map_err(failed)?)
            }
            Action::Patch(target, patch) => {
                // The object is no longer what was last applied.
                let metadata = json!({"uid": target.uid, "annotations": {labels::APPLIED: null}});
                let patch = Patch::Merge(json!({"metadata": metadata, "spec": patch}));
                Some(
                    api.patch(name, &PatchParams { field_manager: Some(MANAGER.into()), ..Default::default() }, &patch)
                        .await
                        .map_err(failed)?,
                )
            }
            Action::Delete(target) => {
                let only_this = Preconditions { uid: Some(target.uid.clone()), resource_version: None };
                match api.delete(name, &DeleteParams::background().preconditions(only_this)).await.map_err(failed) {
                    Err(error) if error.code() != Some(404) => return Err(error),
                    _ => None,
                }
            }
        };
        self.context.lookups.changed(kind, &self.id.namespace, name);
        Ok(written.map(|object| (kind, object.metadata)))
    }

    /// Applying with force would take over whatever has the name. A UID pins it to ours, and a
    /// version that no object has lets it only create.
    async fn apply(&self, manifest: &Manifest, mut uid: Option<String>, action: &Action) -> Result<Metadata, Error> {
        let (api, params) = (
            self.api(manifest.kind),
            PatchParams { dry_run: matches!(action, Action::DryRun(..)), ..PatchParams::apply(MANAGER).force() },
        );
        loop {
            let mut metadata = manifest.body["metadata"].clone();
            let (field, value) = uid.as_deref().map_or(("resourceVersion", "1"), |uid| ("uid", uid));
            metadata[field] = json!(value);
            let parts = manifest.body.as_object().into_iter().flatten().map(|(name, part)| (&**name, part));
            let body = BTreeMap::from_iter(parts.chain([("metadata", &metadata)]));
            self.context.operator.writer()?;
            match api
                .patch(manifest.name(), &params, &Patch::Apply(body))
                .await
                .map_err(Error::about(format!("cannot {action}")))
            {
                // Either the cache is behind, or the object has lost the labels by which we watch it.
                Err(Error::Stale) if uid.is_none() => {
                    uid = Some(self.uid_if_ours(manifest.kind, manifest.name()).await?.ok_or(Error::Stale)?);
                }
                applied => return applied,
            }
        }
    }

    /// Applying takes back the fields that we set. Those that a person added go only if the whole spec is replaced.
    async fn undo_hand_edits(&self, manifest: &Manifest, applied: Metadata) -> kube::Result<Metadata> {
        let entries = applied.metadata.managed_fields.iter().flatten();
        let (edits, others): (Vec<_>, Vec<_>) = entries.partition(|entry| is_hand_edit(manifest.kind, entry));
        if edits.is_empty() {
            return Ok(applied);
        }
        let operations = json!([
            {"op": "replace", "path": "/metadata/resourceVersion", "value": applied.metadata.resource_version},
            {"op": "replace", "path": "/metadata/managedFields", "value": others},
            {"op": "replace", "path": "/spec", "value": manifest.body["spec"]},
        ]);
        let patch = Patch::<()>::Json(serde_json::from_value(operations).expect("it is a patch"));
        let params = PatchParams { field_manager: Some(MANAGER.into()), ..Default::default() };
        self.api(manifest.kind).patch(manifest.name(), &params, &patch).await
    }

    async fn create(&self, manifest: &Manifest, failed: impl FnOnce(kube::Error) -> Error) -> Result<Metadata, Error> {
        let object = serde_json::from_value(manifest.body.clone()).expect("a manifest is an object");
        let (api, params) =
            (self.api(manifest.kind), PostParams { field_manager: Some(MANAGER.into()), dry_run: false });
        match self.whole(manifest.kind).create(&params, &object).await.map_err(failed) {
            Err(Error::Stale) if manifest.kind == Kind::ConfigMap => {
                let uid = self.uid_if_ours(manifest.kind, manifest.name()).await?.ok_or(Error::Stale)?;
                let labels =
                    Patch::Merge(json!({"metadata": {"uid": uid, "labels": manifest.body["metadata"]["labels"]}}));
                api.patch(manifest.name(), &PatchParams::default(), &labels)
                    .await
                    .map_err(Error::about("cannot label a ConfigMap"))
            }
            created => created.map(|created| created.metadata.into_response_partial()),
        }
    }

    /// `None` if the name is free.
    async fn uid_if_ours(&self, kind: Kind, name: &str) -> Result<Option<String>, Error> {
        let found = self
            .api(kind)
            .get_metadata_opt(name)
            .await
            .map_err(Error::about(format!("cannot read {kind:?} {name}")))?;
        match found.map(|found| Live { kind, body: json!({"metadata": found.metadata}) }) {
            Some(live) if !live.is_owned_by(&self.id.uid) => Err(Error::NameTaken(kind, name.into())),
            ours => Ok(ours.map(|live| live.uid().into())),
        }
    }

    async fn uncached(&self, kind: Kind) -> Result<Vec<Live>, Error> {
        let ours = ListParams::default().labels(&format!("{}={}", labels::CLUSTER_UID, self.id.uid));
        let objects = self.whole(kind).list(&ours).await.map_err(Error::about(format!("cannot list each {kind:?}")))?;
        Ok(objects
            .into_iter()
            .map(|object| Live { kind, body: json!(object) })
            .filter(|it| !it.is_of_gateway())
            .collect())
    }

    async fn require(&self, guard: Guard) -> Result<(), Error> {
        // In this order, so that what has gone from one list shows in the next.
        let owners = self.uncached(if guard == Guard::EngineGone { Kind::Deployment } else { Kind::Job }).await?;
        let pods: Vec<_> = self.uncached(Kind::Pod).await?.iter().map(|pod| Pod::of(pod, "")).collect();
        let holds = match guard {
            Guard::EngineGone => {
                let api = Api::<Stored>::namespaced(self.context.operator.client.clone(), &self.id.namespace);
                let cluster = api.get(&self.id.name).await.map_err(Error::about("cannot read the cluster"))?;
                let is_suspended = cluster.status.idle.as_ref().is_some_and(|idle| idle.suspended);
                let at_rest =
                    cluster.spec["stopped"] == true || is_suspended || cluster.metadata.deletion_timestamp.is_some();
                cluster.identity() == *self.id
                    && at_rest
                    && Guard::is_engine_gone(&owners, &pods, jiff::Timestamp::now())
            }
            Guard::NoUnattendedSweep => {
                let jobs: Vec<_> = owners.into_iter().map(|job| Job::of(job, &pods)).collect();
                Guard::is_free_of_unattended_sweeps(&jobs, &pods)
            }
        };
        if holds { Ok(()) } else { Err(Error::Stale) }
    }
}
