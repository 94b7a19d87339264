# More forms of DLT SQL and of bundles. The answers are model-labelled.
config: {databricks: {defaults: {catalog: main, schema: retail}}}
tables:
  erp.sales.orders: {order_id: INT, store_id: INT, ordered_at: TIMESTAMP, status: STRING, amount: DOUBLE}
  erp.sales.changes: {id: INT, email: STRING, op: STRING, seq: BIGINT, tie: INT}
  main.retail.listed: {a: INT, b: STRING}
cases:
- id: stray_dots_and_whitespace
  files:
    a.sql: |
      CREATE MATERIALIZED VIEW ` one ` AS SELECT amount FROM erp . sales . orders;
      CREATE MATERIALIZED VIEW .two. AS SELECT amount FROM .one;
      CREATE MATERIALIZED VIEW three AS SELECT amount FROM two. WHERE amount > 0;
      CREATE MATERIALIZED VIEW four AS SELECT amount FROM STREAM(LIVE.`three. `);
      CREATE MATERIALIZED VIEW five AS SELECT amount FROM four.;
      CREATE MATERIALIZED VIEW six AS SELECT amount FROM LIVE..five;
  expect:
    main.retail.one: {from: [erp.sales.orders]}
    main.retail.two: {from: [main.retail.one]}
    main.retail.three: {from: [main.retail.two], uses: [main.retail.two.amount]}
    main.retail.four: {from: [main.retail.three]}
    main.retail.five: {from: [main.retail.four]}
    main.retail.six: {from: [main.retail.five]}

- id: dataset_named_stream
  files:
    a.sql: |
      CREATE MATERIALIZED VIEW stream AS SELECT order_id, amount FROM erp.sales.orders;
      CREATE MATERIALIZED VIEW a AS SELECT amount FROM stream;
      CREATE MATERIALIZED VIEW b AS SELECT s.amount FROM stream AS s WHERE s.order_id > 0;
      CREATE MATERIALIZED VIEW c AS SELECT stream.amount FROM stream JOIN a ON a.amount = stream.amount;
      CREATE STREAMING TABLE d AS SELECT amount FROM STREAM(stream);
      CREATE STREAMING TABLE e AS SELECT amount FROM STREAM stream WHERE amount > 0;
      CREATE STREAMING TABLE stream.f AS SELECT amount FROM LIVE.stream;
      CREATE STREAMING TABLE g AS SELECT amount FROM stream.f;
      CREATE MATERIALIZED VIEW h AS SELECT amount FROM stream LEFT JOIN listed ON a = order_id;
  expect:
    main.retail.a: {columns: &copy {amount: [main.retail.stream.amount]}}
    main.retail.b: {columns: *copy, uses: [main.retail.stream.order_id]}
    main.retail.c: {columns: *copy, uses: [main.retail.a.amount, main.retail.stream.amount]}
    main.retail.d: {columns: *copy}
    main.retail.e: {columns: *copy, uses: [main.retail.stream.amount]}
    main.retail.h: {columns: *copy, uses: [main.retail.listed.a, main.retail.stream.order_id]}
    main.retail.g: {from: [main.stream.f]}

- id: older_and_rarer_spellings
  files:
    a.sql: |
      CREATE INCREMENTAL LIVE TABLE a CLUSTER BY AUTO AS SELECT amount FROM STREAM erp.sales.orders;
      CREATE TEMPORARY STREAMING LIVE VIEW b AS SELECT * FROM STREAM(LIVE.a);
      CREATE OR REPLACE MATERIALIZED VIEW IF NOT EXISTS c SCHEDULE EVERY 1 HOUR USING DELTA LOCATION '/x'
        WITH x AS (SELECT * FROM b) SELECT * FROM x;
      CREATE STREAMING TABLE d COMMENT 'filled below' (amount DOUBLE);
      CREATE FLOW f AS INSERT ONCE INTO d BY NAME SELECT amount FROM c;
      CREATE MATERIALIZED VIEW IDENTIFIER('e' || '1') AS TABLE d;
      CREATE MATERIALIZED VIEW s AS SELECT struct(amount, order_id id) AS pair FROM erp.sales.orders;
  expect:
    b: {kind: temporary}
    main.retail.c: {columns: {amount: [main.retail.a.amount]}}
    main.retail.d: {columns: {amount: [main.retail.c.amount]}}
    main.retail.e1: {columns: {amount: [main.retail.d.amount]}}
    main.retail.s: {columns: {pair: [erp.sales.orders.amount, erp.sales.orders.order_id]}}

