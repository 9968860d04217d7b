//! `kubectl querycluster clean`

use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api, ResourceExt,
    api::{ListParams, LogParams},
};
use serde_json::json;

use super::{Remote, Target, new_request, plain};
use crate::{
    api::{
        self, request,
        status::{CleanerStatus, ConditionType, Reason, SweepRecord},
    },
    cli::output,
    resources::job,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Report what would be deleted, and delete nothing
    #[arg(long)]
    dry_run: bool,
    /// Remove the root that the vanished cluster with this UID left beside this one's. `status` lists them
    #[arg(long, value_name = "UID", conflicts_with = "dry_run")]
    abandoned: Option<String>,
    /// How long to follow the sweep. It goes on afterwards
    #[arg(long, default_value = "30m")]
    timeout: api::Duration,
    #[command(flatten)]
    target: Target,
}

impl Arguments {
    pub async fn run(self) -> anyhow::Result<()> {
        let deadline = Instant::now() + self.timeout.0.unsigned_abs();
        let mut remote = self.target.find().await?;
        ensure!(
            !remote.cluster.spec["exchange"].is_null(),
            "{} has no exchange, so no spool",
            remote.cluster.name_any()
        );
        if let Some(uid) = self.abandoned {
            return remove_root(&mut remote, &uid, deadline).await;
        }
        let value = Some(new_request());
        remote.refuse_if_unattended()?;
        remote.annotate(json!({if self.dry_run { request::DRY_RUN } else { request::SWEEP }: value})).await?;
        let served = |status: &CleanerStatus| match self.dry_run {
            true => status.last_dry_run.clone().filter(|_| status.last_dry_run_request == value),
            false => status.last_sweep.clone().filter(|_| status.last_request == value),
        };
        let sweep = follow(&mut remote, deadline, served).await?;
        let log = log_of(&remote, &sweep).await;
        output::either(remote.format, &sweep, || {
            log.unwrap_or_else(|| format!("{}\n", sweep.files.unwrap_or_default()))
        })?;
        sweep.error.map_or(Ok(()), |error| bail!(error))
    }
}

/// Tells what holds the Job up, until status has its result.
async fn follow<T>(
    remote: &mut Remote,
    deadline: Instant,
    served: impl Fn(&CleanerStatus) -> Option<T>,
) -> anyhow::Result<T> {
    let mut told = String::new();
    loop {
        remote.cluster = remote.api.get(&remote.cluster.name_any()).await.map_err(plain)?;
        let status = &remote.cluster.status;
        if let Some(result) = served(&status.cleaner) {
            return Ok(result);
        }
        remote.refuse_if_unattended()?;
        let storage = status.condition(ConditionType::StorageReady).filter(|storage| !storage.holds());
        let spool = status.condition(ConditionType::SpoolClean);
        let spool = spool.filter(|spool| spool.is(Reason::WaitingForCoordinator) || spool.is(Reason::JobCannotStart));
        let news = storage.or(spool).map_or("waiting for the sweep", |condition| &condition.message);
        if news != told {
            eprintln!("{news}");
            told = news.into();
        }
        ensure!(Instant::now() < deadline, "gave up waiting; check that the operator runs");
        tokio::time::sleep(Duration::from_millis(300)).await;
    }
}

/// The Job's own table, which names each query. Not everyone may read logs.
async fn log_of(remote: &Remote, sweep: &SweepRecord) -> Option<String> {
    let pods = Api::<Pod>::default_namespaced(remote.client.clone());
    let of_job = ListParams::default().labels(&format!("batch.kubernetes.io/job-name={}", sweep.job));
    let pod = pods.list_metadata(&of_job).await.ok()?.items.pop()?.name_any();
    let log =
        pods.logs(&pod, &LogParams { container: Some(job::CONTAINER.into()), ..LogParams::default() }).await.ok()?;
    let table = log[log.find(output::FIRST_COLUMN)?..].lines();
    // Its log goes to the same place, and may land among the rows.
    Some(
        table
            .filter(|line| !line.contains(" INFO ") && !line.starts_with("error: "))
            .map(|line| format!("{line}\n"))
            .collect(),
    )
}

async fn remove_root(remote: &mut Remote, uid: &str, deadline: Instant) -> anyhow::Result<()> {
    let is_abandoned = |status: &CleanerStatus| status.abandoned_roots.iter().any(|root| root == uid);
    ensure!(
        is_abandoned(&remote.cluster.status.cleaner),
        "the last sweep reported no abandoned root {uid}; see `status`"
    );
    remote.refuse_if_unattended()?;
    remote.annotate(json!({request::REMOVE_ROOT: uid})).await?;
    let served = |status: &CleanerStatus| (status.last_removal.as_deref() == Some(uid)).then(|| !is_abandoned(status));
    let removed = follow(remote, deadline, served).await?;
    // So that it can be named again.
    remote.annotate(json!({request::REMOVE_ROOT: null})).await?;
    let name = remote.cluster.name_any();
    removed.then_some(()).with_context(|| format!("the root is not empty; `kubectl describe qc {name}` says why"))?;
    output::either(remote.format, &json!({"removed": uid}), || format!("removed the root of {uid}\n"))
}
