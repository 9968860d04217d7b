//! Seeded junk in every field of every example, which reaches each parser of the spec.

use querycluster::{api::parse_quantity, resources::Blueprint};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

const PIECES: [&str; 28] = [
    "0",
    "1",
    "7",
    "99999999999999999999",
    "-",
    ".",
    "e",
    "Gi",
    "m",
    "s",
    "h",
    "/",
    "..",
    "://",
    "hdfs",
    "s3",
    "*",
    " ",
    "@",
    ",",
    "é",
    "😀",
    "\n",
    "\\",
    "${",
    "-Xmx",
    "-D",
    "\0",
];

fn junk(random: &mut StdRng) -> String {
    (0..random.random_range(0..6)).map(|_| *PIECES.choose(random).unwrap()).collect()
}

fn leaves(path: String, value: &Value) -> Vec<String> {
    let within = |(name, inner): (String, &Value)| leaves(format!("{path}/{}", name.replace('/', "~1")), inner);
    match value {
        Value::Object(fields) => fields.iter().map(|(name, field)| (name.clone(), field)).flat_map(within).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).flat_map(within).collect()
        }
        _ => vec![path],
    }
}

#[test]
fn a_spec_is_refused_by_field_or_gives_children_with_no_line_of_its_own() {
    let specs: Vec<Value> =
        serde_saphyr::from_str(include_str!("../../src/controller/plan/tests/every_field.yaml")).unwrap();
    let (mut random, mut accepted) = (StdRng::seed_from_u64(1), 0);
    let places: Vec<_> =
        specs.iter().flat_map(|spec| leaves(String::new(), spec).into_iter().map(move |leaf| (spec, leaf))).collect();
    for (spec, leaf) in places {
        let mut spec = spec.clone();
        let value = spec.pointer_mut(&leaf).unwrap();
        let old = if random.random_bool(0.5) { value.as_str().unwrap_or_default() } else { "" };
        *value =
            json!(format!("{old}{}{}", junk(&mut random), if random.random_bool(0.3) { "\ninjected=1" } else { "" }));
        let mut manifest = json!({"apiVersion": "querycluster.dev/v1alpha1", "kind": "QueryCluster", "metadata": {"name": "a"}, "spec": spec});
        match Blueprint::of_manifest(&mut manifest, "n", |_| None) {
            Err(invalid) => assert!(invalid.field.starts_with("spec"), "{invalid}"),
            Ok(blueprint) => {
                accepted += 1;
                let data =
                    blueprint.workloads.iter().flat_map(|workload| workload.config.body["data"].as_object()).flatten();
                let mut files = data.filter(|(name, _)| name.ends_with(".properties") || name.ends_with(".config"));
                assert!(!files.any(|(_, content)| content.as_str().unwrap().contains("\ninjected")), "{leaf}");
            }
        }
    }
    assert!(accepted > 20, "{accepted}");
}

#[test]
fn a_quantity_is_finite_and_not_negative() {
    let mut random = StdRng::seed_from_u64(2);
    let read: Vec<_> = (0..20_000).filter_map(|_| parse_quantity(&junk(&mut random))).collect();
    assert!(read.len() > 100 && read.iter().all(|value| value.is_finite() && *value >= 0.0));
}

/// Each of the chart's values is replaced in turn by each shape that YAML has.
#[test]
fn values_of_any_shape_are_imported_or_refused() {
    fn nodes(path: String, value: &Value) -> Vec<String> {
        let within = leaves(path, value).into_iter();
        within
            .flat_map(|leaf| {
                leaf.match_indices('/')
                    .skip(1)
                    .map(|(at, _)| leaf[..at].to_owned())
                    .chain([leaf.clone()])
                    .collect::<Vec<_>>()
            })
            .collect()
    }
    let values: Value = serde_saphyr::from_str(include_str!("values.yaml")).unwrap();
    let (mut random, mut imported) = (StdRng::seed_from_u64(3), 0);
    for path in std::collections::BTreeSet::from_iter(nodes(String::new(), &values)) {
        let shapes =
            [json!(junk(&mut random)), json!([junk(&mut random), {"a": 1}]), json!({"a": [1]}), json!(1), json!(true)];
        let mut changed = values.clone();
        *changed.pointer_mut(&path).unwrap() = shapes.choose(&mut random).unwrap().clone();
        if let Ok(mut import) = querycluster::import::import(changed, "a", None) {
            assert!(Blueprint::of_manifest(import.manifests.last_mut().unwrap(), "n", |_| None).is_ok());
            imported += 1;
        }
    }
    assert!(imported > 15, "{imported}");
}
