CREATE OR REFRESH STREAMING TABLE members
COMMENT 'Every plan that each member has been on';

CREATE FLOW member_history AS AUTO CDC INTO members
FROM STREAM erp.billing.member_changes
KEYS (member_id)
APPLY AS DELETE WHEN operation = 'DELETE'
SEQUENCE BY changed_at
COLUMNS * EXCEPT (operation, changed_at)
STORED AS SCD TYPE 2;

CREATE OR REFRESH MATERIALIZED VIEW repairs AS
SELECT CAST(station_id AS INT) AS station_id, CAST(opened_on AS DATE) AS opened_on, CAST(cost AS DECIMAL(8, 2)) AS cost
FROM bronze.repair_tickets;
