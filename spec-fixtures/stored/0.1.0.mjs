// What the files in 0.1.0/ hold: the rows that they were written from, which are also the rows that they must give.
const range = length => Array.from({ length }, (_, i) => i)
const mapValues = (object, map) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value)]))

/** Each column has a low value, a high one and a null. */
function types({ schema, t, Timestamp }) {
  const instant = nanoseconds => Timestamp.fromEpochNanoseconds(nanoseconds)
  const local = nanoseconds => Timestamp.fromEpochNanoseconds(nanoseconds, { utc: false })
  const columns = {
    boolean: [t.boolean(), false, true],
    int8: [t.int8(), -128, 127],
    int16: [t.int16(), -32768, 32767],
    int32: [t.int32(), -(2 ** 31), 2 ** 31 - 1],
    int64: [t.int64(), -(2n ** 63n), 2n ** 63n - 1n],
    uint8: [t.uint8(), 0, 255],
    uint16: [t.uint16(), 0, 65535],
    uint32: [t.uint32(), 0, 2 ** 32 - 1],
    uint64: [t.uint64(), 0n, 2n ** 64n - 1n],
    float16: [t.float16(), -0.5, 65504],
    float: [t.float(), Number.NEGATIVE_INFINITY, 1.5],
    double: [t.double(), -0, Number.NaN],
    decimal9: [t.decimal(9, 2), '-0.05', '9999999.90'],
    decimal18: [t.decimal(18), '-999999999999999999', '9007199254740993'],
    decimal38: [t.decimal(38, 10), '-0.0000000001', '9999999999999999999999999999.9999999999'],
    string: [t.string(), '', '\ufeff臺北 😀'],
    enum: [t.enum(), 'high', 'low'],
    json: [t.json(), '[]', '{"a":[1]}'],
    bson: [t.bson(), Uint8Array.of(5, 0, 0, 0, 0), Uint8Array.of(8, 0, 0, 0, 10, 97, 0, 0)],
    uuid: [t.uuid(), '00112233-4455-6677-8899-aabbccddeeff', 'ffffffff-0000-0000-0000-000000000001'],
    binary: [t.binary(), new Uint8Array(), Uint8Array.of(0, 255)],
    fixed: [t.fixed(2), Uint8Array.of(0, 1), Uint8Array.of(255, 0)],
    date: [t.date(), '0001-01-01', '+012345-06-07'],
    timeMs: [t.time('ms'), '00:00:00.000', '23:59:59.999'],
    timeUs: [t.time('us', { utc: true }), '00:00:00.000000', '23:59:59.999999'],
    timeNs: [t.time('ns'), '00:00:00.000000000', '23:59:59.999999999'],
    timestampMs: [t.timestamp('ms'), new Date(-1), new Date('9999-12-31T23:59:59.999Z')],
    timestampUs: [t.timestamp('us'), instant(-1000n), instant(1_785_585_600_000_001_000n)],
    timestampNs: [t.timestamp('ns'), instant(-1n), instant(2n ** 63n - 2n)],
    localMs: [t.timestamp('ms', { utc: false }), local(-1_000_000n), local(1_785_585_600_001_000_000n)],
    int96: [t.int96(), instant(-1n), instant(253_402_300_799_999_999_999n)],
    interval: [t.interval(), { months: 0, days: 0, milliseconds: 0 }, { months: 14, days: 3, milliseconds: 4005 }],
  }
  return {
    schema: schema(mapValues(columns, ([field]) => field.nullable())),
    rows: [1, 2, 3].map(i => mapValues(columns, column => column[i] ?? null)),
  }
}

