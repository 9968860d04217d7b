use std::collections::BTreeMap;

use json_patch::merge;
use serde_json::{Value, json};

use crate::{querycluster, text};

fn manifest(spec: &Value) -> String {
    over("s3", spec)
}

/// An example, with `spec` merged over it.
pub fn over(example: &str, spec: &Value) -> String {
    let mut manifest: Value =
        serde_saphyr::from_str(&std::fs::read_to_string(format!("examples/{example}.yaml")).unwrap()).unwrap();
    merge(&mut manifest["spec"], spec);
    manifest.to_string()
}

pub fn render(input: &str) -> String {
    let output = querycluster(&["render", "-f", "-"], input);
    assert!(output.status.success(), "{}", text(&output.stderr));
    text(&output.stdout).into()
}

/// The config files of each pool.
pub fn files(input: &str) -> BTreeMap<String, BTreeMap<String, String>> {
    let children: Vec<Value> = serde_saphyr::from_multiple(&render(input)).unwrap();
    let pool = |map: &Value| map["metadata"]["labels"]["querycluster.dev/pool"].as_str().unwrap().to_owned();
    children
        .iter()
        .filter(|child| child["kind"] == "ConfigMap")
        .map(|map| (pool(map), serde_json::from_value(map["data"].clone()).unwrap()))
        .collect()
}

#[test]
fn children_of_the_first_example() {
    insta::assert_snapshot!(render(include_str!("../../examples/s3.yaml")));
}

#[test]
fn exchange_config_of_every_example() {
    let mut examples: Vec<_> = std::fs::read_dir("examples").unwrap().map(|entry| entry.unwrap().path()).collect();
    examples.retain(|path| path.is_file() && !path.to_string_lossy().contains("druid"));
    examples.sort();
    let config = |path: &std::path::PathBuf| {
        format!(
            "# {}\n{}",
            path.display(),
            files(&std::fs::read_to_string(path).unwrap())["worker"]["exchange-manager.properties"]
        )
    };
    insta::assert_snapshot!(examples.iter().map(config).collect::<Vec<_>>().join("\n"));
}

#[test]
fn config_of_each_policy_and_release() {
    let mut all = String::new();
    for (version, policy) in [(434, "Task"), (434, "Query"), (484, "Task"), (484, "Query"), (484, "None")] {
        let spec = json!({"version": version, "retry": {"policy": policy}, "exchange": {"compression": true, "encryption": false}});
        all += &format!("# {version} {policy}\n{}\n", files(&manifest(&spec))["coordinator"]["config.properties"]);
    }
    insta::assert_snapshot!(all);
}

#[test]
fn manifests_in_the_docs_are_valid() {
    let pages = std::fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path()).chain(["README.md".into()]);
    let mut checked = 0;
    for page in pages.map(|page| std::fs::read_to_string(page).unwrap()) {
        for block in page.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap()) {
            if block.contains("kind: QueryCluster") {
                render(block);
            } else if block.starts_with("spec:") {
                let example = if block.contains("druid") { "druid" } else { "s3" };
                render(&over(example, &serde_saphyr::from_str::<Value>(block).unwrap()["spec"]));
            } else {
                continue;
            }
            checked += 1;
        }
    }
    assert!(checked > 0);
}

#[test]
fn values_as_people_type_them_give_the_same_children() {
    let clean = json!({
        "retry": {"policy": "Task", "initialDelay": "90s"},
        "properties": {"a": "true", "b": "10"},
        "workers": {"resources": {"requests": {"cpu": "0.5"}}},
        "exchange": {"s3": {"prefix": "x/y", "endpoint": "http://minio:9000"}},
    });
    let typed = json!({
        "version": 484,
        "cleaner": null,
        "retry": {"policy": "TASK", "initialDelay": "1m30s"},
        "properties": {"a": true, "b": 10},
        "workers": {"resources": {"requests": {"cpu": 0.5}}},
        "exchange": {"s3": {"prefix": "/x/y/", "endpoint": "http://minio:9000/"}},
    });
    assert_eq!(render(&manifest(&typed)), render(&manifest(&clean)));
}

