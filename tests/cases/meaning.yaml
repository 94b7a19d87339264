# How a column is computed: derivations, masking, steps, struct fields, conditions and inferred types. The answers are model-labelled.
config: {databricks: {defaults: {catalog: main, schema: gym}}}
lists_uses: false
tables:
  club.ops.visits: {visit_id: BIGINT, member_id: INT, site_id: INT, visited_on: DATE, kind: STRING, minutes: INT, fee: DOUBLE,
    rebate: DOUBLE}
  club.ops.members: {member_id: INT, full_name: STRING, email: STRING, phone: STRING, town: STRING, joined_on: DATE}
  club.ops.sites: {site_id: INT, site_name: STRING, lockers: INT}
  club.ops.bans: {member_id: INT, reason: STRING}
  club.ops.dues: {member_id: INT, months: INT, owed: 'DECIMAL(10,2)'}
  club.ops.taps: {tap_id: BIGINT, payload: STRING, badges: ARRAY<STRING>, gate: 'STRUCT<code: STRING, spot: STRUCT<floor: INT, wing: STRING>>'}
  club.ops.notes: [note_id, score]
  club.old.visits: {visit_id: BIGINT, pence: INT}
  frost.desk.passes: {pass_id: INT, holder: VARCHAR, plan: VARCHAR, sold_on: DATE, price: FLOAT, extras: VARIANT}
  quay.app.classes: {class_id: INT64, coach: STRING, held_on: DATE, booked: INT64, seats: INT64, takings: NUMERIC, tags: ARRAY<STRING>}
  till.shop.sales: {sale_id: INT, buyer_id: INT, buyer_email: VARCHAR, branch: VARCHAR, item: VARCHAR, units: INT, price: DOUBLE,
    cost: DOUBLE}
  till.shop.returns: {sale_id: INT, credit: DOUBLE}
cases:

# One piece of logic in three languages

- id: meaning_same_logic_sql
  about: A key is copied, a sum aggregates what was computed before it, a CASE's condition only decides, and a count masks.
  files:
    takings.sql: |
      CREATE MATERIALIZED VIEW site_takings AS
      WITH priced AS (
        SELECT site_id, member_id, fee - rebate AS net, CASE WHEN kind = 'swim' THEN minutes ELSE 0 END AS wet
        FROM club.ops.visits
        WHERE minutes > 5
      )
      SELECT site_id, SUM(net) AS takings, SUM(wet) AS pool_minutes, COUNT(DISTINCT member_id) AS people
      FROM priced
      GROUP BY site_id;
  expect:
    main.gym.site_takings:
      how: &site_takings
        site_id: [visits.site_id identity]
        takings: [visits.fee aggregation, visits.rebate aggregation]
        pool_minutes: [visits.kind conditional, visits.minutes aggregation]
        people: [visits.member_id aggregation masked]
      steps: {site_id: [], takings: [fee - rebate, SUM(net)], pool_minutes: [kind = 'swim', SUM(wet)]}
      conditions: [[filter, minutes > 5], [group_by, site_id]]
      types: &site_takings_types {site_id: [INT, INTEGER], takings: DOUBLE, pool_minutes: [BIGINT, LONG], people: [BIGINT, LONG]}

- id: meaning_same_logic_pyspark
  about: The same logic in PySpark has the same derivations and types.
  files:
    takings.py: |
      import dlt
      from pyspark.sql import functions as F

      @dlt.table
      def site_takings():
          return (
              spark.table("club.ops.visits")
              .where(F.col("minutes") > 5)
              .withColumn("net", F.col("fee") - F.col("rebate"))
              .withColumn("wet", F.when(F.col("kind") == "swim", F.col("minutes")).otherwise(0))
              .groupBy("site_id")
              .agg(
                  F.sum("net").alias("takings"),
                  F.sum("wet").alias("pool_minutes"),
                  F.countDistinct("member_id").alias("people"),
              )
          )
  expect:
    main.gym.site_takings:
      how: *site_takings
      steps: {site_id: [], takings: ['F.col("fee") - F.col("rebate")', 'F.sum("net")']}
      conditions: [[filter, 'F.col("minutes") > 5'], [group_by, site_id]]
      types: *site_takings_types

