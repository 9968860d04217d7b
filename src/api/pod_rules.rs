//! What the API server requires of a pod, as far as people get it wrong. A test compares these rules with the server's.

use serde_json::Value;

use super::{Invalid, parse_quantity, syntax::*};

/// Refuses any value but these.
macro_rules! one_of {
    ($first:literal $(, $other:literal)*) => {
        |value| unless([$first $(, $other)*].iter().any(|choice| value == choice), concat!("must be one of ", $first $(, ", ", $other)*))
    };
}

/// Rules for single values, which hold in each layer of a template.
const POD_VALUES: &[(&str, Check)] = &[
    ("metadata.labels.[]", label_key),
    ("metadata.labels.*", label_value),
    ("metadata.annotations.[]", annotation_key),
    ("metadata.annotations", annotations),
    ("spec.nodeSelector.[]", label_key),
    ("spec.nodeSelector.*", label_value),
    ("spec.hostname|subdomain", dns_label),
    ("spec.serviceAccountName|serviceAccount|priorityClassName|runtimeClassName|nodeName", |name| {
        object_name(name).filter(|_| name != "")
    }),
    ("spec.restartPolicy", one_of!("Always")),
    ("spec.activeDeadlineSeconds|ephemeralContainers", |_| Some("a Deployment's pods cannot have this; remove it")),
    ("spec.dnsPolicy", one_of!("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None")),
    ("spec.dnsConfig.nameservers.*", ip),
    ("spec.preemptionPolicy", one_of!("PreemptLowerPriority", "Never")),
    ("spec.hostAliases.*.ip", ip),
    ("spec.hostAliases.*.hostnames.*", object_name),
    ("spec.readinessGates.*.conditionType", label_key),
    ("spec.securityContext.runAsUser|runAsGroup|fsGroup", user_id),
    ("spec.securityContext.supplementalGroups.*", user_id),
    ("spec.securityContext.fsGroupChangePolicy", one_of!("OnRootMismatch", "Always")),
    ("spec.securityContext.seccompProfile", seccomp),
    ("spec.tolerations.*.key", |key| label_key(key).filter(|_| key != "")),
    ("spec.tolerations.*.value", label_value),
    ("spec.tolerations.*.operator", one_of!("Equal", "Exists", "")),
    ("spec.tolerations.*.effect", one_of!("NoSchedule", "PreferNoSchedule", "NoExecute", "")),
    ("spec.tolerations.*", toleration),
    ("spec.topologySpreadConstraints.*.maxSkew", |skew| unless(skew.as_i64() > Some(0), "must be at least 1")),
    ("spec.topologySpreadConstraints.*.topologyKey", given),
    ("spec.topologySpreadConstraints.*.whenUnsatisfiable", one_of!("DoNotSchedule", "ScheduleAnyway")),
    ("spec.topologySpreadConstraints.*.labelSelector", selector),
    ("spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms", |terms| {
        unless(!terms[0].is_null(), "needs at least one term")
    }),
    (
        "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms.*.matchExpressions.*",
        requirement,
    ),
    (
        "spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution.*.preference.matchExpressions.*",
        requirement,
    ),
    ("spec.affinity.*.preferredDuringSchedulingIgnoredDuringExecution.*.weight", |weight| {
        unless(matches!(weight.as_i64(), Some(1..=100)), "must be from 1 to 100")
    }),
    ("spec.affinity.podAffinity|podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution.*", affinity_term),
    (
        "spec.affinity.podAffinity|podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution.*.podAffinityTerm",
        affinity_term,
    ),
    ("spec.volumes.*.name", dns_label),
    ("spec.volumes.*", |volume| unless(fields(volume) <= 2, "give a volume one source")),
    ("spec.volumes.*.secret", |secret| given(&secret["secretName"]).and(Some("set secretName"))),
    ("spec.volumes.*.configMap.name", given),
    ("spec.volumes.*.persistentVolumeClaim.claimName", given),
    ("spec.volumes.*.hostPath.path", |path| {
        given(path).or(relative_path(&path.as_str()?.trim_start_matches('/').into()))
    }),
    ("spec.volumes.*.emptyDir.sizeLimit", quantity),
    ("spec.volumes.*.secret|configMap|projected|downwardAPI.defaultMode", mode),
    ("spec.volumes.*.secret|configMap.items.*.mode", mode),
    ("spec.volumes.*.secret|configMap.items.*.key|path", given),
    ("spec.volumes.*.secret|configMap.items.*.path", relative_path),
    ("spec.volumes|containers|initContainers", unique_names),
];