- id: replacing_flows
  files:
    a.sql: |
      CREATE STREAMING TABLE a FLOW REPLACE WHERE ordered_at > '2026-01-01' BY NAME
        SELECT ordered_at, amount FROM erp.sales.orders;
      CREATE STREAMING TABLE b FLOW REPLACE USING (id) SEQUENCE BY seq BY NAME
        SELECT id, seq, email FROM STREAM erp.sales.changes;
  expect:
    main.retail.a: {uses: [erp.sales.orders.ordered_at], from: [erp.sales.orders]}
    main.retail.b: {uses: [erp.sales.changes.id, erp.sales.changes.seq]}

- id: every_change_clause
  files:
    a.sql: |
      CREATE FLOW f AS AUTO CDC INTO t FROM STREAM(erp.sales.changes) c KEYS (id) IGNORE NULL UPDATES
        APPLY AS DELETE WHEN c.op = 'D' APPLY AS TRUNCATE WHEN op = 'T' SEQUENCE BY STRUCT(seq, tie)
        COLUMNS (id, email) STORED AS SCD TYPE 2 TRACK HISTORY ON * EXCEPT (email);
    b.sql: CREATE STREAMING TABLE t
  expect:
    main.retail.t:
      exact_names: true
      columns:
        id: [erp.sales.changes.id]
        email: [erp.sales.changes.email]
        __START_AT: [erp.sales.changes.seq, erp.sales.changes.tie]
        __END_AT: [erp.sales.changes.seq, erp.sales.changes.tie]
      uses: [erp.sales.changes.email, erp.sales.changes.id, erp.sales.changes.op, erp.sales.changes.seq, erp.sales.changes.tie]

- id: column_lists_bind_by_name_then_position
  files:
    a.sql: |
      CREATE MATERIALIZED VIEW named (
        sk BIGINT GENERATED ALWAYS AS IDENTITY,
        amount DECIMAL(10, 2),
        ordered_at TIMESTAMP,
        day DATE GENERATED ALWAYS AS (CAST(ordered_at AS DATE))
      ) AS SELECT ordered_at, amount FROM erp.sales.orders;
      CREATE VIEW placed (id COMMENT 'key', total) AS SELECT order_id, SUM(amount) FROM erp.sales.orders GROUP BY 1;
      CREATE STREAMING TABLE landed (sku STRING, place STRUCT<city: STRING, comment: STRING>, tags MAP<STRING, ARRAY<INT>>)
        AS SELECT * FROM STREAM read_files('/in');
  expect:
    main.retail.named:
      columns:
        sk: []
        amount: [erp.sales.orders.amount]
        ordered_at: [erp.sales.orders.ordered_at]
        day: [erp.sales.orders.ordered_at]
      types: {amount: 'DECIMAL(10,2)'}
    main.retail.placed: {columns: {id: [erp.sales.orders.order_id], total: [erp.sales.orders.amount]}, uses: [erp.sales.orders.order_id]}
    main.retail.landed:
      complete: true
      columns: {sku: ['path:/in.sku'], place: ['path:/in.place'], tags: ['path:/in.tags']}
      types: {place: 'STRUCT<city: STRING, comment: STRING>', tags: 'MAP<STRING, ARRAY<INT>>'}

- id: watermark_names_a_column
  files:
    a.sql: |
      CREATE STREAMING TABLE a AS
      SELECT window.start AS hour, SUM(orders.amount) AS total
      FROM STREAM erp.sales.orders WATERMARK timestamp(ordered_at) AS seen DELAY OF INTERVAL '10' SECONDS
      GROUP BY window(seen, '1 hour');
  expect:
    main.retail.a: {columns: {hour: [erp.sales.orders.ordered_at], total: [erp.sales.orders.amount]}, uses: [erp.sales.orders.ordered_at]}

- id: unclosed_quote_costs_its_statement
  files:
    a.sql: |
      CREATE MATERIALIZED VIEW a AS SELECT 'x' AS tag, amount FROM erp.sales.orders;
      CREATE MATERIALIZED VIEW b AS SELECT 'open AS tag FROM erp.sales.orders;
      CREATE MATERIALIZED VIEW c AS SELECT amount FROM a WHERE tag = 'x';
  expect:
    main.retail.b: {complete: false, columns: {}}
    main.retail.c: {columns: {amount: [main.retail.a.amount]}, uses: [main.retail.a.tag]}
  findings: [parse-error]

