CREATE OR REFRESH MATERIALIZED VIEW member_value AS
WITH billed AS (
  SELECT member_id, SUM(net_amount) AS subscriptions FROM erp.billing.invoices WHERE status = 'paid' GROUP BY member_id
),
ridden AS (
  SELECT member_id, SUM(fare) AS fares, MAX(ride_date) AS last_ride FROM silver.rides GROUP BY member_id
)
SELECT m.member_id, m.plan, m.home_city, last_ride, COALESCE(subscriptions, 0) + COALESCE(fares, 0) AS lifetime_value
FROM silver.members m
LEFT JOIN billed USING (member_id)
LEFT JOIN ridden USING (member_id)
WHERE m.__END_AT IS NULL;
