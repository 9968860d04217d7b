//! The reconcilers, and the only writer of a cluster's children and status.
//!
//! A pass is a straight line ([`reconcile`]): observe, check, [`plan`], execute, write status. Pods,
//! access, storage and the cleaner are parts of one plan, so they never race over a cluster.

mod children;
mod endpoints;
mod execute;
mod lease;
mod lookups;
mod memo;
mod metrics;
mod observe;
pub mod plan;
mod reconcile;
mod stored;
mod turns;
mod views;

use std::{sync::Arc, time::Duration};

use futures::{
    StreamExt, TryStreamExt,
    channel::mpsc,
    future::{self, join_all},
};
use kube::{
    Api, Client, Resource,
    runtime::{
        Controller, WatchStreamExt, controller,
        events::Recorder,
        reflector::{self, ObjectRef, Store, store::Writer},
        watcher,
    },
};
pub use stored::Stored;
use tokio::sync::Semaphore;

use crate::engine::http;

/// The name under which the operator owns fields, and signs Events.
const MANAGER: &str = "querycluster";
const FINALIZER: &str = "querycluster.dev/spool";
/// Small pages keep a listing's peak of memory low.
const PAGE: u32 = 100;
/// A leader whose first listings take longer gives way to another.
const LIST_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Default)]
pub struct Settings {
    /// The image of the Jobs.
    pub image: String,
    /// How many provisioning Jobs may run at once, and how many sweeps; in each namespace, if they are named.
    pub max_jobs: usize,
    /// How many clusters may roll at once because the operator was upgraded.
    pub max_upgrades: usize,
    /// How many clusters may be reconciled at once, which bounds the load on the API server.
    pub concurrency: usize,
    pub listen: Option<std::net::SocketAddr>,
    /// Empty for all.
    pub namespaces: Vec<String>,
    /// The name of a Lease in the client's namespace, and this replica's own.
    pub lease: Option<(String, String)>,
}

type Triggers = mpsc::UnboundedSender<ObjectRef<Stored>>;

/// What all namespaces share.
struct Operator {
    client: Client,
    settings: Settings,
    stores: Vec<Store<Stored>>,
    leadership: lease::Leadership,
    metrics: metrics::Metrics,
    turns: Arc<Semaphore>,
    upgrades: turns::Upgrades,
    engine: http::Client,
    recorder: Recorder,
}

/// What a pass works with: the caches of one namespace, or of all.
struct Context {
    operator: Arc<Operator>,
    clusters: Store<Stored>,
    clusters_seen: children::Progress,
    children: children::Children,
    lookups: lookups::Lookups,
    memos: memo::Memos,
}

/// One namespace, or all.
#[derive(Clone)]
struct Scope {
    client: Client,
    namespace: Option<String>,
}

impl Scope {
    fn api<K: Resource>(&self, kind: &K::DynamicType, within: fn(Client, &str, &K::DynamicType) -> Api<K>) -> Api<K> {
        match &self.namespace {
            Some(namespace) => within(self.client.clone(), namespace, kind),
            None => Api::all_with(self.client.clone(), kind),
        }
    }
}

impl Operator {
    fn clusters(&self) -> impl Iterator<Item = Arc<Stored>> {
        self.stores.iter().flat_map(Store::state)
    }

    /// The client for a write, which only the leader may make.
    fn writer(&self) -> Result<Client, execute::Error> {
        self.leadership.is_held().then(|| self.client.clone()).ok_or(execute::Error::Stale)
    }
}

