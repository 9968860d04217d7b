//! `querycluster sweep`

use std::{path::PathBuf, process::ExitCode, time::Instant};

use anyhow::Context;
use jiff::{SignedDuration, Timestamp};
use url::Url;

use super::{
    output::{self, Format},
    spool::Spool,
};
use crate::{
    api::Duration,
    engine::{
        Witness,
        trino::{Client, Coordinators, Login, Stopped},
    },
    sweep::{Ownership, Report, Root, Sweep, abandoned_roots},
};

pub const HELP: &str = "\
Environment:
  TRINO_PASSWORD, TRINO_TOKEN, TRINO_SHARED_SECRET    one way to log in to the coordinator
  AWS_*, AZURE_*, GOOGLE_*, HADOOP_*                  the store's settings; see docs/sweep.md

Exit codes:
  0  complete    1  refused, or stopped by an error    2  bad arguments    3  some queries could not be judged";

const JOBS: &str = "For the operator's Jobs";

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("witness").required(true).args(["trino", "abandoned", "stopped_until"]))]
pub struct Arguments {
    /// The coordinator, such as https://trino.example.com. Repeat it if more than one may be running
    #[arg(long, value_name = "URL", value_parser = coordinator)]
    trino: Vec<Url>,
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
    #[arg(long, value_name = "HOST:PORT", requires = "trino", help_heading = JOBS)]
    trino_lookup: Option<String>,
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
}

fn coordinator(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or("start it with http:// or https://")?;
    if url.username().is_empty() && url.password().is_none() {
        Ok(url)
    } else {
        Err("give the login with --user and TRINO_PASSWORD")
    }
}

impl Arguments {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let report = self.sweep().await.map_err(|error| self.spool.report_failure(error))?;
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

    async fn sweep(&self) -> anyhow::Result<Report> {
        let roots = self.spool.open().await?;
        let mut report = self.once(&roots).await?;
        let patience = self.wait_for_young.filter(|_| self.delete && report.errors.is_empty());
        if let Some(wait) =
            report.wait_for_young(self.min_age.0).filter(|wait| patience.is_some_and(|patience| *wait <= patience.0))
        {
            output::report(&report, self.output)?;
            tracing::info!("waiting {wait:#} for the youngest files to reach the minimum age");
            tokio::time::sleep((wait + SignedDuration::from_secs(2)).try_into()?).await;
            let earlier = report.files.deleted;
            report = self.once(&roots).await?;
            report.files.deleted += earlier;
        }
        if let Err(error) = self.look_around(&roots, &mut report).await {
            report.errors.push(error.to_string());
        }
        Ok(report)
    }

    async fn once(&self, roots: &[Root]) -> anyhow::Result<Report> {
        let ownership = match (&self.spool.owner, &self.abandoned) {
            (Some(uid), _) => Ownership::Cluster(uid.clone()),
            (_, Some(uid)) => Ownership::Abandoned(uid.clone()),
            _ if self.sole_owner => Ownership::Sole,
            _ => Ownership::Marker,
        };
        let (witness, bar) = (self.witness()?, output::ProgressBar::default());
        let retire = self.retire || self.abandoned.is_some();
        let sweep = Sweep {
            roots,
            witness: &*witness,
            ownership,
            min_age: self.min_age.0,
            delete: self.delete,
            retire,
            progress: &|step| bar.show(step),
        };
        Ok(sweep.run().await)
    }

    fn witness(&self) -> anyhow::Result<Box<dyn Witness>> {
        if self.trino.is_empty() {
            let (grounds, quiet_for) = match self.abandoned {
                Some(_) => ("a person named its cluster as gone", self.min_age.0),
                None => ("its cluster has no pod", SignedDuration::ZERO),
            };
            return Ok(Box::new(Stopped { grounds, valid_until: self.stopped_until, quiet_for }));
        }
        let secret = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let by_token = secret("TRINO_SHARED_SECRET")
            .map(Login::SharedSecret)
            .or(secret("TRINO_TOKEN").map(|token| Login::Bearer(token.trim().into())));
        let login = by_token.unwrap_or(Login::User { name: self.user.clone(), password: secret("TRINO_PASSWORD") });
        let read = |file: &PathBuf| anyhow::Ok(reqwest::Certificate::from_pem_bundle(&std::fs::read(file)?)?);
        let extra = self.ca_file.as_ref().map(read).transpose().context("cannot read --ca-file as PEM certificates")?;
        let authorities = self.trino.iter().any(|url| url.scheme() == "https").then(|| extra.unwrap_or_default());
        Ok(Box::new(Coordinators {
            client: Client::new(std::time::Duration::from_secs(20), authorities)?,
            login,
            urls: self.trino.clone(),
            lookup: self.trino_lookup.clone(),
            former: self.spool.owner.is_none().then(|| self.former_coordinator.clone()),
            sweep_started: Instant::now(),
        }))
    }

    async fn look_around(&self, roots: &[Root], report: &mut Report) -> crate::storage::Result<()> {
        if let Some(known) = self.neighbours.as_ref().filter(|_| report.errors.is_empty()) {
            // Rights to one root alone are enough to sweep it.
            let found = abandoned_roots(&roots[0], known).await;
            report.abandoned_roots = found
                .inspect_err(|error| tracing::warn!(%error, "cannot look for abandoned roots"))
                .unwrap_or_default();
        }
        if let Some(owner) =
            self.spool.owner.as_ref().filter(|_| self.release_bucket && self.delete && report.is_empty())
        {
            report.released = roots[0].store.release_bucket(owner).await?;
        }
        Ok(())
    }
}
