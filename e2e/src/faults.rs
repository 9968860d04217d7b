//! What happens to pods in the real world.

use crate::{
    Context, Result,
    cluster::{Cluster, Pod},
    ensure, eventually,
    shell::{check, command, run},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The pod is deleted with no notice, and its address goes with it.
    Deleted,
    /// The process is killed, and restarts in the same pod.
    Killed,
    /// Every packet to and from the pod is dropped.
    Silent,
    /// The pod is told to leave, with less time than its tasks need.
    ShortNotice,
}

pub const SHORT_NOTICE_SECONDS: u64 = 12;
pub const NO_NOTICE: &str = "--grace-period=0 --force";

/// Sends a signal to the processes of the engine's container.
pub async fn signal(pod: &Pod, signal: &str) -> Result<()> {
    run(&format!("ctr -n k8s.io task kill --all --signal {signal} {}", pod.container)).await.map(drop)
}

impl Cluster {
    pub async fn worker(&self, name: &str) -> Result<Pod> {
        self.pods("worker").await?.into_iter().find(|pod| pod.name == name).context("there is no such worker")
    }

    /// Waits until the process has gone, and every engine pod is ready without it.
    pub async fn replaced(&self, old: &Pod) -> Result<()> {
        let replaced = async || {
            let pods = [self.pods("coordinator").await?, self.pods("worker").await?].concat();
            ensure!(pods.iter().all(|pod| pod.ready && pod.container != old.container), "{pods:?}");
            self.condition(0, "Ready", "Running").await.map(drop)
        };
        eventually(240, &format!("{} to be replaced", old.name), replaced).await
    }

    /// As a node drain does, within the disruption budget.
    pub async fn evict(&self, pod: &Pod) -> Result<()> {
        let eviction =
            serde_json::json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod.name}});
        let create = format!("create --raw /api/v1/namespaces/{}/pods/{}/eviction -f -", self.namespace.name, pod.name);
        self.namespace.kubectl_with(&create, &eviction).await.map(drop)
    }

    pub async fn delete_pod(&self, pod: &Pod, options: &str) -> Result<()> {
        self.namespace.kubectl(&format!("delete pod {} --wait=false {options}", pod.name)).await.map(drop)
    }

    pub async fn inflict(&self, fault: Fault, pod: &Pod) -> Result<()> {
        match fault {
            Fault::Killed => signal(pod, "KILL").await,
            // Even a forced deletion gives a process a second or two, so it is killed first.
            Fault::Deleted => signal(pod, "KILL").await.and(self.delete_pod(pod, NO_NOTICE).await),
            Fault::ShortNotice => self.delete_pod(pod, &format!("--grace-period={SHORT_NOTICE_SECONDS}")).await,
            Fault::Silent => {
                let drops = format!("ip saddr {0} drop; ip daddr {0} drop;", pod.address);
                let chain = |hook: &str| format!("chain {hook} {{ type filter hook {hook} priority 0; {drops} }}\n");
                let table = format!(
                    "table bridge silence-{} {{\n{}{}}}\n",
                    pod.name,
                    chain("prerouting"),
                    chain("postrouting")
                );
                check(&mut command("nft -f -"), &table).await.map(drop)
            }
        }
    }
}

/// Drops every packet to and from one of the lab's further nodes.
pub async fn silence_node(node: &str) -> Result<()> {
    let chain = |hook, way| format!("chain {hook} {{ type filter hook {hook} priority -400; {way} {node} drop; }}\n");
    let table = format!(
        "table ip silence-{node} {{\n{}{}}}\n",
        chain("prerouting", "iifname"),
        chain("postrouting", "oifname")
    );
    check(&mut command("nft -f -"), &table).await.map(drop)
}

pub async fn end_node_silence(node: &str) -> Result<()> {
    run(&format!("nft delete table ip silence-{node}")).await.map(drop)
}

pub async fn end_silence(pod: &Pod) -> Result<()> {
    run(&format!("nft delete table bridge silence-{}", pod.name)).await.map(drop)
}
