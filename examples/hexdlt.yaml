# Spokewise, a made-up bike-share company. Rides stream in from Kafka, billing comes from an ERP,
# and finance keeps its plans in Snowflake. A view and a dbt project lie between the pipelines and one of the apps.
catalog:
  file: catalog.yaml
  origins: [lake.erp, snow.finance]  # These are loaded from outside, so lineage rightly ends there.
hex:
  folder: hex
  connections:
    Lakehouse: {type: databricks, service: lake, database: spokewise, schema: gold}
    Finance warehouse: {type: snowflake, service: snow, database: finance, schema: planning}
databricks:
  folder: pipelines
  service: lake
scripts:
  - {folder: warehouse, type: databricks, service: lake, database: spokewise, schema: reporting}
dbt:
  - {manifest: analytics/target/manifest.json, service: lake}
sensitive:
  columns: {email: ["*email*"], home: [member_changes.home_city]}
