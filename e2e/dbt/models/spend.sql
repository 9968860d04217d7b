{{ config(materialized='table') }}
select o_custkey as custkey, count(*) as orders from lake.tiny.orders group by 1
