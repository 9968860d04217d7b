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
