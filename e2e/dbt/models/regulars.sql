{{ config(materialized='incremental', incremental_strategy='merge', unique_key='custkey', views_enabled=false) }}
select * from {{ ref('spend') }}