function nested({ schema, t }) {
  const number = t.int32().nullable()
  const Nested = schema({
    id: t.int32().fieldId(1),
    lists: t.list(t.list(number).nullable()).nullable().fieldId(2),
    struct: t.struct({ a: number.fieldId(4), b: t.struct({ c: t.string().nullable() }).nullable() }).nullable(),
    map: t.map(t.string(), t.list(t.struct({ n: number })).nullable()).nullable(),
  })
  const map = entries => new Map(Object.entries(entries))
  const rows = [
    { id: 1, lists: [[1], [], null, [null, 2]], struct: { a: 1, b: { c: 'x' } }, map: map({ a: [{ n: 1 }], b: null }) },
    { id: 2, lists: [], struct: { a: null, b: { c: null } }, map: map({}) },
    { id: 3, lists: [null], struct: { a: null, b: null }, map: map({ '': [], c: [{ n: null }] }) },
    { id: 4, lists: null, struct: null, map: null },
  ]
  return { schema: Nested, rows }
}

function series({ schema, t }) {
  const Series = schema({
    id: t.int32(),
    square: t.int64(),
    eighth: t.double(),
    third: t.boolean(),
    name: t.string(),
    kind: t.string().nullable(),
    pair: t.fixed(2),
  })
  const rows = range(150).map(i => ({
    id: i,
    square: BigInt(i * i * 1000003 - 7),
    eighth: i / 8,
    third: i % 3 === 0,
    name: `name ${(i * 7) % 150}`,
    kind: i % 5 ? `kind ${i % 4}` : null,
    pair: Uint8Array.of(i >> 4, i),
  }))
  return { schema: Series, rows, where: [{ name: 'name 7' }, row => row.id === 1] }
}

function variants({ schema, t, Timestamp }) {
  const values = [
    ...[null, true, -1, 70000, 0.1, 2n ** 62n, '', 'long '.repeat(20), Uint8Array.of(0, 255)],
    Timestamp.fromEpochNanoseconds(1n),
    [1, ['two', null], {}],
    { kind: 'click', at: { x: 3, y: [] } },
  ]
  return { schema: schema({ value: t.variant().nullable() }), rows: values.map(value => ({ value })) }
}

/** The builder has no way to say how a Variant is shredded, nor to mark a GeoArrow column: a file's schema would. */
function retyped({ Schema }, base, changes) {
  const [field, ...rest] = base.toJSON().fields
  return Schema.fromJSON({ fields: [{ ...field, type: { ...field.type, ...changes } }, ...rest] })
}

function shredded(library) {
  const { schema, t } = library
  const value = t.binary().nullable()
  const object = t.struct({ kind: t.struct({ value, typed_value: t.string().nullable() }) })
  const parts = t.struct({ metadata: t.binary(), value, typed_value: object.nullable() })
  return { ...variants(library), schema: retyped(library, schema({ value: parts.nullable() }), { kind: 'variant' }) }
}

function geoArrow(library) {
  const { schema, t } = library
  const Point = schema({ geometry: t.struct({ x: t.double(), y: t.double() }).nullable(), id: t.int32() })
  const { rows, where } = places(library, t.geometry())
  return {
    schema: retyped(library, Point, { geospatial: { kind: 'geometry', encoding: 'point' } }),
    rows: [rows[0], rows.at(-1)],
    where,
  }
}

function places({ schema, t }, type) {
  const positions = (...numbers) => range(numbers.length / 2).map(i => numbers.slice(2 * i, 2 * i + 2))
  const geometries = [
    { type: 'Point', coordinates: [121.56, 25.03] },
    { type: 'Point', coordinates: [1, 2, 3] },
    { type: 'LineString', coordinates: positions(0, 0, 1, 1) },
    { type: 'Polygon', coordinates: [positions(0, 0, 4, 0, 0, 4, 0, 0)] },
    { type: 'MultiPoint', coordinates: positions(5, 5, 6, 6) },
    { type: 'MultiLineString', coordinates: [positions(-9, -9, -8, -7)] },
    { type: 'MultiPolygon', coordinates: [[positions(10, 10, 14, 10, 10, 14, 10, 10)]] },
    { type: 'GeometryCollection', geometries: [{ type: 'Point', coordinates: [-70, -30] }] },
    { type: 'LineString', coordinates: [] },
    null,
  ]
  return {
    schema: schema({ id: t.int32(), geometry: type.nullable() }),
    rows: geometries.map((geometry, id) => ({ id, geometry })),
    where: [{ geometry: { bbox: [120, 21, 123, 26] } }, row => row.id === 0],
    options: { rowGroupRows: 4 },
  }
}

