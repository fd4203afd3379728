// The rows, file layouts and filters that both engines are tested on.
import { open, schema, Timestamp, t, write } from '../../src/index.ts'
import { plain } from './engine.ts'

const ROW_COUNT = 300
const WORDS = ['', 'a', 'Zürich', '台北', '\uffff', '🚀', 'z'.repeat(100), `${'é'.repeat(40)}!`]

/** A step from -150 to 149 that rises with the row, so that bounds can prune and straddle zero. */
const step = row => row - ROW_COUNT / 2
const instant = (row, nanoseconds) => Timestamp.fromEpochNanoseconds(BigInt(step(row)) * nanoseconds)
const day = row => new Date(step(row) * 1000 * 86_400_000).toISOString().slice(0, 10)
const clock = (row, fraction) => `${new Date(row * 287_001).toISOString().slice(11, 23)}${fraction}`
const some = (count, make) => Array.from({ length: count }, (_, index) => make(index))

/** Each column is its type and its value in a row. Every engine can filter on these. */
const ORDERED = {
  boolean: [t.boolean(), row => row > 200],
  int8: [t.int8(), row => Math.max(-128, Math.min(127, step(row)))],
  int16: [t.int16(), row => step(row) * 218],
  int32: [t.int32(), row => step(row) * 14_316_557],
  int64: [t.int64(), row => BigInt(step(row)) * (2n ** 63n / 150n)],
  uint8: [t.uint8(), row => Math.min(255, row)],
  uint16: [t.uint16(), row => row * 219],
  uint32: [t.uint32(), row => row * 14_316_557],
  uint64: [t.uint64(), row => BigInt(row) * (2n ** 64n / 300n)],
  float: [t.float(), row => step(row) / 8],
  double: [t.double(), row => step(row) / 7],
  decimal9: [t.decimal(9, 2), row => `${step(row) * 60_000}.25`],
  decimal18: [t.decimal(18, 4), row => `${step(row) * 6e11}.0001`],
  decimal38: [t.decimal(38, 10), row => `${BigInt(step(row)) * 10n ** 25n}.0123456789`],
  string: [t.string(), row => `${WORDS[Math.floor(row / 38)]}${row % 3 || ''}`],
  binary: [t.binary(), row => new Uint8Array(row % 5).fill(row * 0.85)],
  fixed: [t.fixed(3), row => Uint8Array.of(row * 0.85, 0, row)],
  date: [t.date(), day],
  millis: [t.timestamp('ms'), row => new Date(step(row) * 86_400_001)],
  micros: [t.timestamp('us'), row => instant(row, 86_400_000_001_000n)],
  wall: [t.timestamp('us', { utc: false }), row => `${day(row)}T12:00:00.000001`],
  int96: [t.int96(), row => instant(row, 8_640_000_000_001_000n)],
}

const Item = t.struct({ sku: t.string(), sizes: t.list(t.int32().nullable()).nullable() })
const item = row => ({ sku: `sku${row % 9}`, sizes: row % 4 ? some(row % 3, n => (n ? null : row)) : null })

/** What both engines read. */
export const COMMON = {
  ...ORDERED,
  special: [t.double(), row => [Number.NaN, -0, 0, Infinity, -Infinity, Number.MIN_VALUE][row % 6]],
  json: [t.json(), row => `{"row":${row}}`],
  point: [t.struct({ x: t.int32().nullable(), y: t.string() }), row => ({ x: row % 5 ? row : null, y: `y${row}` })],
  items: [t.list(Item.nullable()), row => some(row % 4, n => (n === 2 ? null : item(row + n)))],
  matrix: [t.list(t.list(t.double())), row => some(row % 3, n => some(n * 2, m => row + m / 4))],
  tags: [t.map(t.string(), Item.nullable()), row => new Map(some(row % 3, n => [`k${n}`, n ? null : item(row)]))],
}

/** The types that Spark lacks. */
export const BEYOND_SPARK = {
  float16: [t.float16(), row => step(row) / 4],
  decimal60: [t.decimal(60, 1), row => `${BigInt(step(row)) * 10n ** 55n}.5`],
  nanos: [t.timestamp('ns'), row => instant(row, 86_400_000_000_001n)],
  timeMillis: [t.time('ms'), row => clock(row, '')],
  timeMicros: [t.time('us'), row => clock(row, '001')],
  timeNanos: [t.time('ns'), row => clock(row, '000001')],
  uuid: [t.uuid(), row => `${(row * 14_316_557).toString(16).padStart(8, '0')}-0000-4000-8000-00000000abcd`],
}

