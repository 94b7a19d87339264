# Edits to a plant nursery's pipeline, and what `hexdlt diff` must say of them. The answers are model-labelled.
tables:
  yard.raw.sales: {sale_id: INT, plant_id: INT, clerk_id: INT, pots: INT, price: DOUBLE, code: STRING, sold_on: DATE,
    buyer: 'STRUCT<email: STRING, town: STRING>'}
  yard.raw.plants: {plant_id: INT, genus: STRING, hardy: BOOLEAN}
  yard.raw.clerks: {clerk_id: INT, name: STRING, boss_id: INT}

parts:
  bundle: &bundle |
    bundle: {name: nursery}
    resources:
      pipelines:
        nursery: {name: nursery, catalog: yard, schema: gold, libraries: [{glob: {include: src/**}}]}
  sold: &sold
    databricks.yml: *bundle
    src/sold.sql: |
      CREATE OR REFRESH MATERIALIZED VIEW sold AS
      SELECT s.sale_id, p.genus, s.pots, s.pots * s.price AS worth, s.code
      FROM yard.raw.sales s LEFT JOIN yard.raw.plants p ON s.plant_id = p.plant_id
      WHERE s.pots > 0 AND s.price < 500;
  layered: &layered
    databricks.yml: *bundle
    src/all.sql: |
      CREATE OR REFRESH MATERIALIZED VIEW priced AS SELECT plant_id, pots, pots * price AS amount FROM yard.raw.sales;
      CREATE OR REFRESH MATERIALIZED VIEW sold AS SELECT plant_id, SUM(pots) AS pots, SUM(amount) AS worth FROM priced GROUP BY plant_id;
  cells:
  - &worth {id: worth, connection: databricks, sql: 'SELECT SUM(worth) AS total FROM yard.gold.sold'}
  - &pots {id: pots, connection: databricks, sql: 'SELECT SUM(pots) AS total FROM yard.gold.sold'}
  quiet: &quiet {cells: [*worth, *pots], exit: 0, changes: [], breaks: [], affected: [], warns: false}
  other_rows: &other_rows {cells: [*worth, *pots], exit: 0, changes: [refiltered], breaks: [], affected: [worth, pots]}

cases:

# Refactors

- id: part_moves_into_a_temporary_view
  about: A filter and a formula move above the join, into a temporary view.
  <<: *quiet
  files: *sold
  edit:
    src/sold.sql: |
      CREATE TEMPORARY VIEW potted AS SELECT *, price * pots AS value FROM yard.raw.sales WHERE 0 < pots;
      CREATE OR REFRESH MATERIALIZED VIEW sold AS
      SELECT sale_id, genus, pots, value AS worth, code
      FROM potted s LEFT JOIN yard.raw.plants p ON p.plant_id = s.plant_id WHERE price < 500;

- id: sql_rewritten_in_python
  about: The language does not matter.
  <<: *quiet
  files: *sold
  edit:
    src/sold.sql: null
    src/sold.py: |
      import dlt
      from pyspark.sql import functions as F

      @dlt.table
      def sold():
          s, p = spark.table("yard.raw.sales"), spark.table("yard.raw.plants")
          kept = s.join(p, s.plant_id == p.plant_id, "left").where(F.col("pots") > 0).where("price < 500")
          return kept.select("sale_id", "genus", "pots", (F.col("pots") * F.col("price")).alias("worth"), "code")

- id: left_join_written_as_a_right_join
  about: The sides swap along with the kind.
  <<: *quiet
  files: *sold
  edit: {src/sold.sql: [yard.raw.sales s LEFT JOIN yard.raw.plants p, yard.raw.plants p RIGHT JOIN yard.raw.sales s]}

- id: rename_along_with_its_reader
  about: The column is gone, but the table below it gives the same numbers.
  files: *layered
  cells: [*worth, *pots]
  edit: {src/all.sql: [amount, takings]}
  exit: 0
  changes: [removed, added]
  breaks: []
  affected: []

# Edits that look like refactors

- id: filter_moves_into_an_outer_join
  about: In the join's condition, a test of the left side no longer drops its rows.
  <<: *other_rows
  files: *sold
  edit: {src/sold.sql: ["\nWHERE s.pots > 0 AND s.price", " AND s.pots > 0\nWHERE s.price"]}

- id: and_becomes_or
  about: The same tests, joined in another way.
  <<: *other_rows
  files: *sold
  edit: {src/sold.sql: [' AND ', ' OR ']}

- id: filter_moves_across_a_limit
  about: The first hundred of the large sales are not the large ones among the first hundred.
  <<: *other_rows
  files:
    databricks.yml: *bundle
    src/sold.sql: |
      CREATE OR REFRESH MATERIALIZED VIEW sold AS
      SELECT pots, price AS worth FROM (SELECT * FROM yard.raw.sales WHERE pots > 9 ORDER BY sale_id LIMIT 100);
  edit: {src/sold.sql: ['WHERE pots > 9 ORDER BY sale_id LIMIT 100)', 'ORDER BY sale_id LIMIT 100) WHERE pots > 9']}

- id: other_side_of_a_self_join
  about: The same column of the same table, from another row.
  files:
    databricks.yml: *bundle
    src/staff.sql: |
      CREATE OR REFRESH MATERIALIZED VIEW staff AS
      SELECT c.clerk_id, b.name AS boss FROM yard.raw.clerks c JOIN yard.raw.clerks b ON c.boss_id = b.clerk_id;
  cells:
  - {id: bosses, connection: databricks, sql: 'SELECT boss FROM yard.gold.staff'}
  - {id: ids, connection: databricks, sql: 'SELECT clerk_id FROM yard.gold.staff'}
  edit: {src/staff.sql: [b.name, c.name]}
  exit: 0
  changes: [recomputed]
  affected: [bosses]

- id: change_above_a_published_table
  about: Only the column that is made from the changed one is reached.
  files: *layered
  cells: [*worth, *pots]
  edit: {src/all.sql: [pots * price, pots * price * 100]}
  exit: 0
  changes: [recomputed]
  affected: [worth]

# Breaks

- id: new_cycle
  about: The pipeline cannot start, so every reader breaks.
  files: *layered
  cells: [*worth, *pots]
  edit: {src/all.sql: [FROM yard.raw.sales, FROM yard.raw.sales WHERE plant_id IN (SELECT plant_id FROM sold)]}
  exit: 1
  breaks: [worth, pots]
  affected: []
  says: [cycle]

- id: cycle_that_was_there_before
  about: A fault that both versions have is not the change's.
  files:
    databricks.yml: *bundle
    src/all.sql: |
      CREATE OR REFRESH MATERIALIZED VIEW one AS SELECT a, 1 AS b FROM two;
      CREATE OR REFRESH MATERIALIZED VIEW two AS SELECT a FROM one;
  cells: []
  edit: {src/all.sql: [1 AS b, '1 AS b, 2 AS c']}
  exit: 0
  changes: [added]

- id: new_expectation_on_a_column_that_is_not_selected
  about: An expectation sees the result, and not the inputs.
  files: *sold
  cells: [*pots]
  edit: {src/sold.sql: [VIEW sold, VIEW sold (CONSTRAINT paid EXPECT (price > 0))]}
  exit: 1
  breaks: [pots]
  says: ['sold.price, which does not exist']

- id: field_dropped_from_a_struct_that_is_passed_on
  about: The struct is copied through a table before a cell takes the field.
  files:
    databricks.yml: *bundle
    src/all.sql: |
      CREATE OR REFRESH MATERIALIZED VIEW buyers AS SELECT struct(buyer.email, buyer.town) AS who FROM yard.raw.sales;
      CREATE OR REFRESH MATERIALIZED VIEW sold AS SELECT who FROM buyers;
  cells:
  - {id: mails, connection: databricks, sql: 'SELECT who.email FROM yard.gold.sold'}
  - {id: towns, connection: databricks, sql: 'SELECT who.town FROM yard.gold.sold'}
  edit: {src/all.sql: ['buyer.email, ', '']}
  exit: 1
  changes: [removed]
  breaks: [mails]
  affected: []

- id: python_drop_over_files
  about: The files' columns are not known, but the dropped one is surely gone.
  files:
    databricks.yml: *bundle
    src/probes.py: |
      import dlt

      @dlt.table
      def probes():
          return spark.read.json("/Volumes/yard/raw/probes")
  cells:
  - {id: damp, connection: databricks, sql: 'SELECT AVG(moisture) AS mean FROM yard.gold.probes'}
  - {id: warm, connection: databricks, sql: 'SELECT AVG(celsius) AS mean FROM yard.gold.probes'}
  edit: {src/probes.py: ['probes")', 'probes").drop("moisture")']}
  exit: 1
  breaks: [damp]
  affected: []

# Warnings

- id: number_becomes_text
  about: A reader that sums the column may not take text.
  files: *sold
  cells: [*worth, *pots]
  edit: {src/sold.sql: ['s.pots, s.pots *', 'CAST(s.pots AS STRING) AS pots, s.pots *']}
  exit: 0
  changes: [retyped]
  breaks: []
  affected: [pots]
  says: [may not take yard.gold.sold.pots as STRING]

- id: number_becomes_wider
  about: Whatever takes an INT takes a BIGINT.
  files: *sold
  cells: [*pots]
  edit: {src/sold.sql: ['s.pots, s.pots *', 'CAST(s.pots AS BIGINT) AS pots, s.pots *']}
  exit: 0
  changes: [retyped]
  warns: false

- id: streaming_table_becomes_a_materialized_view
  about: The table has to be built anew.
  files:
    databricks.yml: *bundle
    src/sold.sql: CREATE OR REFRESH STREAMING TABLE sold AS SELECT pots FROM STREAM(yard.raw.sales);
  cells: [*pots]
  edit: {src/sold.sql: 'CREATE OR REFRESH MATERIALIZED VIEW sold AS SELECT pots FROM yard.raw.sales;'}
  exit: 0
  changes: [rekinded]
  breaks: []
  says: [was a streaming table and is now a materialized view]
