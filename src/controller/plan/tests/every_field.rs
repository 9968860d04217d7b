//! No field of the schema is taken and then ignored.

use super::*;
use crate::{
    api::{crd, request},
    resources::Inputs,
};

/// These are there because deep storage has the exchange's types, and they are refused.
const REFUSED: [&str; 2] = ["/druid/deepStorage/gcs/endpoint", "/druid/deepStorage/s3/additionalBuckets"];

/// `*` stands for any item of a list or a map.
fn leaves(path: String, schema: &Value, found: &mut Vec<String>) {
    let item =
        [&schema["items"], &schema["additionalProperties"]].into_iter().find(|item| item["properties"].is_object());
    match (schema["properties"].as_object(), item) {
        (Some(fields), _) => fields.iter().for_each(|(name, field)| leaves(format!("{path}/{name}"), field, found)),
        (_, Some(item)) => leaves(format!("{path}/*"), item, found),
        _ => found.push(path),
    }
}

fn pointers(spec: &Value, leaf: &str) -> Vec<String> {
    let Some((parent, rest)) = leaf.split_once("/*") else {
        return spec.pointer(leaf).map(|_| leaf.into()).into_iter().collect();
    };
    let keys: Vec<_> = match spec.pointer(parent) {
        Some(Value::Array(items)) => (0..items.len()).map(|index| index.to_string()).collect(),
        Some(Value::Object(fields)) => fields.keys().cloned().collect(),
        _ => Vec::new(),
    };
    keys.iter().flat_map(|key| pointers(spec, &format!("{parent}/{key}{rest}"))).collect()
}

fn others(value: &Value) -> Vec<Value> {
    match value {
        Value::Bool(flag) => vec![json!(!flag)],
        Value::Number(number) => vec![json!(number.as_i64().unwrap() + 1)],
        Value::String(text) => {
            let choices = [
                "7m",
                "3Gi",
                "Query",
                "InPlace",
                "Retain",
                "NodePort",
                "Static",
                "All",
                "ReadWriteMany",
                "UTC",
                "@daily",
                "0750",
            ];
            [format!("{text}1")].into_iter().chain(choices.map(String::from)).map(Value::from).collect()
        }
        Value::Array(items) => {
            vec![json!([]), json!([items[0], items[0]]), json!([format!("{}1", items[0].as_str().unwrap_or_default())])]
        }
        Value::Object(fields) => {
            vec![json!({}), fields.clone().into_iter().chain([("more".into(), json!("1"))]).collect()]
        }
        Value::Null => Vec::new(),
    }
}

/// The children and the Jobs, or `None` if the spec is invalid.
fn objects(spec: &Value) -> Option<String> {
    let id = World::new(json!({})).stored.identity();
    let blueprint = Blueprint::new(Cluster::check(id, Spec::parse(spec).ok()?, None).ok()?).ok()?;
    let (cluster, store) = (&blueprint.cluster, blueprint.cluster.store.as_ref()?);
    let jobs = Jobs { cluster, inputs: &Inputs::default(), image: "" };
    let order = job::Order {
        number: 1,
        generation: 1,
        task: job::Task::Retire { root: String::new(), last: false },
        unattended: false,
    };
    let proof = job::Proof::Coordinators(Vec::new());
    let sweep = jobs.sweep(&job::SweepJob { order, store, urls: Vec::new(), proof, keep_root: false, neighbours: &[] });
    Some(format!("{:?}", (blueprint.children(), blueprint.warnings(), jobs.provision(""), sweep)))
}

/// The status after each step of a life.
fn story(spec: &Value) -> String {
    let mut world = World::new(spec.clone());
    let mut told = Vec::new();
    world.settle();
    world.roll_out();
    for (unfinished, time) in [(3, "1s"), (99, "1s"), (0, "1s"), (0, "2m"), (0, "9m"), (1, "1s")] {
        world.load = Some(Load { unfinished, submitted: 100, ..IDLE });
        world.wait(time);
        told.push(world.status().clone());
    }
    world.annotate(request::RESTART, "1");
    format!("{told:?} {:?}", world.status())
}

#[test]
fn every_field_changes_what_the_operator_does() {
    let specs: Vec<Value> = serde_saphyr::from_str(include_str!("every_field.yaml")).unwrap();
    let before: Vec<_> =
        specs.iter().map(|spec| objects(spec).unwrap_or_else(|| panic!("{spec} is invalid"))).collect();
    let matters = |leaf: &String| {
        let mut places = specs
            .iter()
            .enumerate()
            .flat_map(|(index, spec)| pointers(spec, leaf).into_iter().map(move |at| (index, at)));
        places.any(|(index, at)| {
            others(specs[index].pointer(&at).unwrap()).into_iter().any(|other| {
                let mut changed = specs[index].clone();
                *changed.pointer_mut(&at).unwrap() = other;
                objects(&changed)
                    .is_some_and(|after| after != before[index] || index == 0 && story(&changed) != story(&specs[0]))
            })
        })
    };
    let mut all = Vec::new();
    leaves(
        String::new(),
        &crd::definition()["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"],
        &mut all,
    );
    // No spec is valid for both engines. The specs above have one of each.
    all.retain(|leaf| leaf != "/engine" && !matters(leaf));
    assert_eq!(all, REFUSED);
}
