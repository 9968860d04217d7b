//! A cache of the objects that carry our label, by cluster.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{Arc, RwLock},
    time::Duration,
};

use futures::{StreamExt, future::join_all};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::{
    Api, ResourceExt,
    api::DynamicObject,
    runtime::{WatchStreamExt, reflector::ObjectRef, watcher, watcher::Event},
};
use tokio::sync::{oneshot, watch};

use super::{PAGE, Scope, Triggers, turns::JobQueue, views::Live};
use crate::{
    api::Identity,
    resources::{Kind, labels},
};

const KINDS: [Kind; 13] = [
    Kind::ConfigMap,
    Kind::Deployment,
    Kind::HTTPRoute,
    Kind::Ingress,
    Kind::Job,
    Kind::NetworkPolicy,
    Kind::Pod,
    Kind::PodDisruptionBudget,
    Kind::Role,
    Kind::RoleBinding,
    Kind::Service,
    Kind::ServiceAccount,
    Kind::ServiceMonitor,
];
/// How often to look for a CRD that is not installed.
const CRD_POLL: Duration = Duration::from_secs(15);

/// The latest resource version that a watch has delivered.
#[derive(Clone, Default)]
pub struct Progress(watch::Sender<u64>);

fn version(metadata: &ObjectMeta) -> u64 {
    metadata.resource_version.as_ref().and_then(|version| version.parse().ok()).unwrap_or(0)
}

impl Progress {
    pub fn advance(&self, metadata: &ObjectMeta) {
        self.0.send_modify(|seen| *seen = version(metadata).max(*seen));
    }

    /// Waits for a write of ours to reach the cache, which saves the next pass from repeating it.
    /// Nothing unsafe rests on this, so it gives up soon.
    pub async fn reach(&self, written: &ObjectMeta) {
        let mut seen = self.0.subscribe();
        let _ = tokio::time::timeout(Duration::from_secs(2), seen.wait_for(|seen| *seen >= version(written))).await;
    }
}

/// Namespace and name.
type Key = (String, String);

#[derive(Default)]
struct Objects {
    /// As JSON text, which takes a tenth of the memory of a tree.
    by_cluster: BTreeMap<Key, BTreeMap<String, Box<str>>>,
    /// Unfinished Jobs: their component, when they were made, and whether a pod runs.
    unfinished: HashMap<Key, (String, Timestamp, bool)>,
    /// Whether the kind's CRD is not installed.
    unserved: bool,
}

#[derive(Clone, Default)]
struct Cache {
    objects: Arc<RwLock<Objects>>,
    progress: Progress,
    /// Only the cache of Jobs has anyone in it.
    queue: JobQueue,
}

pub struct Children(BTreeMap<Kind, Cache>);

impl Children {
    /// Returns once every kind has been listed.
    pub async fn watch(scope: &Scope, triggers: &Triggers) -> Self {
        let caches = BTreeMap::from(KINDS.map(|kind| (kind, Cache::default())));
        let start = |(kind, cache): (&Kind, &Cache)| {
            let (listed, ready) = oneshot::channel();
            tokio::spawn(cache.clone().follow(*kind, scope.clone(), triggers.clone(), listed));
            ready
        };
        join_all(caches.iter().map(start)).await;
        Self(caches)
    }

    /// Those with this cluster's UID in their labels.
    pub fn of(&self, id: &Identity) -> Vec<Live> {
        let key = (id.namespace.clone(), id.name.clone());
        let mut found = Vec::new();
        for (kind, cache) in &self.0 {
            let objects = cache.objects.read().expect("no writer panics");
            let bodies = objects
                .by_cluster
                .get(&key)
                .into_iter()
                .flatten()
                .filter_map(|(_, json)| serde_json::from_str(json).ok());
            found.extend(
                bodies.map(|body| Live { kind: *kind, body }).filter(|live| live.label(labels::CLUSTER_UID) == id.uid),
            );
        }
        found
    }

    pub fn unserved(&self) -> Vec<Kind> {
        let unserved = self.0.iter().filter(|(_, cache)| cache.objects.read().expect("no writer panics").unserved);
        unserved.map(|(kind, _)| *kind).collect()
    }

    /// Jobs that cannot start soon stop counting, so that one tenant's do not hold up another's.
    pub fn running_jobs(&self, component: &str, now: Timestamp) -> usize {
        let objects = self.0[&Kind::Job].objects.read().expect("no writer panics");
        let counts =
            |created: Timestamp, runs: bool| runs || now.duration_since(created) < SignedDuration::from_mins(1);
        objects.unfinished.values().filter(|(of, created, runs)| of == component && counts(*created, *runs)).count()
    }

    /// Each Job that ends gives a pass to one cluster in it.
    pub fn job_queue(&self) -> &JobQueue {
        &self.0[&Kind::Job].queue
    }

