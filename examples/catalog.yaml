# The tables that no pipeline makes: service.database.schema.table
tables:
  lake.erp.billing.invoices:
    {invoice_id: BIGINT, member_id: BIGINT, issued_on: DATE, net_amount: "DECIMAL(10,2)", tax_amount: "DECIMAL(10,2)", status: STRING}
  lake.erp.billing.member_changes:
    {member_id: BIGINT, email: STRING, plan: STRING, home_city: STRING, operation: STRING, changed_at: TIMESTAMP}
  lake.erp.assets.stations:
    {station_id: INT, name: STRING, city: STRING, docks: INT, location: "STRUCT<lat: DOUBLE, lon: DOUBLE>"}
  snow.finance.planning.city_targets:
    {city: VARCHAR, month: DATE, revenue_target: "NUMBER(12,2)", ride_target: NUMBER}
