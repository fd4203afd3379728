// A pruned scan equals brute force. Set SEED to explore, and RUNS to multiply the number of tables.
import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { inspect, isDeepStrictEqual } from 'node:util'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { encode, open, schema, t } from '../../src/index.ts'
import { range } from '../support/common.ts'
import { connectDuckDb } from '../support/duckdb.ts'
import { scratchFolder } from '../support/folders.ts'
import { bruteForce } from './brute-force.ts'
import { randomScan, randomTable, randomWriteOptions } from './random-scans.ts'
import { beyondTail, type Random, randomFrom, turns, watchedSource, watchHeap } from './support.ts'

function forSeeds(count: number, check: (random: Random) => Promise<void>) {
  const property = fc.asyncProperty(fc.noBias(fc.integer()), seed => check(randomFrom(seed)))
  return fc.assert(property, { numRuns: count * Number(process.env.RUNS ?? 1), endOnFailure: true })
}

/** Runs random scans of `bytes` at once: in memory, and through a source that answers out of order. */
async function checkScans(random: Random, table, bytes: Uint8Array, count: number) {
  const remote = watchedSource(beyondTail(bytes, random.pick([0, random.below(bytes.length)])), () =>
    turns(random.below(4)),
  )
  const limits = random.chance(0.3) ? { batchBytes: Math.max(4000, 20 * table.rows.length) } : {}
  const files = [await open(bytes, { limits }), await open(remote, { limits })]
  const check = async (options, file) => {
    const expected = bruteForce(table.schema, table.rows, options)
    const label = inspect(options, { depth: null })
    const scan = file.scan(options)
    for (const rows of [await scan.toArray(), await file.scan({ ...options, prune: false }).toArray()]) {
      if (!isDeepStrictEqual(rows, expected)) expect(rows, label).toStrictEqual(expected)
    }
    expect(await scan.count(), label).toBe(expected.length)
    expect((await scan.explain()).rows.kept, label).toBeGreaterThanOrEqual(expected.length)
  }
  await Promise.all(range(count).map(i => check(randomScan(random, table), files[i % 2])))
}

test('on our files', async () => {
  const heap = watchHeap()
  await forSeeds(30, async random => {
    const table = randomTable(random, random.pick([1, 40, 150, 150, 900]))
    await checkScans(random, table, await encode(table.rows, randomWriteOptions(random, table)), 8)
    expect(heap.blocks).toBe(0)
  })
})

test('on row groups of several batches', async () => {
  const heap = watchHeap()
  const Large = schema({ row: t.int32(), runs: t.string().nullable(), x: t.double(), list: t.list(t.int32()) })
  await forSeeds(1, async random => {
    const rows = range(70_000).map(row => ({
      row,
      runs: row % 9000 < 500 ? null : `run ${(row >> 10) % 23}`,
      x: random.below(2000),
      list: range(row % 3, row),
    }))
    const bytes = await encode(rows, { schema: Large, pageRows: 3000, pageIndex: random.chance(0.7) })
    await checkScans(random, { schema: Large, rows }, bytes, 4)
    expect(heap.blocks).toBe(0)
  })
})

test("on DuckDB's files", async () => {
  const folder = scratchFolder()
  const duckdb = await connectDuckDb()
  const [ours, theirs] = [join(folder, 'ours.parquet'), join(folder, 'theirs.parquet')]
  await forSeeds(3, async random => {
    // DuckDB refuses the extremes of these types, or does not have them.
    const { schema, rows } = randomTable(random, 4500, ['timestamp', 'int96', 'date', 'time', 'bson', 'map'])
    await writeFile(ours, await encode(rows, { schema }))
    const options = `ROW_GROUP_SIZE 2048, PARQUET_VERSION ${random.pick(['V1', 'V2'])}`
    await duckdb.run(`COPY (FROM '${ours}') TO '${theirs}' (${options})`)
    const bytes = await readFile(theirs)
    const file = await open(bytes)
    await checkScans(random, { schema: file.schema, rows: await file.scan().toArray() }, bytes, 6)
  })
})
