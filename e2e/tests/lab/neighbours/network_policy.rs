use e2e::{Result, cluster::Cluster, eventually, holds, kubernetes::Namespace, setting, shell::run};
use serde_json::{Value, json};
use tokio::process::Child;

use super::{program, spawn};

/// kube-router's firewall. kube-network-policies would need nftables' `queue`, which not every kernel has.
pub struct Enforcer {
    _process: Child,
    clients: Namespace,
    monitors: Namespace,
}

/// Traffic from the node itself is always let in, so requests must come from a pod.
async fn add_visitor(namespace: &Namespace) -> Result<()> {
    let container = json!({
        "name": "visitor", "image": format!("trinodb/trino:{}", setting("TRINO")), "command": ["sleep", "infinity"],
        "securityContext": {
            "runAsUser": 1000, "runAsNonRoot": true, "allowPrivilegeEscalation": false,
            "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"},
        },
    });
    let spec = json!({"containers": [container], "terminationGracePeriodSeconds": 0});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "visitor"}, "spec": spec});
    eventually(30, "the namespace's service account", async || namespace.apply(&pod).await).await?;
    namespace.kubectl("wait pod/visitor --for condition=Ready").await.map(drop)
}

async fn reaches(from: &Namespace, url: &str) -> Result<bool> {
    match from.kubectl(&format!("exec visitor -- curl -fsS -o /dev/null --connect-timeout 2 -u lab: {url}")).await {
        Err(error) if error.to_string().contains("curl: (7)") => Ok(false),
        other => other.map(|_| true),
    }
}

impl Enforcer {
    pub async fn start() -> Result<Self> {
        let only_firewall = "--run-router=false --run-service-proxy=false --enable-cni=false --health-port 0";
        let cluster = format!("--kubeconfig {} --hostname-override lab", setting("KUBECONFIG"));
        let mut router =
            program(&format!("kube-router {only_firewall} {cluster} --service-cluster-ip-range 10.96.0.0/16")).await?;
        let (clients, monitors) = (Namespace::new("clients").await?, Namespace::new("monitors").await?);
        Ok(Self { _process: spawn(&mut router)?, clients, monitors })
    }

    pub fn policy(&self) -> Value {
        let all_of =
            |it: &Namespace| json!([{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": it.name}}}]);
        json!({"clients": all_of(&self.clients), "monitors": all_of(&self.monitors)})
    }

    pub async fn admits_only_those_named(&self, cluster: &Cluster) -> Result<()> {
        let strangers = Namespace::new("strangers").await?;
        futures::future::try_join_all([&self.clients, &self.monitors, &strangers].map(add_visitor)).await?;
        let service = format!("{}/v1/query", cluster.trino().url);
        eventually(30, "a client to be let in", async || holds(reaches(&self.clients, &service).await?, &service))
            .await?;
        assert!(!reaches(&strangers, &service).await?);
        for (role, port) in [("gateway", 8081), ("coordinator", 8080), ("worker", 8080)] {
            let url = format!("http://{}:{port}/metrics", cluster.pods(role).await?[0].address);
            assert!(reaches(&self.monitors, &url).await?, "{role}");
            assert!(!reaches(&self.clients, &url).await? && !reaches(&strangers, &url).await?, "{role}");
        }
        let is_counted = async || cluster.status().await.and_then(|status| holds(status["queries"].is_i64(), status));
        eventually(90, "the operator to reach the coordinator", is_counted).await?;
        run(&format!("kubectl delete namespace {} --wait=false", strangers.name)).await.map(drop)
    }
}
