use serde_json::{Value, json};

use crate::{querycluster, render::render, text};

fn import(values: &str) -> (String, String) {
    let output = querycluster(&["import", "-f", "-"], values);
    assert!(output.status.success(), "{}", text(&output.stderr));
    render(text(&output.stdout));
    (text(&output.stdout).into(), text(&output.stderr).into())
}

#[test]
fn values_become_a_cluster_a_secret_and_a_list_of_the_rest() {
    let (manifests, notes) = import(include_str!("values.yaml"));
    let (secret, cluster) = manifests.split_once("---\n").unwrap();
    assert!(
        secret.matches("hunter2").count() == 7 && !cluster.contains("hunter2") && !notes.contains("hunter2"),
        "{secret}"
    );
    insta::assert_snapshot!(format!("{manifests}\n{notes}"));
}

/// Without any one key, the manifests or the notes differ.
#[test]
fn no_key_is_dropped_silently() {
    fn keys(path: &str, value: &Value) -> Vec<String> {
        match value.as_object() {
            Some(fields) => fields
                .iter()
                .flat_map(|(name, field)| keys(&format!("{path}/{}", name.replace('/', "~1")), field))
                .collect(),
            None => vec![path.into()],
        }
    }
    let values: Value = serde_saphyr::from_str(include_str!("values.yaml")).unwrap();
    let outcome = |values: Value| querycluster::import::import(values, "a", None).map(|it| (it.manifests, it.notes));
    let whole = outcome(values.clone());
    let mut silent = keys("", &values);
    silent.retain(|key| {
        let (mut without, (parent, name)) = (values.clone(), key.rsplit_once('/').unwrap());
        without.pointer_mut(parent).unwrap().as_object_mut().unwrap().remove(&name.replace("~1", "/"));
        outcome(without) == whole
    });
    // These only repeat what their neighbours show, or are reported with their section.
    assert_eq!(
        silent,
        ["/accessControl/type", "/jmx/registryPort", "/resourceGroups/type", "/server/exchangeManager/name"]
    );
}

#[test]
fn the_charts_defaults_need_no_values() {
    assert!(import("{}").0.contains("tpcds"));
}

#[test]
fn another_charts_keys_and_volumes_stay_its_own() {
    let own = "{secretMounts: [{name: config, secretName: a, path: /a}], networkPolicy: {enabled: 'true', ingress: [{ports: [{port: 5556}]}]}}";
    let (manifest, notes) = import(&format!("{{service: {{type: LoadBalancer}}, trino: {own}}}"));
    assert!(
        manifest.contains("chart-config") && manifest.contains("podSelector") && !manifest.contains("LoadBalancer"),
        "{manifest}"
    );
    assert!(
        notes.contains("service.type: not carried over") && notes.contains("ingress[0]: not carried over"),
        "{notes}"
    );
}

#[test]
fn each_value_is_carried_or_stops_the_import() {
    for case in serde_saphyr::from_str::<Vec<Value>>(include_str!("imports.yaml")).unwrap() {
        let values = case["values"].as_str().map_or(case["values"].to_string(), String::from);
        if let Some(says) = case["stops"].as_str() {
            let output = querycluster(&["import", "-f", "-"], &values);
            assert!(output.stdout.is_empty() && text(&output.stderr).contains(says), "{case}\n{output:?}");
            continue;
        }
        let manifests: Vec<Value> = serde_saphyr::from_multiple(&import(&values).0).unwrap();
        let spec = &manifests.last().unwrap()["spec"];
        assert!(!spec.to_string().contains("hunter2"), "{spec}");
        assert_eq!(json!(manifests).to_string().contains("hunter2"), values.contains("hunter2"), "{case}");
        for (pointer, expected) in case["gives"].as_object().unwrap() {
            assert_eq!(spec.pointer(pointer).unwrap_or(&Value::Null), expected, "{pointer} of {spec}");
        }
    }
}

#[test]
fn the_service_account_keeps_its_name() {
    let (manifests, _) = import("serviceAccount: {create: true, name: plum, annotations: {role: a}}");
    let manifests: Vec<Value> = serde_saphyr::from_multiple(&manifests).unwrap();
    assert_eq!(manifests[0]["metadata"], json!({"name": "plum", "annotations": {"role": "a"}}));
    assert_eq!(manifests[1]["spec"]["serviceAccount"], json!({"name": "plum"}));
}
