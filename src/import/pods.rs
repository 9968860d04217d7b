//! The image, and all that goes in a pod template.

use serde_json::{Value, json};

use super::{
    DEFAULT_VERSION, Draft,
    secrets::is_secret,
    stop,
    values::{is_empty, text},
};
use crate::api::Invalid;

pub(super) fn image(draft: &mut Draft) -> Result<(), Invalid> {
    let [registry, repository, tag, digest] =
        ["registry", "repository", "tag", "digest"].map(|part| draft.values.take_text(&format!("image.{part}")));
    let is_whole = draft.values.take("image.useRepositoryAsSoleImageReference") == true;
    let label = if is_whole { repository.rsplit(':').next().unwrap_or_default() } else { &tag };
    let number = label
        .split(|c: char| !c.is_ascii_digit())
        .find(|part| part.len() == 3)
        .and_then(|part| part.parse::<u32>().ok());
    let version = match number {
        Some(number) if number >= 434 => number.to_string(),
        Some(_) => return stop("image.tag", "the operator runs Trino from 434 on; set a later release"),
        None => {
            draft.note("image.tag", &format!("names no release, so {DEFAULT_VERSION} is assumed; check spec.version"));
            DEFAULT_VERSION.into()
        }
    };
    let name = [&*registry, if repository.is_empty() { "trinodb/trino" } else { &repository }].join("/");
    let name = name.trim_start_matches('/');
    let image = match (&*digest, &*tag) {
        _ if is_whole => repository.clone(),
        ("", "") => format!("{name}:{version}"),
        ("", tag) => format!("{name}:{tag}"),
        (digest, _) => format!("{name}@{digest}"),
    };
    draft.set(
        "image",
        json!((image.trim_start_matches("docker.io/") != format!("trinodb/trino:{version}")).then_some(&image)),
    );
    draft.set("version", json!(version));
    draft.carry("imagePullSecrets", "imagePullSecrets");
    let policy = draft.values.take_text("image.pullPolicy");
    if !["", "IfNotPresent"].contains(&&*policy) {
        draft.container("")["imagePullPolicy"] = json!(policy);
    }
    Ok(())
}

pub(super) fn carry(draft: &mut Draft) -> Result<(), Invalid> {
    for (key, usual) in [
        ("server.node.dataDir", "/data/trino"),
        ("server.node.pluginDir", "/usr/lib/trino/plugin"),
        ("server.config.path", "/etc/trino"),
    ] {
        draft.values.take_if(key, |path| path == usual);
    }
    replicas(draft);
    draft.carry("commonLabels", "podTemplate.metadata.labels");
    // A null takes the chart's user 1000 away, which people do on OpenShift.
    if draft.values.is_null("securityContext") || draft.values.is_null("securityContext.runAsUser") {
        draft.set("assignedUserIds", json!(true));
        draft.note(
            "securityContext",
            "sets no user, so the platform must assign one that is not root, as OpenShift does",
        );
    }
    draft.carry("securityContext", "podTemplate.spec.securityContext");
    let context = draft.values.take("containerSecurityContext");
    if !is_empty(&context) {
        draft.container("")["securityContext"] = context;
    }
    let variables = draft.values.take_if("env", is_list_of_maps);
    public_variables(draft, variables).into_iter().for_each(|variable| draft.add_to_container("", "env", variable));
    draft.values.take_list("envFrom").into_iter().for_each(|source| draft.add_to_container("", "envFrom", source));
    mounts(draft, "", "");
    role(draft, "coordinator", "coordinator.")?;
    role(draft, "worker", "workers.")?;
    let seconds = draft.values.take_if("worker.terminationGracePeriodSeconds", Value::is_u64).as_u64();
    draft.set(
        "workers.drainTimeout",
        json!(seconds.filter(|seconds| *seconds != 30).map(|seconds| format!("{seconds}s"))),
    );
    Ok(())
}

fn replicas(draft: &mut Draft) {
    let count = |draft: &mut Draft, key: &str| {
        text(&draft.values.take_if(key, |it| text(it).parse::<u32>().is_ok())).parse::<u32>().ok()
    };
    let workers = count(draft, "server.workers");
    // The defaults are the chart's.
    let (least, most) = if draft.values.is_on("server.keda") {
        if workers.is_some() {
            draft.note("server.workers", "not carried over, since server.keda sets the number");
        }
        let seconds = count(draft, "server.keda.cooldownPeriod").unwrap_or(300);
        draft.set("workers.autoscaling.scaleDownAfter", json!(format!("{seconds}s")));
        (count(draft, "server.keda.minReplicaCount").unwrap_or(0), count(draft, "server.keda.maxReplicaCount"))
    } else if draft.values.is_on("server.autoscaling") {
        (workers.unwrap_or(2), count(draft, "server.autoscaling.maxReplicas"))
    } else {
        return draft.set("workers.replicas", json!(workers));
    };
    draft.set("workers.autoscaling.minReplicas", json!(least));
    draft.set("workers.autoscaling.maxReplicas", json!(most.unwrap_or(5)));
}

