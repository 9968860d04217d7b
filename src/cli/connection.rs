//! Finding Kubernetes, with kubectl's own flags.

use std::{path::PathBuf, time::Duration};

use anyhow::Context;
use kube::config::{Config, KubeConfigOptions, Kubeconfig};

#[derive(clap::Args)]
#[command(next_help_heading = "As in kubectl")]
pub struct Connection {
    /// The namespace to work in
    #[arg(short, long)]
    namespace: Option<String>,
    /// The kubeconfig file
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context
    #[arg(long)]
    context: Option<String>,
    /// The kubeconfig's cluster
    #[arg(long)]
    cluster: Option<String>,
    /// The kubeconfig's user
    #[arg(long)]
    user: Option<String>,
    /// The API server's address
    #[arg(short, long, value_name = "URL")]
    server: Option<http::Uri>,
    /// A bearer token for the API server
    #[arg(long)]
    token: Option<String>,
    /// The user to impersonate
    #[arg(long = "as", value_name = "USER")]
    as_user: Option<String>,
    /// A group to impersonate. Repeat it for several
    #[arg(long, value_name = "GROUP", requires = "as_user")]
    as_group: Vec<String>,
}

impl Connection {
    /// `patience` is how long the server may stay silent. A watch needs the default, which is minutes.
    pub async fn open(self, patience: Option<Duration>) -> anyhow::Result<kube::Client> {
        let is_chosen = self.context.is_some() || self.cluster.is_some() || self.user.is_some();
        let options = KubeConfigOptions { context: self.context, cluster: self.cluster, user: self.user };
        let mut config = match self.kubeconfig {
            Some(file) => Config::from_custom_kubeconfig(Kubeconfig::read_from(file)?, &options).await?,
            None if is_chosen => Config::from_kubeconfig(&options).await?,
            None => Config::infer().await.context("cannot find a Kubernetes cluster; set KUBECONFIG")?,
        };
        config.default_namespace = self.namespace.unwrap_or(config.default_namespace);
        config.cluster_url = self.server.unwrap_or(config.cluster_url);
        if let Some(token) = self.token {
            config.auth_info = kube::config::AuthInfo { token: Some(token.into()), ..Default::default() };
        }
        if self.as_user.is_some() {
            (config.auth_info.impersonate, config.auth_info.impersonate_groups) = (self.as_user, Some(self.as_group));
        }
        // A write that the client sent again by itself could land after the Lease has been lost.
        config.default_retry = false;
        config.connect_timeout = patience.or(config.connect_timeout);
        config.read_timeout = patience.or(config.read_timeout);
        Ok(config.try_into()?)
    }
}
