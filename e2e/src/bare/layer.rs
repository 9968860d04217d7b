//! The operator in this process, behind a layer on its Kubernetes client that makes things go wrong.

use std::{
    sync::{Arc, Mutex},
    thread::JoinHandle,
};

use axum::body::{Body, Bytes};
use futures::{StreamExt, stream};
use http::{Method, Request, Response};
use http_body_util::BodyExt;
use querycluster::controller::{self, Settings};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::json;
use tokio::sync::Notify;

use super::{Bare, REPLICAS, connect};
use crate::{Result, pause};

#[derive(Clone, Copy, Debug)]
pub enum Trouble {
    None,
    /// The operator dies once: before the write with this number is sent, or after it has been made.
    Crash {
        write: usize,
        after: bool,
    },
    /// No write to a Deployment is ever answered.
    Hang,
    /// Watches lag and break, and requests fail before or after they take effect.
    Noise {
        seed: u64,
    },
}

struct Layer {
    trouble: Trouble,
    /// The generator, the count of writes, and the count of faults.
    state: Mutex<(StdRng, usize, usize)>,
    crash: Notify,
    stop: Notify,
}

/// Starts the operator again whenever it crashes, with nothing in memory.
pub struct Supervisor {
    layer: Arc<Layer>,
    thread: Option<JoinHandle<()>>,
}

impl Supervisor {
    pub fn start(bare: &Bare, namespace: &str, trouble: Trouble) -> Self {
        let seed = if let Trouble::Noise { seed } = trouble { seed } else { 0 };
        let state = Mutex::new((StdRng::seed_from_u64(seed), 0, 0));
        let layer = Arc::new(Layer { trouble, state, crash: Notify::new(), stop: Notify::new() });
        let settings = Settings {
            image: "operator".into(),
            max_jobs: 9,
            max_upgrades: 9,
            concurrency: 4,
            namespaces: vec![namespace.into()],
            ..Settings::default()
        };
        let (own, kubeconfig) = (layer.clone(), bare.kubeconfig(REPLICAS[0]));
        let supervise = move || {
            // Dropping its runtime ends every task where it stands.
            let runtime =
                || tokio::runtime::Builder::new_current_thread().enable_all().build().expect("there are threads");
            while runtime().block_on(own.clone().live(&kubeconfig, settings.clone())).expect("the operator runs") {}
        };
        Self { layer, thread: Some(std::thread::spawn(supervise)) }
    }

    pub fn faults(&self) -> usize {
        self.layer.state.lock().expect("no holder panics").2
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.layer.stop.notify_one();
        self.thread.take().map(JoinHandle::join);
    }
}

impl Layer {
    /// Tells whether the operator crashed.
    async fn live(self: Arc<Self>, kubeconfig: &str, settings: Settings) -> Result<bool> {
        let (inner, layer) = (connect(kubeconfig).await?, self.clone());
        let client =
            kube::Client::new(tower::service_fn(move |request| layer.clone().pass(inner.clone(), request)), "default");
        tokio::select! {
            ended = controller::run(client, settings, self.stop.notified()) => ended.map(|()| false),
            () = self.crash.notified() => Ok(true),
        }
    }

    /// Under noise, true this often. Also gives a number below one.
    fn roll(&self, chance: f64) -> Option<f64> {
        let (random, _, faults) = &mut *self.state.lock().expect("no holder panics");
        let happens = matches!(self.trouble, Trouble::Noise { .. }) && random.random_bool(chance);
        *faults += usize::from(happens);
        happens.then(|| random.random())
    }

    /// Whether the crash comes with this write, and if so, whether after it.
    fn count_write(&self) -> Option<bool> {
        let (_, writes, faults) = &mut *self.state.lock().expect("no holder panics");
        *writes += 1;
        let Trouble::Crash { write, after } = self.trouble else { return None };
        *faults += usize::from(*writes == write);
        (*writes == write).then_some(after)
    }

    async fn pass(
        self: Arc<Self>,
        inner: kube::Client,
        request: Request<kube::client::Body>,
    ) -> kube::Result<Response<Body>> {
        let (is_write, is_watch) = (request.method() != Method::GET, request.uri().to_string().contains("watch=true"));
        if let Some(after) = is_write.then(|| self.count_write()).flatten() {
            if after {
                inner.send(request).await?;
            }
            self.crash.notify_one();
            return std::future::pending().await;
        }
        if is_write && matches!(self.trouble, Trouble::Hang) && request.uri().path().contains("/deployments/") {
            return std::future::pending().await;
        }
        if let Some(which) = self.roll(if is_write { 0.2 } else { 0.05 }) {
            let code = [429, 500, 409, 504][(which * if is_write { 4.0 } else { 2.0 }) as usize];
            // A timeout says nothing of whether the write was made.
            if code == 504 {
                inner.send(request).await?;
            }
            return Ok(Response::builder()
                .status(code)
                .body(failure(code).to_string().into())
                .expect("the code is valid"));
        }
        let (head, body) = inner.send(request).await?.into_parts();
        if !is_watch {
            return Ok(Response::from_parts(head, Body::new(body)));
        }
        let events = stream::unfold(Some((self, body.into_data_stream())), async |state| {
            let (layer, mut events) = state?;
            let event = events.next().await?;
            // The event is lost, as it is when history has been compacted.
            if layer.roll(0.03).is_some() {
                let gone = json!({"type": "ERROR", "object": failure(410)});
                return Some((Ok(Bytes::from(format!("{gone}\n"))), None));
            }
            pause(layer.roll(0.3).unwrap_or(0.0).powi(3) * 3.0).await;
            Some((event, Some((layer, events))))
        });
        Ok(Response::from_parts(head, Body::from_stream(events)))
    }
}

fn failure(code: u16) -> serde_json::Value {
    json!({"kind": "Status", "apiVersion": "v1", "status": "Failure", "message": "injected", "reason": "Injected", "code": code})
}
