//! The real sweep and the real Trino client, against a seeded world that moves at every call.
//!
//! Between any two calls, queries start, write and end, coordinators crash and come back beside
//! one another, workers write late, and the store fails. Each delete is checked as it happens.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use async_trait::async_trait;
use axum::{Router, extract::Request, http::StatusCode};
use futures::{StreamExt, stream, stream::BoxStream};
use jiff::{SignedDuration, Timestamp};
use querycluster::{
    engine::{EngineError, ListedQuery, Stopped, Verdict, Witness, environment, http, trino},
    storage::{Backend, Creation, Entry, Error, Kind, Marker, Refusal, Result},
    sweep::{Ownership, Root, Sweep},
};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IteratorRandom};
use serde_json::json;

const UID: &str = "ours";
const SEEDS: u64 = 150;
/// The addresses that pods get. The last is always another cluster's coordinator.
const ADDRESSES: usize = 3;

#[derive(Default)]
struct Coordinator {
    starting: bool,
    running: BTreeSet<String>,
    finished: BTreeSet<String>,
}

struct World {
    random: StdRng,
    /// The store's clock, which is years from this machine's.
    now: Timestamp,
    min_age: SignedDuration,
    calm: bool,
    coordinators: [Option<Coordinator>; ADDRESSES - 1],
    queries: Vec<String>,
    files: BTreeMap<String, Timestamp>,
    foreign: BTreeSet<String>,
    listed: BTreeSet<String>,
    deleted: usize,
    /// The last request to a coordinator.
    asked: String,
}

impl World {
    fn chance(&mut self, probability: f64) -> bool {
        !self.calm && self.random.random_bool(probability)
    }

    fn write(&mut self, query: &str, ending: &str) -> String {
        let key = format!("{:06x}.{query}.external-exchange-1.0/0/{ending}", self.random.random_range(0..1 << 24));
        self.files.insert(key.clone(), self.now);
        key
    }

    fn step(&mut self) {
        while self.chance(0.6) {
            self.now += SignedDuration::from_secs(self.random.random_range(0..20));
            let (address, event) = (self.random.random_range(0..ADDRESSES - 1), self.random.random_range(0..100));
            let any_query = self.queries.iter().choose(&mut self.random).cloned();
            match (event, &mut self.coordinators[address], any_query) {
                (..2, slot, _) => *slot = None,
                (..10, slot @ None, _) => *slot = Some(Coordinator { starting: true, ..Coordinator::default() }),
                // Trino takes no query while it starts, but nothing here may rest on that.
                (..20, Some(coordinator), _) => coordinator.starting = false,
                (..35, Some(coordinator), _) => {
                    let query = format!("20270101_000000_{:05}_abcde", self.queries.len());
                    coordinator.running.insert(query.clone());
                    self.write(&query, "0_0.data");
                    self.queries.push(query);
                }
                (..50, Some(coordinator), _) => coordinator.finished.extend(coordinator.running.pop_first()),
                (..53, Some(coordinator), _) => drop(coordinator.finished.pop_first()),
                (..58, _, Some(query)) => {
                    let key = self.write(&query, "0_0.data.copy");
                    self.foreign.insert(key);
                }
                // Whether the query is alive or not.
                (_, _, Some(query)) => drop(self.write(&query, "committed")),
                _ => {}
            }
        }
    }

    fn answer(&mut self, address: usize, path: &str) -> (StatusCode, String) {
        // Control questions come many times in a row. If the world moved as fast under them, no sweep would end.
        let is_new = std::mem::replace(&mut self.asked, path.into()) != path || self.chance(0.05);
        if is_new {
            self.step();
        }
        let (silent, hides) = (is_new && self.chance(0.01), self.chance(0.1));
        let (owner, coordinator) = match self.coordinators.get(address) {
            Some(Some(coordinator)) if !silent => (UID, coordinator),
            None => ("theirs", &Coordinator::default()),
            _ => return (StatusCode::SERVICE_UNAVAILABLE, String::new()),
        };
        if path == "/v1/query" {
            let shown = coordinator.running.iter().filter(|_| !hides && !coordinator.starting);
            return (StatusCode::OK, shown.map(|id| json!({"queryId": id})).collect::<serde_json::Value>().to_string());
        }
        let Some(id) = path.strip_prefix("/v1/query/") else {
            let info = json!({"environment": environment(owner), "coordinator": true, "starting": coordinator.starting, "nodeVersion": {"version": "484"}});
            return (StatusCode::OK, info.to_string());
        };
        let state = [(&coordinator.running, "RUNNING"), (&coordinator.finished, "FAILED")]
            .into_iter()
            .find(|(ids, _)| ids.contains(id));
        match state.filter(|_| !coordinator.starting) {
            None => (StatusCode::GONE, String::new()),
            Some(_) if hides => (StatusCode::FORBIDDEN, String::new()),
            Some((_, state)) => (StatusCode::OK, json!({"queryId": id, "state": state}).to_string()),
        }
    }

    fn delete(&mut self, key: &str) {
        let mut running = self.coordinators.iter().flatten().flat_map(|coordinator| &coordinator.running);
        assert!(!running.any(|query| key.contains(query)), "deleted {key}, of a live query");
        assert!(!self.foreign.contains(key), "deleted {key}, which is foreign");
        assert!(self.listed.contains(key), "deleted {key}, which was not listed");
        let written = self.files.remove(key).unwrap();
        assert!(self.now.duration_since(written) >= self.min_age, "deleted {key}, which is young");
        self.deleted += 1;
    }
}

#[derive(Clone)]
struct Shared(Arc<Mutex<World>>);

