"""The Python end of engine.ts: answers calls, and turns Arrow data into JSON without losing anything."""
import json
import math
import sys
import traceback

import pyarrow as pa

DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}


def plain_time(scalar):
    digits = DIGITS[scalar.type.unit]
    seconds, fraction = divmod(scalar.value, 10**digits)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{fraction:0{digits}}"


def plain(scalar):
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if pa.types.is_map(kind):
        return [[plain(entry[0]), plain(entry[1])] for entry in scalar.values]
    if pa.types.is_list(kind):
        return [plain(element) for element in scalar.values]
    if pa.types.is_struct(kind):
        return {name: plain(field) for name, field in scalar.items()}
    if pa.types.is_timestamp(kind):
        return f"{scalar.value * 10 ** (9 - DIGITS[kind.unit])} ns"
    if pa.types.is_time(kind):
        return plain_time(scalar)
    value = scalar.as_py()
    if pa.types.is_decimal(kind):
        return f"{value:f}"
    if isinstance(value, float):
        return value if math.isfinite(value) else json.dumps(value)
    if isinstance(value, bytes):
        return value.hex()
    return value if isinstance(value, bool) else str(value)


def plain_rows(table):
    """A table's rows, in the order of their ids."""
    rows = [dict(zip(table.column_names, map(plain, row))) for row in zip(*table.columns)]
    return sorted(rows, key=lambda row: int(row["id"]))


def serve(functions):
    """Reads `[name, arguments]` lines until the input ends. Replies have a descriptor that no library logs to."""
    with open(3, "w") as replies:
        for line in sys.stdin.buffer:
            name, arguments = json.loads(line)
            try:
                reply = {"result": functions[name](*arguments)}
            except Exception:
                reply = {"error": traceback.format_exc()}
            print(json.dumps(reply), file=replies, flush=True)
