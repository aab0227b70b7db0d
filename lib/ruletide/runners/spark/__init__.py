"""All that knows Spark. PySpark is imported only when it is used."""