- id: meaning_same_logic_pandas
  about: The same logic in pandas has the same derivations.
  cells:
  - {id: visits, connection: databricks, sql: SELECT * FROM club.ops.visits}
  - id: py
    python: |
      import numpy as np

      site_takings = (
          visits[visits["minutes"] > 5]
          .assign(
              net=lambda d: d["fee"] - d["rebate"],
              wet=lambda d: np.where(d["kind"] == "swim", d["minutes"], 0),
          )
          .groupby("site_id", as_index=False)
          .agg(takings=("net", "sum"), pool_minutes=("wet", "sum"), people=("member_id", "nunique"))
      )
  expect:
    py/site_takings:
      how: *site_takings
      steps: {site_id: [], takings: ['d["fee"] - d["rebate"]', sum]}
      conditions: [[filter, 'visits["minutes"] > 5'], [group_by, site_id]]

# DLT SQL

- id: meaning_sql_row_by_row
  about: A rename is a copy with no steps; arithmetic, a cast and a function transform; an input that is tested and returned has two ways.
  files:
    rows.sql: |
      CREATE MATERIALIZED VIEW visit_facts AS
      SELECT visit_id AS id, minutes / 60 AS hours, CAST(site_id AS STRING) AS site_code, upper(kind) AS activity,
             CASE WHEN fee > 0 THEN fee END AS charged, IF(kind = 'trial', 0, rebate) AS given_back, 'gym' AS origin
      FROM club.ops.visits;
  expect:
    main.gym.visit_facts:
      how:
        id: [visits.visit_id identity]
        hours: [visits.minutes transformation]
        site_code: [visits.site_id transformation]
        activity: [visits.kind transformation]
        charged: [visits.fee conditional, visits.fee transformation]
        given_back: [visits.kind conditional, visits.rebate transformation]
        origin: []
      steps: {id: [], hours: [minutes / 60], site_code: [CAST(site_id AS STRING)]}
      types: {hours: DOUBLE, activity: [STRING, VARCHAR, TEXT], charged: DOUBLE, given_back: DOUBLE, origin: [STRING, VARCHAR, TEXT]}

- id: meaning_sql_windows
  about: Window keys are `window`, a windowed sum aggregates, LAG transforms, and of a window and a condition the nearer to the input wins.
  files:
    windows.sql: |
      CREATE MATERIALIZED VIEW visit_history AS
      SELECT SUM(fee) OVER (PARTITION BY member_id ORDER BY visited_on) AS paid_so_far,
             LAG(visited_on) OVER (PARTITION BY member_id ORDER BY visited_on) AS came_before,
             CASE WHEN ROW_NUMBER() OVER (PARTITION BY site_id ORDER BY visit_id) = 1 THEN fee END AS opening_fee,
             RANK() OVER (ORDER BY CASE WHEN kind = 'swim' THEN minutes END) AS swim_place
      FROM club.ops.visits;
  expect:
    main.gym.visit_history:
      how:
        paid_so_far: [visits.fee aggregation, visits.member_id window, visits.visited_on window]
        came_before: [visits.visited_on transformation, visits.visited_on window, visits.member_id window]
        opening_fee: [visits.site_id window, visits.visit_id window, visits.fee transformation]
        swim_place: [visits.kind conditional, visits.minutes window]
      types: {paid_so_far: DOUBLE, came_before: DATE, swim_place: [INT, INTEGER]}

- id: meaning_sql_masking
  about: A hash or mask marks its own way only, so a raw copy beside it is a second, unmasked way. The next node's copy is one hop.
  files:
    private.sql: |
      CREATE MATERIALIZED VIEW safe_members AS
      WITH hashed AS (SELECT *, sha2(lower(email), 256) AS digest FROM club.ops.members)
      SELECT digest, substr(digest, 1, 8) AS short_digest, mask(phone) AS dial,
             concat(digest, ':', email) AS leaky, concat(md5(full_name), town) AS half_safe
      FROM hashed;
      CREATE MATERIALIZED VIEW digests AS SELECT digest FROM safe_members;
  expect:
    main.gym.safe_members:
      how:
        digest: [members.email transformation masked]
        short_digest: [members.email transformation masked]
        dial: [members.phone transformation masked]
        leaky: [members.email transformation masked, members.email transformation]
        half_safe: [members.full_name transformation masked, members.town transformation]
      steps: {short_digest: ['sha2(lower(email), 256)', 'substr(digest, 1, 8)']}
    main.gym.digests:
      how: {digest: [safe_members.digest identity]}
      steps: {digest: []}
      types: {digest: [STRING, VARCHAR, TEXT]}

