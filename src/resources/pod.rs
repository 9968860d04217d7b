//! Pods. An engine's holds nothing of the operator's version, so an upgrade restarts it only if its config changes.

use k8s_openapi::{DeepMerge, api::core::v1::*, apimachinery::pkg::apis::meta::v1::ObjectMeta};

use super::{config_map::key_of, labels};
use crate::{
    api::{Azure, Cluster, Invalid, Pool, Role, Store, check_pod, fingerprint, lay_over},
    engine::{
        Process,
        pod::{config_map_files, files_volume, mount},
    },
};

/// The official image's user. Jobs run as it too, so that they may delete what the engine wrote.
const USER: i64 = 1000;

pub(super) fn azure_identity() -> labels::Labels {
    labels::map([("azure.workload.identity/use", "true")])
}

/// Makes a pod meet the `restricted` level, then lays the user's template over it.
pub(super) fn finish(
    cluster: &Cluster,
    mut spec: PodSpec,
    mut annotations: labels::Labels,
    labels: labels::Labels,
    users: &PodTemplateSpec,
) -> PodTemplateSpec {
    if let Some(account) = &cluster.spec.service_account {
        spec.service_account_name = Some(account.name.as_deref().unwrap_or(&cluster.id.name).into());
        annotations.insert(labels::ACCOUNT.into(), fingerprint(&account.annotations));
    }
    let pull_secrets = cluster.spec.image_pull_secrets.iter();
    spec.image_pull_secrets =
        Some(pull_secrets.map(|secret| LocalObjectReference { name: secret.name.to_string() }).collect());
    spec.image_pull_secrets.take_if(|secrets| secrets.is_empty());
    let id = |id: Option<i64>| id.filter(|_| !cluster.spec.assigned_user_ids);
    spec.automount_service_account_token = Some(false);
    spec.enable_service_links = Some(false);
    spec.security_context = Some(PodSecurityContext {
        run_as_non_root: Some(true),
        run_as_user: id(Some(USER)),
        run_as_group: id(Some(USER)),
        fs_group: id(Some(USER)),
        fs_group_change_policy: Some("OnRootMismatch".into()),
        seccomp_profile: Some(SeccompProfile { type_: "RuntimeDefault".into(), localhost_profile: None }),
        ..Default::default()
    });
    for container in spec.containers.iter_mut().chain(spec.init_containers.iter_mut().flatten()) {
        container.security_context = Some(SecurityContext {
            run_as_user: id(container.security_context.as_ref().and_then(|own| own.run_as_user)),
            allow_privilege_escalation: Some(false),
            read_only_root_filesystem: Some(true),
            capabilities: Some(Capabilities { drop: Some(vec!["ALL".into()]), add: None }),
            ..Default::default()
        });
    }
    // Azure's webhook gives an identity only to pods that ask for it.
    let asks_azure =
        cluster.stores().any(|store| matches!(store, Store::Azure(Azure { credentials_secret: None, .. })))
            || cluster
                .spec
                .service_account
                .as_ref()
                .is_some_and(|it| it.annotations.contains_key("azure.workload.identity/client-id"));
    let mut pod = PodTemplateSpec {
        metadata: Some(ObjectMeta {
            annotations: Some(annotations),
            labels: asks_azure.then(azure_identity),
            ..Default::default()
        }),
        spec: Some(spec),
    };
    lay_over(&mut pod, users);
    // The server copies each of these to the other, so unless we own both, an account could never be taken off.
    if let Some(spec) = &mut pod.spec {
        spec.service_account = spec.service_account_name.clone().or(spec.service_account.take());
    }
    // Selectors rest on these, so they come last.
    pod.metadata.get_or_insert_default().labels.get_or_insert_default().extend(labels::complete(cluster, labels));
    pod
}

