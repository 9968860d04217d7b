shop:
  target: lab
  outputs:
    lab: {type: trino, host: "{{ env_var('TRINO_HOST') }}", port: 8080, user: lab, database: lake, schema: shop}