function partitioned({ schema, t }, { month }) {
  const rows = [
    { id: 1, city: 'a/b=c%', floor: 1, at: new Date('2026-01-31T23:59:59.999Z') },
    { id: 2, city: null, floor: -2, at: new Date('2026-02-01T00:00:00Z') },
    { id: 3, city: '01001', floor: 1, at: new Date('2026-02-01T00:00:00Z') },
  ]
  return {
    schema: schema({ id: t.int32(), city: t.string().nullable(), floor: t.int16(), at: t.timestamp() }),
    rows,
    where: [{ city: '01001' }, row => row.id === 3],
    options: { partitionBy: ['city', 'floor', month('at')] },
  }
}

const encodings = choices => ({ columns: mapValues(choices, encoding => ({ encoding })) })
const SPLIT = 'BYTE_STREAM_SPLIT'
const SERIES_OPTIONS = {
  ...Object.fromEntries(['none', 'snappy', 'gzip', 'zstd', 'brotli', 'lz4'].map(name => [name, { compression: name }])),
  plain: encodings({ id: 'PLAIN', third: 'PLAIN', kind: 'PLAIN' }),
  dictionary: encodings({ id: 'RLE_DICTIONARY', eighth: 'RLE_DICTIONARY', pair: 'RLE_DICTIONARY' }),
  split: encodings({ id: SPLIT, square: SPLIT, eighth: SPLIT, pair: SPLIT }),
  delta: {
    pageVersion: 2,
    ...encodings({
      id: 'DELTA_BINARY_PACKED',
      square: 'DELTA_BINARY_PACKED',
      third: 'RLE',
      name: 'DELTA_BYTE_ARRAY',
      kind: 'DELTA_LENGTH_BYTE_ARRAY',
      pair: 'DELTA_BYTE_ARRAY',
    }),
  },
  indexed: {
    rowGroupRows: 50,
    pageRows: 20,
    bloomFilters: ['name', 'square'],
    sortingColumns: ['id'],
    metadata: { origin: 'a fixture' },
  },
  bare: { statistics: false, pageIndex: false, checksums: false },
}

/**
 * For each file or folder: its `schema` and `rows`, the `options` that wrote it, and perhaps a `where` with the same
 * test in JavaScript. A name that ends in `.json` is a schema alone.
 */
export function contents(library, transforms) {
  const { schema, t } = library
  const withOptions = (table, options) => ({ ...table, options: { ...table.options, ...options } })
  const files = {
    'types-v1': types(library),
    'types-v2': withOptions(types(library), { pageVersion: 2, encodings: 'smallest' }),
    'nested-v1': nested(library),
    'nested-v2': withOptions(nested(library), { pageVersion: 2, pageRows: 2 }),
    empty: { ...nested(library), rows: [] },
    variant: variants(library),
    'variant-shredded': shredded(library),
    geoarrow: geoArrow(library),
    geometry: places(library, t.geometry()),
    geography: places(library, t.geography()),
    'geoparquet-1.0': withOptions(places(library, t.geometry()), { geoparquet: '1.0' }),
    'geoparquet-1.1': withOptions(places(library, t.geometry()), { geoparquet: '1.1' }),
  }
  for (const [name, options] of Object.entries(SERIES_OPTIONS))
    files[`series-${name}`] = { ...series(library), options }
  const evolving = schema({
    count: t
      .int64()
      .default(2n ** 60n)
      .renamedFrom('total')
      .fieldId(9),
    payload: t.variant(),
    place: t.geography({ crs: 'EPSG:4269', algorithm: 'karney' }),
  })
  return {
    ...Object.fromEntries(Object.entries(files).map(([name, file]) => [`${name}.parquet`, file])),
    partitioned: partitioned(library, transforms),
    'types.json': types(library),
    'nested.json': nested(library),
    'evolving.json': { schema: evolving },
  }
}
