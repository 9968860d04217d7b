//! One properties file for each catalog.

use super::properties::PropertiesFile;
use crate::{
    api::{Cluster, Invalid, Scalar, fingerprint},
    engine::{Process, pod::secret_variable},
};

pub(super) fn add(process: &mut Process, cluster: &Cluster) -> Result<(), Invalid> {
    for (index, catalog) in cluster.spec.trino.catalogs.iter().enumerate() {
        let field = format!("spec.trino.catalogs[{index}]");
        if &*catalog.name == "system" {
            return Err(Invalid::new(field + ".name", "system is Trino's own catalog; choose another name"));
        }
        let mut file = PropertiesFile::default();
        for (key, Scalar(value)) in &catalog.properties {
            file.set_users(&format!("{field}.properties"), key, value)?;
        }
        if file.get("connector.name").is_none() {
            return Err(Invalid::new(field + ".properties", "set connector.name, as in `connector.name: hive`"));
        }
        for (key, source) in &catalog.secret_properties {
            let variable = format!("CATALOG_{}", fingerprint(&(&catalog.name, key)).to_uppercase());
            let field = file.set_users(&format!("{field}.secretProperties"), key, &format!("${{ENV:{variable}}}"))?;
            if catalog.properties.contains_key(key) {
                return Err(Invalid::new(field, "is in properties too; remove one of them"));
            }
            if !source.name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '.')) {
                return Err(Invalid::new(field + ".name", "must name a Secret in this namespace"));
            }
            process.container.env.get_or_insert_default().push(secret_variable(&variable, &source.name, &source.key));
        }
        process.files.insert(format!("catalog/{}.properties", catalog.name), file.render());
    }
    Ok(())
}
