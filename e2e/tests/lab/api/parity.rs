//! `render` accepts no spec whose children the API server refuses.

use e2e::{
    Result,
    bare::{Bare, manifest, path},
    repository,
};
use querycluster::resources::Blueprint;
use serde_json::{Value, json};

/// Every value in turn is replaced by each of these that has its type, or is left out.
fn mistakes() -> Vec<Value> {
    let texts = [
        "",
        "a b",
        "UPPER",
        "-a",
        "a..b",
        "/a",
        "../a",
        "*.a.test",
        "10.0.0.1",
        "10.0.0.0/33",
        "a=b",
        "Exists",
        &"a".repeat(64),
    ];
    let others = [json!(-1), json!(0), json!(70_000), json!({}), json!([]), json!(true), Value::Null];
    texts.into_iter().map(Value::from).chain(others).collect()
}

/// The pointer of each value within `value`.
fn places(pointer: &str, value: &Value) -> Vec<String> {
    let within: Vec<_> = match value {
        Value::Object(fields) => fields.iter().map(|(name, field)| (name.replace('/', "~1"), field)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        _ => Vec::new(),
    };
    let all = within.into_iter().map(|(name, inner)| (format!("{pointer}/{name}"), inner));
    all.flat_map(|(place, inner)| [places(&place, inner), vec![place]].concat()).collect()
}

fn variants(spec: &Value) -> Vec<(String, Value)> {
    let mut variants = Vec::new();
    for place in places("", spec) {
        let old = spec.pointer(&place).unwrap();
        let fits = |new: &&Value| new.is_null() || std::mem::discriminant(*new) == std::mem::discriminant(old);
        for new in mistakes().iter().filter(fits) {
            *variants.push_mut((format!("{place} = {new}"), spec.clone())).1.pointer_mut(&place).unwrap() = new.clone();
        }
        let mut changed = spec.clone();
        match changed.pointer_mut(&place).unwrap() {
            Value::Array(items) => items.extend(items.first().cloned()),
            Value::Object(fields) if fields.contains_key("key") => drop(fields.insert("a b/c/".into(), json!("a"))),
            _ => continue,
        }
        variants.push((format!("{place} with more"), changed));
    }
    variants
}

#[tokio::test]
async fn what_render_accepts_the_api_server_accepts() -> Result<()> {
    let bare = Bare::empty().await?;
    let specs: Vec<Value> =
        serde_saphyr::from_str(&std::fs::read_to_string(repository("e2e/tests/lab/api/parity.yaml"))?)?;
    let (mut sent, mut accepted, mut refused, mut missed) = (std::collections::HashSet::new(), 0, 0, Vec::new());
    for spec in &specs {
        Blueprint::of_manifest(&mut manifest("a", spec)?, "default", |_| None)?;
        for (change, spec) in variants(spec) {
            let Ok(blueprint) = Blueprint::of_manifest(&mut manifest("a", &spec)?, "default", |_| None) else {
                refused += 1;
                continue;
            };
            accepted += 1;
            for child in blueprint.children().into_iter().filter(|child| sent.insert(child.body.to_string())) {
                if let Err(error) =
                    bare.admin.create(&format!("{}?dryRun=All", path(child.kind, "default")), &child.body).await
                {
                    missed.push(format!("{change}: {:.300}", error.to_string()));
                    break;
                }
            }
        }
    }
    println!("render accepted {accepted} specs, and refused {refused}");
    assert!(missed.is_empty() && accepted > 200 && refused > 200, "{}", missed.join("\n"));
    Ok(())
}
