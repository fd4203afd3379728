// Writes this folder's Parquet files with DuckDB. Usage: node spec-fixtures/make.mjs
// test/read/fixtures.test.ts states the values that each must hold.
import { fileURLToPath } from 'node:url'
import { DuckDBInstance } from '@duckdb/node-api'

/** Each column has a low value, a high one and a null. */
const TYPES = {
  boolean: ['BOOLEAN', 'false', 'true'],
  int8: ['TINYINT', '-128', '127'],
  int16: ['SMALLINT', '-32768', '32767'],
  int32: ['INTEGER', '-2147483648', '2147483647'],
  int64: ['BIGINT', '-9223372036854775808', '9223372036854775807'],
  uint8: ['UTINYINT', '0', '255'],
  uint16: ['USMALLINT', '0', '65535'],
  uint32: ['UINTEGER', '0', '4294967295'],
  uint64: ['UBIGINT', '0', '18446744073709551615'],
  float: ['FLOAT', '-inf', '0.1'],
  double: ['DOUBLE', '-0.0', 'nan'],
  decimal9: ['DECIMAL(9, 2)', '-0.05', '9999999.90'],
  decimal18: ['DECIMAL(18, 0)', '-999999999999999999', '9007199254740993'],
  decimal38: ['DECIMAL(38, 10)', '-0.0000000001', '9999999999999999999999999999.9999999999'],
  string: ['VARCHAR', '', '\ufeff臺北 😀'],
  enum: ["ENUM('low', 'high')", 'low', 'high'],
  json: ['JSON', 'null', '{"a":[1]}'],
  uuid: ['UUID', '00112233-4455-6677-8899-AABBCCDDEEFF', 'ffffffff-0000-0000-0000-000000000001'],
  binary: ['BLOB', '', '\\x00\\xFF'],
  date: ['DATE', '0002-03-04 (BC)', '12345-06-07'],
  time: ['TIME', '00:00:00', '23:59:59.999999'],
  milliseconds: ['TIMESTAMP_MS', '1969-12-31 23:59:59.999', '9999-12-31 23:59:59.999'],
  microseconds: ['TIMESTAMP', '1969-12-31 23:59:59.999999', '9999-12-31 23:59:59.999999'],
  nanoseconds: ['TIMESTAMP_NS', '1969-12-31 23:59:59.999999999', '2262-01-01 00:00:00.000000001'],
  instant: ['TIMESTAMPTZ', '1970-01-01 08:00:00+08', '2026-08-01 12:00:00.000001+00'],
  interval: ['INTERVAL', '0 days', '14 months 3 days 4.005 seconds'],
}

const types = `SELECT ${Object.entries(TYPES)
  .map(([name, [type, low, high]]) => `CAST(['${low}', '${high}', NULL][i] AS ${type}) AS "${name}"`)
  .join(', ')} FROM range(1, 4) AS numbers(i)`

const nested = `FROM (VALUES
  ([1, NULL, 3], [[1], [], NULL, [NULL, 2]], {a: 1, b: {c: 'x'}}, [{k: 'p', v: [1, 2]}, NULL], MAP {'a': {n: 1, m: 2}, 'b': NULL}),
  ([], [[]], {a: NULL, b: {c: NULL}}, [{k: NULL, v: NULL}], MAP {}),
  ([NULL], [NULL], {a: NULL, b: NULL}, [], NULL),
  (NULL, NULL, NULL, NULL, MAP {'__proto__': {n: NULL, m: NULL}})
) AS nested(list, lists, "struct", structs, "map")`

const series = `SELECT i::INTEGER AS id, i * i * 1000003 - 7 AS square, (i / 4)::FLOAT AS quarter, i / 8 AS eighth,
  i % 3 = 0 AS third, 'name ' || i AS name, CASE WHEN i % 5 > 0 THEN 'kind ' || i % 4 END AS kind
  FROM range(300) AS numbers(i)`

const FILES = {
  'types-v1': [types, 'PARQUET_VERSION V1'],
  'types-v2': [types, 'PARQUET_VERSION V2'],
  'nested-v1': [nested, 'PARQUET_VERSION V1'],
  'nested-v2': [nested, 'PARQUET_VERSION V2'],
  'series-v2': [series, 'PARQUET_VERSION V2, COMPRESSION zstd'],
}
for (const codec of ['uncompressed', 'snappy', 'gzip', 'zstd', 'brotli', 'lz4_raw']) {
  FILES[`series-${codec}`] = [series, `PARQUET_VERSION V1, COMPRESSION ${codec}`]
}

const settings = { autoinstall_known_extensions: 'false', autoload_known_extensions: 'false' }
const connection = await (await DuckDBInstance.create(':memory:', settings)).connect()
for (const [name, [query, options]] of Object.entries(FILES)) {
  const path = fileURLToPath(new URL(`${name}.parquet`, import.meta.url)).replaceAll("'", "''")
  await connection.run(`COPY (${query}) TO '${path}' (FORMAT parquet, ${options})`)
}
