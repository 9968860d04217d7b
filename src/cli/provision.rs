//! `querycluster provision`

use anyhow::Context;

use super::{output, signals, spool::Spool};
use crate::{
    engine::environment,
    storage::{self, Creation, Marker},
    sweep::{STOPPED, Summary},
};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    spool: Spool,
    /// The node.environment of the one Trino that spools here, or Druid's druid.querycluster.environment. It goes in a marker, which `sweep --delete` checks
    #[arg(long, conflicts_with = "owner", help_heading = None)]
    environment: Option<String>,
    /// Fail if the bucket is absent, instead of creating it
    #[arg(long, help_heading = None)]
    no_create: bool,
    /// The mode of new directories on HDFS
    #[arg(long, default_value = "0750", value_parser = |text: &str| u32::from_str_radix(text, 8), help_heading = None)]
    permissions: u32,
    /// The Google project to create a bucket in
    #[arg(long, help_heading = None)]
    project: Option<String>,
    /// Where Google is to create a bucket
    #[arg(long, help_heading = None)]
    location: Option<String>,
}

impl Arguments {
    pub async fn run(self) -> anyhow::Result<()> {
        let provisioned = signals::stop()?.run_until_cancelled(self.provision()).await;
        provisioned.context(STOPPED).flatten().map_err(|error| self.spool.report_failure(error))?;
        self.spool.write_summary(&Summary::default())
    }

    async fn provision(&self) -> anyhow::Result<()> {
        let owner = &self.spool.owner;
        let marker = owner
            .as_deref()
            .map(environment)
            .or(self.environment.clone())
            .map(|environment| Marker::new(environment, owner.clone()));
        let creation = Creation {
            create_bucket: !self.no_create,
            creator: owner.clone(),
            permissions: self.permissions,
            project: self.project.clone(),
            location: self.location.clone(),
        };
        for root in self.spool.open().await? {
            storage::provision(&*root.store, &creation, marker.as_ref()).await.with_context(|| root.url.to_string())?;
            output::print(&format!("{}: wrote, listed and deleted a file\n", root.url))?;
        }
        Ok(())
    }
}
