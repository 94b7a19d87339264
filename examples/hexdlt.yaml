# Spokewise, a made-up bike-share company. Rides stream in from Kafka, billing comes from an ERP,
# and finance keeps its plans in Snowflake.
catalog:
  file: catalog.yaml
hex:
  folder: hex
  connections:
    Lakehouse: {type: databricks, service: lake, database: spokewise, schema: gold}
    Finance warehouse: {type: snowflake, service: snow, database: finance, schema: planning}
databricks:
  folder: pipelines
  service: lake
