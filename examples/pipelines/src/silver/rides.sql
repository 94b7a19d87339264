-- Databricks notebook source
-- MAGIC %md
-- MAGIC # Rides
-- MAGIC Unpacks the lock messages and drops rides that cannot be real.

-- COMMAND ----------

CREATE TEMPORARY VIEW parsed_rides AS
SELECT ride.*, received_at
FROM (
  SELECT
    from_json(
      payload,
      'ride_id STRING, member_id BIGINT, station_id INT, started_at TIMESTAMP, ended_at TIMESTAMP, fare_cents INT'
    ) AS ride,
    received_at
  FROM STREAM bronze.ride_events
)

-- COMMAND ----------

CREATE OR REFRESH STREAMING TABLE rides (
  CONSTRAINT has_member EXPECT (member_id IS NOT NULL) ON VIOLATION DROP ROW
)
CLUSTER BY (ride_date)
AS SELECT
  ride_id,
  member_id,
  station_id,
  CAST(started_at AS DATE) AS ride_date,
  timestampdiff(MINUTE, started_at, ended_at) AS minutes,
  CAST(fare_cents / 100 AS DECIMAL(8, 2)) AS fare
FROM STREAM parsed_rides
WHERE ended_at > started_at
