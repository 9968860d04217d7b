//! One properties file for each catalog.

use super::{Node, container::CONFIG_DIR, misplaced};
use crate::{
    api::{Catalog, CatalogManagement, Cluster, Invalid, RetryPolicy, Scalar},
    engine::{
        java::PropertiesFile,
        parse_release,
        pod::{claim_volume, scratch_volume},
    },
};

const CONNECTOR: &str = "connector.name";
/// Connectors that refuse to write under retries. MariaDB's does too, in release 434.
const UNWRITABLE: &[&str] = &[
    "accumulo",
    "cassandra",
    "clickhouse",
    "duckdb",
    "gsheets",
    "ignite",
    "kafka",
    "kudu",
    "phoenix5",
    "raptor_legacy",
    "singlestore",
    "snowflake",
    "vertica",
];

pub(super) fn add(node: &mut Node) -> Result<(), Invalid> {
    let (cluster, trino) = (node.cluster, &node.cluster.spec.trino);
    let is_dynamic = trino.catalog_management == CatalogManagement::Dynamic;
    for (index, catalog) in trino.catalogs.iter().enumerate() {
        let field = format!("spec.trino.catalogs[{index}]");
        if &*catalog.name == "system" {
            return Err(Invalid::new(field + ".name", "system is Trino's own catalog; choose another name"));
        }
        misplaced::check_all(
            &format!("{field}.properties"),
            &catalog.properties,
            misplaced::File::Catalog,
            node.release,
        )?;
        // The coordinator sends dynamic catalogs to workers, which need only the variables.
        let file = node.properties_of(catalog, &field, (CONNECTOR, "hive"))?;
        let folder = if is_dynamic { "spec-catalog" } else { "catalog" };
        if !is_dynamic || node.is_coordinator() {
            node.add_file(&format!("{folder}/{}.properties", catalog.name), file);
        }
    }
    if is_dynamic {
        node.config.set("catalog.management", "dynamic");
    }
    if is_dynamic && node.is_coordinator() {
        let claim = trino.catalog_claim.named(cluster.child_name("catalogs"), "spec.trino.catalogClaim", "1Gi")?;
        // The claim is the serving coordinator's alone.
        let volume = if cluster.is_canary { scratch_volume("catalogs") } else { claim_volume("catalogs", &claim.name) };
        // The property that moves this folder has itself moved between releases.
        node.process.mount(volume, &format!("{CONFIG_DIR}/catalog"));
        node.process.claim = Some(claim);
        node.before_start(include_str!("spec-catalogs.sh"));
    }
    Ok(())
}

impl Node<'_> {
    /// `required` is a property that it must have, and an example of its value.
    pub(super) fn properties_of(
        &mut self,
        of: &Catalog,
        field: &str,
        required: (&str, &str),
    ) -> Result<String, Invalid> {
        let mut file = PropertiesFile::default();
        for (key, Scalar(value)) in &of.properties {
            file.set_users(&format!("{field}.properties"), key, value)?;
        }
        if let (key, example) = required
            && file.get(key).is_none()
        {
            return Err(Invalid::new(format!("{field}.properties"), format!("set {key}, as in `{key}: {example}`")));
        }
        for (key, source) in &of.secret_properties {
            let value = self.secret_value(&source.name, &source.key);
            let field = file.set_users(&format!("{field}.secretProperties"), key, &value)?;
            if of.properties.contains_key(key) {
                return Err(Invalid::new(field, "is in properties too; remove one of them"));
            }
        }
        Ok(file.render())
    }
}

pub(super) fn unwritable(cluster: &Cluster) -> impl Iterator<Item = String> {
    let is_oldest = parse_release(cluster.spec.version.text()) == Some(434);
    let catalogs = cluster.spec.trino.catalogs.iter().filter(|_| cluster.retry_policy() != RetryPolicy::None);
    catalogs.filter_map(move |catalog| {
        let connector = catalog.properties.get(CONNECTOR)?.0.trim();
        (UNWRITABLE.contains(&connector) || is_oldest && connector == "mariadb").then(|| {
            format!(
                "catalog {}: the {connector} connector cannot write under retries; first run SET SESSION retry_policy = 'NONE'",
                catalog.name
            )
        })
    })
}