impl Shared {
    fn moved(&self) -> MutexGuard<'_, World> {
        let mut world = self.0.lock().unwrap();
        world.step();
        world
    }

    fn call(&self) -> Result<MutexGuard<'_, World>> {
        let mut world = self.moved();
        if world.chance(0.02) { Err(Error::Other("the store failed".into())) } else { Ok(world) }
    }
}

#[async_trait]
impl Backend for Shared {
    async fn prepare(&self, _: &Creation) -> Result<()> {
        panic!("a sweep creates nothing")
    }

    async fn write(&self, key: &str, _: Vec<u8>) -> Result<()> {
        panic!("the sweep wrote {key}")
    }

    async fn siblings(&self) -> Result<Vec<String>> {
        panic!("a sweep stays in its root")
    }

    async fn read(&self, _: &str) -> Result<Option<Vec<u8>>> {
        self.call().map(|_| serde_json::to_vec(&Marker::new(environment(UID), Some(UID.into()))).ok())
    }

    async fn clock(&self, _: bool) -> Result<Option<Timestamp>> {
        self.call().map(|world| Some(world.now))
    }

    fn list<'a>(&'a self, _: &'a str) -> BoxStream<'a, Result<Vec<Entry>>> {
        let page = |after: String| {
            let mut world = self.call()?;
            let later = world.files.iter().filter(|(key, _)| **key > after).take(7);
            let page: Vec<_> = later
                .map(|(key, modified)| Entry { key: key.clone(), size: 1, modified: *modified, kind: Kind::File })
                .collect();
            world.listed.extend(page.iter().map(|entry| entry.key.clone()));
            Ok(page.last().map(|last| last.key.clone()).map(|last| (page, last)))
        };
        stream::try_unfold(String::new(), move |after| std::future::ready(page(after))).boxed()
    }

    async fn delete(&self, entries: &[Entry]) -> Result<Vec<Refusal>> {
        let mut refusals = Vec::new();
        for (index, entry) in entries.iter().enumerate() {
            let mut world = self.call()?;
            if world.chance(0.1) { refusals.push((index, "refused".into())) } else { world.delete(&entry.key) }
        }
        Ok(refusals)
    }
}

/// Finds the coordinators when it is asked, as the lookup of the headless Service does.
struct Lookup {
    world: Shared,
    addresses: Vec<url::Url>,
    client: http::Client,
}

#[async_trait]
impl Witness for Lookup {
    fn query_of<'a>(&self, key: &'a str) -> Option<&'a str> {
        Stopped {
            engine: None,
            results_ttl: Default::default(),
            grounds: "",
            valid_until: None,
            quiet_for: SignedDuration::ZERO,
        }
        .query_of(key)
    }

    async fn judge(
        &self,
        environment: Option<&str>,
        listed: &[ListedQuery],
    ) -> std::result::Result<Vec<Verdict>, EngineError> {
        let urls = {
            let mut world = self.world.moved();
            let ours = self
                .addresses
                .iter()
                .zip(&world.coordinators)
                .filter(|(_, slot)| slot.is_some())
                .map(|(url, _)| url.clone())
                .collect();
            // An address that is out of date, and now another cluster's.
            if world.chance(0.1) { vec![self.addresses[ADDRESSES - 1].clone()] } else { ours }
        };
        let login = trino::Login::SharedSecret("secret".into());
        let coordinators = trino::Coordinators {
            client: self.client.clone(),
            login,
            urls,
            lookup: None,
            rivals: None,
            sweep_started: Instant::now(),
        };
        coordinators.judge(environment, listed).await
    }
}

/// Returns how many files were deleted while the world was still moving.
async fn run(seed: u64) -> usize {
    let min_age = SignedDuration::from_secs(if seed.is_multiple_of(2) { 0 } else { 120 });
    let shared = Shared(Arc::new(Mutex::new(World {
        random: StdRng::seed_from_u64(seed),
        now: Timestamp::from_second(1_000_000_000).unwrap(),
        min_age,
        calm: false,
        coordinators: [Some(Coordinator::default()), None],
        queries: Vec::new(),
        files: BTreeMap::new(),
        foreign: BTreeSet::new(),
        listed: BTreeSet::new(),
        deleted: 0,
        asked: String::new(),
    })));
    let mut addresses = Vec::new();
    for address in 0..ADDRESSES {
        let shared = shared.clone();
        addresses.push(
            crate::serve(Router::new().fallback(async move |request: Request| {
                shared.0.lock().unwrap().answer(address, request.uri().path())
            }))
            .await,
        );
    }
    let witness =
        Lookup { world: shared.clone(), addresses, client: http::Client::new(Duration::from_secs(30), None).unwrap() };
    let roots = [Root { url: format!("s3://bucket/{UID}").parse().unwrap(), store: Box::new(shared.clone()) }];
    let sweep = Sweep {
        roots: &roots,
        witness: &witness,
        ownership: Ownership::Cluster(UID.into()),
        min_age,
        delete: true,
        retire: false,
        progress: &|_| {},
        stop: &Default::default(),
    };

    for _ in 0..8 {
        shared.moved().listed.clear();
        sweep.run().await;
    }
    let deleted = {
        let mut world = shared.moved();
        (world.calm, world.now, world.coordinators) = (true, world.now + min_age, [Some(Coordinator::default()), None]);
        world.deleted
    };
    assert!(sweep.run().await.is_complete(), "seed {seed}");
    let world = shared.moved();
    assert!(world.files.keys().eq(&world.foreign), "seed {seed} left dead files");
    deleted
}

#[test]
fn no_live_or_foreign_file_is_deleted_and_every_dead_one_is() {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let deleted: usize = (0..SEEDS).map(|seed| runtime().block_on(run(seed))).sum();
    assert!(deleted > 1000, "only {deleted} deletes met a moving world");
}
