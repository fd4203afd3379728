import { inspect } from 'node:util'
import { expect, test } from 'vitest'
import { open } from '../../src/index.ts'
import { handmade, leaf } from '../support/handmade.ts'
import { beyondTail, orders, watchedSource } from './support.ts'

const bytes = beyondTail(await orders())
const file = await open(bytes)
const explain = options => file.scan(options).explain()
const fates = ({ files }) =>
  files[0].rowGroups.map(({ verdict, evidence, decidedBy }) => [verdict, evidence, ...decidedBy].join())

test('names the evidence for each row group', async () => {
  expect(fates(await explain({ where: { id: { gte: 35_500 }, amount: { gte: 0 } } }))).toEqual([
    ...Array(3).fill('none,statistics,id'),
    'some,page index,id',
    ...Array(2).fill('all,statistics,id,amount'),
  ])
  expect(fates(await explain({ where: { user: 7919 } }))).toEqual(['some,', ...Array(5).fill('none,bloom filter,user')])
  expect(fates(await explain({ where: { city: 'Oslo' } }))[0]).toBe('none,dictionary,city')
  expect(fates(await explain({ where: { id: 2.5 } }))[0]).toBe('none,schema')
  expect(fates(await explain({ offset: 15_000, limit: 20_000 }))).toEqual([
    'none,offset',
    'some,offset',
    'all,',
    'some,limit',
    'none,limit',
    'none,limit',
  ])
})

test('is plain data', async () => {
  const explanation = await explain({ columns: ['amount'], where: { id: { in: [1500, 3500] } } })
  expect(explanation).toMatchObject({
    rowGroups: { kept: 1, total: 6 },
    pages: { kept: 4, total: 120 },
    rows: { kept: 2000, total: 60_000 },
    obstacles: [],
  })
  const [{ rows, chunks }] = explanation.files[0].rowGroups
  expect(rows).toEqual([
    { start: 1000, end: 2000 },
    { start: 3000, end: 4000 },
  ])
  expect(chunks.map(({ column, pagesRead }) => `${column} ${pagesRead.map(Number).join('')}`)).toEqual([
    'id 0101000000',
    'amount 0101000000',
  ])
  expect(structuredClone(explanation)).toEqual(explanation)
})

test.each([{}, { where: { id: { gte: 35_500, lt: 41_000 } } }, { offset: 25_000, limit: 10 }])(
  'foretells the pages and bytes of %j',
  async options => {
    const scan = (await open(watchedSource(bytes))).scan({ columns: ['id', 'amount'], ...options })
    const {
      pages,
      bytes: { kept },
    } = await scan.explain()
    await scan.toArray()
    expect(scan.stats.pages).toBe(pages.kept)
    // A run also fetches indexes, and the gaps between ranges that it merges.
    expect(scan.stats.bytes).toBeGreaterThanOrEqual(kept)
    expect(scan.stats.bytes).toBeLessThan(1.1 * kept + 4000)
  },
)

test('says why a column could not prune', async () => {
  const [a, z] = [Buffer.from('a'), Buffer.from('z')]
  const chunk = statistics => ({ pages: [{ values: ['a', 'z'] }], metaData: { statistics } })
  const odd = handmade({
    schema: ['bare', 'old', 'wide'].map(name => leaf(name, 'BYTE_ARRAY')),
    rowGroups: [{ columns: [chunk(undefined), chunk({ min: a, max: z }), chunk({ minValue: a, maxValue: z })] }],
  })
  const { obstacles } = await (await open(odd)).scan({ where: { bare: 'm', old: 'm', wide: 'm' } }).explain()
  expect(obstacles).toEqual([
    { column: 'bare', reason: 'no statistics', rowGroups: 1 },
    { column: 'old', reason: 'untrusted order', rowGroups: 1 },
    { column: 'wide', reason: 'overlapping ranges', rowGroups: 1 },
  ])
})

test('reads as text, in console.log too', async () => {
  const explanation = await explain({ columns: ['id'], where: { id: { gte: 35_500 }, amount: { lt: 0.5 } } })
  expect(String(explanation).replace(/[\d,]+ of [\d,]+ bytes/, 'some bytes')).toMatchInlineSnapshot(`
    "Reads at most 3 of 6 row groups, 50 of 120 pages, 25,000 of 60,000 rows and some bytes.
      row groups 0 to 2: skipped by the statistics of "id"
      row group 3: narrowed by the page index of "id" to 5,000 of 10,000 rows, 10 of 20 pages
      row groups 4 to 5: read and filtered
    "amount" could not prune 3 row groups: overlapping ranges. Sort by it when writing, or for equality give it a Bloom filter."
  `)
  expect(inspect(explanation)).toBe(String(explanation))
})
