//! The reconcilers, and the only writer to the Kubernetes API.
//!
//! A pass is a straight line ([`reconcile`]): observe, check, [`plan`], execute, write status. The
//! cluster's reconciler and the cleaner's are two halves of the plan. They share one queue, so that
//! they never race over a cluster.

mod children;
mod execute;
mod lookups;
mod observe;
pub mod plan;
mod probes;
mod reconcile;
mod stored;
mod views;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::{StreamExt, channel::mpsc};
use kube::{
    Api, Client,
    runtime::{
        Controller, WatchStreamExt, controller,
        events::Recorder,
        reflector::{self, ObjectRef, Store},
        watcher,
    },
};
use stored::Stored;

use crate::engine::trino;

/// The name under which the operator owns fields, and signs Events.
const MANAGER: &str = "querycluster";
const FINALIZER: &str = "querycluster.dev/spool";

pub struct Settings {
    /// The image of the Jobs.
    pub image: String,
    /// How many provisioning Jobs may run at once, and how many sweeps.
    pub max_jobs: usize,
    /// How many clusters may be reconciled at once, which bounds the load on the API server.
    pub concurrency: u16,
    pub listen: Option<std::net::SocketAddr>,
}

type Triggers = mpsc::UnboundedSender<ObjectRef<Stored>>;

struct Context {
    client: Client,
    settings: Settings,
    clusters: Store<Stored>,
    clusters_seen: children::Progress,
    children: children::Children,
    lookups: lookups::Lookups,
    engine: trino::Client,
    recorder: Recorder,
    memos: Mutex<HashMap<String, reconcile::Memo>>,
}

/// Runs for good.
pub async fn run(client: Client, settings: Settings) -> anyhow::Result<()> {
    let (clusters, writer) = reflector::store();
    if let Some(address) = settings.listen {
        probes::serve(address, clusters.clone()).await?;
    }
    let (triggers, triggered) = mpsc::unbounded();
    let (children, lookups) =
        tokio::join!(children::Children::watch(&client, &triggers), lookups::Lookups::watch(&client, &triggers));
    let clusters_seen = children::Progress::default();
    let seen = clusters_seen.clone();
    let changes = watcher(Api::<Stored>::all(client.clone()), watcher::Config::default())
        .default_backoff()
        .modify(Stored::trim)
        .reflect(writer)
        .applied_objects()
        .inspect(move |cluster| cluster.iter().for_each(|cluster| seen.advance(&cluster.metadata)));
    let controller = Controller::for_stream(changes, clusters.clone())
        .reconcile_on(triggered)
        // A rollout changes several children at once, and one pass serves them all.
        .with_config(
            controller::Config::default().concurrency(settings.concurrency).debounce(Duration::from_millis(10)),
        );
    let context = Context {
        engine: trino::Client::new(Duration::from_secs(2), None)?,
        recorder: Recorder::new(client.clone(), MANAGER.into()),
        memos: Mutex::default(),
        client,
        settings,
        clusters,
        clusters_seen,
        children,
        lookups,
    };
    tracing::info!("watching for QueryClusters");
    let passes = controller.run(reconcile::reconcile, reconcile::retry, Arc::new(context));
    passes
        .for_each(async |pass| {
            if let Err(controller::Error::QueueError(error)) = pass {
                tracing::warn!(%error, "cannot watch QueryClusters; is the CRD installed?");
            }
        })
        .await;
    Ok(())
}
