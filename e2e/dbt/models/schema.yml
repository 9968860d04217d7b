models:
  - name: regulars
    columns:
      - name: custkey
        data_tests: [unique, not_null]
