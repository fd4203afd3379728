// What scans read, so that pruning which stops pruning fails.
import { describe, expect, test } from 'vitest'
import { encode, open, schema, t } from '../../src/index.ts'
import { range } from '../support/common.ts'
import { leaf, sparse } from '../support/handmade.ts'
import { serve } from '../support/server.ts'
import { beyondTail, orders, randomFrom, turns, watchedSource } from './support.ts'

const bytes = beyondTail(await orders())

async function run(options, method = 'toArray', from = bytes) {
  const source = watchedSource(from)
  const scan = (await open(source)).scan(options)
  const result = await scan[method]()
  expect(scan.stats).toMatchObject({ requests: source.reads.length - 1, bytes: source.bytes - 65_536 })
  return { result, ...scan.stats }
}

test('statistics rule out row groups without a request', async () => {
  expect(await run({ where: { id: { gte: 60_000 } } })).toMatchObject({ result: [], requests: 0, rowsPassed: 60_000 })
})

test('a count that bounds settle takes the footer alone', async () => {
  expect(await run({}, 'count')).toMatchObject({ result: 60_000, requests: 0 })
  expect(await run({ where: { id: { gte: 20_000 } } }, 'count')).toMatchObject({ result: 40_000, requests: 0 })
  expect(await run({ where: { city: null } }, 'count')).toMatchObject({ result: 0, requests: 0 })
  expect(await run({ offset: 59_990, limit: 100 }, 'count')).toMatchObject({ result: 10, requests: 0 })
})

test('a count decodes only the pages that its bounds cut through', async () => {
  expect(await run({ where: { id: { gte: 23_000 } } }, 'count')).toMatchObject({ result: 37_000, pages: 0 })
  expect(await run({ where: { id: { gte: 23_500 } } }, 'count')).toMatchObject({ result: 36_500, pages: 1 })
})

test('where all rows match, the filter column is not read', async () => {
  expect(await run({ columns: ['amount'], where: { id: { lt: 10_000 } } })).toMatchObject({ requests: 1, pages: 10 })
})

test('the page index narrows every column to one page', async () => {
  const { result, pages, bytes } = await run({ columns: ['id', 'amount'], where: { id: 34_567 } })
  expect([result.length, pages]).toEqual([1, 2])
  expect(bytes).toBeLessThan(12_000 + 4000)
})

test('Bloom filters rule out row groups', async () => {
  const where = { user: (34_567 * 7919) % 60_013 }
  expect(await run({ columns: ['id'], where })).toMatchObject({ result: [{ id: 34_567 }], pages: 10 + 1 })
})

test('a wide $or of equalities uses Bloom filters as an in does', async () => {
  const $or = [34_567, 34_568].map(id => ({ user: (id * 7919) % 60_013 }))
  expect(await run({ where: { $or } }, 'count')).toMatchObject({ result: 2, pages: 10 })
})

test('dictionaries rule out row groups, and are decoded once', async () => {
  expect(await run({ where: { city: 'Paris' } })).toMatchObject({ result: [], pages: 6 })
  expect(await run({ where: { city: 'Oslo' } }, 'count')).toMatchObject({ result: 1, pages: 6 + 10 })
})

test('other columns are fetched and decoded only where rows survive', async () => {
  const where = { amount: { lt: 0.00005 } }
  const [alone, all] = [await run({ where }, 'count'), await run({ columns: ['amount', 'id', 'user'], where })]
  expect(all.rows).toBeGreaterThan(0)
  expect(all.pages - alone.pages).toBe(2 * all.rows)
  expect(all.bytes - alone.bytes).toBeLessThan(all.rows * 9000 + 8000)
})

test('a column that is both tested and given is decoded once', async () => {
  const where = { $or: [{ amount: { lt: 0.5 } }, { amount: { gt: 0.9 } }] }
  expect(await run({ columns: ['amount'], where })).toMatchObject({ pages: 60 })
})

test('offset and limit read only their pages', async () => {
  const { result, pages, bytes } = await run({ columns: ['id', 'amount'], offset: 45_100, limit: 5 })
  expect([result.map(row => row.id), pages]).toEqual([range(5, 45_100), 2])
  expect(bytes).toBeLessThan(12_000 + 2000)
  expect(await run({ limit: 0 })).toMatchObject({ result: [], requests: 0 })
})

