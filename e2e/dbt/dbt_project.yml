# A small project, as a user of dbt-trino would write one.
name: shop
profile: shop
