import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { isPartitionable } from '../../src/dataset/hive.ts'
import { day, hour, month, openDataset, writeDataset, year } from '../../src/dataset/index.ts'
import { open, Schema, schema, t } from '../../src/index.ts'
import { typeName } from '../../src/schema/types.ts'
import { arbitraryRow, arbitrarySchema } from '../support/arbitraries.ts'
import { connectDuckDb } from '../support/duckdb.ts'
import { suiteFolder } from '../support/folders.ts'

const scratch = suiteFolder()
let folderCount = 0
const newFolder = () => join(scratch, String(folderCount++))

const readRows = async (folder, options) => (await openDataset(folder, options)).scan().toArray()
const columnsOf = ({ fields }) => fields.map(({ name, type, nullable }) => [name, typeName(type), nullable])
const byId = rows => rows.toSorted((a, b) => a.id - b.id)
const foldersOf = ({ files }) => files.map(({ path }) => path.slice(0, path.lastIndexOf('/')))
const scramble = i => Math.imul(Math.imul(i + 1, 0x9e3779b1) ^ (i >>> 3), 0x85ebca6b) >>> 8
const numbered = (length, rowOf) => Array.from({ length }, (_, id) => ({ id, ...rowOf(id) }))

const AWKWARD = [
  ...[null, '', ' ', 'NULL', 'null', '__HIVE_DEFAULT_PARTITION__', '.', '..', '../../up', '/etc', 'a\\b', 'a=b'],
  ...[
    '100%',
    '%41',
    'a+b c',
    'end.',
    'a\nb',
    '*?[x]{y}',
    '"\'',
    'c:',
    '42',
    '007',
    'Api',
    'api',
    '台北😀',
    'x'.repeat(253),
  ],
]