    pub async fn reach(&self, kind: Kind, written: &ObjectMeta) {
        if let Some(cache) = self.0.get(&kind) {
            cache.progress.reach(written).await;
        }
    }
}

impl Cache {
    async fn follow(self, kind: Kind, scope: Scope, triggers: Triggers, listed: oneshot::Sender<()>) {
        let mut listed = Some(listed);
        loop {
            self.follow_while_served(kind, &scope, &triggers, &mut listed).await;
            *self.objects.write().expect("no writer panics") = Objects { unserved: true, ..Objects::default() };
            listed.take().map(|listed| listed.send(()));
            tokio::time::sleep(CRD_POLL).await;
        }
    }

    async fn follow_while_served(
        &self,
        kind: Kind,
        scope: &Scope,
        triggers: &Triggers,
        listed: &mut Option<oneshot::Sender<()>>,
    ) {
        let (key, value) = labels::MANAGED_BY;
        let config = watcher::Config::default().labels(&format!("{key}={value}")).page_size(PAGE);
        let api = scope.api(&kind.resource(), Api::<DynamicObject>::namespaced_with);
        let (mut events, mut relisted) = (watcher(api, config).default_backoff().boxed(), Objects::default());
        while let Some(event) = events.next().await {
            let mut objects = self.objects.write().expect("no writer panics");
            let job = match &event {
                Ok(Event::Apply(object) | Event::Delete(object)) if kind == Kind::Job => object
                    .labels()
                    .get(labels::COMPONENT)
                    .map(|component| (component.clone(), objects.unfinished.len())),
                _ => None,
            };
            let touched: HashSet<Key> = match event {
                Err(watcher::Error::InitialListFailed(error) | watcher::Error::WatchStartFailed(error))
                    if kind.is_optional() && matches!(&error, kube::Error::Api(status) if status.code == 404) =>
                {
                    return;
                }
                Err(error) => {
                    tracing::warn!(?kind, %error, "cannot watch");
                    continue;
                }
                Ok(Event::Init) => {
                    relisted = Objects::default();
                    continue;
                }
                Ok(Event::InitApply(object)) => {
                    relisted.insert(kind, object);
                    continue;
                }
                Ok(Event::InitDone) => {
                    let before = std::mem::replace(&mut *objects, std::mem::take(&mut relisted));
                    // After the first listing, every cluster is about to have a pass anyway.
                    if let Some(listed) = listed.take() {
                        let _ = listed.send(());
                        continue;
                    }
                    before.by_cluster.into_keys().chain(objects.by_cluster.keys().cloned()).collect()
                }
                Ok(Event::Apply(object)) => {
                    self.progress.advance(&object.metadata);
                    objects.put(kind, object).collect()
                }
                Ok(Event::Delete(object)) => objects.remove(&object).into_iter().collect(),
            };
            let ended = job.filter(|(_, before)| objects.unfinished.len() < *before);
            let touched = touched.into_iter().map(|(namespace, name)| ObjectRef::new(&name).within(&namespace));
            for cluster in touched.chain(ended.and_then(|(component, _)| self.queue.next(&component))) {
                let _ = triggers.unbounded_send(cluster);
            }
        }
    }
}

fn cluster_of(object: &DynamicObject) -> Key {
    (object.namespace().unwrap_or_default(), object.labels().get(labels::INSTANCE).cloned().unwrap_or_default())
}

impl Objects {
    /// Gives the cluster that the object had, and the one that it has.
    fn put(&mut self, kind: Kind, object: DynamicObject) -> impl Iterator<Item = Key> + use<> {
        self.remove(&object).into_iter().chain([self.insert(kind, object)])
    }

    fn insert(&mut self, kind: Kind, object: DynamicObject) -> Key {
        let cluster = cluster_of(&object);
        let (name, live) = (object.name_any(), Live::distil(kind, object));
        if kind == Kind::Job && live.job_ending().is_none() {
            let runs = live.body["status"]["ready"].as_i64() > Some(0);
            self.unfinished.insert(
                (cluster.0.clone(), name.clone()),
                (live.label(labels::COMPONENT).into(), live.created(), runs),
            );
        }
        self.by_cluster.entry(cluster.clone()).or_default().insert(name, live.body.to_string().into());
        cluster
    }

    /// Gives the cluster that it had. A person may have changed the label that says so.
    fn remove(&mut self, object: &DynamicObject) -> Option<Key> {
        let (namespace, name) = (object.namespace().unwrap_or_default(), object.name_any());
        let clusters = self.by_cluster.range_mut((namespace.clone(), String::new())..);
        let mut clusters = clusters.take_while(|((of, _), _)| *of == namespace);
        let cluster = clusters.find_map(|(cluster, siblings)| siblings.remove(&name).map(|_| cluster.clone()))?;
        if self.by_cluster[&cluster].is_empty() {
            self.by_cluster.remove(&cluster);
        }
        self.unfinished.remove(&(namespace, name));
        Some(cluster)
    }
}
