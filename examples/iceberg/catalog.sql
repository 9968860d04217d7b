-- The tables in which Iceberg's JDBC catalog keeps its namespaces and the location of each table's metadata.
CREATE TABLE iceberg_namespace_properties (
    catalog_name text, namespace text, property_key text, property_value text,
    PRIMARY KEY (catalog_name, namespace, property_key)
);
CREATE TABLE iceberg_tables (
    catalog_name text, table_namespace text, table_name text,
    metadata_location text, previous_metadata_location text, iceberg_type text,
    PRIMARY KEY (catalog_name, table_namespace, table_name)
);
