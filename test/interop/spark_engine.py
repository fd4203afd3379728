"""What the tests ask of Spark, all in one local session."""
import operator
import os
import sys
import tempfile
from functools import reduce
from pathlib import Path

from bridge import plain_rows, serve
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

sys.path.append(str(Path(__file__).resolve().parents[2] / "examples" / "spark"))
from count_values import count_values

OPERATORS = {"eq": operator.eq, "lt": operator.lt, "gte": operator.ge}
SETTINGS = {
    "spark.master": "local[2]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.local.dir": tempfile.gettempdir(),
    "spark.sql.warehouse.dir": os.path.join(tempfile.gettempdir(), "warehouse"),
    "spark.sql.session.timeZone": "UTC",
    # Adaptive plans hide the scan's metrics, and compiling a query takes longer than running it on such small data.
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
}

os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
spark = SparkSession.builder.config(map=SETTINGS).getOrCreate()


def configure(settings):
    """Changes the session's settings. A null restores the default."""
    for key, value in settings.items():
        spark.conf.unset(key) if value is None else spark.conf.set(key, value)


def read(path):
    return plain_rows(spark.read.parquet(path).toArrow())


def literal(frame, column, text):
    """A constant of the column's own type, so that Spark pushes the comparison down to the file."""
    kind = frame.select(column).schema[0].dataType
    return F.lit(bytes.fromhex(text)) if kind.typeName() == "binary" else F.lit(text).cast(kind)


def matching_ids(path, filters):
    """For each filter, the ids that it keeps."""
    frame = spark.read.parquet(path)

    def query(index, column, op, text, **_):
        field = F.col(column)
        condition = field.isNull() if op == "isNull" else OPERATORS[op](field, literal(frame, column, text))
        return frame.where(condition).select(F.lit(index), "id")

    rows = reduce(DataFrame.union, [query(index, **each) for index, each in enumerate(filters)]).collect()
    return [sorted(row_id for owner, row_id in rows if owner == index) for index in range(len(filters))]


def look_up(path, column, texts, options):
    """The ids of the rows with any of the values, and how many rows Spark took from the file to find them."""
    frame = spark.read.options(**options).parquet(path)
    query = frame.where(F.col(column).isin([literal(frame, column, text) for text in texts])).select("id")
    ids = sorted(row.id for row in query.collect())
    scan = query._jdf.queryExecution().executedPlan().collectLeaves().head()
    return {"ids": ids, "rowsRead": scan.metrics().apply("numOutputRows").value()}


def rewrite(path, folder, options, keys=()):
    spark.read.parquet(path).coalesce(1).write.options(**options).partitionBy(*keys).parquet(folder)


def run_example(folder, column, where):
    return count_values(spark.sparkContext, folder, column, where)


serve(globals())
spark.stop()
