//! Confined to one namespace, the operator needs every right that the chart gives it, and no other.

use std::collections::BTreeSet;

use e2e::{
    Result,
    bare::{
        Bare, REPLICAS,
        node::{CHILDREN, path_of},
        path,
    },
    eventually, holds,
    kubernetes::{OPERATOR, merge, text},
    repository,
};
use querycluster::resources::Kind;
use serde_json::{Value, json};

use super::life::{Life, elaborate};

const NAMESPACE: &str = "tenant";

async fn patch_all(life: &Life, kind: Kind, part: &str, patch: Value) -> Result<()> {
    for object in life.admin.list(&format!("{}?labelSelector=querycluster.dev/uid", path(kind, NAMESPACE))).await? {
        life.admin.patch(&(path_of(kind, &object) + part), patch.clone()).await?;
    }
    Ok(())
}

/// Children that have lost the label by which they are watched are found by name, and get it back.
async fn lose_labels(life: &Life) -> Result<()> {
    let before = life.snapshot().await?;
    for kind in CHILDREN.into_iter().filter(|kind| *kind != Kind::Secret) {
        patch_all(life, kind, "", json!({"metadata": {"labels": {"app.kubernetes.io/managed-by": null}}})).await?;
    }
    life.expect(&before).await
}

#[tokio::test]
async fn each_verb_of_the_chart_is_used() -> Result<()> {
    let bare = Bare::empty().await?;
    let life = Life::new(&bare.admin, NAMESPACE).await?;
    let chart = repository("charts/querycluster-operator");
    bare.run(&format!("helm install {OPERATOR} {chart} --set watchNamespaces={{{NAMESPACE}}}")).await?;
    bare.run("kubectl wait --for condition=Established crd/queryclusters.querycluster.dev").await?;
    assert!(!bare.run("kubectl get clusterroles,clusterrolebindings -o name").await?.contains(OPERATOR));
    let _operator =
        bare.operator(REPLICAS[0], &format!("--image operator --lease {OPERATOR} --namespaces {NAMESPACE}"))?;
    let has_used = async |verb: &str, resource: &str| {
        let used = async || holds(bare.requests()?.iter().any(|it| it.verb == verb && it.resource == resource), "none");
        eventually(60, &format!("{verb} of {resource}"), used).await
    };

    let mut spec = elaborate();
    merge(&mut spec, &json!({"exchange": {"volume": {"size": "1Gi"}, "deletionPolicy": "Delete"}}));
    spec["exchange"]["s3"] = Value::Null;
    life.apply(&spec).await?;
    // No pod is made for its Job yet.
    has_used("list", "events").await?;
    assert!(life.until("Running").await?["status"]["warnings"].to_string().contains("no ServiceMonitor is made"));
    bare.admin.add_optional_kinds().await?;
    has_used("patch", "servicemonitors").await?;
    patch_all(&life, Kind::PersistentVolumeClaim, "/status", json!({"status": {"phase": "Bound"}})).await?;
    lose_labels(&life).await?;

    spec["ingress"]["gateway"] = json!({"name": "public"});
    life.apply(&spec).await?;
    lose_labels(&life).await?;
    let exit = json!({"terminated": {"exitCode": 1, "reason": "Error", "containerID": "a://b"}});
    let crashed =
        json!([{"name": "trino", "image": "", "imageID": "", "ready": false, "restartCount": 1, "lastState": exit}]);
    patch_all(&life, Kind::Pod, "/status", json!({"status": {"containerStatuses": crashed}})).await?;
    has_used("get", "pods/log").await?;

    let mut plain = json!({"exchange": spec["exchange"], "version": "485", "rollout": {"maxWait": "0s"}, "gateway": {"enabled": false}});
    life.apply(&plain).await?;
    life.until("Running").await?;
    has_used("delete", "servicemonitors").await?;
    plain["exchange"]["volume"]["size"] = json!("2Gi");
    life.apply(&plain).await?;
    has_used("patch", "persistentvolumeclaims").await?;
    life.delete().await?;

    let mut granted = BTreeSet::new();
    for role in
        bare.admin.list("/apis/rbac.authorization.k8s.io/v1/roles?labelSelector=app.kubernetes.io/instance").await?
    {
        for rule in role["rules"].as_array().unwrap() {
            let all = |field: &str| rule[field].as_array().unwrap().iter().map(text).collect::<Vec<_>>();
            for (group, resource) in all("resources").into_iter().map(|resource| (all("apiGroups").concat(), resource))
            {
                granted.extend(all("verbs").into_iter().map(|verb| (group.clone(), resource.clone(), verb)));
            }
        }
    }
    // It has these only to grant them.
    granted.retain(|(_, resource, _)| resource != "endpointslices");
    let requests = bare.requests()?;
    // An apply that makes an object needs the right to create it too.
    let verbs =
        |it: &e2e::bare::Request| [it.verb.clone()].into_iter().chain((it.code == 201).then(|| "create".into()));
    let used: BTreeSet<_> =
        requests.iter().flat_map(|it| verbs(it).map(|verb| (it.group.clone(), it.resource.clone(), verb))).collect();
    assert!(used == granted, "{:?}", used.symmetric_difference(&granted).collect::<Vec<_>>());
    assert!(requests.iter().all(|it| it.namespace == NAMESPACE || it.resource == "leases"));
    Ok(())
}
