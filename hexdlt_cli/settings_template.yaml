# hexdlt's settings. Remove the # from what you need: at least one source, under hex, databricks,
# scripts or dbt. Paths are relative to this file. Secrets come from the environment, and never from here.

hex:
  ## Either a workspace, with a token in HEX_API_TOKEN...
  # url: https://app.hex.tech
  ## ...or a folder of exports:
  ## folder: hex/

  # version: published              # or draft. A project that was never published is read as a draft.
  # requests_per_minute: 30         # for all requests together, across all runs
  # retry_seconds: 150              # how long one request may wait to be tried again
  # archived: false                 # whether to read archived projects
  # include: {titles: ["*"], categories: [], statuses: []}
  # exclude: {titles: ["Scratch*"]}
  # semantic_models: semantic/      # the folder with the YAML of semantic models and views

  ## By name or id; these override what Hex reports. `hexdlt doctor` prints the lines that you need.
  # connections:
  #   Warehouse: {type: snowflake, service: snow, database: shop, schema: sales}

  ## Links a project to tables that its queries read but that no cell names.
  # history:
  #   - {connection: Warehouse, url_variable: WAREHOUSE_URL, days: 7}
  #   - {connection: Warehouse, file: history.csv}

databricks:
  ## Either a workspace, with DATABRICKS_TOKEN, another of the standard variables, or a profile...
  # host: https://example.cloud.databricks.com
  ## ...or a folder of bundles and loose files:
  ## folder: pipelines/

  # profile: DEFAULT                # in ~/.databrickscfg
  # unity_catalog: true             # take tables' columns from Unity Catalog
  # warehouse_id: 1234567890abcdef  # a SQL warehouse, which each sync asks for Unity Catalog's column tags
  # retry_seconds: 60
  # include: {names: ["*"]}
  # exclude: {names: ["*dev *"]}
  # service: lake                   # the catalog service that holds its tables
  # target: prod                    # the bundle target, if not the default one
  # variables: {catalog: main}      # a bundle's variables, as --var gives them
  # user: etl@example.com           # stands for ${workspace.current_user} in a bundle
  # jobs: false                     # whether to trace the jobs of the workspace or the bundles too
  # defaults: {catalog: main, schema: retail, configuration: {env: prod}}   # for files outside a bundle

scripts:
  ## SQL files, Python files and notebooks that make tables or views. With no type, they run on Databricks.
  # - {folder: warehouse/, type: snowflake, service: snow, database: shop, schema: sales}

dbt:
  ## `dbt compile` writes the manifest. A catalog.json beside it gives the columns of the project's sources.
  # - {manifest: analytics/target/manifest.json, service: snow}

catalog:
  # file: catalog.yaml              # tables and their columns
  # prefixes: [snow, lake.main]     # service[.database[.schema]]: where to look for tables
  # origins: [snow.raw]             # tables that are loaded from outside, where lineage rightly ends

openmetadata:
  ## With a bot's or a user's token in OPENMETADATA_TOKEN. `hexdlt sync --dry-run` shows what would be written.
  # url: https://openmetadata.example.com

  # dashboard_service: hex
  # pipeline_service: databricks_pipelines
  # include_unpublished: false      # projects that were never published in Hex
  # data_models: true               # if false, tables link straight to the dashboard
  # exclude_models: ["Scratch*"]    # project titles or ids
  # fallback_model_type: SupersetDataModel   # for a server that does not know HexDataModel
  # mask_literals: true             # in published SQL and formulas
  # soft_delete: true               # what is retired
  # lineage_only: false             # leave existing pipelines and their status alone
  # also_publish: [views, scripts, dbt]      # whose edges to publish, besides those of pipelines and Hex
  # usage: true                     # publish each app's views in Hex as its dashboard's usage
  # suggest_tag: PII.Sensitive      # suggested on the cells' columns that hold personal data unmasked
  # retry_seconds: 60

openlineage:
  ## For `hexdlt export --format openlineage-spec`: the namespace that other producers give each service.
  # namespaces: {snow: "snowflake://acme-prod", lake: "unitycatalog://dbc-1234.cloud.databricks.com"}

sensitive:
  # columns: {email: ["*email*"]}   # patterns of the columns that hold personal data, by label
  # tags: [PII.Sensitive, "PersonalData.*", pii, "class.*"]   # the catalogs' tags that mean personal data
  # masking_functions: [tokenize]   # your own functions and UDFs that hide their arguments

schedules:
  # enabled: true                   # whether they start switched on in Dagster
  # changed: "0 * * * *"
  # full: "30 3 * * *"
  # timezone: UTC

health:
  # min_coverage: 0.8               # the share of a project's columns that must be traced for Dagster's check to pass
  # max_age_hours: 25               # how long the sources may go unlisted

check:                              # to be told when an app breaks, put a Slack webhook's URL in HEXDLT_WEBHOOK_URL
  # baseline: baseline.yaml         # the faults to accept; `hexdlt check --update-baseline` writes it
  # complete_schemas: [main.gold]   # where a table that hexdlt does not know does not exist

# state: .hexdlt                    # the store, and Dagster's home unless DAGSTER_HOME is set
# max_retired_share: 0.5            # a listing that would retire more than this is refused