- id: meaning_sql_steps_through_subqueries
  about: Steps run from the innermost query outwards, what follows an aggregate is still an aggregation, and a chain of renames has no steps.
  files:
    nested.sql: |
      CREATE MATERIALIZED VIEW site_rates AS
      SELECT place AS site, ROUND(total / 12, 1) AS monthly, long_fees, IF(total > 500, 'busy', 'quiet') AS band
      FROM (
        SELECT spot AS place, SUM(taxed) AS total, SUM(taxed) FILTER (WHERE minutes > 90) AS long_fees
        FROM (SELECT site_id AS spot, minutes, fee * 1.2 AS taxed FROM club.ops.visits) each_visit
        GROUP BY spot
      ) each_site;
  expect:
    main.gym.site_rates:
      how:
        site: [visits.site_id identity]
        monthly: [visits.fee aggregation]
        long_fees: [visits.fee aggregation, visits.minutes conditional]
        band: [visits.fee conditional]
      steps: {site: [], monthly: [fee * 1.2, SUM(taxed), 'ROUND(total / 12, 1)']}

- id: meaning_sql_union
  about: A union copies, each branch keeps its own way, and the type is the one that holds both.
  files:
    stacked.sql: |
      CREATE MATERIALIZED VIEW owed_or_paid AS
      SELECT member_id AS ref, months AS amount FROM club.ops.dues
      UNION ALL
      SELECT visit_id, pence / 100 FROM club.old.visits WHERE pence > 0;
  expect:
    main.gym.owed_or_paid:
      how:
        ref: [dues.member_id identity, visits.visit_id identity]
        amount: [dues.months identity, visits.pence transformation]
      steps: {ref: [], amount: [pence / 100]}
      conditions: [[filter, pence > 0]]
      types: {ref: [BIGINT, LONG], amount: DOUBLE}

- id: meaning_sql_struct_read_in_the_same_node
  about: A field of a struct that the same query built has that field's input alone.
  files:
    cards.sql: |
      CREATE MATERIALIZED VIEW member_towns AS
      WITH packed AS (SELECT named_struct('home', town, 'secret', md5(email), 'tel', phone) AS card FROM club.ops.members)
      SELECT card.home AS home, card.secret AS secret FROM packed;
  expect:
    main.gym.member_towns:
      columns: {home: [club.ops.members.town], secret: [club.ops.members.email]}
      how:
        home: [members.town identity]
        secret: [members.email transformation masked]

- id: meaning_sql_struct_read_in_a_later_node
  about: A struct lists its fields, each with its own input, and a later node names the field that it reads.
  files:
    cards.sql: |
      CREATE MATERIALIZED VIEW cards AS
      SELECT member_id, struct(town, upper(full_name) AS shout, struct(email, phone) AS reach) AS card FROM club.ops.members;
      CREATE MATERIALIZED VIEW card_parts AS
      SELECT card.town AS home, length(card.reach.phone) AS digits FROM cards WHERE card.shout <> '';
  expect:
    main.gym.cards:
      how:
        card.town: [members.town identity]
        card.shout: [members.full_name transformation]
        card.reach.phone: [members.phone identity]
      steps: {card.shout: [upper(full_name)]}
    main.gym.card_parts:
      how:
        home: ['cards.card:town identity']
        digits: ['cards.card:reach.phone transformation']
      types: {home: [STRING, VARCHAR, TEXT], digits: [INT, INTEGER]}

- id: meaning_sql_json_and_stored_structs
  about: Constant JSON keys and struct fields are the derivation's field; two fields of one input are two ways; unnesting transforms.
  files:
    taps.sql: |
      CREATE MATERIALIZED VIEW tap_details AS
      SELECT gate.spot.floor AS storey, concat(gate.code, gate.spot.wing) AS door,
             payload:reader.volts::double AS volts, upper(get_json_object(payload, '$.reader.model')) AS model, badge
      FROM club.ops.taps LATERAL VIEW explode(badges) b AS badge;
  expect:
    main.gym.tap_details:
      how:
        storey: ['taps.gate:spot.floor identity']
        door: ['taps.gate:code transformation', 'taps.gate:spot.wing transformation']
        volts: ['taps.payload:reader.volts transformation']
        model: ['taps.payload:reader.model transformation']
        badge: [taps.badges transformation]
      types: {storey: [INT, INTEGER], badge: [STRING, VARCHAR, TEXT]}

