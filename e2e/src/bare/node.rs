//! Plays the controllers and the kubelet that a bare API server lacks, where no real pod is needed.

use querycluster::{
    api::{fingerprint, status::Outcome},
    resources::Kind,
    sweep::Summary,
};
use serde_json::{Value, json};

use super::{Admin, clusters, path};
use crate::{Result, kubernetes::text};

pub const CHILDREN: [Kind; 12] = [
    Kind::ConfigMap,
    Kind::Deployment,
    Kind::HTTPRoute,
    Kind::Ingress,
    Kind::NetworkPolicy,
    Kind::PodDisruptionBudget,
    Kind::Role,
    Kind::RoleBinding,
    Kind::Secret,
    Kind::Service,
    Kind::ServiceAccount,
    Kind::ServiceMonitor,
];
const THEN: &str = "2027-01-01T00:00:00Z";

pub fn path_of(kind: Kind, object: &Value) -> String {
    format!("{}/{}", path(kind, &text(&object["metadata"]["namespace"])), text(&object["metadata"]["name"]))
}

impl Admin {
    /// Gives each Deployment one started pod, ends each Job well, and removes the pods of what has gone.
    pub async fn run_pods(&self, namespace: &str) -> Result<()> {
        let mut wanted = Vec::new();
        for deployment in self.list(&path(Kind::Deployment, namespace)).await? {
            let (count, generation) = (&deployment["spec"]["replicas"], &deployment["metadata"]["generation"]);
            if deployment["status"]["observedGeneration"] != *generation {
                let status = json!({"observedGeneration": generation, "replicas": count, "updatedReplicas": count, "readyReplicas": count, "availableReplicas": count});
                self.patch(&(path_of(Kind::Deployment, &deployment) + "/status"), json!({"status": status})).await?;
            }
            let template = &deployment["spec"]["template"];
            let name = [text(&deployment["metadata"]["name"]), fingerprint(template)];
            let state = json!({"started": true, "state": {"running": {}}});
            wanted.extend((*count != 0).then(|| (name.join("-"), template.clone(), "Running", state)));
        }
        for job in self.list(&path(Kind::Job, namespace)).await? {
            let summary = Summary { files: Some(Outcome::default()), released: true, ..Summary::default() };
            let exit = json!({"exitCode": 0, "finishedAt": job["metadata"]["creationTimestamp"], "message": json!(summary).to_string()});
            wanted.push((
                text(&job["metadata"]["uid"]),
                job["spec"]["template"].clone(),
                "Succeeded",
                json!({"state": {"terminated": exit}}),
            ));
        }
        let pods = self.list(&path(Kind::Pod, namespace)).await?;
        for pod in pods.iter().filter(|pod| wanted.iter().all(|(name, ..)| pod["metadata"]["name"] != *name)) {
            self.delete(&path_of(Kind::Pod, pod)).await?;
        }
        for (name, mut pod, phase, mut container) in wanted {
            if pods.iter().any(|other| other["metadata"]["name"] == name && other["status"]["phase"] == phase) {
                continue;
            }
            json_patch::merge(&mut pod, &json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}}));
            let own = json!({"name": pod["spec"]["containers"][0]["name"], "image": "", "imageID": "", "ready": true, "restartCount": 0});
            json_patch::merge(&mut container, &own);
            let status = json!({"phase": phase, "conditions": [{"type": "Ready", "status": "True"}], "containerStatuses": [container]});
            let pod = self.apply(&path(Kind::Pod, namespace), &pod).await?;
            self.patch(&(path_of(Kind::Pod, &pod) + "/status"), json!({"status": status})).await?;
        }
        Ok(())
    }

    /// Ends every Job well, with no pod.
    pub async fn complete_jobs(&self) -> Result<()> {
        for job in self.list(&path(Kind::Job, "")).await?.iter().filter(|job| job["status"]["succeeded"].is_null()) {
            let conditions = ["SuccessCriteriaMet", "Complete"]
                .map(|kind| json!({"type": kind, "status": "True", "lastTransitionTime": THEN}));
            let status = json!({"startTime": THEN, "completionTime": THEN, "succeeded": 1, "conditions": conditions});
            self.patch(&(path_of(Kind::Job, job) + "/status"), json!({"status": status})).await?;
        }
        Ok(())
    }

    /// Deletes the children of clusters that have gone.
    pub async fn collect_garbage(&self, namespace: &str) -> Result<()> {
        for kind in CHILDREN {
            let children = self.list(&path(kind, namespace)).await?;
            let owners = self.list(&clusters(namespace)).await?;
            for child in children {
                let owner = &child["metadata"]["ownerReferences"][0]["uid"];
                if !owner.is_null() && owners.iter().all(|cluster| cluster["metadata"]["uid"] != *owner) {
                    self.delete(&path_of(kind, &child)).await?;
                }
            }
        }
        Ok(())
    }
}
