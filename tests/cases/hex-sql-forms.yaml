# More of Jinja, of cells with several statements, and of variables from other kinds of cell. The answers are model-labelled.
config: {hex: {connections: {snowflake: {database: shop, schema: sales}, postgres: {database: shop}, sqlserver: {database: shop, schema: sales}}}}
tables:
  shop.sales.orders: {id: INT, store: INT, amount: INT, tax: INT, status: TEXT}
  shop.sales.stores: {store: INT, city: TEXT}
  shop.archive.orders: {id: INT, amount: INT}
cases:
- id: jinja_one_condition_in_two_places
  cells:
  - id: q
    connection: snowflake
    sql: |
      SELECT amount {% if by == 'city' %}, s.city{% endif %} FROM orders o
      {% if by != 'city' %}{% else %} JOIN stores s ON s.store = o.store {% endif %}
      {% if by == 'tax' and not hide %} WHERE tax > 0 {% endif %}
  expect:
    q: {complete: true, columns: {amount: [shop.sales.orders.amount], city: [shop.sales.stores.city]}, uses: [shop.sales.orders.store, shop.sales.orders.tax, shop.sales.stores.store]}

- id: jinja_many_independent_filters
  cells:
  - id: q
    connection: snowflake
    sql: |
      SELECT id FROM orders WHERE 1 = 1
      {% for n in range(30) %}{% if flags[n] %} AND amount > {{ n }}{% endif %}{% endfor %}
      {% if last %} AND tax > 0 {% else %} AND status = 'x' {% endif %}
  expect:
    q: {complete: true, uses: [shop.sales.orders.amount, shop.sales.orders.tax, shop.sales.orders.status]}

- id: jinja_set_macro_and_dict
  cells:
  - id: q
    connection: snowflake
    sql: |
      {% set measures = {'amount': 'SUM', 'tax': 'MAX'} %}
      {% macro total(column, how='SUM') %}{{ how | sqlsafe }}({{ column | sqlsafe }}){% endmacro %}
      SELECT {% for name, how in measures.items() %}{{ total(name, how) }} AS {{ (name ~ '_' ~ how | lower) | sqlsafe }},{% endfor %}
        {{ ['id', 'store'] | join(' + ') | sqlsafe }} AS both
      FROM orders
  expect:
    q:
      columns:
        amount_sum: [shop.sales.orders.amount]
        tax_max: [shop.sales.orders.tax]
        both: [shop.sales.orders.id, shop.sales.orders.store]

- id: jinja_values_where_no_column_can_stand
  cells:
  - id: top
    connection: sqlserver
    sql: SELECT TOP {{ n }} id FROM orders
  - id: recent
    connection: postgres
    sql: SELECT id FROM sales.orders WHERE amount > 0 AND now() > DATE {{ day }} - INTERVAL {{ span }} LIMIT {{ n }}
  expect:
    top: {columns: {id: [shop.sales.orders.id]}}
    recent: {columns: {id: [shop.sales.orders.id]}, uses: [shop.sales.orders.amount]}

- id: jinja_raw_clauses_with_no_value
  cells:
  - id: q
    connection: snowflake
    sql: |
      SELECT orders.id FROM orders {{ joins | sqlsafe }}
      WHERE amount {{ op | sqlsafe }} 5 {{ more | sqlsafe }} ORDER BY tax {{ direction | sqlsafe }}
  - id: open
    connection: snowflake
    sql: SELECT id, {{ picked | sqlsafe }} FROM orders
  expect:
    q: {columns: {id: [shop.sales.orders.id]}, uses: [shop.sales.orders.amount, shop.sales.orders.tax]}
    open: {complete: false, columns: {id: [shop.sales.orders.id]}}
  findings: [unresolved-parameter]

- id: jinja_raw_text_from_python
  cells:
  - {id: py, python: table = pick()}
  - {id: q, connection: snowflake, sql: 'SELECT id FROM {{ table | sqlsafe }}'}
  expect:
    q: {from: [], columns: {id: []}}
  findings: [dynamic-code]

- id: jinja_one_broken_branch
  cells:
  - {id: q, connection: snowflake, sql: 'SELECT id {% if a %}, amount + , {% endif %} FROM orders'}
  expect:
    q: {complete: false, columns: {id: [shop.sales.orders.id]}}
  findings: [parse-error]

- id: jinja_syntax_error
  cells:
  - {id: q, connection: snowflake, sql: 'SELECT id FROM orders {% if a %}'}
  expect:
    q: {complete: false, columns: {}}
  findings: [parse-error]