/// Runs until `shutdown`, or until the lead is lost. A pass may be cut short anywhere.
pub async fn run(client: Client, settings: Settings, shutdown: impl Future<Output = ()>) -> anyhow::Result<()> {
    let mut namespaces: Vec<_> = settings.namespaces.iter().cloned().map(Some).collect();
    namespaces.sort();
    namespaces.dedup();
    namespaces.extend(namespaces.is_empty().then_some(None));
    let (stores, writers): (Vec<_>, Vec<_>) = namespaces.iter().map(|_| reflector::store()).unzip();
    let operator = Arc::new(Operator {
        stores,
        leadership: lease::Leadership::new(&client, settings.lease.clone()),
        metrics: metrics::Metrics::default(),
        turns: Arc::new(Semaphore::new(settings.concurrency)),
        upgrades: turns::Upgrades::default(),
        engine: http::Client::new(Duration::from_secs(2), None)?,
        recorder: Recorder::new(client.clone(), MANAGER.into()),
        client,
        settings,
    });
    if let Some(address) = operator.settings.listen {
        endpoints::serve(address, operator.clone()).await?;
    }
    let lead = async {
        operator.leadership.acquire().await;
        let scopes = namespaces.into_iter().map(|namespace| Scope { client: operator.client.clone(), namespace });
        let watches = join_all(scopes.zip(writers).map(|(scope, writer)| watch(operator.clone(), scope, writer)));
        let listed = tokio::time::timeout(LIST_LIMIT, join_all(operator.stores.iter().map(Store::wait_until_ready)));
        tokio::select! {
            Err(_) = listed => anyhow::anyhow!(
                "could not list what it watches within {LIST_LIMIT:?}; the warnings above say whether a right or the CRD is missing"
            ),
            _ = watches => anyhow::anyhow!("the watch on QueryClusters has ended"),
            () = operator.leadership.keep() => anyhow::anyhow!("lost the Lease, so another replica may lead"),
        }
    };
    let outcome = tokio::select! {
        error = lead => Err(error),
        () = shutdown => Ok(()),
    };
    operator.leadership.release().await;
    outcome
}

async fn watch(operator: Arc<Operator>, scope: Scope, writer: Writer<Stored>) {
    let (triggers, triggered) = mpsc::unbounded();
    let (children, lookups) =
        tokio::join!(children::Children::watch(&scope, &triggers), lookups::Lookups::watch(&scope, &triggers));
    let (clusters, clusters_seen) = (writer.as_reader(), children::Progress::default());
    let (seen, listed) = (clusters_seen.clone(), clusters.clone());
    let changes = watcher(
        scope.api(&(), |client, namespace, ()| Api::<Stored>::namespaced(client, namespace)),
        watcher::Config::default().page_size(PAGE),
    )
    .default_backoff()
    .modify(Stored::trim)
    .reflect(writer)
    .try_filter_map(move |event| {
        let changed = match event {
            watcher::Event::Apply(cluster) => Some(cluster),
            // The cache takes in a listing only at its end. An earlier pass would miss what changed while the watch was down.
            watcher::Event::InitDone => {
                for cluster in listed.state() {
                    seen.advance(&cluster.metadata);
                    let _ = triggers.unbounded_send(ObjectRef::from_obj(&*cluster));
                }
                None
            }
            _ => None,
        };
        future::ok(changed.inspect(|cluster| seen.advance(&cluster.metadata)))
    });
    // Room for passes that wait for a coordinator. With no bound, the runtime would poll thousands at every step.
    let under_way = u16::try_from(operator.settings.concurrency + 128).unwrap_or(u16::MAX);
    let controller = Controller::for_stream(changes, clusters.clone())
        .reconcile_on(triggered)
        // A rollout changes several children at once, and one pass serves them all.
        .with_config(controller::Config::default().concurrency(under_way).debounce(Duration::from_millis(10)));
    let context = Context { operator, clusters, clusters_seen, children, lookups, memos: memo::Memos::default() };
    tracing::info!(namespace = scope.namespace, "watching for QueryClusters");
    let passes = controller.run(reconcile::reconcile, reconcile::retry, Arc::new(context));
    passes
        .for_each(async |pass| {
            if let Err(controller::Error::QueueError(error)) = pass {
                tracing::warn!(%error, "cannot watch QueryClusters; is the CRD installed?");
            }
        })
        .await;
}
