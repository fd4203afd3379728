// Running ahead, stopping, failing and sharing: what a run holds, and when it lets go.
import { describe, expect, test } from 'vitest'
import { open } from '../../src/index.ts'
import { range } from '../support/common.ts'
import { leaf, sparse } from '../support/handmade.ts'
import { beyondTail, orders, randomFrom, turns, watchedSource, watchHeap } from './support.ts'

const bytes = beyondTail(await orders())
const never = () => new Promise(() => {})

async function drain(scan) {
  for await (const _ of scan.batches());
  return scan.stats.rows
}

const SCANS = [
  {},
  { where: { city: 'Oslo' } },
  { where: { $or: [{ user: 7919 }, { amount: { lt: 0.001 } }] } },
  { where: { amount: { lt: 0.001 } }, offset: 3, limit: 30 },
]

describe.each(SCANS)('%j', options => {
  /** Starts a run for each read that the scan makes, and has `fault` answer that read. */
  async function atEachRead(fault, check) {
    const heap = watchHeap()
    const source = watchedSource(bytes)
    const file = await open(source)
    for (let nth = 1; ; nth++) {
      const controller = new AbortController()
      source.reads = []
      source.wait = () => (source.reads.length === nth ? fault(controller) : turns(2))
      const outcome = await drain(file.scan({ ...options, signal: controller.signal })).catch(error => error)
      expect(heap.blocks).toBe(0)
      if (source.reads.length < nth) return expect(nth).toBeGreaterThan(1)
      // A read ahead of a limit may turn out not to be needed.
      if (outcome !== options.limit || !options.limit) check(outcome)
      expect(source.reads.filter(read => !read.isDone && !read.signal.aborted)).toEqual([])
    }
  }

  test('an abort during any read rejects with its reason, and frees everything', async () => {
    const reason = new Error('enough')
    const abort = controller =>
      turns(1)
        .then(() => controller.abort(reason))
        .then(never)
    await atEachRead(abort, outcome => expect(outcome).toBe(reason))
  })

  test('a failure of any read that is needed is an io error, and frees everything', async () => {
    const fail = () => Promise.reject(new Error('unplugged'))
    await atEachRead(fail, outcome =>
      expect(outcome).toMatchObject({ code: 'io', message: expect.stringContaining('unplugged') }),
    )
  })
})

/** 100 row groups of a megabyte each. */
function largeFile() {
  const page = { count: 131_072, bytes: new Uint8Array(2 ** 20) }
  return sparse({ schema: [leaf('x', 'INT64')], rowGroups: range(100).map(() => ({ columns: [{ pages: [page] }] })) })
}

describe('in a large file', () => {
  const large = largeFile()
  const megabytes = () => large.reads.reduce((sum, { length }) => sum + length, 0) / 2 ** 20

  test.each([{}, { where: { x: 0 } }])('read-ahead is bounded under a slow consumer: %j', async options => {
    large.reads.length = 0
    const batches = (await open(large)).scan({ ...options, columns: options.where ? [] : ['x'] }).batches()
    await batches.next()
    await turns(300)
    expect(megabytes()).toBeGreaterThan(16)
    expect(megabytes()).toBeLessThan(options.where ? 52 : 27)
    await batches.return(undefined)
  })

  test('leaving a loop cancels what is in flight, and frees everything', async () => {
    const heap = watchHeap()
    const signals = []
    const read = (offset, length, signal) => {
      if (offset < 2 ** 20 || !signal) return large.read(offset, length)
      signals.push(signal)
      return never()
    }
    for await (const _ of (await open({ size: large.size, read })).scan()) break
    expect(signals.length).toBeGreaterThan(0)
    expect(signals.every(signal => signal.aborted)).toBe(true)
    expect(heap.blocks).toBe(0)
  })

  test('requests move on while batches are decoded', async () => {
    let [arrived, batchCount] = [0, 0]
    const read = async (offset, length, signal) => {
      if (signal && offset > 2 ** 20) await turns(5).then(() => arrived++)
      return large.read(offset, length)
    }
    // The first request holds more batches than this, so the loop itself never has to wait.
    for await (const _ of (await open({ size: large.size, read })).scan().batches()) if (++batchCount === 10) break
    expect(arrived).toBeGreaterThan(0)
  })
})

test('a limit that is met waits for no index of a later row group', async () => {
  const source = watchedSource(bytes)
  const scan = (await open(source)).scan({ columns: ['user'], where: { amount: { lt: 0.5 } }, limit: 6000 })
  for await (const _ of scan.batches()) if (scan.stats.rows === 6000) source.wait = never
  expect(scan.stats.rows).toBe(6000)
})

test('a scan of bytes in memory can be aborted between rows', async () => {
  const heap = watchHeap()
  const controller = new AbortController()
  const seen = []
  const loop = async () => {
    for await (const row of (await open(bytes)).scan({ signal: controller.signal })) {
      if (seen.push(row) === 3) controller.abort('stop')
    }
  }
  await expect(loop()).rejects.toBe('stop')
  expect([seen.length, heap.blocks]).toEqual([3, 0])
})

test('runs of one scan can interleave', async () => {
  const heap = watchHeap()
  const random = randomFrom(3)
  const options = { where: { city: 'Lima', amount: { lt: 0.01 } } }
  const scan = (await open(watchedSource(bytes, () => turns(random.below(6))))).scan(options)
  const expected = await (await open(bytes)).scan(options).toArray()
  const results = await Promise.all([scan.toArray(), scan.count(), scan.toArray(), scan.explain()])
  expect(results.slice(0, 3)).toEqual([expected, expected.length, expected])
  expect(heap.blocks).toBe(0)
})

test('progress rises to the whole file, past skipped row groups too', async () => {
  const reports = []
  const scan = (await open(bytes)).scan({
    where: { id: { gte: 15_000, lt: 35_000 } },
    onProgress: each => reports.push(each),
  })
  await scan.toArray()
  expect(reports.map(({ rows, rowsPassed }) => [rows, rowsPassed])).toEqual([
    [5000, 20_000],
    [15_000, 30_000],
    [20_000, 35_000],
    [20_000, 60_000],
  ])
  expect(reports.at(-1)).toEqual({ ...scan.stats, rowCount: 60_000 })
})