- id: jinja_branches_over_unknown_tables
  cells:
  - {id: q, connection: snowflake, sql: 'SELECT * FROM {% if a %}x.one{% else %}x.two{% endif %}'}
  - {id: r, sql: SELECT v FROM q}
  expect:
    r: {columns: {v: ['?shop.x.one.v', '?shop.x.two.v']}}
  findings: [unknown-table]

- id: statements_use_and_variables
  cells:
  - id: used
    connection: snowflake
    sql: USE SCHEMA archive; SET t = 'orders'; SELECT amount FROM IDENTIFIER($t)
  - id: path
    connection: postgres
    sql: BEGIN; SET search_path TO archive, public; SELECT amount FROM orders; COMMIT;
  - id: next_cell
    connection: snowflake
    sql: SELECT amount FROM orders
  expect:
    used: {columns: {amount: [shop.archive.orders.amount]}}
    path: {columns: {amount: [shop.archive.orders.amount]}}
    next_cell: {columns: {amount: [shop.sales.orders.amount]}}

- id: statements_fill_a_temporary_table
  cells:
  - id: q
    connection: snowflake
    sql: |
      CREATE TEMP TABLE t (k INT, v INT);
      INSERT INTO t SELECT id, amount FROM orders;
      INSERT INTO t (v) SELECT amount FROM archive.orders;
      UPDATE t SET v = o.tax FROM orders o WHERE o.id = t.k;
      SELECT * FROM t;
      DROP TABLE t;
  expect:
    q:
      columns: {k: [shop.sales.orders.id], v: [shop.sales.orders.amount, shop.archive.orders.amount, shop.sales.orders.tax]}
      uses: [shop.sales.orders.id]

- id: statements_without_semicolons_on_sqlserver
  cells:
  - id: q
    connection: sqlserver
    sql: |
      SET NOCOUNT ON
      DECLARE @most INT = (SELECT MAX(tax) FROM orders)
      SELECT id, amount INTO #big FROM orders WHERE status = 'x'
      SELECT id, amount / @most AS share FROM #big
      UNION ALL
      SELECT 1, 2
  expect:
    q: {columns: {id: [shop.sales.orders.id], share: [shop.sales.orders.amount, shop.sales.orders.tax]}, uses: [shop.sales.orders.status]}

- id: statements_that_write_a_lasting_table
  projects:
    a_reader:
      cells:
      - {id: reads, connection: snowflake, sql: SELECT * FROM marts.totals}
    b_writer:
      cells:
      - id: writes
        connection: snowflake
        sql: |
          CREATE OR REPLACE TABLE marts.totals AS SELECT store, SUM(amount) AS total FROM orders GROUP BY 1;
          MERGE INTO archive.orders a USING orders o ON a.id = o.id
          WHEN MATCHED THEN UPDATE SET amount = o.amount + o.tax
          WHEN NOT MATCHED THEN INSERT (id, amount) VALUES (id, amount);
  expect:
    shop.marts.totals: {columns: {store: [shop.sales.orders.store], total: [shop.sales.orders.amount]}, uses: [shop.sales.orders.store]}
    shop.archive.orders: {complete: true, columns: {id: [shop.sales.orders.id], amount: [shop.sales.orders.amount, shop.sales.orders.tax]}, uses: [shop.sales.orders.id]}
    reads: {columns: {store: [shop.marts.totals.store], total: [shop.marts.totals.total]}}

- id: statements_that_only_a_run_can_follow
  cells:
  - {id: q, connection: snowflake, sql: CALL refresh_totals()}
  - {id: typo, connection: snowflake, sql: SELEC amount}
  - {id: empty, connection: snowflake, sql: '-- later'}
  expect:
    q: {complete: false}
    typo: {complete: false}
    empty: {complete: true, columns: {}}
  findings: [dynamic-code, parse-error]

- id: python_hides_the_frame_that_it_changes
  cells:
  - {id: sold, connection: snowflake, sql: 'SELECT id, amount FROM orders'}
  - {id: py, python: "%time pass\nsold['amount'] = 0"}
  - {id: local, sql: SELECT amount FROM sold}
  - {id: remote, connection: snowflake, sql: SELECT amount FROM sold}
  expect:
    local: {from: [shop.sales.orders], columns: {amount: []}}
    remote: {columns: {amount: [shop.sales.orders.amount]}}