- id: forgotten_semicolon
  files:
    a.sql: |
      CREATE MATERIALIZED VIEW a AS SELECT amount FROM erp.sales.orders
      CREATE MATERIALIZED VIEW b AS SELECT amount FROM a
  expect:
    main.retail.b: {columns: {amount: [main.retail.a.amount]}}

- id: catalog_stands_in_for_a_broken_or_open_definition
  files:
    a.sql: |
      CREATE MATERIALIZED VIEW listed AS SELECT a +;
      CREATE MATERIALIZED VIEW reader AS SELECT * FROM listed;
  expect:
    main.retail.reader: {complete: true, columns: {a: [main.retail.listed.a], b: [main.retail.listed.b]}}
  findings: [parse-error]

- id: one_broken_flow_of_two
  files:
    a.sql: |
      CREATE STREAMING TABLE t;
      CREATE FLOW good AS INSERT INTO t BY NAME SELECT amount FROM STREAM erp.sales.orders;
      CREATE FLOW bad AS INSERT INTO t BY NAME SELECT FROM WHERE;
  expect:
    main.retail.t: {complete: false, columns: {amount: [erp.sales.orders.amount]}}
  findings: [parse-error]

- id: unset_parameter_in_a_value_costs_nothing
  files:
    a.sql: |
      SET root=/Volumes/in/*/orders;
      SET quoted='/Volumes/in';
      CREATE MATERIALIZED VIEW a COMMENT '${note}' AS SELECT amount FROM erp.sales.orders WHERE status = '${status}' AND amount > :low;
      CREATE MATERIALIZED VIEW b AS SELECT x FROM read_files('${root}');
      CREATE MATERIALIZED VIEW c AS SELECT x FROM read_files('${quoted}/c');
  expect:
    main.retail.b: {from: ['path:/Volumes/in/*/orders']}
    main.retail.c: {from: ['path:/Volumes/in/c']}

- id: unset_parameter_in_a_name_or_path
  files:
    a.sql: |
      CREATE MATERIALIZED VIEW ${env}_a AS SELECT amount FROM erp.sales.orders;
      CREATE MATERIALIZED VIEW b AS SELECT amount FROM ${env}_a;
      CREATE MATERIALIZED VIEW c AS SELECT x FROM read_files('${root}/c') LIMIT ${rows};
      CREATE MATERIALIZED VIEW d AS SELECT x FROM IDENTIFIER(:source || '.t');
  expect:
    main.retail.b: {from: [], columns: {amount: []}}
    main.retail.c: {from: [], columns: {x: []}}
    main.retail.d: {from: [], columns: {x: []}}
  findings: [unresolved-parameter]

- id: named_parameters_and_use_identifier
  config: {databricks: {defaults: {catalog: main, schema: retail, parameters: {source: erp}}}}
  files:
    a.sql: |
      CREATE MATERIALIZED VIEW a AS SELECT amount FROM IDENTIFIER(:source || '.sales.orders');
      USE CATALOG IDENTIFIER(:source);
      USE sales;
      CREATE MATERIALIZED VIEW b AS SELECT amount FROM orders;
  expect:
    main.retail.a: {from: [erp.sales.orders]}
    erp.sales.b: {from: [erp.sales.orders]}

- id: streams_of_every_kind
  files:
    a.sql: |
      CREATE STREAMING TABLE a AS SELECT value FROM STREAM read_kafka(subscribe => 'one, two');
      CREATE STREAMING TABLE b AS SELECT data FROM STREAM read_kinesis(streamName => 'three');
      CREATE STREAMING TABLE c AS SELECT value FROM STREAM(read_kafka(assign => '{"four": [0]}'));
      CREATE STREAMING TABLE d AS SELECT value FROM STREAM read_kafka(subscribePattern => 'five.*');
  expect:
    main.retail.a: {from: ['topic:one', 'topic:two']}
    main.retail.b: {from: ['topic:three']}
    main.retail.c: {from: ['topic:four']}
    main.retail.d: {from: []}
  findings: [dynamic-code]

- id: datasets_in_a_cycle
  files:
    a.sql: |
      CREATE MATERIALIZED VIEW a AS SELECT x FROM b;
      CREATE MATERIALIZED VIEW b AS SELECT x FROM a;
  expect:
    main.retail.a: {columns: {x: [main.retail.b.x]}}
    main.retail.b: {columns: {x: [main.retail.a.x]}}

