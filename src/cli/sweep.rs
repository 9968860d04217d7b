//! `querycluster sweep`

use std::{path::PathBuf, process::ExitCode, time::Instant};

use anyhow::{Context, ensure};
use jiff::{SignedDuration, Timestamp};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::{
    output::{self, Format},
    signals,
    spool::{Spool, Unquoted},
};
use crate::{
    api::{Duration, Engine},
    engine::{Stopped, Witness, druid, http::Client, trino},
    storage,
    sweep::{Ownership, Report, Root, STOPPED, Sweep, abandoned_roots},
};

pub const HELP: &str = "\
Environment:
  TRINO_PASSWORD, TRINO_TOKEN, TRINO_SHARED_SECRET    one way to log in to the coordinator
  DRUID_PASSWORD                                      for Druid's basic authentication
  AWS_*, AZURE_*, GOOGLE_*, HADOOP_*                  the store's settings; see docs/sweep.md

Exit codes:
  0  complete    1  refused, or stopped by an error    2  bad arguments    3  some queries could not be judged";

const JOBS: &str = "For the operator's Jobs";

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("witness").required(true).args(["trino", "druid", "abandoned", "stopped_until"]))]
pub struct Arguments {
    /// The coordinator, such as https://trino.example.com. Repeat it if more than one may be running
    #[arg(long, value_name = "URL", value_parser = Unquoted(coordinator))]
    trino: Vec<Url>,
    /// A Druid Router, or each Overlord
    #[arg(long, value_name = "URL", value_parser = Unquoted(coordinator))]
    druid: Vec<Url>,
    /// Keep Druid's query results this long after their query finished
    #[arg(long, value_name = "DURATION", default_value_t = druid::RESULTS_TTL)]
    results_ttl: Duration,
    /// Delete. Without this, the sweep only reports
    #[arg(long)]
    delete: bool,
    /// Keep files younger than this, even if their query is dead
    #[arg(long, default_value = "5m")]
    min_age: Duration,
    /// Delete from a root with no marker: you vouch that only this cluster spools there
    #[arg(long, conflicts_with_all = ["owner", "abandoned"])]
    sole_owner: bool,
    /// The last five characters of the query ids of a coordinator that you know to be gone
    #[arg(long, value_name = "ID")]
    former_coordinator: Vec<String>,
    /// Empty the root of the deleted QueryCluster with this UID, asking no coordinator
    #[arg(long, value_name = "UID", conflicts_with = "owner")]
    abandoned: Option<String>,
    /// The user to ask the coordinator as
    #[arg(long, env = "TRINO_USER", default_value = "querycluster")]
    user: String,
    /// PEM certificates to trust for the coordinator, beside the system's
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    #[arg(short, long, value_enum, default_value_t)]
    /// How to print the report
    output: Format,
    #[command(flatten)]
    spool: Spool,
    /// A name with an address for every coordinator, looked up after the listing
    #[arg(long, value_name = "HOST:PORT", help_heading = JOBS)]
    lookup: Option<String>,
    /// Whose layout the files have, when nobody is asked. Default: any engine's
    #[arg(long, requires = "stopped_until", value_parser = |name: &str| Engine::try_from(name.to_owned()), help_heading = JOBS)]
    engine: Option<Engine>,
    /// Ask nobody: no process of the owner exists, or will start, before this time
    #[arg(long, value_name = "TIME", requires = "owner", help_heading = JOBS)]
    stopped_until: Option<Timestamp>,
    /// Remove the marker and the root's folder, if nothing else is left
    #[arg(long, requires = "owner", help_heading = JOBS)]
    retire: bool,
    /// Then remove the bucket, if the owner created it and it is empty
    #[arg(long, requires = "retire", help_heading = JOBS)]
    release_bucket: bool,
    /// Wait up to this long for the files of dead queries to reach the minimum age
    #[arg(long, value_name = "DURATION", help_heading = JOBS)]
    wait_for_young: Option<Duration>,
    /// Report the roots beside ours, but for those of these clusters
    #[arg(long, value_name = "UIDS", value_delimiter = ',', help_heading = JOBS)]
    neighbours: Option<Vec<String>>,
    /// Also sweep the expired results of Trino's spooling protocol, in this folder beside each root
    #[arg(long, value_name = "PATH", requires = "owner", help_heading = JOBS)]
    results: Option<String>,
    /// Sweep the unexpired results too, unless a cluster that is not among --neighbours has a root there
    #[arg(long, requires_all = ["results", "neighbours"], help_heading = JOBS)]
    all_results: bool,
}

