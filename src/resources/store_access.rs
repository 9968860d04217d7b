//! What a pod needs to reach a store: its place, and for a Job its environment.

use k8s_openapi::api::core::v1::{EnvVar, PodAffinityTerm, PodTemplateSpec};

use super::{Inputs, labels};
use crate::{
    api::*,
    engine::{
        self,
        pod::{CA_BUNDLE, HADOOP_CONF, literal, secret_variable, variable},
    },
};

pub(super) fn single_node_claim(cluster: &Cluster, store: &Store, inputs: &Inputs) -> Option<String> {
    let Store::Volume(volume) = store else { return None };
    let claim = volume.claim(&cluster.id.name);
    (volume.access_mode == Some(AccessMode::ReadWriteOnce) || inputs.single_node_claims.contains(&claim))
        .then_some(claim)
}

/// The first such pod may go anywhere, since it matches its own rule. The others follow it.
pub(super) fn keep_with_claim(pod: &mut PodTemplateSpec, cluster: &Cluster, store: &Store, inputs: &Inputs) {
    let Some(claim) = single_node_claim(cluster, store, inputs) else { return };
    let label = labels::map([(&format!("{}-{}", labels::CLAIM, fingerprint(&claim)), "true")]);
    pod.metadata.get_or_insert_default().labels.get_or_insert_default().extend(label.clone());
    let term = PodAffinityTerm {
        label_selector: labels::selector(label),
        topology_key: "kubernetes.io/hostname".into(),
        ..Default::default()
    };
    let affinity =
        pod.spec.get_or_insert_default().affinity.get_or_insert_default().pod_affinity.get_or_insert_default();
    affinity.required_during_scheduling_ignored_during_execution.get_or_insert_default().push(term);
}

/// The variables that [`crate::storage`] reads.
pub(super) fn environment(cluster: &Cluster, store: &Store) -> Vec<EnvVar> {
    let mut env = Vec::new();
    match store {
        Store::S3(s3) => {
            env.extend([variable("AWS_REGION", s3.region()), variable("AWS_S3_FORCE_PATH_STYLE", s3.path_style())]);
            env.extend(s3.endpoint.as_ref().map(|endpoint| variable("AWS_ENDPOINT_URL_S3", endpoint.url())));
            env.extend(s3.ca_bundle.as_ref().map(|_| variable("AWS_CA_BUNDLE", CA_BUNDLE)));
            let encryption = engine::driver(cluster.spec.engine).encryption(cluster, store);
            env.extend(encryption.iter().map(|encryption| variable("AWS_S3_SSE", encryption.algorithm)));
            let key = encryption.and_then(|encryption| encryption.kms_key);
            // The engine would fill in a variable of the pod template, which the Job has too.
            let key =
                key.map(|key| pattern!(r"\$\$\{(?i:ENV):([^}]+)\}").replace_all(&literal(&key), "$$($1)").into_owned());
            env.extend(key.map(|key| EnvVar { value: Some(key), ..variable("AWS_S3_SSE_KMS_KEY_ID", "") }));
            if let Some(secret) = &s3.credentials_secret {
                env.extend([S3::ACCESS_KEY, S3::SECRET_KEY].map(|key| secret_variable(key, secret, key)));
                // An empty key must fail, and not fall through to the node's identity.
                env.push(variable("AWS_EC2_METADATA_DISABLED", true));
            }
        }
        Store::Gcs(gcs) => {
            env.extend(gcs.endpoint.as_ref().map(|endpoint| variable("GOOGLE_BASE_URL", endpoint.url())));
            if let Some(secret) = &gcs.credentials_secret {
                let json_key = gcs.service_account_key.as_ref();
                env.extend(json_key.map(|key| secret_variable("GOOGLE_SERVICE_ACCOUNT_KEY", secret, key)));
                // An engine that needs these asks for them in its own pods.
                env.extend([Gcs::ACCESS_ID, Gcs::SECRET].map(|key| optional(secret_variable(key, secret, key))));
            }
        }
        Store::Azure(azure) => {
            let key = Azure::CONNECTION_STRING;
            env.extend(azure.credentials_secret.as_ref().map(|secret| secret_variable(key, secret, key)));
        }
        Store::Hadoop(hadoop) => {
            env.extend([variable("HADOOP_CONF_DIR", HADOOP_CONF), variable("HADOOP_USER_NAME", hadoop.user())]);
            env.extend(hadoop.ozone.as_ref().map(|ozone| variable("OZONE_HTTPFS_URL", ozone.httpfs.url())));
        }
        Store::Volume(_) => {}
    }
    env
}

fn optional(mut variable: EnvVar) -> EnvVar {
    variable.value_from.iter_mut().flat_map(|from| &mut from.secret_key_ref).for_each(|key| key.optional = Some(true));
    variable
}
