// `inspect`, `schema`, `explain` and `verify`.
import fc from 'fast-check'
import stringWidth from 'string-width'
import { describe, expect, test } from 'vitest'
import { schemaCode } from '../../src/cli/formats/typescript.ts'
import { encode, type Schema, schema, t } from '../../src/index.ts'
import { leaf, oneColumn, uint32 } from '../support/handmade.ts'
import { output, parquetry, scratch } from './support.ts'

const rows = Array.from({ length: 400 }, (_, id) => ({ id, city: id % 4 ? `市${id % 4}` : null }))
const stdin = await encode(rows, {
  schema: schema({ id: t.int32(), city: t.string().nullable() }),
  rowGroupRows: 100,
  pageRows: 20,
  bloomFilters: ['id'],
  sortingColumns: ['id'],
  metadata: { owner: 'us' },
})

describe('inspect', () => {
  test('sums each column over its chunks', async () => {
    const found = JSON.parse(await output(['inspect', '-', '--json'], { stdin }))
    expect(found).toMatchObject({
      rowCount: 400,
      size: stdin.length,
      metadata: { owner: 'us' },
      columns: [
        { path: ['id'], type: 'int32', min: 0, max: 399, nullCount: 0, codecs: ['SNAPPY'], bloomFilters: 4 },
        { path: ['city'], min: '市1', max: '市3', nullCount: 100, encodings: ['RLE_DICTIONARY'], columnIndexes: 4 },
      ],
    })
    expect(found.files[0].rowGroups[3]).toMatchObject({ rowCount: 100, sortedBy: ['id'] })
  })

  test('fits a narrow terminal without losing a part', async () => {
    const text = await output(['inspect', '-'], { stdin, columns: 36 })
    const tables = text.slice(text.indexOf('Row groups')).split('\n')
    expect(Math.max(...tables.map(line => stringWidth(line)))).toBeLessThanOrEqual(36)
    for (const part of ['█', 'snappy', 'dictionary', '市3', 'page, bloom', 'owner = us']) expect(text).toContain(part)
  })

  test('shows no bounds unless every chunk has them', async () => {
    const path = scratch({
      'a.parquet': await encode([{ n: 1 }]),
      'b.parquet': await encode([{ n: 9 }], { statistics: false }),
    })
    const { columns, files } = JSON.parse(await output(['inspect', path(''), '--json']))
    expect([files.length, columns[0].chunkCount, columns[0].max]).toEqual([2, 2, undefined])
  })
})

test.each([
  ['inspect'],
  ['inspect', '--json'],
  ['schema'],
  ['schema', '--ts'],
  ['schema', '--json'],
  ['explain'],
  ['verify'],
])('%s %s escapes names, values and metadata', async (...command) => {
  const text = '\u001b[2J\u009b\u202e'
  const path = scratch({ '\u009b.parquet': await encode([{ [text]: text }], { metadata: { [text]: text } }) })
  const printed = await output([...command, path('\u009b.parquet')], { columns: 200 })
  expect(printed).toContain('\\u009b')
  expect(printed).not.toMatch(/[^\P{Cc}\n]|\u202e/u)
})

describe('schema --ts', () => {
  const evaluate = (code: string): Schema =>
    new Function('schema', 't', code.replace(/^import .*\n\nexport const \w+ =/, 'return'))(schema, t)

  test('prints the builder code', async () => {
    const path = scratch({ 'taxi-trips.parquet': stdin })
    expect(await output(['schema', path('taxi-trips.parquet'), '--ts'])).toBe(
      "import { schema, t } from 'parquetry'\n\nexport const TaxiTripsSchema = schema({\n  id: t.int32(),\n  city: t.string().nullable(),\n})\n",
    )
  })

  test('the code builds the same schema, whatever its names', () => {
    const awkward = fc.constantFrom('__proto__', '0', '12', "'", '\\', '\\"', "\\'", '*/', '\u2028', '`', 'class')
    const names = fc.uniqueArray(fc.oneof(awkward, fc.string({ unit: 'binary', maxLength: 5 })), {
      minLength: 1,
      maxLength: 4,
    })
    const types = fc.constantFrom(
      t.decimal(30, 4).fieldId(3),
      t.time('ns', { utc: true }),
      t.timestamp('us', { utc: false }).nullable(),
      t.map(t.uuid(), t.list(t.fixed(3).nullable())),
      t.geography({ crs: `{"name":"it's"}`, algorithm: 'karney' }),
      t.variant(),
    )
    fc.assert(
      fc.property(names, types, fc.string(), (list, type, path) => {
        const original = schema(list.map(name => [name, t.struct([[name, type]])] as const))
        expect(evaluate(schemaCode(original, path)).fields).toEqual(original.fields)
      }),
    )
  })
})

test('explain maps row groups and pages, with reasons', async () => {
  const text = await output(['explain', '-', '-w', 'id between 150 and 299', '-s', 'id'], { stdin })
  expect(text).toContain('row groups  ·▒█·\n    0  skipped by the statistics of id\n')
  expect(text).toMatch(/1 {2}narrowed to 60 of 100 rows by the page index of id\n +id {2}··███ {2}3 of 5 pages/)
  expect(text).toContain('2  read; all rows match by the statistics of id')
  const { rowGroups } = JSON.parse(await output(['explain', '-', '-w', 'id = 7', '--json'], { stdin }))
  expect(rowGroups).toEqual({ kept: 1, total: 4 })
})

test('verify passes quirks unless strict, and fails on errors after checking every file', async () => {
  const file = (chunk: object) => oneColumn(leaf('x', 'INT32'), [{ values: [1, 2] }], { metaData: chunk })
  const path = scratch({
    'a.parquet': file({ statistics: { min: uint32(2), max: uint32(2) } }),
    'b.parquet': file({ totalUncompressedSize: 1 }),
    'c.parquet': stdin,
  })
  const { status, out, err } = await parquetry(['verify', path('')])
  expect([status, err]).toEqual([1, 'parquetry: 1 of 3 files failed verification\n'])
  expect(out).toContain(
    'error statistics: min does not bound the values: it is 2, and the least value is 1 (column "x", row group 0)',
  )
  expect(out).toMatch(/b.parquet: ok, with quirks\n.*c.parquet: ok\n/s)
  expect((await parquetry(['verify', path('b.parquet')])).status).toBe(0)
  expect((await parquetry(['verify', path('b.parquet'), '--strict'])).status).toBe(1)
})