fn coordinator(text: &str) -> anyhow::Result<Url> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.context("write it as http://HOST:PORT or https://HOST:PORT")?;
    ensure!(
        !text.contains(['@', '?', '#']),
        "take the login or the query out of the URL; give --user, and TRINO_PASSWORD or DRUID_PASSWORD"
    );
    Ok(url)
}

impl Arguments {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let report = self.sweep(&signals::stop()?).await.map_err(|error| self.spool.report_failure(error))?;
        self.spool.write_summary(&report.summary())?;
        output::report(&report, self.output)?;
        // A Job that did all it could has not failed. Its summary tells the rest.
        let complete = report.is_complete() || self.spool.summary_file.is_some();
        Ok(ExitCode::from(if !report.errors.is_empty() {
            1
        } else if complete {
            0
        } else {
            3
        }))
    }

    async fn sweep(&self, stop: &CancellationToken) -> anyhow::Result<Report> {
        let roots = stop.run_until_cancelled(self.spool.open()).await.context(STOPPED)??;
        let mut report = self.once(&roots, stop).await?;
        let patience = self.wait_for_young.filter(|_| self.delete && report.errors.is_empty());
        if let Some(wait) =
            report.wait_for_young(self.min_age.0).filter(|wait| patience.is_some_and(|patience| *wait <= patience.0))
        {
            output::report(&report, self.output)?;
            tracing::info!("waiting {wait:#} for the youngest files to reach the minimum age");
            stop.run_until_cancelled(tokio::time::sleep((wait + SignedDuration::from_secs(2)).try_into()?)).await;
            let earlier = report.files.deleted;
            report = self.once(&roots, stop).await?;
            report.files.deleted += earlier;
        }
        if let Some(owner) =
            self.spool.owner.as_ref().filter(|_| self.release_bucket && self.delete && report.is_empty())
        {
            match stop.run_until_cancelled(roots[0].store.release_bucket(owner)).await {
                Some(Ok(released)) => report.released = released,
                Some(Err(error)) => report.errors.push(error.to_string()),
                None => report.errors.push(STOPPED.into()),
            }
        }
        Ok(report)
    }

    async fn once(&self, roots: &[Root], stop: &CancellationToken) -> anyhow::Result<Report> {
        let ownership = match (&self.spool.owner, &self.abandoned) {
            (Some(uid), _) => Ownership::Cluster(uid.clone()),
            (_, Some(uid)) => Ownership::Abandoned(uid.clone()),
            _ if self.sole_owner => Ownership::Sole,
            _ => Ownership::Marker,
        };
        let (witness, bar) = (self.witness(roots)?, output::ProgressBar::default());
        let sweep = Sweep {
            roots,
            witness: &*witness,
            ownership,
            min_age: self.min_age.0,
            delete: self.delete,
            retire: self.retire || self.abandoned.is_some(),
            progress: &|step| bar.show(step),
            stop,
        };
        let mut report = sweep.run().await;
        if !report.errors.is_empty() {
            return Ok(report);
        }
        let Some((strangers, results)) = stop.run_until_cancelled(self.look_around(roots)).await else {
            report.errors.push(STOPPED.into());
            return Ok(report);
        };
        // A cluster of the same name in another Kubernetes cluster keeps its results in the same folder.
        let segments =
            trino::Segments { is_cluster_gone: self.all_results && strangers.as_ref().is_some_and(Vec::is_empty) };
        report.abandoned_roots = strangers.unwrap_or_default();
        match results {
            Ok(roots) => report.add(
                Sweep { roots: &roots, witness: &segments, ownership: Ownership::Sole, retire: false, ..sweep }
                    .run()
                    .await,
            ),
            Err(error) => report.errors.push(format!("cannot list the spooled results: {error}")),
        }
        Ok(report)
    }

    /// The roots of unknown clusters, if they can be looked for, and the folders that hold results.
    /// Rights to one root alone are enough to sweep it.
    async fn look_around(&self, roots: &[Root]) -> (Option<Vec<String>>, storage::Result<Vec<Root>>) {
        let mut strangers = None;
        if let Some(known) = &self.neighbours {
            let found = abandoned_roots(&roots[0], known).await;
            strangers = found.inspect_err(|error| tracing::warn!(%error, "cannot look for abandoned roots")).ok();
        }
        let results = async {
            let mut folders = Vec::new();
            for (root, path) in roots.iter().zip(self.results.iter().cycle()) {
                let folder = root.beside(path).await?;
                match folder.is_empty().await {
                    Ok(false) => folders.push(folder),
                    Ok(true) | Err(storage::Error::Absent(_)) => {}
                    Err(error @ storage::Error::Denied(_)) => tracing::warn!(%error, "cannot look for spooled results"),
                    Err(error) => return Err(error),
                }
            }
            Ok(folders)
        };
        (strangers, results.await)
    }

    fn witness(&self, roots: &[Root]) -> anyhow::Result<Box<dyn Witness>> {
        let (urls, lookup) = ([&*self.trino, &*self.druid].concat(), self.lookup.clone());
        // In a root named by a UID, nobody else writes.
        let quiet_for = if self.spool.owner.is_some() { SignedDuration::ZERO } else { self.min_age.0 };
        let results_ttl = self.results_ttl.0;
        if urls.is_empty() {
            let grounds =
                if self.abandoned.is_some() { "a person named its cluster as gone" } else { "its cluster has no pod" };
            return Ok(Box::new(Stopped {
                engine: self.engine,
                grounds,
                valid_until: self.stopped_until,
                quiet_for,
                results_ttl,
            }));
        }
        let read = |file: &PathBuf| anyhow::Ok(reqwest::Certificate::from_pem_bundle(&std::fs::read(file)?)?);
        let extra = self.ca_file.as_ref().map(read).transpose().context("cannot read --ca-file as PEM certificates")?;
        let authorities = urls.iter().any(|url| url.scheme() == "https").then(|| extra.unwrap_or_default());
        let client = Client::new(std::time::Duration::from_secs(20), authorities)?;
        let secret = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        if self.trino.is_empty() {
            let login = secret("DRUID_PASSWORD").map(|password| druid::Login { user: self.user.clone(), password });
            let roots = roots.iter().map(|root| root.url.clone()).collect();
            return Ok(Box::new(druid::Overlords { client, login, urls, lookup, roots, results_ttl, quiet_for }));
        }
        let by_token = secret("TRINO_SHARED_SECRET")
            .map(trino::Login::SharedSecret)
            .or(secret("TRINO_TOKEN").map(|token| trino::Login::Bearer(token.trim().into())));
        let login =
            by_token.unwrap_or(trino::Login::User { name: self.user.clone(), password: secret("TRINO_PASSWORD") });
        let rivals = trino::Rivals { former: self.former_coordinator.clone(), min_age: self.min_age.0 };
        let rivals = self.spool.owner.is_none().then_some(rivals);
        Ok(Box::new(trino::Coordinators { client, login, urls, lookup, rivals, sweep_started: Instant::now() }))
    }
}
