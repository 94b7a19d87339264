schemaVersion: 3
meta:
  projectId: 1e7f09da-d33e-51cd-b755-67c849c0e24c
  title: Station upkeep
  hexType: PROJECT
  codeLanguage: PYTHON
projectAssets:
  envVars: []
sharedAssets:
  dataConnections:
    - dataConnectionId: a352b3b4-6c9c-5b00-8b6f-381c7c95259f # Lakehouse (databricks)
cells:
  - cellType: SQL
    cellId: 360491fe-b45a-58c1-b609-abe9aeb78f82
    cellLabel: Repair cost per ride
    config:
      source: |-
        WITH repaired AS (SELECT station_id, SUM(cost) AS repair_cost FROM silver.repairs GROUP BY station_id)
        SELECT d.station, MAX(r.repair_cost) / SUM(d.rides) AS cost_per_ride
        FROM station_days d JOIN repaired r ON r.station_id = d.station_id
        GROUP BY d.station
      dataFrameCell: false
      dataConnectionId: a352b3b4-6c9c-5b00-8b6f-381c7c95259f
      resultVariableName: upkeep
  - cellType: SQL
    cellId: 785c225d-0961-5c0b-a405-f5cf0d88c374
    cellLabel: Busiest stations
    config:
      source: |-
        -- Deliberate: the pipeline calls this column average_minutes (unknown-column).
        SELECT station, SUM(rides) AS rides, AVG(avg_minutes) AS minutes FROM station_days GROUP BY station
      dataFrameCell: false
      dataConnectionId: a352b3b4-6c9c-5b00-8b6f-381c7c95259f
      resultVariableName: busiest
  - cellType: SQL
    cellId: 01fedbcb-4066-591d-9e2e-75d09308a167
    cellLabel: Draft of dock usage
    config:
      source: |-
        -- Deliberate: half written (parse-error), which also costs the cell below (upstream-failed).
        SELECT station_id, SUM(rides) / FROM station_days GROUP BY station_id
      dataFrameCell: false
      dataConnectionId: a352b3b4-6c9c-5b00-8b6f-381c7c95259f
      resultVariableName: dock_usage
  - cellType: SQL
    cellId: 0695c216-bf36-5079-9679-6bec92999e81
    cellLabel: Fullest docks
    config:
      source: |-
        SELECT * FROM dock_usage LIMIT 10
      dataFrameCell: true
      dataConnectionId: null
      resultVariableName: fullest
