from pyspark import pipelines as dp
from pyspark.sql import SparkSession
from pyspark.sql import functions as sf

spark = SparkSession.active()


@dp.materialized_view(comment="One row for each station and day")
def station_days():
    stations = spark.read.table("erp.assets.stations").withColumnRenamed("name", "station")
    return (
        spark.read.table("silver.rides")
        .join(stations, "station_id")
        .groupBy("station_id", "station", "city", "ride_date")
        .agg(
            sf.count("*").alias("rides"),
            sf.sum("fare").alias("fares"),
            sf.avg("minutes").alias("average_minutes"),
        )
    )
