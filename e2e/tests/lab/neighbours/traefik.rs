use e2e::{Result, bare::free_port, cluster::Cluster};
use serde_json::{Value, json};
use tokio::process::Child;

use super::{apply_crds, program, spawn};

pub struct Traefik {
    port: u16,
    _process: Child,
}

/// It ends TLS with the Secret `tls`.
pub fn ingress() -> Value {
    json!({"host": "localhost", "tlsSecret": "tls", "annotations": {"traefik.ingress.kubernetes.io/router.tls": "true"}})
}

impl Traefik {
    pub async fn start() -> Result<Self> {
        apply_crds("gateway-api").await?;
        let port = free_port()?;
        let providers = "--providers.kubernetesingress --providers.kubernetesgateway --global.checknewversion=false";
        let mut traefik = program(&format!("traefik {providers} --entrypoints.edge.address=127.0.0.1:{port}")).await?;
        Ok(Self { port, _process: spawn(&mut traefik)? })
    }

    pub fn url(&self) -> String {
        format!("https://localhost:{}", self.port)
    }

    /// From the Ingress to an HTTPRoute.
    pub async fn move_to_a_route(&self, cluster: &Cluster) -> Result<()> {
        let tls = json!({"certificateRefs": [{"name": "tls"}]});
        let listener = json!({"name": "edge", "port": self.port, "protocol": "HTTPS", "tls": tls});
        for (kind, spec) in [
            ("GatewayClass", json!({"controllerName": "traefik.io/gateway-controller"})),
            ("Gateway", json!({"gatewayClassName": "traefik", "listeners": [listener]})),
        ] {
            let (version, metadata) = ("gateway.networking.k8s.io/v1", json!({"name": "traefik"}));
            cluster
                .namespace
                .apply(&json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec}))
                .await?;
        }
        cluster
            .edit(json!({"ingress": {"gateway": {"name": "traefik"}, "tlsSecret": null, "annotations": null}}))
            .await?;
        cluster.namespace.wait_until_gone(60, "ingresses/analytics").await
    }
}
