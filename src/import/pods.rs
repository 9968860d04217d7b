//! The image, sizes, and all that goes in a pod template.

use serde_json::{Value, json};

use super::{
    DEFAULT_VERSION, Draft,
    text::is_secret,
    values::{is_empty, text},
};
use crate::api::parse_quantity;

const MIB: f64 = 1_048_576.0;

pub(super) fn image(draft: &mut Draft) {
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
        Some(_) => {
            draft.note(
                "image.tag",
                "is older than 434, the oldest release that the operator runs; check spec.version and spec.image",
            );
            "434".into()
        }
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
        ("", _) if name == "trinodb/trino" && number.is_some_and(|number| number < 434) => format!("{name}:{version}"),
        ("", tag) => format!("{name}:{tag}"),
        (digest, _) => format!("{name}@{digest}"),
    };
    draft.set("image", json!((image != format!("trinodb/trino:{version}")).then_some(image)));
    draft.set("version", json!(version));
    draft.carry("imagePullSecrets", "imagePullSecrets");
    let policy = draft.values.take_text("image.pullPolicy");
    if !["", "IfNotPresent"].contains(&&*policy) {
        draft.container("")["imagePullPolicy"] = json!(policy);
    }
}

pub(super) fn carry(draft: &mut Draft) {
    for (key, usual) in [
        ("server.node.dataDir", "/data/trino"),
        ("server.node.pluginDir", "/usr/lib/trino/plugin"),
        ("server.config.path", "/etc/trino"),
    ] {
        draft.values.take_if(key, |path| path == usual);
    }
    let workers = draft.values.take_if("server.workers", |count| text(count).parse::<u32>().is_ok());
    draft.set("workers.replicas", json!(text(&workers).parse::<u32>().ok()));
    draft.carry("commonLabels", "podTemplate.metadata.labels");
    draft.carry("securityContext", "podTemplate.spec.securityContext");
    let context = draft.values.take("containerSecurityContext");
    if !is_empty(&context) {
        draft.container("")["securityContext"] = context;
    }
    for (index, mut variable) in draft.values.take_list("env").into_iter().enumerate() {
        if !variable.is_object() {
            draft.note(&format!("env[{index}]"), "not carried over; write it with a name and a value");
            continue;
        }
        let (name, value) = (text(&variable["name"]), text(&variable["value"]));
        if is_secret(&name, &value) {
            variable = json!({"name": name, "valueFrom": {"secretKeyRef": draft.hide(&name, &value)}});
        } else if !value.is_empty() {
            variable["value"] = json!(value);
        }
        draft.add_to_container("", "env", variable);
    }
    draft.values.take_list("envFrom").into_iter().for_each(|source| draft.add_to_container("", "envFrom", source));
    mounts(draft, "", "");
    for (theirs, ours) in [("coordinator", "coordinator."), ("worker", "workers.")] {
        size(draft, theirs, ours);
        role(draft, theirs, ours);
    }
    let seconds = draft.values.take_if("worker.terminationGracePeriodSeconds", Value::is_u64).as_u64();
    draft.set(
        "workers.drainTimeout",
        json!(seconds.filter(|seconds| *seconds > 600).map(|seconds| format!("{seconds}s"))),
    );
    if seconds.is_some_and(|seconds| seconds <= 600 && seconds != 30) {
        draft.note("worker.terminationGracePeriodSeconds", "not carried over; workers drain for up to 10m");
    }
}

fn role(draft: &mut Draft, theirs: &str, ours: &str) {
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
    draft.carry(&format!("initContainers.{theirs}"), &format!("{pod}.initContainers"));
    if draft.values.take(&format!("shareProcessNamespace.{theirs}")) == true {
        draft.set(&format!("{pod}.shareProcessNamespace"), json!(true));
    }
    for mount in draft.values.take_list(&format!("{theirs}.additionalVolumeMounts")) {
        draft.add_to_container(ours, "volumeMounts", mount);
    }
    mounts(draft, &format!("{theirs}."), ours);
    for sidecar in draft.values.take_list(&format!("sidecarContainers.{theirs}")) {
        draft.container(ours);
        draft.push(&format!("{pod}.containers"), sidecar);
    }
    if theirs == "coordinator" {
        draft.values.take_if("coordinator.terminationGracePeriodSeconds", |seconds| seconds == 30);
        draft.carry("coordinator.terminationGracePeriodSeconds", &format!("{pod}.terminationGracePeriodSeconds"));
    }
}

fn mounts(draft: &mut Draft, theirs: &str, ours: &str) {
    for (list, named_by, kind, field) in
        [("configMounts", "configMap", "configMap", "name"), ("secretMounts", "secretName", "secret", "secretName")]
    {
        for item in draft.values.take_list(&format!("{theirs}{list}")) {
            draft.push(
                &format!("{ours}podTemplate.spec.volumes"),
                json!({"name": item["name"], kind: {field: item[named_by]}}),
            );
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
                own @ ("config" | "data" | "tmp" | "spool") => *name = json!(format!("chart-{own}")),
                "config-volume" => *name = json!("config"),
                _ => {}
            }
        }
        rename_volumes(inner);
    }
}

/// The chart sets a heap, and may give the pod no memory. The operator starts from the memory.
fn size(draft: &mut Draft, theirs: &str, ours: &str) {
    let mut jvm = |key: &str| draft.values.take_text(&format!("{theirs}.jvm.{key}"));
    let mut flags = Vec::new();
    for (key, flag, usual) in [
        ("maxHeapPercent", "-XX:MaxRAMPercentage=", ""),
        ("initialHeapPercent", "-XX:InitialRAMPercentage=", ""),
        ("maxHeapSize", "-Xmx", ""),
        ("minHeapSize", "-Xms", ""),
        ("gcMethod.type", "-XX:+", "UseG1GC"),
        ("gcMethod.g1.heapRegionSize", "-XX:G1HeapRegionSize=", "32M"),
    ] {
        flags.extend(
            Some(jvm(key)).filter(|value| !value.is_empty() && value != usual).map(|value| format!("{flag}{value}")),
        );
    }
    let more = draft.values.take_lines(&format!("{theirs}.additionalJVMConfig"));
    flags.extend(
        more.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')).map(String::from),
    );

    let mut resources = Value::Object(draft.values.take_map(&format!("{theirs}.resources")));
    let heap =
        flags.iter().rev().find_map(|flag| parse_quantity(&format!("{}i", flag.strip_prefix("-Xmx")?.to_uppercase())));
    let memory = ["limits", "requests"].iter().find_map(|kind| parse_quantity(&text(&resources[kind]["memory"])));
    match (heap, memory) {
        (heap, None) if resources["limits"].is_object() || resources["limits"].is_null() => {
            let heap = heap.unwrap_or(8192.0 * MIB) / MIB;
            resources["limits"]["memory"] = json!(format!("{}Mi", (heap * 1.25).max(heap + 896.0).ceil()));
            draft.note(&format!("{theirs}.resources"), "has no memory, so a limit is set that fits the heap");
        }
        (Some(heap), Some(memory)) if heap >= memory => {
            flags.retain(|flag| !flag.starts_with("-Xmx") && !flag.starts_with("-Xms"));
            draft.note(
                &format!("{theirs}.jvm.maxHeapSize"),
                "not carried over, nor minHeapSize: it does not fit in the pod's memory",
            );
        }
        _ => {}
    }
    draft.set(&format!("{ours}resources"), resources);
    draft.set(&format!("{ours}jvmOptions"), json!(flags));
}