- id: meaning_sql_conditions
  about: Every kind of condition is listed, a join with its kind, and an expectation that drops rows.
  files:
    busiest.sql: |
      CREATE MATERIALIZED VIEW busiest (
        CONSTRAINT named EXPECT (site_name IS NOT NULL) ON VIOLATION DROP ROW
      ) AS
      WITH seen AS (SELECT DISTINCT member_id, site_id FROM club.ops.visits WHERE kind <> 'trial')
      SELECT s.site_name, COUNT(*) AS heads
      FROM seen v
      LEFT JOIN club.ops.sites s ON s.site_id = v.site_id
      ANTI JOIN club.ops.bans b ON b.member_id = v.member_id
      GROUP BY s.site_name
      HAVING COUNT(*) > 3
      ORDER BY heads DESC
      LIMIT 25;
  expect:
    main.gym.busiest:
      how: {site_name: [sites.site_name identity], heads: []}
      conditions:
      - [distinct, '']
      - [filter, kind <> 'trial']
      - [join, left]
      - [join, s.site_id = v.site_id]
      - [join, anti]
      - [join, b.member_id = v.member_id]
      - [group_by, s.site_name]
      - [filter, COUNT(*) > 3]
      - [sort, heads]
      - [limit, '25']
      - [expectation, site_name IS NOT NULL]

- id: meaning_sql_types
  about: Types follow Spark's rules. An unknown function, or an input with no type, gives none.
  files:
    types.sql: |
      CREATE MATERIALIZED VIEW due_totals AS
      SELECT SUM(months) AS all_months, AVG(months) AS usual_months, MAX(months) AS most_months,
             SUM(owed) AS all_owed, AVG(owed) AS usual_owed, COUNT(*) AS heads
      FROM club.ops.dues;
      CREATE MATERIALIZED VIEW visit_kinds AS
      SELECT minutes + 1 AS padded, minutes + visit_id AS widened, minutes > 30 AS is_long, year(visited_on) AS in_year,
             date_add(visited_on, 7) AS next_week, floor(fee) AS whole_fee
      FROM club.ops.visits;
      CREATE MATERIALIZED VIEW unsure AS
      SELECT n.score + 1 AS bumped, club.lib.grade(s.lockers) AS graded FROM club.ops.notes n CROSS JOIN club.ops.sites s;
  expect:
    main.gym.due_totals:
      types: {all_months: [BIGINT, LONG], usual_months: DOUBLE, most_months: [INT, INTEGER], all_owed: 'DECIMAL(20,2)',
        usual_owed: 'DECIMAL(14,6)', heads: [BIGINT, LONG]}
    main.gym.visit_kinds:
      types: {padded: [INT, INTEGER], widened: [BIGINT, LONG], is_long: BOOLEAN, in_year: [INT, INTEGER], next_week: DATE,
        whole_fee: [BIGINT, LONG]}
    main.gym.unsure:
      types: {bumped: null, graded: null}

# PySpark

- id: meaning_pyspark_steps_through_variables_and_a_helper
  about: Steps follow a variable into a helper and out again; a column that is only renamed has none.
  files:
    billing.py: |
      import dlt
      from pyspark.sql import functions as F

      def with_tax(price):
          return price * 1.2

      @dlt.table
      def bills():
          net = F.col("fee") - F.col("rebate")
          gross = with_tax(net)
          visits = spark.table("club.ops.visits").withColumnRenamed("member_id", "payer")
          return visits.select(F.col("payer").alias("billed_to"), F.round(gross, 2).alias("due"))
  expect:
    main.gym.bills:
      how:
        billed_to: [visits.member_id identity]
        due: [visits.fee transformation, visits.rebate transformation]
      steps: {billed_to: [], due: ['F.col("fee") - F.col("rebate")', price * 1.2, 'F.round(gross, 2)']}
      types: {due: DOUBLE}