const CONTAINER_VALUES: &[(&str, Check)] = &[
    ("name", dns_label),
    ("imagePullPolicy", one_of!("Always", "IfNotPresent", "Never")),
    ("terminationMessagePolicy", one_of!("File", "FallbackToLogsOnError")),
    ("env.*.name", |name| {
        unless(
            super::pattern!("^[ -<>-~]+$").is_match(name.as_str()?),
            "give a name of printable ASCII characters, with no =",
        )
    }),
    ("env.*", |variable| {
        unless(
            variable["valueFrom"].is_null() || given(&variable["value"]).is_some(),
            "set value or valueFrom, but not both",
        )
    }),
    ("env.*.valueFrom", |source| unless(fields(source) == 1, "set exactly one source")),
    ("env.*.valueFrom.secretKeyRef|configMapKeyRef.name", object_name),
    ("env.*.valueFrom.secretKeyRef|configMapKeyRef.key", data_key),
    ("env.*.valueFrom.fieldRef.fieldPath", |path| {
        let known = super::pattern!(
            r"^(metadata\.(name|namespace|uid|(labels|annotations)\['.+'\])|spec\.(nodeName|serviceAccountName)|status\.(host|pod)IPs?)$"
        );
        unless(
            known.is_match(path.as_str()?),
            "give a field that a pod can read, such as metadata.name or status.podIP",
        )
    }),
    ("envFrom.*", |source| {
        unless(
            source["secretRef"].is_null() != source["configMapRef"].is_null(),
            "set exactly one of secretRef and configMapRef",
        )
    }),
    ("envFrom.*.secretRef|configMapRef.name", object_name),
    ("ports.*.containerPort|name", port),
    ("ports.*.protocol", one_of!("TCP", "UDP", "SCTP")),
    ("resources.requests|limits.*", quantity),
    ("resources", |amounts| {
        let amount = |value: &Value| parse_quantity(value.as_str()?);
        let fits = |(name, limit)| amount(&amounts["requests"][name as &String]) <= amount(limit);
        unless(amounts["limits"].as_object().into_iter().flatten().all(fits), "a request is above its limit; lower it")
    }),
    ("volumeMounts.*.name|mountPath", given),
    ("volumeMounts.*.subPath", relative_path),
    ("volumeMounts.*.mountPropagation", one_of!("None", "HostToContainer", "Bidirectional")),
    ("livenessProbe|readinessProbe|startupProbe.httpGet|tcpSocket|grpc.port", port),
    ("livenessProbe|readinessProbe|startupProbe.httpGet.scheme", one_of!("HTTP", "HTTPS")),
    (
        "livenessProbe|readinessProbe|startupProbe.initialDelaySeconds|periodSeconds|timeoutSeconds|failureThreshold|successThreshold",
        not_negative,
    ),
    ("livenessProbe|startupProbe.successThreshold", |count| unless(count.as_i64() <= Some(1), "must be 1")),
    ("lifecycle.preStop|postStart", handler),
    ("securityContext.runAsUser|runAsGroup", user_id),
    ("securityContext.seccompProfile", seccomp),
];

/// Rules for a container once the layers are merged.
const WHOLE_CONTAINER: &[(&str, Check)] = &[
    ("", |container| given(&container["image"]).and(Some("set its image"))),
    ("livenessProbe|readinessProbe|startupProbe", handler),
    ("ports", unique_names),
    ("volumeMounts", |mounts| unless(are_unique(mounts, "mountPath"), "two have the same mountPath; change one")),
    ("securityContext", |context| {
        let is_privileged =
            context["privileged"] == true || context["capabilities"]["add"].to_string().contains("\"CAP_SYS_ADMIN\"");
        unless(
            !is_privileged || context["allowPrivilegeEscalation"] != false,
            "a privileged container needs allowPrivilegeEscalation: true",
        )
    }),
];

/// Each container with its list's name and its index.
fn containers(pod: &Value) -> impl Iterator<Item = (&'static str, usize, &Value)> {
    ["containers", "initContainers"].into_iter().flat_map(|list| {
        pod["spec"][list]
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .map(move |(index, container)| (list, index, container))
    })
}

/// Checks one of the user's templates, which is at `field`.
pub(super) fn check_layer(field: &str, template: &Value) -> Result<(), Invalid> {
    check_all(field, template, POD_VALUES)?;
    containers(template).try_for_each(|(list, index, container)| {
        check_all(&format!("{field}.spec.{list}[{index}]"), container, CONTAINER_VALUES)
    })
}

