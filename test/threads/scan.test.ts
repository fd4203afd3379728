// Workers run the built package, which `npm test` bundles first.

import { execFile } from 'node:child_process'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { inspect, isDeepStrictEqual, promisify } from 'node:util'
import { describe, expect, test } from 'vitest'
import { createWriter, encode, open, schema, t, toRows, write } from '../../src/index.ts'
import { bruteForce } from '../scan/brute-force.ts'
import { randomScan, randomTable, randomWriteOptions } from '../scan/random-scans.ts'
import { beyondTail, randomFrom, watchedSource } from '../scan/support.ts'
import { collect, range } from '../support/common.ts'
import { suiteFolder } from '../support/folders.ts'
import { serve } from '../support/server.ts'

const folder = suiteFolder()

const ROWS = 300_000
const Large = schema({ id: t.int64(), x: t.double().nullable(), name: t.string(), tags: t.list(t.int32()) })
const columns = {
  id: BigInt64Array.from(range(ROWS), BigInt),
  x: range(ROWS).map(i => (i % 7 ? Math.sin(i) : null)),
  name: range(ROWS).map(i => `name ${i % 1000}`),
  tags: range(ROWS).map(i => range(i % 3, i)),
}

async function writeLarge(name: string, options) {
  const writer = await createWriter(join(folder, name), { schema: Large, ...options })
  await writer.writeColumns(columns)
  await writer.close()
  return join(folder, name)
}

const indexed = await writeLarge('indexed.parquet', { rowGroupRows: ROWS })
const plain = await writeLarge('plain.parquet', { rowGroupRows: ROWS, pageIndex: false })

test('random scans on threads equal brute force', async () => {
  for (const seed of range(8)) {
    const random = randomFrom(seed)
    const table = randomTable(random, random.pick([1, 150, 900]))
    const bytes = await encode(table.rows, randomWriteOptions(random, table))
    const file = await open(seed % 2 ? bytes : watchedSource(beyondTail(bytes)))
    const check = async options => {
      const expected = bruteForce(table.schema, table.rows, options)
      const scan = file.scan({ ...options, threads: random.pick([2, 3]) })
      const rows = await scan.toArray()
      if (!isDeepStrictEqual(rows, expected)) expect(rows, inspect(options, { depth: null })).toStrictEqual(expected)
      expect(await scan.count()).toBe(expected.length)
    }
    await Promise.all(range(6).map(() => check(randomScan(random, table))))
  }
})

describe.each([
  ['with a page index', indexed],
  ['without', plain],
])('one large row group %s', (_, path) => {
  test.each([[undefined], [['id']], [['tags', 'id']]])('gives the same batches of columns %j', async selected => {
    const file = await open(path)
    const [one, two] = [file.scan({ columns: selected }), file.scan({ columns: selected, threads: 2 })]
    const plainly = batches =>
      batches.map(batch => [batch.names, batch.rowCount, toRows(batch).filter((_, i) => i % 997 === 0)])
    expect(plainly(await collect(two.batches()))).toEqual(plainly(await collect(one.batches())))
    expect(two.stats).toMatchObject({ rows: ROWS, rowsPassed: ROWS })
    expect(two.stats.pages).toBeGreaterThanOrEqual(one.stats.pages)
  })

  test('gives the same filtered rows, where threads cut their batches differently', async () => {
    const file = await open(path, { limits: { batchBytes: 200_000 } })
    const options = { where: { x: { gt: 0.999 } }, offset: 100, limit: 3000 }
    const expected = await file.scan(options).toArray()
    expect(expected).toHaveLength(3000)
    expect(await file.scan({ ...options, threads: 2 }).toArray()).toEqual(expected)
  })
})

test('a URL is read with its own fetch and headers', async () => {
  const bytes = await encode((await open(indexed)).scan({ limit: 50_000 }), { rowGroupRows: 10_000 })
  const server = await serve({ 'a.parquet': bytes })
  const seen = new Set()
  const own = (url, init) => {
    seen.add(new Headers(init.headers).get('x-key'))
    return fetch(url, init)
  }
  const file = await open(server.url('a.parquet'), { fetch: own, headers: { 'x-key': 'k' } })
  const scan = file.scan({ columns: ['id'], threads: 2 })
  expect((await scan.toArray()).at(-1)).toEqual({ id: 49_999n })
  expect(scan.stats.requests).toBeGreaterThan(0)
  expect([...seen]).toEqual(['k'])
})

