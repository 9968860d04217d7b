//! Properties that are in the wrong file. Trino refuses to start with a property that a file does not use.

use super::values;
use crate::api::{Invalid, Properties, Scalar};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum File {
    Config,
    Exchange,
    Results,
    Catalog,
    /// One whose own properties are not listed here.
    Other,
}

/// Each file, the field that writes it, and the starts of its names, separated by spaces. The first match counts.
const PLACES: &[(File, &str, &str)] = &[
    (
        File::Exchange,
        "spec.exchange.properties",
        "exchange.s3. exchange.gcs. exchange.azure. exchange.hdfs. exchange.sink- exchange.source- exchange.alluxio. \
         exchange.max-page-storage-size exchange.max-output-partition-count exchange.file-listing-parallelism",
    ),
    (File::Results, "spec.trino.results.properties", "spooling-manager. fs.location fs.segment. fs.layout"),
    (
        File::Catalog,
        "a catalog in spec.trino.catalogs",
        "connector.name connection- credential-provider. case-insensitive-name-matching jdbc-types-mapped-to-varchar \
         unsupported-type-handling decimal-mapping hive. iceberg. delta. hudi. lakehouse. parquet. orc. s3. gcs. azure. fs. \
         bigquery. cassandra. clickhouse. druid. elasticsearch. exasol. faker. gsheets. kafka. kinesis. kudu. loki. mongodb. \
         mysql. opensearch. oracle. phoenix. pinot. postgresql. prometheus. redis. redshift. snowflake. sqlserver. tpcds. \
         tpch. trino.thrift. query.comment-format query.reuse-connection",
    ),
    (File::Other, "spec.trino.authentication", "password-authenticator.name ldap. file.password-file"),
    (File::Other, "spec.trino.accessControl", "access-control.name security.config-file security.refresh-period opa."),
    (File::Other, "spec.trino.resourceGroups, or resource-groups.properties in spec.trino.files", "resource-groups."),
    (
        File::Other,
        "spec.trino.eventListeners",
        "event-listener.name http-event-listener. kafka-event-listener. mysql-event-listener. openlineage-event-listener.",
    ),
    (File::Other, "group-provider.properties in spec.trino.files", "group-provider.name file.group-file"),
    (File::Other, "session-property-config.properties in spec.trino.files", "session-property-"),
    (File::Other, "log.properties in spec.trino.files", "io.trino io.airlift"),
    (
        File::Config,
        "spec.properties",
        "query. query-manager. query-max- task. task-retry- query-retry- retry- fault-tolerant-execution exchange. sink. \
         http-server. internal-communication. node. node-scheduler. optimizer. protocol. shutdown. spill web-ui. \
         discovery failure-detector. memory.heap- join-distribution-type join-max-",
    ),
];

/// Refuses a property that is known to go elsewhere, or whose value is not of its type. `field` is its path.
pub(super) fn check(field: &str, key: &str, value: &str, file: File, release: u32) -> Result<(), Invalid> {
    let home = PLACES.iter().find(|(.., starts)| starts.split_whitespace().any(|start| key.starts_with(start)));
    // Results use a catalog's file systems, and a catalog has access control and all sorts of its own.
    let is_at_home = |home: File| {
        home == file || matches!((file, home), (File::Results, File::Catalog) | (File::Catalog, File::Other))
    };
    let place = match home {
        _ if key.starts_with('-') => "jvmOptions, since it is a flag of the JVM",
        Some((home, place, _)) if !is_at_home(*home) => place,
        _ => return values::check(field, key, value, release),
    };
    Err(Invalid::new(field, format!("does not go in this file; move it to {place}")))
}

pub(super) fn check_all(map: &str, properties: &Properties, file: File, release: u32) -> Result<(), Invalid> {
    properties.iter().try_for_each(|(key, Scalar(value))| check(&format!("{map}.{key}"), key, value, file, release))
}
