//! `kubectl querycluster restart`

use kube::ResourceExt;
use serde_json::json;

use super::{Target, new_request};
use crate::{api::request, cli::output};

#[derive(clap::Args)]
pub struct Arguments {
    /// Do not wait for running queries, which will fail
    #[arg(long)]
    now: bool,
    #[command(flatten)]
    target: Target,
}

impl Arguments {
    pub async fn run(self) -> anyhow::Result<()> {
        let (remote, value) = (self.target.find().await?, new_request());
        remote.refuse_if_unattended()?;
        let asked = [request::RESTART].into_iter().chain(self.now.then_some(request::ROLL_NOW));
        remote.annotate(asked.map(|annotation| (annotation, &*value)).collect()).await?;
        let (name, when) = (
            remote.cluster.name_any(),
            if self.now { "now" } else { "once no query runs, or rollout.maxWait is over" },
        );
        output::either(remote.format, &json!({"name": name, "request": value, "now": self.now}), || {
            format!("{name} restarts {when}\n")
        })
    }
}
