use e2e::{
    NODE, Result, bare::free_port, certificates::issue, cluster::Cluster, eventually, holds, repository, setting,
    shell::run,
};
use serde_json::{Value, json};
use tokio::process::Child;

use super::{apply_crds, program, prometheus::Prometheus, spawn};

const API: &str = "v1beta1.external.metrics.k8s.io";

/// KEDA's operator, and the server through which an HPA gets its metrics.
struct Keda {
    _processes: [Child; 2],
    _certificates: tempfile::TempDir,
}

/// No namespace can be deleted while the API server waits for this API.
impl Drop for Keda {
    fn drop(&mut self) {
        let _ = std::process::Command::new("kubectl").args(["delete", "apiservice", API]).output();
    }
}

async fn start(cluster: &Cluster) -> Result<Keda> {
    apply_crds("keda").await?;
    let (folder, namespace) = (issue("IP:127.0.0.1").await?, &cluster.namespace);
    for (from, to) in [("public.crt", "tls.crt"), ("private.key", "tls.key")] {
        std::fs::rename(folder.path().join(from), folder.path().join(to))?;
    }
    let (link, port, config) = (format!("127.0.0.1:{}", free_port()?), free_port()?, setting("KUBECONFIG"));
    let start = async |line: String| {
        let environment = [("WATCH_NAMESPACE", &namespace.name), ("KEDA_CLUSTER_OBJECT_NAMESPACE", &namespace.name)];
        spawn(program(&line).await?.current_dir(&folder).envs(environment))
    };
    let no_ports = "--metrics-bind-address 0 --health-probe-bind-address 0";
    let serving =
        format!("--secure-port {port} --port {} --tls-cert-file tls.crt --tls-private-key-file tls.key", free_port()?);
    let access = format!(
        "--lister-kubeconfig {config} --authentication-kubeconfig {config} --authorization-kubeconfig {config}"
    );
    let _processes = [
        start(format!("keda-operator --cert-dir . --metrics-service-bind-address {link} {no_ports}")).await?,
        start(format!("keda-adapter --cert-dir . --metrics-service-address {link} {serving} {access}")).await?,
    ];
    let keda = Keda { _processes, _certificates: folder };

    let service = json!({"name": "keda", "namespace": namespace.name, "port": port});
    let api = json!({
        "group": "external.metrics.k8s.io", "version": "v1beta1", "groupPriorityMinimum": 100, "versionPriority": 100,
        "service": service, "insecureSkipTLSVerify": true,
    });
    let items = json!([
        {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "keda"}, "spec": {"ports": [{"port": port}]}},
        {
            "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
            "metadata": {"name": "keda", "labels": {"kubernetes.io/service-name": "keda"}},
            "ports": [{"name": "", "port": port}], "endpoints": [{"addresses": [NODE]}],
        },
        {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": API}, "spec": api},
    ]);
    namespace.apply(&json!({"apiVersion": "v1", "kind": "List", "items": items})).await?;
    run(&format!("kubectl wait --for condition=Available --timeout 2m apiservice/{API}")).await.map(|_| keda)
}

pub async fn follows_running_queries(cluster: &Cluster, prometheus: &Prometheus) -> Result<()> {
    let (_keda, trino) = (start(cluster).await?, cluster.trino());
    let example = std::fs::read_to_string(repository("examples/keda/scaled-object.yaml"))?
        .replace("http://prometheus.monitoring:9090", &prometheus.url)
        .replace("namespace=\"analytics\"", &format!("namespace=\"{}\"", cluster.namespace.name))
        .replace("maxReplicaCount: 20", "maxReplicaCount: 2")
        .replace("stabilizationWindowSeconds: 600", "stabilizationWindowSeconds: 0");
    cluster.namespace.apply(&serde_saphyr::from_str::<Value>(&example)?).await?;
    let has_workers = async |count: usize| {
        let is_reached = async || {
            let (spec, pods) = (cluster.get().await?["spec"].take(), cluster.pods("worker").await?);
            holds(spec["workers"]["replicas"] == count && pods.len() == count, (&spec["workers"], pods))
        };
        eventually(180, &format!("KEDA to have {count} workers"), is_reached).await?;
        cluster.ready().await
    };
    has_workers(1).await?;
    // These run until their client reads on, and take no CPU meanwhile.
    let open = (0..3).map(|_| trino.half_read("SELECT * FROM TABLE(sequence(start => 1, stop => 1000000))"));
    let open = futures::future::try_join_all(open).await?;
    has_workers(2).await?;
    for query in open {
        assert_eq!(query.finish().await?.rows.len(), 1_000_000);
    }
    has_workers(1).await?;
    cluster.namespace.kubectl("delete scaledobject analytics").await.map(drop)
}