/// Checks a finished pod. Containers are named, since their indexes are no longer those of the template at `field`.
pub fn check_pod(field: &str, pod: &k8s_openapi::api::core::v1::PodTemplateSpec) -> Result<(), Invalid> {
    let pod = serde_json::json!(pod);
    let spec = &pod["spec"];
    let refuse = |part: &str, remedy: &str| Err(Invalid::new(format!("{field}.spec.{part}"), remedy));
    if !are_unique(&containers(&pod).map(|(.., container)| container.clone()).collect(), "name") {
        return refuse("initContainers", "one has the name of a container; rename it");
    }
    if spec["dnsPolicy"] == "None" && spec["dnsConfig"]["nameservers"][0].is_null() {
        return refuse("dnsPolicy", "None needs dnsConfig.nameservers");
    }
    if spec["shareProcessNamespace"] == true && spec["hostPID"] == true {
        return refuse("hostPID", "cannot be used with shareProcessNamespace; remove one");
    }
    for (list, _, container) in containers(&pod) {
        let place = format!("{list}[{}]", container["name"].as_str().unwrap_or_default());
        check_all(&format!("{field}.spec.{place}"), container, WHOLE_CONTAINER)?;
        let has_volume = |mount: &&Value| {
            spec["volumes"].as_array().into_iter().flatten().any(|volume| volume["name"] == mount["name"])
        };
        if let Some(mount) = container["volumeMounts"].as_array().into_iter().flatten().find(|mount| !has_volume(mount))
        {
            return refuse(
                &format!("{place}.volumeMounts"),
                &format!("no volume is named {}; add it to volumes", mount["name"]),
            );
        }
        let ends = list == "initContainers" && container["restartPolicy"] != "Always";
        let mut hooks = ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"].into_iter();
        if let Some(hook) = hooks.find(|hook| ends && !container[hook].is_null()) {
            return refuse(&format!("{place}.{hook}"), "an init container has this only with restartPolicy: Always");
        }
        let setting = |name: &str| {
            [container, spec].map(|level| &level["securityContext"][name]).into_iter().find(|it| !it.is_null())
        };
        if setting("runAsUser").is_some_and(|user| user == 0) && setting("runAsNonRoot").is_some_and(|it| it == true) {
            return refuse(
                &format!("{place}.securityContext"),
                "runAsUser 0 cannot start under runAsNonRoot; remove one",
            );
        }
    }
    Ok(())
}

fn fields(value: &Value) -> usize {
    value.as_object().map_or(0, serde_json::Map::len)
}

fn are_unique(items: &Value, field: &str) -> bool {
    let mut seen = std::collections::BTreeSet::new();
    items.as_array().into_iter().flatten().filter_map(|item| item[field].as_str()).all(|name| seen.insert(name))
}

fn unique_names(items: &Value) -> Option<&'static str> {
    unless(are_unique(items, "name"), "two have the same name; rename one")
}

fn user_id(value: &Value) -> Option<&'static str> {
    unless(matches!(value.as_i64(), Some(0..=0x7fff_ffff)), "must be from 0 to 2147483647")
}

fn mode(value: &Value) -> Option<&'static str> {
    unless(
        matches!(value.as_i64(), Some(0..=0o777)),
        "must be at most 0777; in YAML, write it with a leading zero, as in 0440",
    )
}

fn seccomp(profile: &Value) -> Option<&'static str> {
    let is_known = ["RuntimeDefault", "Unconfined", "Localhost"].iter().any(|kind| profile["type"] == *kind);
    let is_whole = (profile["type"] == "Localhost") != profile["localhostProfile"].is_null();
    unless(is_known && is_whole, "set type to RuntimeDefault or Unconfined, or to Localhost with a localhostProfile")
}

fn handler(value: &Value) -> Option<&'static str> {
    let actions =
        ["exec", "httpGet", "tcpSocket", "grpc", "sleep"].into_iter().filter(|action| !value[action].is_null());
    let lacks_command = !value["exec"].is_null() && value["exec"]["command"][0].is_null();
    unless(
        actions.count() == 1 && !lacks_command,
        "set exactly one action, such as httpGet, tcpSocket or exec with its command",
    )
}

fn toleration(value: &Value) -> Option<&'static str> {
    let exists = value["operator"] == "Exists";
    unless(exists || given(&value["key"]).is_none(), "set key, or the operator Exists")
        .or(unless(!exists || given(&value["value"]).is_some(), "the operator Exists takes no value"))
        .or(unless(
            value["tolerationSeconds"].is_null() || value["effect"] == "NoExecute",
            "tolerationSeconds needs the effect NoExecute",
        ))
}

fn affinity_term(term: &Value) -> Option<&'static str> {
    let key =
        label_key(&term["topologyKey"]).and(Some("set topologyKey to a node's label, such as kubernetes.io/hostname"));
    key.or(selector(&term["labelSelector"])).or(selector(&term["namespaceSelector"]))
}