#[test]
fn later_layers_win() {
    let files = files(&manifest(&json!({
        "properties": {"query.max-memory-per-node": "1GB", "a": 1, "b": 1},
        "workers": {"properties": {"a": 2, "b": 2}, "jvmOptions": ["-XX:+UseBASE64Intrinsics", "-XX:+UseZGC", "-Xmx2G"]},
        "workerGroups": [{"name": "spot", "replicas": 1, "properties": {"b": 3}, "jvmOptions": ["-XX:MaxRAMPercentage=50"]}],
    })));
    let (config, jvm) = (&files["worker-spot"]["config.properties"], &files["worker-spot"]["jvm.config"]);
    for line in ["a=2", "b=3", "query.max-memory-per-node=1GB", "memory.heap-headroom-per-node=614MB"] {
        assert!(config.lines().any(|found| found == line), "{line} in {config}");
    }
    assert!(
        !jvm.contains("-XX:-UseBASE64")
            && !jvm.contains("UseG1GC")
            && jvm.matches("-Xmx").eq(["-Xmx"])
            && jvm.contains("-Xmx2048M"),
        "{jvm}"
    );
    assert!(files["coordinator"]["jvm.config"].contains("-XX:-UseBASE64Intrinsics"));
}

#[test]
fn a_mistake_is_named_with_its_remedy() {
    for case in serde_saphyr::from_str::<Vec<Value>>(include_str!("invalid.yaml")).unwrap() {
        let output =
            querycluster(&["render", "-f", "-"], &over(case["example"].as_str().unwrap_or("s3"), &case["spec"]));
        let (error, [field, says]) = (text(&output.stderr), ["field", "says"].map(|key| case[key].as_str().unwrap()));
        assert!(error.contains(&format!("analytics: {field}")) && error.contains(says), "{case}\n{error}");
        assert_eq!((output.status.code(), text(&output.stdout)), (Some(1), ""));
    }
}

#[test]
fn a_file_with_no_cluster_is_an_error() {
    let output = querycluster(&["render", "-f", "-"], "kind: ConfigMap\n");
    assert!(!output.status.success() && text(&output.stderr).contains("found no QueryCluster"));
}

#[test]
fn the_production_example_keeps_logins_on_the_coordinator() {
    let files = files(include_str!("../../examples/production.yaml"));
    let show = |pool: &str| {
        let own = files[pool].iter().filter(|(name, _)| !["jvm.config", "node.properties"].contains(&name.as_str()));
        own.map(|(name, content)| format!("# {pool} {name}\n{content}\n")).collect::<String>()
    };
    insta::assert_snapshot!(show("coordinator") + &show("worker"));
}

/// The last child of this kind and name.
fn child(input: &str, kind: &str, name: &str) -> Value {
    let children: Vec<Value> = serde_saphyr::from_multiple(&render(input)).unwrap();
    children.into_iter().rfind(|child| child["kind"] == kind && child["metadata"]["name"] == name).unwrap()
}

fn worker_pod(input: &str) -> Value {
    child(input, "Deployment", "analytics-worker")["spec"]["template"].take()
}

#[test]
fn a_login_or_the_users_word_allows_exposure() {
    let by_property = json!({"properties": {"http-server.authentication.type": "JWT"}});
    for mut spec in [json!({"allowAnonymous": true}), json!({"coordinator": by_property})] {
        spec["ingress"] = json!({"host": "*.plum.test"});
        assert_eq!(child(&manifest(&spec), "Ingress", "analytics")["spec"]["rules"][0]["host"], "*.plum.test");
    }
}

#[test]
fn warnings_go_to_standard_error() {
    let catalogs = json!([{"name": "stream", "properties": {"connector.name": "kafka"}}]);
    let output = querycluster(
        &["render", "-f", "-"],
        &manifest(&json!({"workers": {"replicas": 0}, "trino": {"catalogs": catalogs}})),
    );
    let warnings = text(&output.stderr);
    assert!(
        output.status.success() && warnings.contains("cannot write") && warnings.contains("no worker"),
        "{warnings}"
    );
}