- id: meaning_pyspark_windows_and_when
  about: A window kept in a variable gives its keys, and a column that `when` tests and returns has two ways.
  files:
    history.py: |
      import dlt
      from pyspark.sql import Window, functions as F

      by_member = Window.partitionBy("member_id").orderBy("visited_on")

      @dlt.table
      def streaks():
          return spark.table("club.ops.visits").select(
              F.row_number().over(by_member).alias("nth"),
              F.avg("minutes").over(by_member).alias("usual"),
              (F.col("fee") - F.lag("fee").over(by_member)).alias("rise"),
              F.when(F.col("minutes") > 120, 120).otherwise(F.col("minutes")).alias("capped"),
          )
  expect:
    main.gym.streaks:
      how:
        nth: [visits.member_id window, visits.visited_on window]
        usual: [visits.minutes aggregation, visits.member_id window, visits.visited_on window]
        rise: [visits.fee transformation, visits.member_id window, visits.visited_on window]
        capped: [visits.minutes conditional, visits.minutes transformation]
      types: {nth: [INT, INTEGER], usual: DOUBLE, rise: DOUBLE, capped: [INT, INTEGER]}

- id: meaning_pyspark_masking_and_a_udf
  about: Hashes mask, in the API and in SQL text alike. A raw copy beside a hash does not, and nor does an ordinary UDF.
  files:
    private.py: |
      import dlt
      from pyspark.sql import functions as F

      @F.udf("string")
      def first_word(text):
          return text.split()[0]

      @dlt.table
      def contacts():
          return spark.table("club.ops.members").select(
              F.sha2("email", 256).alias("email_key"),
              F.expr("xxhash64(phone)").alias("phone_key"),
              F.concat_ws("/", F.md5("phone"), F.col("phone")).alias("leaky"),
              first_word("full_name").alias("given_name"),
          )
  expect:
    main.gym.contacts:
      how:
        email_key: [members.email transformation masked]
        phone_key: [members.phone transformation masked]
        leaky: [members.phone transformation masked, members.phone transformation]
        given_name: [members.full_name transformation]
      steps: {phone_key: [xxhash64(phone)], given_name: ['first_word("full_name")']}
      types: {email_key: [STRING, VARCHAR, TEXT], phone_key: [BIGINT, LONG], leaky: [STRING, VARCHAR, TEXT]}

- id: meaning_pyspark_structs
  about: A field of a struct has its own input alone, read in the node that built it or in the next.
  files:
    slips.py: |
      import dlt
      from pyspark.sql import functions as F

      @dlt.table
      def slips():
          slip = F.struct("kind", (F.col("fee") * 100).alias("cents"), F.col("member_id").alias("who"))
          return spark.table("club.ops.visits").select(slip.alias("slip")).withColumn("activity", F.col("slip.kind"))

      @dlt.table
      def slip_totals():
          return dlt.read("slips").groupBy(F.col("slip")["who"].alias("who")).agg(F.sum("slip.cents").alias("cents"))
  expect:
    main.gym.slips:
      columns:
        slip: [club.ops.visits.kind, club.ops.visits.fee, club.ops.visits.member_id]
        activity: [club.ops.visits.kind]
      how:
        activity: [visits.kind identity]
        slip.cents: [visits.fee transformation]
        slip.who: [visits.member_id identity]
    main.gym.slip_totals:
      how:
        who: ['slips.slip:who identity']
        cents: ['slips.slip:cents aggregation']
      types: {who: [INT, INTEGER], cents: DOUBLE}

- id: meaning_pyspark_from_json
  about: A field of parsed JSON names the keys that it reads from the text, and takes its type from the schema.
  files:
    parse.py: |
      import dlt
      from pyspark.sql import functions as F

      SHAPE = "tries INT, reader STRUCT<model: STRING, volts: DOUBLE>"

      @dlt.table
      def readers():
          return (
              spark.table("club.ops.taps")
              .withColumn("body", F.from_json("payload", SHAPE))
              .select(
                  (F.col("body.tries") - 1).alias("retries"),
                  F.lower("body.reader.model").alias("model"),
                  F.explode("badges").alias("badge"),
              )
          )
  expect:
    main.gym.readers:
      how:
        retries: ['taps.payload:tries transformation']
        model: ['taps.payload:reader.model transformation']
        badge: [taps.badges transformation]
      steps: {retries: ['F.from_json("payload", SHAPE)', 'F.col("body.tries") - 1']}
      types: {retries: [INT, INTEGER], model: [STRING, VARCHAR, TEXT]}

