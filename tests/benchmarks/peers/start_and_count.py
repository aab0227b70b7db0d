"""The least that any Spark job costs: start a default local session and count one file's rows."""

import sys

from pyspark.sql import SparkSession

if __name__ == "__main__":
    file = sys.argv[1]
    reader = SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false").getOrCreate().read
    print((reader.csv(file, header=True) if file.endswith(".csv") else reader.parquet(file)).count())