test('a slow consumer holds the workers back', async () => {
  const writer = await createWriter(join(folder, 'long.parquet'), { schema: schema({ n: t.double() }) })
  for (const i of range(100)) await writer.writeColumns({ n: new Float64Array(2 ** 18).fill(i) })
  await writer.close()
  const source = watchedSource(beyondTail(await readFile(join(folder, 'long.parquet'))))
  const scan = (await open(source)).scan({ threads: 2 })
  const afterOpening = source.bytes
  const batches = scan.batches()
  await batches.next()
  await new Promise(resolve => setTimeout(resolve, 300))
  const fetched = source.bytes - afterOpening
  expect(fetched).toBeGreaterThan(0)
  expect(fetched).toBeLessThan((await scan.explain()).bytes.total / 10)
  await batches.return(undefined)
})

test("a worker's error arrives in order, with its code and place", async () => {
  const bytes = await encode((await open(indexed)).scan({ columns: ['x'], limit: 40_000 }), { rowGroupRows: 10_000 })
  bytes[Math.floor(bytes.length * 0.6)] ^= 1
  const file = await open(bytes)
  let rowCount = 0
  const read = async () => {
    for await (const batch of file.scan({ threads: 2 }).batches()) rowCount += batch.rowCount
  }
  await expect(read()).rejects.toMatchObject({
    name: 'ParquetError',
    code: 'corrupt',
    location: { column: 'x', rowGroup: 2 },
  })
  expect(rowCount).toBe(20_000)
})

test("a source's failure and a change of file cross over", async () => {
  const path = await writeLarge('changing.parquet', {})
  const file = await open(path)
  await write(path, [{ a: 1 }])
  await expect(file.scan({ threads: 2 }).toArray()).rejects.toMatchObject({ code: 'changed' })
})

test('an abort rejects with its reason, and cancels the reads in flight', async () => {
  const source = watchedSource(await encode((await open(indexed)).scan({ limit: 100_000 })))
  const file = await open(source)
  const controller = new AbortController()
  source.wait = () => {
    controller.abort('enough')
    return new Promise(() => {})
  }
  await expect(file.scan({ threads: 2, signal: controller.signal }).toArray()).rejects.toBe('enough')
  expect(source.reads.filter(read => !read.isDone).map(read => read.signal.aborted)).not.toContain(false)
})

test('workers keep a process alive while it waits for them, and no longer', async () => {
  const script = `import { open } from 'parquetry'
    const file = await open(${JSON.stringify(indexed)})
    await file.scan({ threads: 2 }).batches().next()
    console.log(await file.scan({ threads: 2, where: { name: 'name 1' } }).count())`
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], {
    timeout: 8000,
  })
  expect(stdout.trim()).toBe('300')
})

describe('the writer', () => {
  test('writes the same bytes on threads', async () => {
    for (const seed of range(6)) {
      const random = randomFrom(seed)
      const table = randomTable(random, 400)
      const options = randomWriteOptions(random, table)
      expect(
        Buffer.compare(await encode(table.rows, { ...options, threads: 3 }), await encode(table.rows, options)),
      ).toBe(0)
    }
  })

  test("leaves the caller's buffers free to reuse", async () => {
    const path = join(folder, 'reused.parquet')
    const writer = await createWriter(path, { schema: schema({ n: t.int32() }), rowGroupRows: 1000, threads: 2 })
    const n = new Int32Array(1000)
    for (const i of range(5)) await writer.writeColumns({ n: n.fill(i) })
    expect(writer.rowCount).toBe(5000)
    await writer.close()
    expect((await (await open(path)).scan().toArray()).map(row => row.n)).toEqual(
      range(5000).map(i => Math.floor(i / 1000)),
    )
  })
})