- id: meaning_pyspark_conditions
  about: Filters, joins with their kinds, de-duplication, order, a limit and a dropping expectation are all conditions.
  files:
    roster.py: |
      import dlt
      from pyspark.sql import functions as F

      @dlt.table
      @dlt.expect_or_drop("reachable", "email IS NOT NULL")
      def newest_members():
          return (
              spark.table("club.ops.members")
              .filter("town = 'Leith'")
              .join(spark.table("club.ops.dues"), "member_id", "inner")
              .join(spark.table("club.ops.bans"), "member_id", "left_anti")
              .dropDuplicates(["phone"])
              .orderBy(F.desc("joined_on"))
              .limit(40)
              .select("email", "owed")
          )
  expect:
    main.gym.newest_members:
      how: {email: [members.email identity], owed: [dues.owed identity]}
      steps: {email: [], owed: []}
      conditions:
      - [filter, town = 'Leith']
      - [join, inner]
      - [join, anti]
      - [join, member_id]
      - [distinct, phone]
      - [sort, joined_on]
      - [limit, '40']
      - [expectation, email IS NOT NULL]

# Hex SQL

- id: meaning_snowflake
  about: IFF decides, a path into a VARIANT is a field, a hash masks, and QUALIFY filters.
  cells:
  - id: latest
    connection: snowflake
    sql: |
      SELECT SHA2(holder) AS holder_key, IFF(plan = 'trial', 0, price) AS charged, extras:towel.size::VARCHAR AS towel,
             DATEADD(day, 30, sold_on) AS ends_on, price > 50 AS is_dear, UPPER(plan) AS plan_code
      FROM frost.desk.passes
      QUALIFY ROW_NUMBER() OVER (PARTITION BY holder ORDER BY sold_on DESC) = 1
  expect:
    latest:
      how:
        holder_key: [passes.holder transformation masked]
        charged: [passes.plan conditional, passes.price transformation]
        towel: ['passes.extras:towel.size transformation']
        ends_on: [passes.sold_on transformation]
      steps: {ends_on: ['DATEADD(day, 30, sold_on)'], charged: ['IFF(plan = ''trial'', 0, price)']}
      conditions: [[filter, ROW_NUMBER() OVER]]
      types: {ends_on: DATE, is_dear: [BOOLEAN, BOOL], plan_code: [STRING, VARCHAR, TEXT]}

- id: meaning_bigquery
  about: UNNEST transforms even as a key, a ratio of sums aggregates, and types follow BigQuery's rules.
  cells:
  - id: by_tag
    connection: bigquery
    sql: |
      SELECT tag, SUM(booked) / SUM(seats) AS fullness, SUM(booked) AS places, AVG(seats) AS usual_size,
             COUNT(DISTINCT coach) AS coaches, MAX(held_on) AS last_held
      FROM `quay.app.classes`, UNNEST(tags) AS tag
      WHERE seats > 0
      GROUP BY tag
  expect:
    by_tag:
      how:
        tag: [classes.tags transformation]
        fullness: [classes.booked aggregation, classes.seats aggregation]
        coaches: [classes.coach aggregation masked]
        last_held: [classes.held_on aggregation]
      steps: {fullness: [SUM(booked) / SUM(seats)]}
      conditions: [[filter, seats > 0], [group_by, tag]]
      types: {fullness: [FLOAT64, DOUBLE], places: [INT64, BIGINT], usual_size: [FLOAT64, DOUBLE], coaches: [INT64, BIGINT], last_held: DATE}