pub(super) fn engine_pod(
    cluster: &Cluster,
    pool: &Pool,
    process: Process,
    config_map: &str,
) -> Result<PodTemplateSpec, Invalid> {
    let Process {
        files, linked_files, config_dir, mut container, mut init_containers, mut volumes, grace_seconds, ..
    } = process;
    if !files.is_empty() {
        let keys: Vec<_> = files.keys().map(|path| key_of(path)).collect();
        let items: Vec<_> = keys.iter().zip(files.keys()).map(|(key, path)| (&**key, &**path)).collect();
        volumes.push(files_volume("config", [vec![config_map_files(config_map, &items)], linked_files].concat()));
        container.volume_mounts.get_or_insert_default().push(mount("config", config_dir));
    }
    container.resources.get_or_insert_default().merge_from(pool.resources.clone());
    for init in &mut init_containers {
        init.resources.clone_from(&container.resources);
    }
    let drain = container.lifecycle.as_ref().and_then(|hooks| hooks.pre_stop.clone());
    let mut spec = PodSpec {
        containers: vec![container],
        init_containers: Some(init_containers).filter(|containers| !containers.is_empty()),
        volumes: Some(volumes),
        termination_grace_period_seconds: Some(grace_seconds),
        ..Default::default()
    };
    const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
    let annotations = if pool.role.holds_queries() {
        labels::map([(SAFE_TO_EVICT, "false"), ("karpenter.sh/do-not-disrupt", "true")])
    } else {
        spec.topology_spread_constraints = spread(cluster, pool.role.name());
        // Its scratch volumes would otherwise pin its node.
        labels::map([(SAFE_TO_EVICT, "true")])
    };
    let mut pod = finish(cluster, spec, annotations, labels::of_pool(cluster, pool), &pool.pod_template);
    leave_lost_node(&mut pod, pool.role);
    let roots =
        cluster.store.iter().flat_map(|store| store.roots(&cluster.id.uid).into_iter().map(|url| store.root_id(&url)));
    annotate(&mut pod, labels::ROOTS, &roots.collect::<Vec<_>>().join(","));
    annotate(&mut pod, labels::CONFIG, config_map);
    let field = format!("{}.podTemplate", pool.field);
    check_pod(&field, &pod)?;
    drain.into_iter().try_for_each(|drain| keep_drain(&mut pod, drain, &field))?;
    Ok(pod)
}

pub(super) fn spread(cluster: &Cluster, component: &str) -> Option<Vec<TopologySpreadConstraint>> {
    Some(vec![TopologySpreadConstraint {
        max_skew: 1,
        topology_key: "kubernetes.io/hostname".into(),
        when_unsatisfiable: "ScheduleAnyway".into(),
        label_selector: labels::selector(labels::of_component(cluster, component)),
        ..Default::default()
    }])
}

/// Kubernetes takes 50 s to call a node lost, and by default waits five minutes more before it replaces the pods.
fn leave_lost_node(pod: &mut PodTemplateSpec, role: Role) {
    let seconds = match role {
        Role::Coordinator => 5,
        Role::Worker => 30,
        _ => return,
    };
    let tolerations = pod.spec.get_or_insert_default().tolerations.get_or_insert_default();
    for taint in ["node.kubernetes.io/unreachable", "node.kubernetes.io/not-ready"] {
        if tolerations.iter().all(|users| users.key.as_deref() != Some(taint)) {
            let [key, operator, effect] = [taint, "Exists", "NoExecute"].map(|text| Some(text.into()));
            tolerations.push(Toleration { key, operator, effect, toleration_seconds: Some(seconds), value: None });
        }
    }
}

/// A container has one preStop hook. The user's goes first, since the drain ends with the container.
fn keep_drain(pod: &mut PodTemplateSpec, drain: LifecycleHandler, field: &str) -> Result<(), Invalid> {
    let hook = pod.spec.as_mut().and_then(|spec| spec.containers.first_mut()?.lifecycle.as_mut()?.pre_stop.as_mut());
    let Some(hook) = hook.filter(|hook| **hook != drain) else { return Ok(()) };
    let users = match hook {
        LifecycleHandler { exec: Some(exec), .. } => exec.command.clone().unwrap_or_default(),
        LifecycleHandler { sleep: Some(sleep), .. } => vec!["sleep".into(), sleep.seconds.to_string()],
        _ => {
            let problem = "would replace the drain; write it as exec or sleep, which runs before the drain";
            return Err(Invalid::new(format!("{field}.spec.containers.lifecycle.preStop"), problem));
        }
    };
    let script = drain.exec.and_then(|exec| exec.command?.pop()).unwrap_or_default();
    let command = ["bash".into(), "-c".into(), format!("\"$@\"\nSECONDS=0\n{script}"), "drain".into()];
    *hook = LifecycleHandler {
        exec: Some(ExecAction { command: Some([&command[..], &users].concat()) }),
        ..Default::default()
    };
    Ok(())
}

pub(super) fn annotate(pod: &mut PodTemplateSpec, key: &str, value: &str) {
    pod.metadata.get_or_insert_default().annotations.get_or_insert_default().insert(key.into(), value.into());
}
