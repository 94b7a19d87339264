USE SCHEMA bronze;

CREATE OR REFRESH STREAMING TABLE ride_events
COMMENT 'One message for each finished ride, as the locks send it'
AS SELECT CAST(value AS STRING) AS payload, timestamp AS received_at
FROM STREAM read_kafka(bootstrapServers => 'broker.example:9092', subscribe => '${ride_topic}');

-- Deliberate: a star over files has columns that only a run can list (unknown-columns).
CREATE OR REFRESH STREAMING TABLE repair_tickets
AS SELECT *, _metadata.file_name AS source_file
FROM STREAM read_files('${landing}/repairs', format => 'csv');