/** The schema and rows of some columns. Each has scattered nulls, and a run that fills whole pages. */
export function tableOf(columns) {
  const entries = Object.entries(columns)
  const isNull = row => row % 11 === 10 || (row >= 40 && row < 80)
  const rowOf = id => Object.fromEntries(entries.map(([name, [, value]]) => [name, isNull(id) ? null : value(id)]))
  return {
    schema: schema([['id', t.int32()], ...entries.map(([name, [type]]) => [name, type.nullable()])]),
    rows: some(ROW_COUNT, id => ({ id, ...rowOf(id) })),
  }
}

/** Writes a table in small row groups and pages, and gives its rows as we read them. */
export async function writeTable(path, { schema, rows }, options = {}) {
  await write(path, rows, { schema, rowGroupRows: 100, pageRows: 20, ...options })
  return plain(await (await open(path)).scan().toArray())
}

const encoded = (encoding, names) => Object.fromEntries(names.map(name => [name, { encoding }]))
const NAMES = Object.keys(ORDERED)
const NOT_BOOLEAN = NAMES.filter(name => name !== 'boolean')
const INTEGERS = NAMES.filter(name => /^(u?int(8|16|32|64)|decimal(9|18)|date|millis|micros)$/.test(name))
const DELTAS = {
  ...encoded('DELTA_BINARY_PACKED', INTEGERS),
  ...encoded('DELTA_BYTE_ARRAY', ['string', 'fixed', 'decimal38', 'items.sku']),
  ...encoded('DELTA_LENGTH_BYTE_ARRAY', ['binary', 'json']),
  ...encoded('RLE', ['boolean']),
}

/** Writer options that cover the page versions, encodings and codecs that both engines have. */
export const LAYOUTS = {
  'the defaults': {},
  'V2 pages, dictionaries and zstd': {
    pageVersion: 2,
    compression: 'zstd',
    columns: encoded('RLE_DICTIONARY', NOT_BOOLEAN),
  },
  'PLAIN, Bloom filters and gzip': { compression: 'gzip', bloomFilters: NOT_BOOLEAN, columns: encoded('PLAIN', NAMES) },
  'deltas and LZ4': { compression: 'lz4', columns: DELTAS },
  'deltas in uncompressed V2 pages': { pageVersion: 2, compression: 'none', columns: DELTAS },
}

/** Writer options with BYTE_STREAM_SPLIT for every type that takes it. */
export const SPLIT_STREAMS = {
  columns: encoded('BYTE_STREAM_SPLIT', [...INTEGERS, 'float', 'double', 'fixed', 'decimal38']),
}

/** The columns that every engine can filter on. */
export const FILTERED = [...NAMES, 'point.x']

/** A value as the text that Spark casts to it. */
export const textOf = value => value?.toISOString?.() ?? plain(value)

/** Filters on each column, whose literals are its values in certain rows. */
export function filtersOn(columns, { rows }) {
  const cases = Object.entries({ eq: 233, lt: 121, gte: 268, isNull: 1 })
  return columns.flatMap(column =>
    cases.map(([op, row]) => {
      const value = column.split('.').reduce((parent, name) => parent[name], rows[row])
      const where = { [column]: { [op]: op === 'isNull' || value } }
      return { column, op, row, text: textOf(value), where }
    }),
  )
}

/** The ids that each filter keeps, by its name: in an engine, and in our scan of `source`. */
export async function matchesOf(engine, path, source, filters) {
  const named = lists =>
    Object.fromEntries(filters.map(({ column, op }, index) => [`${column} ${op}`, lists[index].join()]))
  const ours = await Promise.all(filters.map(({ where }) => source.scan({ columns: ['id'], where }).toArray()))
  const theirs = await engine.call(
    'matching_ids',
    path,
    filters.map(({ where: _, ...filter }) => filter),
  )
  return { ours: named(ours.map(rows => rows.map(row => row.id))), theirs: named(theirs) }
}

const AWKWARD = [
  'plain',
  null,
  'a/b',
  'a=b',
  '100%',
  '%41',
  'a b',
  ' a ',
  'a+b',
  'a:b*?',
  '台北',
  '..',
  'NULL',
  'a\nb',
  'a\\b',
  '#[x]{y}',
  '_a',
  '007',
]

/** Rows to partition by `label`, `year` and `day`. */
export function partitionedTable(labels = AWKWARD) {
  const rows = labels.map((label, id) => ({ id, label, year: id % 5 ? id - 3 : null, day: `2024-02-${29 - (id % 3)}` }))
  return {
    rows,
    schema: schema({ id: t.int32(), label: t.string().nullable(), year: t.int32().nullable(), day: t.date() }),
  }
}

/** A scan's rows in plain form, in the order of their ids. */
export const rowsOf = async scan => plain((await scan.toArray()).sort((a, b) => a.id - b.id))