- id: sql_notebook_in_jupyter_form
  files:
    a.ipynb: |
      {"metadata": {"application/vnd.databricks.v1+notebook": {"language": "sql"}, "language_info": {"name": "python"}},
       "cells": [{"cell_type": "markdown", "source": ["CREATE LIVE TABLE notes AS SELECT 1"]},
                 {"cell_type": "code", "source": ["%python\n", "x = 1"]},
                 {"cell_type": "code", "source": ["CREATE LIVE TABLE a AS\n", "SELECT amount FROM erp.sales.orders"]}]}
  expect:
    main.retail.a: {from: [erp.sales.orders]}
  absent: [main.retail.notes]

- id: other_files_are_passed_over
  files:
    a.sql: CREATE MATERIALIZED VIEW a AS SELECT amount FROM erp.sales.orders
    views.sql: CREATE VIEW v AS SELECT amount FROM a
    scratch.sql: CREATE OR REPLACE TEMP VIEW scratch AS SELECT 1; SELECT * FROM scratch
    model.sql: "{{ config(materialized='table') }} SELECT * FROM {{ ref('a') }}"
    __init__.py: ''
    tool.py: print('CREATE LIVE TABLE x AS SELECT 1')
  expect:
    main.retail.v: {from: [main.retail.a]}
  absent: [scratch, main.retail.x]

- id: bundle_references_overrides_and_anchors
  files:
    databricks.yml: |
      bundle: {name: shop}
      include: ['conf/**/*.yml']
      variables:
        env: {default: dev}
        lake: {default: 'lake_${var.env}'}
        shared: {type: complex, default: {origin: erp}}
      targets:
        only:
          variables: {env: {default: live}}
          resources: {pipelines: {p: {configuration: {table: orders}}}}
    conf/deep/p.yml: |
      common: &common {catalog: '${var.lake}'}
      resources:
        schemas: {s: {name: '${bundle.name}_${bundle.target}'}}
        pipelines:
          p:
            <<: *common
            schema: ${resources.schemas.s.name}
            configuration: {origin: '${var.shared.origin}', table: changes}
            libraries: [{notebook: {path: '${workspace.file_path}/src/a'}}]
    src/a.sql: CREATE MATERIALIZED VIEW a AS SELECT amount FROM ${origin}.sales.${table}
  expect:
    lake_live.shop_only.a: {from: [erp.sales.orders]}

- id: bundle_in_legacy_mode
  files:
    databricks.yml: |
      resources: {pipelines: {p: {target: retail, libraries: [{file: {path: a.sql}}]}}}
    a.sql: |
      CREATE LIVE TABLE a AS SELECT amount FROM erp.sales.orders;
      CREATE LIVE TABLE b AS SELECT amount FROM LIVE.a;
      CREATE LIVE TABLE c AS SELECT a FROM listed;
  expect:
    hive_metastore.retail.b: {from: [hive_metastore.retail.a]}
    hive_metastore.retail.c: {from: ['?listed']}
  findings: [unknown-table]

- id: bundle_with_nothing_to_run
  files:
    databricks.yml: |
      resources: {pipelines: {p: {schema: s, libraries: null}}}
  findings: [no-datasets]

- id: apostrophes_in_comments_do_not_cross_wires
  files:
    a.sql: |
      CREATE MATERIALIZED VIEW a COMMENT 'Today's orders' AS SELECT amount FROM erp.sales.orders;
      CREATE MATERIALIZED VIEW b COMMENT 'Today's people' AS SELECT email FROM erp.sales.changes;
  expect:
    main.retail.a: {from: [], columns: {}}
  findings: [parse-error]

- id: statements_that_a_pipeline_does_not_run
  files:
    a.sql: |
      SET one = 1
      SET source = erp
      CREATE STREAMING TABLE a AS SELECT amount FROM STREAM(${source}.sales.orders) WITH (SKIPCHANGECOMMITS)
      APPLY CHANGES INTO c FROM STREAM erp.sales.changes KEYS (id) SEQUENCE BY seq COLUMNS id;
      CREATE MATERIALZED VIEW typo AS SELECT 1;
      INSERT INTO a SELECT 1;
  expect:
    main.retail.a: {from: [erp.sales.orders]}
    main.retail.c: {from: [erp.sales.changes], uses: [erp.sales.changes.id, erp.sales.changes.seq]}
  findings: [parse-error, no-datasets]

- id: flow_into_a_table_that_is_made_elsewhere
  files:
    a.sql: CREATE FLOW f AS INSERT INTO listed BY NAME SELECT order_id AS a FROM erp.sales.orders
  expect:
    main.retail.listed: {complete: true, columns: {a: [erp.sales.orders.order_id], b: []}}