- id: variables_of_other_cells
  cells:
  - {cellType: FILTER, cellId: keep, config: {dataframeName: null, resultVariable: kept}}
  - {cellType: FROM_THE_FUTURE, cellId: new, config: {resultVariableName: fresh}, surprise: 1}
  - {id: q, sql: 'SELECT k.a, f.b FROM kept k, fresh f'}
  expect:
    keep: {kind: cell, complete: false}
    new: {kind: cell, complete: false}
    q: {from: [], columns: {a: [], b: []}}
  findings: [unknown-columns]

- id: connection_of_an_unknown_type
  cells:
  - {id: q, connection: abacus, sql: 'SELECT `amount` FROM `shop`.`sales`.`orders`'}
  expect:
    q: {columns: {amount: [shop.sales.orders.amount]}}
  findings: [unknown-connection]

- id: pipeline_tables_are_on_databricks
  config: {databricks: {defaults: {catalog: main, schema: retail}}}
  files:
    a.sql: CREATE MATERIALIZED VIEW gold AS SELECT amount FROM shop.sales.orders
  cells:
  - {id: right, connection: databricks, sql: SELECT amount FROM main.retail.gold}
  - {id: wrong, connection: snowflake, sql: SELECT amount FROM main.retail.gold}
  expect:
    right: {from: [main.retail.gold]}
    wrong: {from: ['?main.retail.gold']}
  findings: [unknown-table]

- id: jinja_broken_else_branch
  cells:
  - {id: q, connection: snowflake, sql: '{% if x %}SELECT id FROM orders{% else %}SELECT city FROM stores WHERE ({% endif %}'}
  expect:
    q: {complete: false}
  findings: [parse-error]

- id: jinja_choice_with_no_else
  cells:
  - {id: q, connection: snowflake, sql: 'SELECT id FROM {% if x == 1 %}orders{% elif x == 2 %}archive.orders{% endif %}'}
  expect:
    q: {complete: true, columns: {id: [shop.sales.orders.id, shop.archive.orders.id]}}

- id: create_if_not_exists_leaves_the_catalog_standing
  cells:
  - {id: setup, connection: snowflake, sql: 'CREATE TABLE IF NOT EXISTS orders (id INT); GRANT SELECT ON orders TO ROLE r'}
  - {id: q, connection: snowflake, sql: SELECT amount FROM orders}
  expect:
    q: {columns: {amount: [shop.sales.orders.amount]}}

- id: a_services_platform_is_told_by_its_connection
  tables: {snow.shop.sales.orders: {amount: INT}}
  config: {hex: {connections: {snowflake: {service: snow}}}}
  cells:
  - {id: right, connection: snowflake, sql: SELECT amount FROM shop.sales.orders}
  - {id: wrong, connection: postgres, sql: SELECT amount FROM shop.sales.orders}
  expect:
    right: {from: [snow.shop.sales.orders]}
    wrong: {from: ['?shop.sales.orders']}
  findings: [unknown-table]

- id: one_name_on_two_platforms
  cells:
  - {id: a, connection: snowflake, sql: CREATE TABLE db.s.t AS SELECT 1 AS on_snowflake}
  - {id: b, connection: postgres, sql: CREATE TABLE db.s.t AS SELECT 1 AS on_postgres}
  - {id: q, connection: postgres, sql: SELECT * FROM db.s.t}
  expect:
    q: {columns: {on_postgres: [db.s.t.on_postgres]}}

- id: python_rebinds_by_import
  cells:
  - {id: sold, connection: snowflake, sql: SELECT amount FROM orders}
  - {id: py, python: from shared import sold}
  - {id: q, sql: SELECT amount FROM sold}
  expect:
    q: {from: [], columns: {amount: []}}
  findings: [unknown-columns]

- id: component_variables_are_visible_below_the_import
  projects:
    a_report:
      cells:
      - {id: draft, result: net, connection: snowflake, sql: SELECT amount AS value FROM archive.orders}
      - {cellType: COMPONENT_IMPORT, cellId: import, config: {component: {id: basics, version: '1'}}}
      - {id: chained, connection: snowflake, sql: SELECT * FROM net}
      - {id: through_unknown, sql: SELECT x FROM wide}
      - {cellType: COMPONENT_IMPORT, cellId: other, config: {component: {id: missing, version: '1'}}}
    basics:
      hexType: COMPONENT
      cells:
      - {id: net, connection: snowflake, sql: SELECT amount - tax AS value FROM orders}
      - {id: wide, connection: snowflake, sql: SELECT * FROM web.clicks}
  expect:
    chained: {columns: {value: [shop.sales.orders.amount, shop.sales.orders.tax]}}
    through_unknown: {columns: {x: ['?shop.web.clicks.x']}}
  findings: [unknown-component]
