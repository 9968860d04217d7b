//! `querycluster operator`

use anyhow::Context;
use tokio::signal::unix::{SignalKind, signal};

use crate::controller;

#[derive(clap::Args)]
pub struct Arguments {
    /// The image of the Jobs that provision and sweep: this program's own
    #[arg(long, env = "QUERYCLUSTER_IMAGE")]
    image: String,
    /// How many provisioning Jobs may run at once, and how many sweeps
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    max_jobs: u16,
    /// How many clusters may be reconciled at once
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..))]
    concurrency: u16,
    /// Where to serve /healthz and /readyz. Default: nowhere
    #[arg(long, value_name = "ADDRESS:PORT")]
    listen: Option<std::net::SocketAddr>,
}

impl Arguments {
    pub async fn run(self) -> anyhow::Result<()> {
        let client = kube::Client::try_default().await.context("cannot find a Kubernetes cluster; set KUBECONFIG")?;
        let settings = controller::Settings {
            image: self.image,
            max_jobs: self.max_jobs.into(),
            concurrency: self.concurrency,
            listen: self.listen,
        };
        // A pass may be cut short anywhere, so there is nothing to finish first.
        let mut terminate = signal(SignalKind::terminate())?;
        tokio::select! {
            ended = controller::run(client, settings) => ended,
            _ = terminate.recv() => Ok(()),
        }
    }
}
