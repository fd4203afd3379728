"""Counts a column's values among the rows that match. Spark schedules, and Node reads.

Usage: spark-submit count_values.py FOLDER COLUMN WHERE
"""
import json
import os
import shlex
import subprocess
import sys
from operator import add
from pathlib import Path

from pyspark.sql import SparkSession

HERE = Path(__file__).resolve().parent


def count_values(context, folder, column, where):
    """Maps each value, as JSON text, to its count."""
    splits = subprocess.check_output(["node", HERE / "plan.mjs", folder, column, where]).splitlines()
    task = shlex.join(["node", str(HERE / "task.mjs")])
    # A piped command gets only the environment that it is given, and its failure is ignored without checkCode.
    lines = context.parallelize([split.decode() for split in splits]).pipe(task, {"PATH": os.environ["PATH"]}, checkCode=True)
    return lines.map(json.loads).map(tuple).reduceByKey(add).collectAsMap()


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    for value, count in sorted(count_values(SparkSession.builder.getOrCreate().sparkContext, *sys.argv[1:]).items()):
        print(f"{count}\t{value}")