- id: meaning_dataframe_sql_is_one_hop
  about: Derivations and steps are a cell's own, so a copy of an earlier cell's sum is a copy. Types follow DuckDB's rules.
  cells:
  - id: margins
    connection: postgres
    sql: |
      SELECT branch, item, SUM(price - cost) AS margin, SUM(units) AS sold FROM till.shop.sales GROUP BY branch, item
  - id: league
    sql: |
      SELECT item, margin, CAST(sold AS INTEGER) / 12 AS dozens, SUM(CAST(sold AS INTEGER)) OVER (PARTITION BY branch) AS branch_sold,
             ROW_NUMBER() OVER (ORDER BY margin DESC) AS place, length(item) AS letters
      FROM margins
      ORDER BY place
      LIMIT 15
  expect:
    margins:
      how: {margin: [sales.price aggregation, sales.cost aggregation]}
    league:
      how:
        margin: [margins.margin identity]
        dozens: [margins.sold transformation]
        branch_sold: [margins.sold aggregation, margins.branch window]
        place: [margins.margin window]
      steps: {margin: [], dozens: [CAST(sold AS INTEGER) / 12]}
      conditions: [[sort, place], [limit, '15']]
      types: {dozens: DOUBLE, branch_sold: [HUGEINT, INT128], place: BIGINT, letters: BIGINT}

# pandas

- id: meaning_pandas_steps_and_masks
  about: Steps follow a series through a variable and a helper. A row mask decides, a rename has no steps, and hashlib masks.
  cells:
  - {id: sales, connection: postgres, sql: SELECT * FROM till.shop.sales}
  - id: py
    python: |
      import hashlib

      def per_cent(part, whole):
          return 100 * part / whole

      report = sales.rename(columns={"branch": "shop"})
      gain = report["price"] - report["cost"]
      report["markup"] = per_cent(gain, report["cost"])
      report["bulk_price"] = report["price"].where(report["units"] >= 10, 0)
      report["buyer_key"] = report["buyer_email"].map(lambda text: hashlib.sha256(text.encode()).hexdigest())
  expect:
    py/report:
      how:
        shop: [sales.branch identity]
        markup: [sales.price transformation, sales.cost transformation]
        bulk_price: [sales.price transformation, sales.units conditional]
        buyer_key: [sales.buyer_email transformation masked]
      steps: {shop: [], markup: ['report["price"] - report["cost"]', 100 * part / whole]}

- id: meaning_pandas_conditions
  about: A merge is a join with its kind; query, drop_duplicates, sort_values and head are conditions too.
  cells:
  - {id: sales, connection: postgres, sql: SELECT * FROM till.shop.sales}
  - {id: credits, connection: postgres, sql: SELECT * FROM till.shop.returns}
  - id: py
    python: |
      dearest = (
          sales.merge(credits, on="sale_id", how="left")
          .query("units > 1")
          .drop_duplicates(subset=["buyer_id"])
          .sort_values("price", ascending=False)
          .head(20)
      )
  expect:
    py/dearest:
      how: {item: [sales.item identity], credit: [credits.credit identity]}
      steps: {credit: []}
      conditions: [[join, left], [join, sale_id], [filter, units > 1], [distinct, buyer_id], [sort, price], [limit, '20']]

- id: meaning_pandas_concat_and_group_transform
  about: Concat copies. A group's total on each row is a windowed aggregate, so a share of it reads its input in two ways.
  cells:
  - {id: sales, connection: postgres, sql: 'SELECT sale_id, branch, price FROM till.shop.sales'}
  - {id: credits, connection: postgres, sql: SELECT * FROM till.shop.returns}
  - id: py
    python: |
      import pandas as pd

      ledger = pd.concat([sales[["sale_id", "price"]], credits.rename(columns={"credit": "price"})])
      shares = sales.assign(share=sales["price"] / sales.groupby("branch")["price"].transform("sum"))
  expect:
    py/ledger:
      how: {price: [sales.price identity, credits.credit identity]}
      steps: {price: []}
    py/shares:
      how: {share: [sales.price transformation, sales.price aggregation, sales.branch window]}

# No-code cells

- id: meaning_metric
  about: A metric's aggregate is an aggregation spelled as SQL, a count masks, and a metric without one is a copy.
  cells:
  - {id: sales, connection: postgres, sql: 'SELECT buyer_email, price FROM till.shop.sales'}
  - {cellType: METRIC, cellId: usual, config: {valueVariableName: sales, valueColumn: price, valueAggregate: Avg}}
  - {cellType: METRIC, cellId: buyers, config: {valueVariableName: sales, valueColumn: buyer_email, valueAggregate: Count}}
  - {cellType: METRIC, cellId: first_price, config: {valueVariableName: sales, valueColumn: price, valueRowIndex: 0}}
  expect:
    usual: {how: {price: [sales.price aggregation]}, steps: {price: [AVG(price)]}}
    buyers: {how: {buyer_email: [sales.buyer_email aggregation masked]}, steps: {buyer_email: [COUNT(buyer_email)]}}
    first_price: {how: {price: [sales.price identity]}, steps: {price: []}}