describe('partitions', () => {
  test('any keys come back with their values, types and places, without a schema', () => {
    const tables = arbitrarySchema({ depth: 1, maxFields: 3 }).chain(({ fields }) =>
      fc.record({
        fields: fc.constant(fields),
        keys: fc.shuffledSubarray(fields.filter(field => isPartitionable(field.type)).map(field => field.name)),
        pool: fc.array(arbitraryRow(fields), { minLength: 1, maxLength: 4 }),
      }),
    )
    return fc.assert(
      fc.asyncProperty(tables, async ({ fields, keys, pool }) => {
        const Rows = new Schema(
          [...fields, t.int32().field].map((field, i) => ({ ...field, name: fields[i]?.name ?? 'id' })),
        )
        const rows = numbered(9, id => pool[id % pool.length])
        const folder = newFolder()
        const error = await writeDataset(folder, rows, { schema: Rows, partitionBy: keys }).catch(error => error)
        fc.pre(!/needs a folder name of/.test(error.message))
        const dataset = await openDataset(folder)
        expect(columnsOf(dataset.schema)).toEqual(columnsOf(Rows))
        expect(byId(await dataset.scan().toArray())).toEqual(rows)
      }),
      { numRuns: 30 },
    )
  })

  test('awkward text stays one folder deep, and DuckDB reads the same values', async () => {
    const folder = newFolder()
    const rows = numbered(AWKWARD.length, id => ({ k: AWKWARD[id] }))
    const { files } = await writeDataset(folder, rows, { partitionBy: ['k'] })
    expect(files.filter(({ path }) => /^k=[^/\\]*\/part-[\w-]+\.parquet$/.test(path))).toHaveLength(rows.length)
    expect(byId(await readRows(folder))).toEqual(rows)
    expect(await query(`SELECT id, k FROM read_parquet('${folder}/**/*.parquet') ORDER BY id`)).toEqual(rows)
  })

  test('DuckDB reads typed keys and periods', async () => {
    const folder = newFolder()
    const rows = numbered(6, id => ({ at: new Date(Date.UTC(2024, 0, 15, 20 + id)), n: BigInt((id % 2) - 1) }))
    await writeDataset(pathToFileURL(folder), rows, { partitionBy: [day('at'), 'n'] })
    const sql = `SELECT n, at_day = DATE '2024-01-16' AS late FROM read_parquet('${folder}/**/*.parquet') ORDER BY id`
    expect(await query(sql)).toEqual(rows.map(({ id, n }) => ({ n, late: id >= 4 })))
  })

  test('text of digits stays text, and the two zeros stay apart', async () => {
    const folder = newFolder()
    const rows = numbered(2, id => ({ zip: '42', x: [0, -0][id] }))
    await writeDataset(folder, rows, { partitionBy: ['zip', 'x'], metadata: { author: 'me' } })
    expect(byId(await readRows(folder))).toEqual(rows)
    expect([...(await openDataset(folder)).metadata]).toEqual([['author', 'me']])
  })

  test.each([t.timestamp('ms'), t.timestamp('ns'), t.int96()])('periods round down before 1970: %#', async type => {
    const rows = numbered(3, id => ({ at: ['1969-12-31T23:59:59.999Z', '1970-01-01T00:00:00Z', null][id] }))
    const partitionBy = [year('at'), month('at'), day('at'), hour('at')]
    const folder = newFolder()
    const summary = await writeDataset(folder, rows, {
      schema: schema({ id: t.int32(), at: type.nullable() }),
      partitionBy,
    })
    expect(foldersOf(summary)).toEqual([
      'at_year=1969/at_month=1969-12/at_day=1969-12-31/at_hour=1969-12-31-23',
      'at_year=1970/at_month=1970-01/at_day=1970-01-01/at_hour=1970-01-01-00',
      ['year', 'month', 'day', 'hour'].map(unit => `at_${unit}=__HIVE_DEFAULT_PARTITION__`).join('/'),
    ])
    const dataset = await openDataset(folder, { partitionBy })
    expect(await dataset.count({ where: { at: { lt: '1970-01-01T00:00:00Z' } } })).toBe(1)
  })

  test('a column that happens to be all null can be a key, or be sorted by', async () => {
    const folder = newFolder()
    const options = { partitionBy: [day('at'), 'k'], mode: 'append' }
    const rows = [{ id: 0, at: new Date(0), k: '1', x: 1 }, ...[1, 2].map(id => ({ id, at: null, k: null, x: null }))]
    await writeDataset(folder, [rows[0]], options)
    await writeDataset(folder, [rows[1]], { ...options, sortBy: ['x'] })
    await writeDataset(folder, [rows[2]], { ...options, zOrderBy: ['x', 'id'] })
    expect(await readRows(folder, { partitionBy: options.partitionBy })).toEqual(rows)
  })

  test('mixed rows that do not fit in memory make one file each, in their own order', async () => {
    const folder = newFolder()
    const rows = numbered(8000, id => ({ k: `p${10 + (scramble(id) % 40)}` }))
    const { files } = await writeDataset(folder, rows, { partitionBy: ['k'], sortMemoryBytes: 2 ** 19 })
    expect(files.map(file => file.rowGroupCount)).toEqual(new Array(40).fill(1))
    const expected = rows.toSorted((a, b) => a.k.localeCompare(b.k))
    expect(JSON.stringify(await readRows(folder))).toBe(JSON.stringify(expected))
  })

  test('what cannot be a key is refused, and nothing is left', async () => {
    const folder = newFolder()
    const rows = numbered(50, id => ({ few: id % 2, tags: ['a'], long: 'é'.repeat(130), at: new Date(0), at_day: 1 }))
    const attempt = (partitionBy, more) => expect(writeDataset(folder, rows, { partitionBy, ...more })).rejects
    await attempt(['few', 'id'], { maxPartitions: 20 }).toThrow('the key "id" has too many values')
    await attempt(['long']).toThrow('needs a folder name of 265 bytes')
    await attempt(['tags']).toThrow('cannot name a folder')
    await attempt(['fwe']).toThrow('did you mean "few"')
    await attempt([day('few')]).toThrow('needs a date or timestamp')
    await attempt([day('at')]).toThrow('would hide the column "at_day"')
    await attempt([], { mode: 'replace' }).toThrow('mode must be')
    await expect(writeDataset(folder, [{ k: 1 }], { partitionBy: ['k'] })).rejects.toThrow('every column')
    expect(() => readdirSync(folder)).toThrow('ENOENT')
  })
})

