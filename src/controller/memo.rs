//! What is kept of each cluster between passes. Losing it costs only a request or a pause.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Mutex,
    time::Instant,
};

use crate::{api::Identity, engine::Load};

#[derive(Default)]
pub struct Memo {
    /// How many passes in a row have failed.
    pub failures: i32,
    /// When the coordinators were last asked, and what each pod said that answered.
    pub loads: Option<(Instant, BTreeMap<String, Load>)>,
    /// The engine's reason for each exit, by container.
    pub crashes: BTreeMap<String, Option<String>>,
}

#[derive(Default)]
pub struct Memos(Mutex<HashMap<String, Memo>>);

impl Memos {
    pub fn with<T>(&self, id: &Identity, act: impl FnOnce(&mut Memo) -> T) -> T {
        act(self.0.lock().expect("no holder panics").entry(id.uid.clone()).or_default())
    }

    /// Leaves no memo for a cluster that has gone.
    pub fn note_success(&self, id: &Identity) {
        self.0.lock().expect("no holder panics").entry(id.uid.clone()).and_modify(|memo| memo.failures = 0);
    }

    pub fn forget(&self, id: &Identity) {
        self.0.lock().expect("no holder panics").remove(&id.uid);
    }
}