test('a limit stops a filter early', async () => {
  const { rows, bytes } = await run({ columns: ['id'], where: { amount: { lt: 0.5 } }, limit: 5 })
  expect(rows).toBe(5)
  expect(bytes).toBeLessThan(60_000)
})

test('without an offset index, pages before an offset are not decoded', async () => {
  const plain = beyondTail(await orders({ pageIndex: false }))
  const options = { columns: ['id'], offset: 45_100, limit: 1 }
  expect(await run(options, 'toArray', plain)).toMatchObject({ result: [{ id: 45_100 }], requests: 1, pages: 1 })
})

test.each([
  { pageRows: 8192, requests: 6, megabytes: 25 },
  { pageRows: 131_072, requests: 26, megabytes: 3 },
])('without an offset index, a distant row is reached over pages of $pageRows rows', async ({ pageRows, ...most }) => {
  const pages = Array((3 * 2 ** 20) / pageRows).fill({ count: pageRows, bytes: new Uint8Array(8 * pageRows) })
  const source = sparse({ schema: [leaf('x', 'INT64')], rowGroups: [{ columns: [{ pages }] }] })
  const scan = (await open(source)).scan({ offset: 3_000_000, limit: 1 })
  expect(await scan.toArray()).toEqual([{ x: 0n }])
  expect(scan.stats.requests).toBeLessThanOrEqual(most.requests)
  expect(scan.stats.bytes).toBeLessThan(most.megabytes * 2 ** 20)
})

test('prune: false reads all of the filter column', async () => {
  expect(await run({ where: { id: -1 }, prune: false })).toMatchObject({ result: [], pages: 60 })
})

describe('with many row groups', async () => {
  const many = beyondTail(await orders({ rowGroupRows: 300, bloomFilters: [] }))

  /** How many times a scan waits for the source, if all its reads are answered together. */
  async function roundTrips(options) {
    const source = watchedSource(many)
    const scan = (await open(source)).scan(options)
    let [trips, answer] = [0, undefined]
    source.wait = () => {
      answer ??= turns(40).then(() => {
        trips++
        answer = undefined
      })
      return answer
    }
    for await (const _ of scan.batches());
    return { trips, requests: scan.stats.requests }
  }

  test('small ones share a request', async () => {
    expect(await roundTrips({})).toEqual({ trips: 1, requests: 1 })
  })

  test('a filter looks further and further ahead of a limit that is not met', async () => {
    const { trips } = await roundTrips({ where: { amount: 0.5 }, limit: 1 })
    expect(trips).toBeLessThan(50)
  })
})

test('over HTTP, from a cold open, queries keep to their budgets', async () => {
  // Pages are of the size that they would have in a file of a million rows.
  const random = randomFrom(2)
  const rows = range(120_000).map(id => ({
    id,
    at: new Date(1_700_000_000_000 + 1000 * id),
    rising: id + random.fraction(),
    city: `city ${random.below(50)}`,
    amount: random.fraction(),
    user: `u${random.below(1e8)}`,
  }))
  const Row = schema({
    id: t.int64(),
    at: t.timestamp('ms'),
    rising: t.double(),
    city: t.string(),
    amount: t.double(),
    user: t.string(),
  })
  const file = await encode(rows, { schema: Row, rowGroupRows: 40_000, pageRows: 4000 })
  const budgets = [
    [{ where: { id: { gte: 40_000 } } }, 'count', 80_000, 1, 70_000],
    [{ where: { id: 65_432 } }, 'toArray', 1, 12, 400_000],
    [{ limit: 100 }, 'toArray', 100, 12, 400_000],
    [{ columns: ['id', 'rising'], where: { rising: { gte: 100_000 } } }, 'toArray', 20_000, 8, 400_000],
  ] as const
  for (const [options, method, rowCount, requests, bytes] of budgets) {
    const server = await serve({ file })
    const scan = (await open(server.url('file'))).scan(options)
    await scan[method]()
    expect(scan.stats.rows).toBe(rowCount)
    expect(server.requests.length).toBeLessThanOrEqual(requests)
    expect(server.bytes).toBeLessThanOrEqual(bytes)
  }
})
