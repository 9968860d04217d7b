//! Who may do what. Workers keep Trino's default, under which only a node may shut them down.

use super::{Node, validation::RESERVED};
use crate::{
    api::{AccessControl, Invalid},
    engine::{java::PropertiesFile, pod::config_map_files},
};

pub(super) const FILES: &str = "access-control.config-files";
const NAME: &str = "access-control.name";

pub(super) fn add(node: &mut Node) -> Result<(), Invalid> {
    let mut paths = Vec::new();
    for (index, item) in node.cluster.spec.trino.access_control.iter().enumerate() {
        let (field, rules_file) =
            (format!("spec.trino.accessControl[{index}]"), format!("access-control/{index}.json"));
        // Admission cannot see a map of untyped values.
        let given =
            [item.rules.is_some(), item.rules_config_map.is_some(), item.opa.is_some(), item.properties.is_some()];
        if given.into_iter().filter(|given| *given).count() != 1 {
            return Err(Invalid::new(
                field,
                "set exactly one of rules, rulesConfigMap, opa and properties in each item",
            ));
        }
        let mut file = PropertiesFile::default();
        match item {
            AccessControl { rules: Some(rules), .. } => {
                file.set(NAME, "file");
                file.set("security.config-file", node.add_file(&rules_file, serde_json::json!(rules).to_string()));
            }
            AccessControl { rules_config_map: Some(source), .. } => {
                let path =
                    node.add_reloaded(&rules_file, |path| config_map_files(&source.name, &[(&source.key, path)]));
                file.set(NAME, "file");
                file.set("security.config-file", path);
                file.set("security.refresh-period", "10s");
            }
            AccessControl { opa: Some(opa), .. } => {
                node.needs_release(438, &format!("{field}.opa"))?;
                file.set(NAME, "opa");
                file.set("opa.policy.uri", &opa.url);
                file.set_all(&format!("{field}.opa.properties"), &opa.properties, RESERVED)?;
            }
            AccessControl { properties, .. } => {
                let field = format!("{field}.properties");
                file.set_all(&field, &properties.clone().unwrap_or_default(), RESERVED)?;
                file.get(NAME).ok_or(Invalid::new(field, format!("set {NAME}, as in `{NAME}: read-only`")))?;
            }
        }
        paths.push(node.add_file(&format!("access-control/{index}.properties"), file.render()));
    }
    if !paths.is_empty() {
        if let Some((_, map)) = node.pool.properties.get(FILES) {
            return Err(Invalid::new(
                format!("{map}.{FILES}"),
                "would switch spec.trino.accessControl off; make each file an item there",
            ));
        }
        node.config.set(FILES, paths.join(","));
    }
    Ok(())
}