describe('files', () => {
  test.each([
    ['random', id => ({ x: scramble(id) / 7, s: scramble(id).toString(36) })],
    ['compressible', id => ({ x: id % 4, s: `the same long text as ever, ${id % 3}` })],
  ])('roll over just below maxFileBytes, and keep the order of the rows: %s', async (_, rowOf) => {
    const folder = newFolder()
    const rows = numbered(30_000, rowOf)
    const { files } = await writeDataset(folder, rows, { maxFileBytes: 50_000 })
    expect(files.length).toBeGreaterThan(2)
    for (const { byteLength } of files.slice(0, -1)) {
      expect(byteLength).toBeGreaterThan(40_000)
      expect(byteLength).toBeLessThan(55_000)
    }
    expect((await readRows(folder)).every((row, i) => row.id === i)).toBe(true)
  })

  test('each has a row, however small the size', async () => {
    const { files } = await writeDataset(newFolder(), numbered(3, Object), { maxFileBytes: 1 })
    expect(files.map(file => file.rowCount)).toEqual([1, 1, 1])
  })

  test('no rows leave a file that keeps the schema, unless there are keys or other files', async () => {
    const Rows = schema({ id: t.int32(), k: t.string() })
    const folder = newFolder()
    await writeDataset(folder, [], { schema: Rows })
    expect(String((await openDataset(folder)).schema)).toBe(String(Rows))
    expect((await writeDataset(folder, [], { schema: Rows, mode: 'append' })).files).toEqual([])
    await writeDataset(folder, [], { schema: Rows, partitionBy: ['k'], mode: 'overwrite' })
    expect(readdirSync(folder)).toEqual([])
  })

  test('sortBy orders each partition, and options may name its key', async () => {
    const folder = newFolder()
    const rows = numbered(2000, id => ({ k: id % 2, x: scramble(id) }))
    const sortBy = ['k', { column: 'x', descending: true }]
    const { files } = await writeDataset(folder, rows, { partitionBy: ['k'], sortBy, bloomFilters: ['k', 'x'] })
    expect(await readRows(folder)).toEqual(rows.toSorted((a, b) => a.k - b.k || b.x - a.x))
    expect((await open(join(folder, files[0].path))).schema.fields.map(field => field.name)).toEqual(['id', 'x'])
  })

  test('zOrderBy ranks within each partition', async () => {
    const folder = newFolder()
    const rows = numbered(32, id => ({ k: id >> 4, y: id >> 2, x: id & 3 }))
    await writeDataset(folder, rows.toReversed(), { partitionBy: ['k'], zOrderBy: ['y', 'x'] })
    const curve = [0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15]
    expect((await readRows(folder)).map(row => row.id)).toEqual([...curve, ...curve.map(id => id + 16)])
  })

  test('a dataset is compacted onto itself', async () => {
    const folder = newFolder()
    const partitionBy = [month('at'), 'k']
    const rows = numbered(12, id => ({ k: `${id % 2}`, at: new Date(id) }))
    for (const start of [8, 0, 4]) {
      await writeDataset(folder, rows.slice(start, start + 4), { partitionBy, mode: 'append' })
    }
    const scan = (await openDataset(folder, { partitionBy })).scan()
    const { files, removed } = await writeDataset(folder, scan, { partitionBy, sortBy: ['at'], mode: 'overwrite' })
    expect([removed.length, files.length]).toEqual([6, 2])
    expect(await readRows(folder, { partitionBy })).toEqual(rows.toSorted((a, b) => a.k - b.k))
  })

  test('compacting refuses to remove a file that was appended after the dataset was opened', async () => {
    const folder = newFolder()
    await writeDataset(folder, [{ id: 1 }])
    const scan = (await openDataset(folder)).scan()
    await writeDataset(folder, [{ id: 2 }], { mode: 'append' })
    await expect(writeDataset(folder, scan, { mode: 'overwrite' })).rejects.toMatchObject({ code: 'changed' })
    expect(await readRows(folder)).toEqual([{ id: 1 }, { id: 2 }])
  })

  test('append takes types that widen, and refuses those that could not be read with the old', async () => {
    const folder = newFolder()
    const options = { partitionBy: ['k'], mode: 'append' }
    await writeDataset(folder, [{ k: 'a', id: 1 }], { ...options, schema: schema({ k: t.string(), id: t.int32() }) })
    await writeDataset(folder, [{ k: 'a', id: 1.5, more: true }], options)
    await expect(writeDataset(folder, [{ k: 'a', id: 'x' }], options)).rejects.toThrow(/read together.*column "id"/)
    await expect(writeDataset(folder, [{ k: 7, id: 1 }], options)).rejects.toThrow(/read together.*column "k"/)
    expect((await readRows(folder)).map(row => row.id)).toEqual([1, 1.5])
  })
})

async function query(sql) {
  return (await (await connectDuckDb()).runAndReadAll(sql)).getRowObjects()
}