#[test]
fn yaml_is_read_as_kubectl_reads_it() {
    let example = include_str!("../../examples/s3.yaml");
    let volume = "  podTemplate: {spec: {volumes: [{name: a, secret: {secretName: a, defaultMode: 0440}}]}}\n";
    assert!(worker_pod(&format!("{example}{volume}")).to_string().contains(r#""defaultMode":288"#));
    let output = querycluster(&["render", "-f", "-"], &format!("{example}  version: 483\n"));
    assert!(text(&output.stderr).contains("version is set twice"), "{output:?}");
}

#[test]
fn folders_that_trino_is_told_to_write_to_get_a_volume() {
    let own = json!({"containers": [{"name": "trino", "volumeMounts": [{"name": "disk", "mountPath": "/disk"}]}], "volumes": [{"name": "disk", "emptyDir": {}}]});
    let pod = worker_pod(&manifest(&json!({
        "properties": {"spiller-spill-path": "/var/spill, /disk/spill,/tmp/spill", "log.path": "/var/log/trino/server.log"},
        "workers": {"jvmOptions": ["-Xlog:gc*:file=/gc/gc.log:time"], "podTemplate": {"spec": own}},
        "trino": {"catalogs": [{"name": "a", "properties": {"connector.name": "hive", "fs.cache.directories": "/cache"}}]},
    })));
    let mounts = pod["spec"]["containers"][0]["volumeMounts"].as_array().unwrap().iter();
    let mut paths: Vec<_> = mounts.map(|mount| mount["mountPath"].as_str().unwrap()).collect();
    paths.sort();
    assert_eq!(paths, ["/cache", "/data/trino", "/disk", "/etc/trino", "/gc", "/tmp", "/var/log/trino", "/var/spill"]);
}

#[test]
fn a_users_probe_replaces_the_action_of_ours() {
    let container = json!({"name": "trino", "livenessProbe": {"tcpSocket": {"port": 8080}}, "readinessProbe": {"periodSeconds": 3}});
    let pod = worker_pod(&manifest(&json!({"podTemplate": {"spec": {"containers": [container]}}})));
    let container = &pod["spec"]["containers"][0];
    assert!(container["livenessProbe"]["httpGet"].is_null() && container["readinessProbe"]["httpGet"].is_object());
}

#[test]
fn our_timings_follow_the_users() {
    let input =
        manifest(&json!({"properties": {"shutdown.grace-period": "2m", "task.status-refresh-max-wait": "10s"}}));
    let pod = worker_pod(&input);
    assert!(
        pod["spec"]["terminationGracePeriodSeconds"] == 840
            && pod.to_string().contains(r#"GRACE_SECONDS","value":"120""#)
    );
    assert!(files(&input)["coordinator"]["config.properties"].contains("scheduler.http-client.request-timeout=12s"));
}

#[test]
fn the_jvm_counts_a_few_more_cores_than_the_request() {
    for (resources, flag) in
        [(json!({}), Some("2")), (json!({"requests": {"cpu": 30}}), Some("34")), (json!({"limits": {"cpu": 3}}), None)]
    {
        let files = files(&manifest(&json!({"workers": {"resources": resources}})));
        assert_eq!(
            files["worker"]["jvm.config"].lines().find_map(|line| line.strip_prefix("-XX:ActiveProcessorCount=")),
            flag
        );
    }
}

#[test]
fn results_and_identities_suit_the_clouds() {
    let results = |example, mut spec: Value| {
        spec["trino"] = json!({"results": {}});
        files(&over(example, &spec))["worker"]["spooling-manager.properties"].clone()
    };
    assert!(results("s3", json!({})).contains("fs.segment.encryption=false"));
    let kms = json!({"exchange": {"properties": {"exchange.s3.sse.type": "KMS", "exchange.s3.sse.kms-key-id": "k"}}});
    assert!(results("s3", kms).contains("s3.sse.kms-key-id=k\ns3.sse.type=KMS"));
    assert!(
        results("gcs", json!({"exchange": {"gcs": {"serviceAccountKey": null}}}))
            .contains("gcs.auth-type=APPLICATION_DEFAULT")
    );
    let pod = worker_pod(&over("azure", &json!({"exchange": {"azure": {"credentialsSecret": null}}})));
    assert_eq!(pod["metadata"]["labels"]["azure.workload.identity/use"], "true");
}

#[test]
fn a_scrape_has_a_name_and_an_empty_password() {
    let input = manifest(&json!({"monitoring": {}}));
    let login = child(&input, "ServiceMonitor", "analytics")["spec"]["endpoints"][0]["basicAuth"].take();
    assert_eq!(login["password"], json!({"name": "analytics-metrics", "key": "password"}));
    assert_eq!(
        child(&input, "Secret", "analytics-metrics")["stringData"],
        json!({"username": "prometheus", "password": ""})
    );
}
