import * as arrow from 'apache-arrow'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { fromArrow, toArrow, toRecordBatches } from '../../src/arrow/index.ts'
import { encode, open, schema, Timestamp, t } from '../../src/index.ts'
import { childFields } from '../../src/schema/types.ts'
import { arbitraryTable } from '../support/arbitraries.ts'
import { failure } from '../support/common.ts'

const rowsOf = async (data, options?) => (await open(await encode(data, options))).scan().toArray()
const scanOf = async (rows, options, scanOptions?) => (await open(await encode(rows, options))).scan(scanOptions)
const overIpc = (table: arrow.Table, format: 'file' | 'stream' = 'stream') =>
  arrow.tableFromIPC(arrow.tableToIPC(table, format))
const column = (values, type) => new arrow.Table({ x: arrow.vectorFromArray(values, type) })
const fromData = properties => new arrow.Table({ x: new arrow.Vector([arrow.makeData(properties)]) })
const valuesOf = async table => (await rowsOf(fromArrow(table))).map(row => row.x)
const has = (fields, kinds) => fields.some(({ type }) => kinds.includes(type.kind) || has(childFields(type), kinds))

test('any table survives a trip through Arrow, whole and sliced', async () => {
  // Arrow's timestamps and intervals do not reach the extremes of these two.
  const tables = arbitraryTable({ maxRows: 30 }).filter(({ schema }) => !has(schema.fields, ['int96', 'interval']))
  await fc.assert(
    fc.asyncProperty(tables, fc.nat(12), fc.nat(30), async ({ schema, rows }, start, length) => {
      fc.pre(!JSON.stringify(schema).match(/"precision":(7[7-9]|[89]\d|\d{3})/))
      const table = await toArrow(await scanOf(rows, { schema, rowGroupRows: 17 }, { reuseBuffers: true }))
      expect(await rowsOf(fromArrow(overIpc(table)))).toEqual(rows)
      expect(await rowsOf(fromArrow(table.slice(start, start + length)))).toEqual(rows.slice(start, start + length))
    }),
    { numRuns: 30 },
  )
})

test('Arrow reads the values that were written', async () => {
  const Kinds = schema({
    small: t.int8().fieldId(7),
    text: t.string().nullable(),
    price: t.decimal(9, 2),
    at: t.timestamp('us'),
    local: t.timestamp('ms', { utc: false }),
    tags: t.map(t.string(), t.list(t.boolean())),
  })
  const row = {
    small: -3,
    text: 'é',
    price: '-19.90',
    at: new Date(5),
    local: '1970-01-01T00:00:01',
    tags: new Map([['k', [true]]]),
  }
  const table = await toArrow(await scanOf([row, { ...row, text: null }, row], { schema: Kinds }))
  expect(table.schema.fields.map(field => String(field.type)).slice(0, 5)).toEqual([
    'Int8',
    'Utf8',
    'Decimal[9e+2]',
    'Timestamp<MICROSECOND, UTC>',
    'Timestamp<MILLISECOND>',
  ])
  expect(table.schema.fields[0].metadata.get('PARQUET:field_id')).toBe('7')
  expect([...table.getChild('text')]).toEqual(['é', null, 'é'])
  const { small, price, at, local, tags } = table.get(0)
  expect([small, String(price), at, local, [...tags.k]]).toEqual([-3, '-1990', 5, 1000, [true]])
})

test('buffers are shared where the layouts agree', async () => {
  const scan = await scanOf([{ x: 1.5 }, { x: 2.5 }], {})
  const { value: batch } = await scan.batches().next()
  const source = {
    schema: scan.schema,
    batches: async function* () {
      yield batch
    },
  }
  const { value: converted } = await toRecordBatches(source).next()
  expect(converted.data.children[0].values.buffer).toBe(batch.columns[0].values.buffer)
  const { value: back } = await fromArrow(converted).batches()[Symbol.asyncIterator]().next()
  expect(back.columns[0].values.buffer).toBe(batch.columns[0].values.buffer)
})

