//! Leader election on a Lease. Every write is a compare-and-swap, and no clock is compared with another.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use k8s_openapi::{
    api::coordination::v1::{Lease, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta},
};
use kube::{Api, Client, api::PostParams};
use tokio::time::{sleep, timeout};

/// A standby takes a Lease that it has seen unchanged for this long.
const EXPIRY: Duration = Duration::from_secs(15);
/// The leader writes for this long after it began a renewal that succeeded. The rest is for writes on their way.
const TERM: Duration = Duration::from_secs(10);
const RENEWAL: Duration = Duration::from_secs(3);
const RETRY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
enum State {
    Starting,
    Standby,
    Leading(Instant),
    /// There is no Lease to ask.
    Alone,
}

pub struct Leadership {
    api: Api<Lease>,
    name: String,
    holder: String,
    state: Mutex<State>,
}

impl Leadership {
    /// `lease` is its name, and our own.
    pub fn new(client: &Client, lease: Option<(String, String)>) -> Self {
        let state = Mutex::new(if lease.is_some() { State::Starting } else { State::Alone });
        let (name, holder) = lease.unwrap_or_default();
        Self { api: Api::default_namespaced(client.clone()), name, holder, state }
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }

    /// Asked before every write, since a process that was frozen may wake up as anything.
    pub fn is_held(&self) -> bool {
        match *self.state() {
            State::Leading(until) => Instant::now() < until,
            other => other == State::Alone,
        }
    }

    pub fn is_standby(&self) -> bool {
        *self.state() == State::Standby
    }

    pub async fn acquire(&self) {
        let mut seen = (None, Instant::now());
        while !self.is_held() {
            match timeout(TERM, self.try_to_take(&mut seen)).await {
                Ok(Ok(())) if self.is_held() => return tracing::info!(lease = self.name, "leading"),
                Ok(Err(error)) => tracing::warn!(lease = self.name, %error, "cannot take the Lease"),
                _ => {}
            }
            sleep(RETRY).await;
        }
    }

    /// `seen` is the Lease's last version, and when it first showed.
    async fn try_to_take(&self, seen: &mut (Option<String>, Instant)) -> kube::Result<()> {
        let lease = self.api.get_opt(&self.name).await?;
        let version = lease.as_ref().and_then(|lease| lease.metadata.resource_version.clone());
        if seen.0 != version {
            *seen = (version, Instant::now());
        }
        let wait = match lease.as_ref().map(holder_of) {
            // It may have been deleted a moment ago, and whoever held it does not know yet.
            None => TERM,
            Some(Some(holder)) if holder != self.holder => EXPIRY,
            Some(_) => Duration::ZERO,
        };
        *self.state() = State::Standby;
        if seen.1.elapsed() >= wait { self.write(lease, true).await } else { Ok(()) }
    }

    /// Returns when another has taken the Lease. While it cannot be renewed, writes only pause.
    pub async fn keep(&self) {
        if *self.state() == State::Alone {
            return std::future::pending().await;
        }
        let mut pause = RENEWAL;
        while !self.is_standby() {
            sleep(pause).await;
            let renewed = timeout(TERM, self.write_if_ours(true)).await;
            pause = if matches!(renewed, Ok(Ok(()))) { RENEWAL } else { RETRY };
            if !self.is_held() {
                tracing::warn!(lease = self.name, "cannot renew the Lease, and writes nothing meanwhile");
            }
        }
    }

    /// Spares a standby the wait.
    pub async fn release(&self) {
        if matches!(std::mem::replace(&mut *self.state(), State::Standby), State::Leading(_)) {
            // Writes on their way must land first.
            sleep(RETRY).await;
            let _ = timeout(RENEWAL, self.write_if_ours(false)).await;
        }
    }

    async fn write_if_ours(&self, hold: bool) -> kube::Result<()> {
        match self.api.get_opt(&self.name).await? {
            Some(lease) if holder_of(&lease) != Some(&self.holder) => *self.state() = State::Standby,
            lease => self.write(lease, hold).await?,
        }
        Ok(())
    }

    async fn write(&self, old: Option<Lease>, hold: bool) -> kube::Result<()> {
        let began = Instant::now();
        let spec = Some(LeaseSpec {
            holder_identity: hold.then(|| self.holder.clone()),
            lease_duration_seconds: Some(EXPIRY.as_secs() as i32),
            renew_time: Some(MicroTime(k8s_openapi::jiff::Timestamp::now())),
            ..LeaseSpec::default()
        });
        let params = PostParams::default();
        match old {
            Some(old) => self.api.replace(&self.name, &params, &Lease { spec, ..old }).await?,
            None => {
                let metadata = ObjectMeta { name: Some(self.name.clone()), ..ObjectMeta::default() };
                self.api.create(&params, &Lease { metadata, spec }).await?
            }
        };
        *self.state() = if hold { State::Leading(began + TERM) } else { State::Standby };
        Ok(())
    }
}

fn holder_of(lease: &Lease) -> Option<&str> {
    lease.spec.as_ref()?.holder_identity.as_deref().filter(|holder| !holder.is_empty())
}
