// Files that DuckDB wrote; see spec-fixtures/make.mjs.
import { describe, expect, test } from 'vitest'
import { Timestamp } from '../../src/index.ts'
import { readFooter } from '../../src/low-level.ts'
import { readRows } from '../support/common.ts'
import { fixture, SERIES } from './support.ts'

const TYPES = {
  boolean: [false, true],
  int8: [-128, 127],
  int16: [-32_768, 32_767],
  int32: [-(2 ** 31), 2 ** 31 - 1],
  int64: [-(2n ** 63n), 2n ** 63n - 1n],
  uint8: [0, 255],
  uint16: [0, 65_535],
  uint32: [0, 2 ** 32 - 1],
  uint64: [0n, 2n ** 64n - 1n],
  float: [-Infinity, Math.fround(0.1)],
  double: [-0, Number.NaN],
  decimal9: ['-0.05', '9999999.90'],
  decimal18: ['-999999999999999999', '9007199254740993'],
  decimal38: ['-0.0000000001', '9999999999999999999999999999.9999999999'],
  string: ['', '\ufeff臺北 😀'],
  enum: ['low', 'high'],
  json: ['null', '{"a":[1]}'],
  uuid: ['00112233-4455-6677-8899-aabbccddeeff', 'ffffffff-0000-0000-0000-000000000001'],
  binary: [new Uint8Array(), Uint8Array.of(0, 255)],
  date: ['-000001-03-04', '+012345-06-07'],
  time: ['00:00:00.000000', '23:59:59.999999'],
  milliseconds: [{ at: '1969-12-31T23:59:59.999' }, { at: '9999-12-31T23:59:59.999' }],
  microseconds: [{ at: '1969-12-31T23:59:59.999999' }, { at: '9999-12-31T23:59:59.999999' }],
  nanoseconds: [{ at: '1969-12-31T23:59:59.999999999' }, { at: '2262-01-01T00:00:00.000000001' }],
  instant: [{ at: '1970-01-01T00:00:00.000Z' }, { at: '2026-08-01T12:00:00.000001Z' }],
  interval: [
    { months: 0, days: 0, milliseconds: 0 },
    { months: 14, days: 3, milliseconds: 4005 },
  ],
}

const NESTED = {
  list: [[1, null, 3], [], [null], null],
  lists: [[[1], [], null, [null, 2]], [[]], [null], null],
  struct: [{ a: 1, b: { c: 'x' } }, { a: null, b: { c: null } }, { a: null, b: null }, null],
  structs: [[{ k: 'p', v: [1, 2] }, null], [{ k: null, v: null }], [], null],
  map: [
    new Map(Object.entries({ a: { n: 1, m: 2 }, b: null })),
    new Map(),
    null,
    new Map([['__proto__', { n: null, m: null }]]),
  ],
}

const printed = (value: unknown) => (value instanceof Timestamp ? { at: value.toISOString() } : value)
const columnsOf = rows =>
  Object.fromEntries(Object.keys(rows[0]).map(name => [name, rows.map(row => printed(row[name]))]))

describe.each(['v1', 'v2'])('%s', version => {
  test('every type, at its extremes', async () => {
    const expected = Object.entries(TYPES).map(([name, values]) => [name, [...values, null]])
    expect(columnsOf(await readRows(fixture(`types-${version}`)))).toStrictEqual(Object.fromEntries(expected))
  })

  test('null, empty and full differ at every depth', async () => {
    expect(columnsOf(await readRows(fixture(`nested-${version}`)))).toStrictEqual(NESTED)
  })
})

test.each(['UNCOMPRESSED', 'SNAPPY', 'GZIP', 'ZSTD', 'BROTLI', 'LZ4_RAW'])('%s', async codec => {
  const path = fixture(`series-${codec.toLowerCase()}`)
  expect((await readFooter(path)).chunk(0, 0).codec).toBe(codec)
  expect(await readRows(path)).toEqual(SERIES)
})

test('the newer encodings', async () => {
  const file = await readFooter(fixture('series-v2'))
  expect(file.columns.flatMap(({ index }) => file.chunk(0, index).metaData.encodings)).toEqual(
    expect.arrayContaining(['DELTA_BINARY_PACKED', 'DELTA_LENGTH_BYTE_ARRAY', 'BYTE_STREAM_SPLIT', 'RLE_DICTIONARY']),
  )
  expect(await readRows(fixture('series-v2'))).toEqual(SERIES)
  expect(await readRows(fixture('series-v2'), { offset: 131, limit: 99 })).toEqual(SERIES.slice(131, 230))
})
