"""A project as long as real ones are, and a pipeline as wide, for the report's tests."""

from tests.support.exports import app_layout, metric, no_code, python, sql

REGIONS = ["north", "south", "east", "west", "coast", "hills", "lakes", "islands", "capital", "valley"]


def write_long_project(company):
    """Writes 80 cells, of which 30 are laid out on three tabs, and the pipeline of 40 datasets that they read."""
    company.bundle(gold="\n".join(map(_datasets, REGIONS)))
    cells = [cell for region in REGIONS for cell in _cells(region)]
    tabs = [
        app_layout(*(f"{prefix}_{region}" for region in REGIONS))["tabs"][0] | {"name": name}
        for name, prefix in (("Takings", "takings"), ("Trends", "trend"), ("Best stores", "listing"))
    ]
    company.project("regions", *cells, appLayout={"tabs": tabs})


def _datasets(region):
    return f"""
CREATE MATERIALIZED VIEW {region}_files AS
SELECT order_id, store_id, day, amount, tax FROM read_files('/Volumes/shop/landing/daily/orders/{region}');
CREATE MATERIALIZED VIEW {region}_copy AS SELECT * FROM {region}_files;
CREATE MATERIALIZED VIEW {region}_clean AS
SELECT o.*, amount - tax AS net, city FROM {region}_copy o JOIN erp.sales.stores USING (store_id) WHERE amount > 0;
CREATE MATERIALIZED VIEW {region}_days AS SELECT day, city, SUM(net) AS net FROM {region}_clean GROUP BY day, city;"""


def _cells(region):
    series = [{"dataFrameColumns": ["net"]}]
    chart = {"layers": [{"dataFrame": f"{region}_daily", "xAxis": {"dataFrameColumn": "day"}, "series": series}]}
    takings = metric(f"takings_{region}", f"{region}_daily", "net")
    takings["config"] |= {"title": f"Daily takings, {region}", "valueAggregate": "Avg"}
    return [
        sql(f"{region}_sales", f"SELECT * FROM main.gold.{region}_days WHERE day > '2020-01-01'", "databricks"),
        sql(f"{region}_daily", f"SELECT day, SUM(net) AS net FROM {region}_sales GROUP BY day"),
        sql(f"{region}_cities", f"SELECT city, SUM(net) AS net FROM {region}_sales GROUP BY city"),
        sql(f"{region}_ranks", f"SELECT *, RANK() OVER (ORDER BY net DESC) AS place FROM {region}_cities"),
        python(f"py_{region}", f'{region}_best = {region}_ranks[{region}_ranks["place"] <= 3]'),
        takings,
        no_code("CHARTV2", f"trend_{region}", chartSpec=chart) | {"cellLabel": f"Trend, {region}"},
        no_code("TABLE_DISPLAY", f"listing_{region}", dataFrameVariableName=f"{region}_best"),
    ]