fn is_list_of_maps(value: &Value) -> bool {
    value.as_array().is_some_and(|items| items.iter().all(Value::is_object))
}

fn public_variables(draft: &mut Draft, variables: Value) -> Vec<Value> {
    let variables: Vec<Value> = serde_json::from_value(variables).unwrap_or_default();
    variables.into_iter().flat_map(|variable| draft.public_variable(variable)).collect()
}

/// Sidecars or init containers, with their secrets moved out.
fn containers(draft: &mut Draft, key: &str) -> Result<Vec<Value>, Invalid> {
    let mut containers: Vec<Value> =
        serde_json::from_value(draft.values.take_if(key, is_list_of_maps)).unwrap_or_default();
    for container in &mut containers {
        if is_list_of_maps(&container["env"]) {
            container["env"] = json!(public_variables(draft, container["env"].take()));
        }
        let words = ["command", "args"].into_iter().filter_map(|field| container[field].as_array()).flatten();
        if words.map(text).any(|word| is_secret("", &word.replace("=$", "=;"))) {
            return stop(
                key,
                &format!("the command of {} holds a secret; give it in env, and write $(NAME)", container["name"]),
            );
        }
    }
    Ok(containers)
}

fn role(draft: &mut Draft, theirs: &str, ours: &str) -> Result<(), Invalid> {
    let pod = format!("{ours}podTemplate.spec");
    for field in ["nodeSelector", "tolerations", "affinity", "topologySpreadConstraints", "priorityClassName"] {
        draft.carry(&format!("{theirs}.{field}"), &format!("{pod}.{field}"));
    }
    for field in ["labels", "annotations"] {
        let tags = draft.values.take_map(&format!("{theirs}.{field}"));
        draft.set(
            &format!("{ours}podTemplate.metadata.{field}"),
            tags.iter().map(|(key, value)| (key, text(value))).collect(),
        );
    }
    draft.carry(&format!("{theirs}.additionalVolumes"), &format!("{pod}.volumes"));
    let first = containers(draft, &format!("initContainers.{theirs}"))?;
    draft.set(&format!("{pod}.initContainers"), json!(first));
    for field in ["livenessProbe", "readinessProbe", "startupProbe", "lifecycle"] {
        let settings = draft.values.take(&format!("{theirs}.{field}"));
        if !is_empty(&settings) {
            draft.container(ours)[field] = settings;
        }
    }
    if draft.values.take(&format!("shareProcessNamespace.{theirs}")) == true {
        draft.set(&format!("{pod}.shareProcessNamespace"), json!(true));
    }
    for mount in draft.values.take_list(&format!("{theirs}.additionalVolumeMounts")) {
        draft.add_to_container(ours, "volumeMounts", mount);
    }
    mounts(draft, &format!("{theirs}."), ours);
    for sidecar in containers(draft, &format!("sidecarContainers.{theirs}"))? {
        draft.container(ours);
        draft.push(&format!("{pod}.containers"), sidecar);
    }
    if theirs == "coordinator" {
        draft.values.take_if("coordinator.terminationGracePeriodSeconds", |seconds| seconds == 30);
        draft.carry("coordinator.terminationGracePeriodSeconds", &format!("{pod}.terminationGracePeriodSeconds"));
    }
    Ok(())
}

fn mounts(draft: &mut Draft, theirs: &str, ours: &str) {
    for (list, named_by, kind, field) in
        [("configMounts", "configMap", "configMap", "name"), ("secretMounts", "secretName", "secret", "secretName")]
    {
        for item in draft.values.take_list(&format!("{theirs}{list}")) {
            let volume =
                json!({"name": item["name"], kind: {field: item[named_by], "defaultMode": item["defaultMode"]}});
            let volumes = format!("{ours}podTemplate.spec.volumes");
            // People list one volume once for each of its files.
            if !draft.at(&volumes).as_array().is_some_and(|volumes| volumes.contains(&volume)) {
                draft.push(&volumes, volume);
            }
            let mount = json!({"name": item["name"], "mountPath": item["path"], "subPath": item["subPath"]});
            draft.add_to_container(ours, "volumeMounts", mount);
        }
    }
}

/// A volume with the name of one of the operator's would replace it. The chart's config has another name.
pub(super) fn rename_volumes(part: &mut Value) {
    let Some(fields) = part.as_object_mut() else {
        return part.as_array_mut().into_iter().flatten().for_each(rename_volumes);
    };
    for (field, inner) in fields {
        let named = inner.as_array_mut().filter(|_| ["volumes", "volumeMounts"].contains(&&**field));
        for name in named.into_iter().flatten().filter_map(|item| item.get_mut("name")) {
            match &*text(name) {
                own @ ("config" | "data" | "tmp" | "spool" | "catalogs" | "reloaded") => {
                    *name = json!(format!("chart-{own}"))
                }
                "config-volume" => *name = json!("config"),
                _ => {}
            }
        }
        rename_volumes(inner);
    }
}