test('time zones, durations, dictionaries and fixed-size lists come back through ARROW:schema', async () => {
  const pair = new arrow.FixedSizeList(2, new arrow.Field('item', new arrow.Float32(), true))
  const original = new arrow.Table({
    at: arrow.vectorFromArray([0, 1, null], new arrow.TimestampMicrosecond('Asia/Taipei')),
    took: arrow.vectorFromArray([5n, null, 7n], new arrow.DurationNanosecond()),
    city: arrow.vectorFromArray(['b', null, 'a'], new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32())),
    pair: arrow.vectorFromArray([[1, 2], null, [3, 4]], pair),
  })
  const file = await open(await encode(fromArrow(original), { rowGroupRows: 1 }))
  const table = overIpc(await toArrow(file.scan()), 'file')
  expect(table.schema.fields.map(String)).toEqual(original.schema.fields.map(String))
  expect(String(table.toArray())).toBe(String(original.toArray()))
  expect(String((await toArrow(file.scan({ columns: ['took'], limit: 0 }))).schema.fields[0].type)).toBe(
    'Duration<NANOSECOND>',
  )
})

test("Arrow's other layouts convert exactly", async () => {
  const text = ['short', null, 'more than twelve bytes']
  for (const type of [new arrow.LargeUtf8(), new arrow.Utf8View()]) {
    expect(await valuesOf(column(text, type).slice(1))).toEqual(text.slice(1))
  }
  expect(await valuesOf(column([5, null, 5, 6], new arrow.Dictionary(new arrow.Int16(), new arrow.Int8())))).toEqual([
    5,
    null,
    5,
    6,
  ])
  expect(await valuesOf(column([null, null], new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8())))).toEqual([
    null,
    null,
  ])
  expect(await valuesOf(column([new Date('2020-02-03')], new arrow.DateMillisecond()))).toEqual(['2020-02-03'])
  expect(await valuesOf(column([61], new arrow.TimeSecond()))).toEqual(['00:01:01.000'])
  expect(await valuesOf(column([2000], new arrow.TimestampSecond('UTC')))).toEqual([new Date(2000)])
  const interval = { months: 1, days: 2, milliseconds: 3 }
  expect(
    await valuesOf(await toArrow(await scanOf([{ x: interval }], { schema: schema({ x: t.interval() }) }))),
  ).toEqual([interval])
})

test('a null entry of a dictionary is a null', async () => {
  const dictionary = arrow.vectorFromArray(['a', null], new arrow.Utf8())
  const type = new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32())
  const table = fromData({ type, length: 3, data: Int32Array.of(1, 0, 99), nullBitmap: Uint8Array.of(3), dictionary })
  expect(await valuesOf(table)).toEqual([null, 'a', null])
})

test('what Parquet or Arrow cannot hold exactly is an error that names the column', async () => {
  const failure = { name: 'ParquetError', location: { column: 'x' } }
  await expect(
    valuesOf(fromData({ type: new arrow.DateMillisecond(), length: 1, data: BigInt64Array.of(1n) })),
  ).rejects.toMatchObject(failure)
  const wide = fromData({ type: new arrow.Decimal(0, 5), length: 1, data: Uint32Array.of(1, 1, 0, 0) })
  await expect(valuesOf(wide)).rejects.toMatchObject(failure)
  const scan = await scanOf([{ x: Timestamp.from('9999-12-31T00:00:00Z') }], { schema: schema({ x: t.int96() }) })
  await expect(toArrow(scan)).rejects.toMatchObject(failure)
  expect((await toArrow(scan, { int96: 'ms' })).get(0).x).toBe(Date.parse('9999-12-31T00:00:00Z'))
})

describe('the metadata of geometries', () => {
  const typeOf = (metadata: string) => {
    const pairs = new Map([
      ['ARROW:extension:name', 'geoarrow.wkb'],
      ['ARROW:extension:metadata', metadata],
    ])
    const table = new arrow.Table(new arrow.Schema([new arrow.Field('g', new arrow.Binary(), true, pairs)]))
    return fromArrow(table).schema.fields[0].type
  }

  test('a CRS that only begins as JSON does stays text', async () => {
    const file = await open(
      await encode([{ g: null }], { schema: schema({ g: t.geometry({ crs: '{cut' }).nullable() }) }),
    )
    const { metadata } = (await toArrow(file.scan())).schema.fields[0]
    expect(typeOf(metadata.get('ARROW:extension:metadata'))).toEqual({ kind: 'geometry', crs: '{cut' })
  })

  test('a null says no more than a key that is left out', () => {
    expect(typeOf('{"crs":null,"edges":null}')).toEqual({ kind: 'geometry', crs: 'srid:0' })
  })

  test.each(['{cut', 'null', '{"edges":"curved"}'])('%s is refused', metadata => {
    expect(() => typeOf(metadata)).toThrow(failure('usage', /GeoArrow field/))
  })
})
