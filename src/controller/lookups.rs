//! Secrets, ConfigMaps and claims that specs name.
//!
//! Each is read by name and kept, as digests and not as data, until a watch on metadata shows that
//! it has changed. Objects that no cluster names cost no memory.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::{Arc, Mutex},
};

use aws_lc_rs::digest::{SHA256, digest};
use futures::{StreamExt, future::join_all};
use kube::{
    Api, ResourceExt,
    api::DynamicObject,
    core::{ObjectMeta, PartialObjectMeta},
    runtime::{WatchStreamExt, reflector::ObjectRef, watcher, watcher::Event},
};
use tokio::sync::{OnceCell, oneshot};

use super::{
    PAGE, Scope, Triggers,
    views::{Found, Live},
};
use crate::{
    api::{Hadoop, Identity, default_file_system},
    resources::Kind,
};

/// Kind, namespace and name.
type Key = (Kind, String, String);

#[derive(Default)]
struct Entry {
    /// Dropped whole on a change, so that a read in flight cannot store what is already old.
    found: Arc<OnceCell<Option<Arc<Found>>>>,
    clusters: BTreeSet<String>,
}

#[derive(Clone)]
pub struct Lookups {
    scope: Scope,
    entries: Arc<Mutex<HashMap<Key, Entry>>>,
    triggers: Triggers,
}

impl Lookups {
    /// Returns once every watch has begun.
    pub async fn watch(scope: &Scope, triggers: &Triggers) -> Self {
        let lookups = Self { scope: scope.clone(), entries: Arc::default(), triggers: triggers.clone() };
        let start = |kind| {
            let (listed, ready) = oneshot::channel();
            tokio::spawn(lookups.clone().follow(kind, listed));
            ready
        };
        join_all([Kind::Secret, Kind::ConfigMap, Kind::PersistentVolumeClaim].map(start)).await;
        lookups
    }

    async fn follow(self, kind: Kind, listed: oneshot::Sender<()>) {
        let api = self.scope.api(&kind.resource(), Api::<PartialObjectMeta<DynamicObject>>::namespaced_with);
        let mut events = watcher(api, watcher::Config::default().page_size(PAGE)).default_backoff().boxed();
        let mut listed = Some(listed);
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Apply(object)) if self.holds(kind, &object.metadata) => {}
                Ok(Event::Apply(object) | Event::Delete(object)) => {
                    self.changed(kind, &object.namespace().unwrap_or_default(), &object.name_any())
                }
                // Anything may have happened while the watch was down.
                Ok(Event::InitDone) => {
                    let keys: Vec<_> = self.entries().keys().filter(|key| key.0 == kind).cloned().collect();
                    keys.iter().for_each(|(_, namespace, name)| self.changed(kind, namespace, name));
                    listed.take().map(|listed| listed.send(()));
                }
                Ok(_) => {}
                Err(error) => tracing::warn!(?kind, %error, "cannot watch"),
            }
        }
    }

    fn entries(&self) -> std::sync::MutexGuard<'_, HashMap<Key, Entry>> {
        self.entries.lock().expect("no holder panics")
    }

    /// Whether this very version has been read already.
    fn holds(&self, kind: Kind, object: &ObjectMeta) -> bool {
        let key = (kind, object.namespace.clone().unwrap_or_default(), object.name.clone().unwrap_or_default());
        let found = self.entries().get(&key).and_then(|entry| entry.found.get().cloned().flatten());
        found.is_some_and(|found| {
            found.object.body["metadata"]["resourceVersion"].as_str() == object.resource_version.as_deref()
        })
    }

    pub fn changed(&self, kind: Kind, namespace: &str, name: &str) {
        for cluster in self.entries().remove(&(kind, namespace.into(), name.into())).unwrap_or_default().clusters {
            let _ = self.triggers.unbounded_send(ObjectRef::new(&cluster).within(namespace));
        }
    }

    pub fn forget(&self, id: &Identity) {
        self.entries().retain(|(_, namespace, _), entry| {
            *namespace != id.namespace || !entry.clusters.remove(&id.name) || !entry.clusters.is_empty()
        });
    }

    /// The cluster gets a pass when the object next changes, appears or goes.
    pub async fn get(&self, id: &Identity, kind: Kind, name: &str) -> kube::Result<Option<Arc<Found>>> {
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c)) {
            return Ok(None);
        }
        let found = {
            let mut entries = self.entries();
            let entry = entries.entry((kind, id.namespace.clone(), name.into())).or_default();
            entry.clusters.insert(id.name.clone());
            entry.found.clone()
        };
        let api = Api::<DynamicObject>::namespaced_with(self.scope.client.clone(), &id.namespace, &kind.resource());
        let read = async || Ok::<_, kube::Error>(api.get_opt(name).await?.map(|object| Arc::new(distil(kind, object))));
        found.get_or_try_init(read).await.cloned()
    }
}

fn distil(kind: Kind, mut object: DynamicObject) -> Found {
    let mut digests = BTreeMap::new();
    let default_file_system = object.data["data"][Hadoop::CORE_SITE]
        .as_str()
        .filter(|_| kind == Kind::ConfigMap)
        .and_then(default_file_system);
    for field in ["data", "binaryData"] {
        let values = object.data.as_object_mut().and_then(|fields| fields.remove(field));
        for (key, value) in values.iter().filter_map(|values| values.as_object()).flatten() {
            digests.insert(key.clone(), hex::encode(digest(&SHA256, format!("{key}={value}").as_bytes())));
        }
    }
    // kubectl keeps a copy of the data in an annotation.
    (object.metadata.annotations, object.metadata.managed_fields) = (None, None);
    Found {
        object: Live { kind, body: serde_json::to_value(object).unwrap_or_default() },
        digests,
        default_file_system,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_of_a_secret_is_kept_but_digests() {
        let annotations = serde_json::json!({"kubectl.kubernetes.io/last-applied-configuration": "hunter2"});
        let secret =
            serde_json::json!({"metadata": {"name": "a", "annotations": annotations}, "data": {"key": "hunter2"}});
        let found = distil(Kind::Secret, serde_json::from_value(secret).unwrap());
        assert!(found.digests.contains_key("key") && !format!("{found:?}").contains("hunter2"));
    }
}
