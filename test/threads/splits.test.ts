import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { inspect, isDeepStrictEqual } from 'node:util'
import { expect, test } from 'vitest'
import { openDataset } from '../../src/dataset/index.ts'
import { encode, open, openSplit, schema, t, write } from '../../src/index.ts'
import { bruteForce } from '../scan/brute-force.ts'
import { randomScan, randomTable, randomWriteOptions } from '../scan/random-scans.ts'
import { randomFrom } from '../scan/support.ts'
import { range } from '../support/common.ts'
import { suiteFolder } from '../support/folders.ts'

const folder = suiteFolder()

async function runAll(splits) {
  const scans = await Promise.all(JSON.parse(JSON.stringify(splits)).map(split => openSplit(split)))
  return (await Promise.all(scans.map(scan => scan.toArray()))).flat()
}

test('the results of the splits, in order, are those of the scan', async () => {
  for (const seed of range(10)) {
    const random = randomFrom(seed)
    const table = randomTable(random, random.pick([1, 40, 200]))
    const path = join(folder, `${seed}.parquet`)
    await write(path, table.rows, randomWriteOptions(random, table))
    const file = await open(path)
    for (const options of range(4).map(() => randomScan(random, table))) {
      const rows = await runAll(await file.scan(options).splits(random.pick([{}, { rows: 33 }])))
      const expected = bruteForce(table.schema, table.rows, options)
      if (!isDeepStrictEqual(rows, expected)) expect(rows, inspect(options, { depth: null })).toStrictEqual(expected)
    }
  }
})

test('row groups that statistics rule out get no split, and rows sets their size', async () => {
  const path = join(folder, 'sized.parquet')
  await write(
    path,
    range(1000).map(n => ({ n: BigInt(n) })),
    { rowGroupRows: 100 },
  )
  const where = { n: { gte: 600n } }
  const scan = (await open(path)).scan({ where })
  where.n.gte = 0n
  const splits = await scan.splits()
  expect(splits.map(split => split.rowGroups)).toEqual([6, 7, 8, 9].map(rowGroup => [{ rowGroup, start: 0, end: 100 }]))
  expect(splits[0].where).toEqual({ n: { gte: { $int: '600' } } })
  expect(await scan.splits({ rows: 200 })).toHaveLength(2)
  expect(await scan.splits({ rows: 50 })).toHaveLength(8)
})

test("a dataset's splits and threads carry its schema, defaults and partition values", async () => {
  const root = join(folder, 'dataset')
  for (const day of ['2024-01-01', '2024-01-02']) await mkdir(join(root, `day=${day}`), { recursive: true })
  await write(join(root, 'day=2024-01-01/a.parquet'), [{ old: 1 }, { old: 2 }], { schema: schema({ old: t.int32() }) })
  await write(join(root, 'day=2024-01-02/b.parquet'), [{ n: 3n, note: 'new' }])
  const Wanted = schema({ day: t.date(), n: t.int64().renamedFrom('old'), note: t.string().default('none') })
  const dataset = await openDataset(root, { schema: Wanted })
  const options = { where: { n: { gt: 1 } } }
  const expected = [
    { day: '2024-01-01', n: 2n, note: 'none' },
    { day: '2024-01-02', n: 3n, note: 'new' },
  ]
  expect(await runAll(await dataset.scan(options).splits())).toEqual(expected)
  expect(await dataset.scan({ ...options, threads: 2 }).toArray()).toEqual(expected)
  expect(await dataset.scan({ ...options, threads: 2 }).count()).toBe(2)
})

test('a split refuses another version of its file, and what is not a split', async () => {
  const path = join(folder, 'changed.parquet')
  await write(path, [{ a: 1 }])
  const [split] = await (await open(path)).scan().splits()
  await expect(openSplit({ ...split, rowGroups: [{ rowGroup: 0, start: 0, end: 2 }] })).rejects.toMatchObject({
    code: 'usage',
  })
  await expect(openSplit(JSON.stringify(split))).rejects.toThrow(/its JSON text/)
  await write(path, [{ a: 2 }])
  await expect(openSplit(split)).rejects.toMatchObject({ code: 'changed' })
})

test('bytes in memory have no splits', async () => {
  await expect((await open(await encode([{ a: 1 }]))).scan().splits()).rejects.toThrow(/need a path or URL/)
})
