//! Workers announce themselves here, so that a coordinator and its successor can both find them.

use std::{
    collections::BTreeSet,
    num::NonZero,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use axum::{
    body::Bytes,
    extract::{Path, State},
    http::{Method, StatusCode},
    response::{IntoResponse, Response},
};
use futures::{StreamExt, stream, stream::FuturesUnordered};
use lru::LruCache;

use super::{
    Gateway, Shared,
    caller::{Caller, INTERNAL_TOKEN, text},
    coordinator::Coordinator,
    lock,
    upstream::Call,
};
use crate::{
    api::pattern,
    engine::{http, trino},
};

/// As long as a coordinator itself remembers an announcement.
const FRESH: Duration = Duration::from_secs(30);
const PATIENCE: Duration = Duration::from_secs(3);
const AT_ONCE: usize = 16;
const WORKERS: NonZero<usize> = NonZero::new(10_000).unwrap();

/// A generation, and what tells one worker from another: a target, or from release 477 a body.
type Key = (String, String, Bytes);

/// Each worker's last announcement. Only one that a coordinator has accepted gets a place.
pub struct Announcements(Mutex<LruCache<Key, (Instant, Call)>>);

impl Default for Announcements {
    fn default() -> Self {
        Self(Mutex::new(LruCache::sparse(WORKERS)))
    }
}

pub fn is_announcement(path: &str) -> bool {
    pattern!(r"^/v1/(announce|announcement/[\w-]+|service(/[\w-]+)*/?)$").is_match(path)
}

pub async fn relay(
    State(gateway): Shared,
    Path((generation, path)): Path<(String, String)>,
    caller: Caller,
) -> Response {
    let target = format!("/{path}");
    if !is_announcement(&target) {
        return StatusCode::NOT_FOUND.into_response();
    }
    to_generation(gateway, generation, Call { target, ..Call::of(&caller, PATIENCE) }).await
}

/// Gives the first success. The worker's own token goes along, and the coordinator checks it.
pub async fn to_generation(gateway: Arc<Gateway>, generation: String, call: Call) -> Response {
    let coordinators = gateway.directory.coordinators().into_iter();
    let send = |to: Arc<Coordinator>| {
        let (gateway, call) = (gateway.clone(), call.clone());
        tokio::spawn(async move { gateway.upstream.send(to.address, false, call).await })
    };
    let mut replies: FuturesUnordered<_> =
        coordinators.filter(|it| it.state().member.generation == generation).map(send).collect();
    let mut response = (StatusCode::SERVICE_UNAVAILABLE, "no coordinator answers\n").into_response();
    while !response.status().is_success()
        && let Some(reply) = replies.next().await
    {
        response = reply.ok().and_then(Result::ok).unwrap_or(response);
    }

    let body = if call.target == "/v1/announce" { call.body.clone() } else { Bytes::new() };
    let (key, mut all) = ((generation, call.target.clone(), body), lock(&gateway.announcements.0));
    match call.method {
        Method::POST | Method::PUT if response.status().is_success() => drop(all.put(key, (Instant::now(), call))),
        // While no coordinator answers, this shows only that the worker is still there.
        Method::POST | Method::PUT => all.get_mut(&key).into_iter().for_each(|(time, _)| *time = Instant::now()),
        Method::DELETE if response.status().is_success() => drop(all.pop(&key)),
        _ => {}
    }
    response
}

pub async fn replay(gateway: &Gateway, to: &Coordinator) {
    let generation = to.state().member.generation.clone();
    let calls: Vec<_> = lock(&gateway.announcements.0)
        .iter()
        .filter(|((of, ..), (time, _))| *of == generation && time.elapsed() < FRESH)
        .map(|(_, (_, call))| call.clone())
        .collect();
    let send = |call| async { drop(gateway.upstream.send(to.address, false, call).await) };
    stream::iter(calls).for_each_concurrent(AT_ONCE, send).await;
}

/// Aborts the tasks of a coordinator process that has gone. Trino would let them run for two more minutes.
pub async fn free_workers(gateway: Arc<Gateway>, suffixes: BTreeSet<String>) -> Option<()> {
    let token = text(&lock(&gateway.announcements.0).peek_mru()?.1.1.headers, INTERNAL_TOKEN)?.to_owned();
    let (client, topology) = (http::Client::new(Duration::from_secs(10), None).ok()?, gateway.directory.topology());
    let free = |address| {
        let (client, token, suffixes) = (&client, &token, &suffixes);
        async move {
            match trino::abort_tasks(client, address, token, suffixes).await {
                Ok(0) => {}
                Ok(tasks) => tracing::info!(%address, tasks, "aborted the tasks of a coordinator that has gone"),
                Err(error) => tracing::info!(%error, "cannot abort the tasks of a coordinator that has gone"),
            }
        }
    };
    let addresses: Vec<_> = topology.workers.iter().map(|worker| worker.address).collect();
    stream::iter(addresses).for_each_concurrent(AT_ONCE, free).await;
    Some(())
}