- id: meaning_chart_with_an_aggregated_series
  about: A chart's summed series is an aggregation; its axis and colour are copies that it groups by.
  cells:
  - {id: sales, connection: postgres, sql: 'SELECT branch, item, units * price AS spend FROM till.shop.sales'}
  - cellType: CHARTV2
    cellId: bars
    config:
      chartSpec:
        type: layered
        layers:
        - id: layer
          dataFrame: sales
          xAxis: {type: string, dataFrameColumn: branch, style: {}}
          series:
          - {id: bar, type: bar, dataFrameColumns: [spend], colorDataFrameColumn: item,
            axis: {type: number, aggregate: sum, style: {}}, color: {type: dataframe, dataType: string}}
  expect:
    bars:
      how: {branch: [sales.branch identity], item: [sales.item identity], spend: [sales.spend aggregation]}
      steps: {branch: [], spend: [SUM(spend)]}
      conditions: [[group_by, branch], [group_by, item]]

- id: meaning_explore_over_a_formula
  about: An explore that sums a formula column aggregates the formula's inputs, in two steps.
  cells:
  - {id: sales, connection: postgres, sql: SELECT * FROM till.shop.sales}
  - cellType: EXPLORE
    cellId: by_item
    config:
      dataframe: sales
      displayTableConfig: {calcs: {calcColumns: [{name: gain, expression: price - cost}]}}
      spec:
        fields:
        - {id: across, channel: base-axis, value: item, fieldType: COLUMN, queryPath: []}
        - {id: up, channel: cross-axis, value: gain, aggregation: Sum, fieldType: COLUMN, queryPath: []}
  expect:
    by_item:
      how: {item: [sales.item identity], gain: [sales.price aggregation, sales.cost aggregation]}
      steps: {item: [], gain: [price - cost, 'SUM(']}
      conditions: [[group_by, item]]

- id: meaning_pivot
  about: A pivot copies and groups by its row fields, and aggregates each value in its own way.
  cells:
  - {id: sales, connection: postgres, sql: SELECT * FROM till.shop.sales}
  - cellType: PIVOT
    cellId: grid
    config:
      dataframeName: sales
      resultVariable: branch_grid
      pivotConfig:
        rows: [{field: branch}]
        columns: []
        values: [{field: units, aggregation: SUM}, {field: price, aggregation: MAX}]
  expect:
    grid:
      how: {branch: [sales.branch identity], units: [sales.units aggregation], price: [sales.price aggregation]}
      steps: {branch: [], units: [SUM(units)], price: [MAX(price)]}
      conditions: [[group_by, branch]]

- id: meaning_filter_cell_and_formula_columns
  about: A filter cell copies and has a condition. A table's formula transforms, and the test in its If only decides.
  cells:
  - {id: sales, connection: postgres, sql: 'SELECT branch, units, price, cost FROM till.shop.sales'}
  - cellType: FILTER
    cellId: keep_north
    config:
      dataframeName: sales
      resultVariable: north
      filterType: KEEP
      filters:
        operation: AND
        filters:
        - {column: branch, columnType: STRING, operation: {op: EQ, arg: north}}
  - cellType: TABLE_DISPLAY
    cellId: listing
    config:
      dataFrameVariableName: north
      resultVariable: listed
      tableDisplayConfig:
        calcs:
          calcColumns:
          - {name: spend, expression: units * price}
          - {name: bulk_cost, expression: 'If(units > 9, cost, 0)'}
  expect:
    keep_north:
      how: {branch: [sales.branch identity], price: [sales.price identity]}
      steps: {branch: []}
      conditions: [[filter, branch], [filter, north]]
    listing:
      how:
        price: [keep_north.price identity]
        spend: [keep_north.units transformation, keep_north.price transformation]
        bulk_cost: [keep_north.units conditional, keep_north.cost transformation]
      steps: {price: [], spend: [units * price]}
