// Metadata that tempts a reader to skip rows that match. Every scan here must give what brute force does.
import { describe, expect, test } from 'vitest'
import { open, Timestamp } from '../../src/index.ts'
import { BloomFilterHeader, serialize } from '../../thrift/index.ts'
import { range } from '../support/common.ts'
import { group, handmade, join, leaf, plain } from '../support/handmade.ts'
import { bruteForce } from './brute-force.ts'
import { beyondTail, watchedSource } from './support.ts'

const { NaN: NAN } = Number
const TEXT = { logicalType: { STRING: {} }, convertedType: 'UTF8' }
const [double, text, int] = [
  leaf('x', 'DOUBLE', 'OPTIONAL'),
  leaf('x', 'BYTE_ARRAY', 'OPTIONAL', TEXT),
  leaf('x', 'INT32', 'OPTIONAL'),
]
const decimal = leaf('x', 'BYTE_ARRAY', 'OPTIONAL', { convertedType: 'DECIMAL', precision: 30, scale: 0 })
const unsigned = leaf('x', 'INT32', 'OPTIONAL', { convertedType: 'UINT_32' })
const bytes = (...values: number[]) => Uint8Array.of(...values)
const negativeNan = bytes(0, 0, 0, 0, 0, 0, 0xf8, 0xff)
const int96 = (day: number, nanoseconds: bigint) =>
  join(plain('INT64', [nanoseconds]), plain('INT32', [2_440_588 + day]))
const TOTAL_ORDER = { columnOrders: [{ IEEE_754_TOTAL_ORDER: {} }] }

const pageOf = values => ({ values: values.filter(x => x !== null), definitions: values.map(x => Number(x !== null)) })

function boundOf([{ type }], value) {
  return typeof value === 'number' ? plain(type, [value]) : typeof value === 'string' ? Buffer.from(value) : value
}

/** Tries every operator, and its negation, with each value in the column `name`. */
async function expectExact(stored: Uint8Array, name = 'x') {
  const file = await open(watchedSource(beyondTail(stored), () => {}))
  const rows = await file.scan({ prune: false }).toArray()
  const values = [...new Set(rows.map(row => name.split('.').reduce((value, key) => value?.[key] ?? null, row)))]
  const comparisons = values.flatMap(value =>
    value === null ? [] : ['eq', 'lt', 'gt'].map(operator => ({ [operator]: value })),
  )
  expect(rows.length).toBeGreaterThan(0)
  for (const test of [null, ...comparisons]) {
    for (const where of [{ [name]: test }, { $not: { [name]: test } }]) {
      const expected = bruteForce(file.schema, rows, { where })
      expect({ where, rows: await file.scan({ where }).toArray() }).toEqual({ where, rows: expected })
      expect({ where, count: await file.scan({ where }).count() }).toEqual({ where, count: expected.length })
    }
  }
}

const fileOf = (field, chunk, footer = {}) => handmade({ schema: [field], rowGroups: [{ columns: [chunk] }], footer })

const BOUNDS = [
  ['NaN lies outside the bounds', double, [3, NAN, 3], 3, 3, { nullCount: 0 }],
  ['NaN is a bound', double, [NAN, 1, 5], NAN, NAN, { nullCount: 0 }],
  ['NaN is one bound', double, [1, NAN, 5], 5, NAN, { nullCount: 0 }],
  ['NaN is a bound, yet none is counted', double, [1, NAN], 1, NAN, { nullCount: 0, nanCount: 0 }],
  ['all are counted as NaN, yet there are bounds', double, [1, 2], 1, 2, { nullCount: 0, nanCount: 2 }],
  [
    'all are NaN, under total order',
    double,
    [NAN, null, NAN],
    negativeNan,
    NAN,
    { nullCount: 1, nanCount: 2 },
    TOTAL_ORDER,
  ],
  ['some are NaN, under total order', double, [NAN, -0, 0], -0, 0, { nullCount: 0, nanCount: 1 }, TOTAL_ORDER],
  ['a minimum of +0 covers -0', double, [-0, 1], 0, 1, { nullCount: 0, nanCount: 0 }],
  ['a maximum of -0 covers +0', double, [-1, 0], -1, -0, { nullCount: 0, nanCount: 0 }],
  ['unsigned bounds have their top bit set', unsigned, [7, -1], 7, -1, { nullCount: 0 }],
  ['unsigned bounds were compared as signed', unsigned, [7, -1, 9], -1, 9, { nullCount: 0 }],
  ['the order is unknown', text, ['a', 'B', 'c'], 'a', 'c', {}, { columnOrders: [{}] }],
  ['the order is not stated', text, ['a', 'B', 'c'], 'a', 'c', {}, { columnOrders: undefined }],
  ['text claims the order of floats', text, ['a', 'B', 'c'], 'a', 'c', {}, TOTAL_ORDER],
  ['bounds are shortened', text, ['order-1', 'order-2'], 'order', 'ordes', { nullCount: 0 }],
  ['bounds are cut inside a character', text, ['éa', 'éb'], bytes(0xc3), bytes(0xc4), { nullCount: 0 }],
  ['bounds begin with a byte order mark', text, ['\ufeffa', '\ufeffb'], '\ufeffa', '\ufeffb', { nullCount: 0 }],
  ['UTF-16 would order the bounds the other way', text, ['\ue000', '\uffff', '😀'], '\ue000', '😀', { nullCount: 0 }],
  ['the minimum is above the maximum', int, [1, 5, 9], 9, 1, { nullCount: 0 }],
  ['a bound has the wrong length', int, [1, 300], bytes(1), bytes(44), { nullCount: 0 }],
  ['bounds are empty', int, [1, 300], bytes(), bytes(), { nullCount: 0 }],
  [
    'decimal bounds differ in length and sign',
    decimal,
    [bytes(0xff), bytes(5), bytes(1, 0)],
    bytes(0xff),
    bytes(1, 0),
    {},
  ],
  [
    'INT96 bounds are bytewise',
    leaf('x', 'INT96', 'OPTIONAL'),
    [int96(1, 1n), int96(9, 2n), int96(2, 3n)],
    int96(1, 1n),
    int96(2, 3n),
    {},
  ],
  ['nulls are not counted', int, [3, null, 3], 3, 3, {}],
  ['nulls are counted as -1', int, [3, null, 3], 3, 3, { nullCount: -1 }],
  ['more nulls are counted than there are rows', int, [3, null], 3, 3, { nullCount: 9 }],
  ['all are counted as null, yet there are bounds', int, [1, 2], 1, 2, { nullCount: 2 }],
]

describe.each(BOUNDS)('%s', (_, field, values, low, high, { nullCount, nanCount }, footer) => {
  const [minValue, maxValue] = [boundOf(field, low), boundOf(field, high)]
  const pages = [pageOf(values)]

  test('in statistics', async () => {
    await expectExact(
      fileOf(field, { pages, metaData: { statistics: { minValue, maxValue, nullCount, nanCount } } }, footer),
    )
  })

  test('in the column index', async () => {
    const [nullCounts, nanCounts] = [nullCount, nanCount].map(count => (count === undefined ? undefined : [count]))
    const bounds = { minValues: [minValue], maxValues: [maxValue], nullCounts, nanCounts }
    const columnIndex = { nullPages: [false], boundaryOrder: 'UNORDERED', ...bounds }
    await expectExact(fileOf(field, { pages, offsetIndex: true, columnIndex }, footer))
  })
})

test.each([
  ['deprecated bounds of text are signed', text, ['é', 'a', 'z'], { min: 'é', max: 'z' }],
  ['even when they look ordered', text, ['a', 'aé', 'az'], { min: 'a', max: 'az' }],
  ['deprecated bounds of unsigned integers', unsigned, [1, 2, -1], { min: 1, max: 2 }],
  [
    'deprecated bounds of decimals',
    decimal,
    [bytes(1, 0x80), bytes(1, 0), bytes(2, 0)],
    { min: bytes(1, 0x80), max: bytes(2, 0) },
  ],
  ['only a minimum', int, [1, 9], { minValue: 1 }],
  ['only a maximum', int, [1, 9], { maxValue: 9 }],
  ['a new minimum and a deprecated maximum', text, ['a', 'é'], { minValue: 'a', max: 'a' }],
  ['no bounds at all', int, [1, null], {}],
])('statistics: %s', async (_, field, values, bounds) => {
  const statistics = Object.fromEntries(Object.entries(bounds).map(([name, value]) => [name, boundOf(field, value)]))
  await expectExact(fileOf(field, { pages: [pageOf(values)], metaData: { statistics } }))
})

describe('the page index', () => {
  const pages = [
    [1, 2],
    [null, null],
    [5, null],
    [7, 8],
  ].map(pageOf)
  const ints = (...values) => values.map(value => (value === null ? bytes() : plain('INT32', [value])))
  const right = {
    nullPages: [false, true, false, false],
    minValues: ints(1, null, 5, 7),
    maxValues: ints(2, null, 5, 8),
    nullCounts: [0, 2, 1, 0],
    boundaryOrder: 'ASCENDING',
  }
  const allNull = {
    nullPages: Array(4).fill(true),
    minValues: ints(null, null, null, null),
    maxValues: ints(null, null, null, null),
  }
  const relocated = change => index => ({ pageLocations: change(index.pageLocations) })
  const threePages = {
    nullPages: [false, true, false],
    minValues: ints(1, null, 7),
    maxValues: ints(2, null, 8),
    nullCounts: undefined,
  }

  test.each([
    ['is right', {}],
    ['has zeros for the bounds of a null page', { minValues: ints(1, 0, 5, 7), maxValues: ints(2, 0, 5, 8) }],
    ['has no null counts', { nullCounts: undefined }],
    ['claims the wrong boundary order', { boundaryOrder: 'DESCENDING' }],
    ['calls all pages null, with counts of -1', { ...allNull, nullCounts: [-1, -1, -1, -1] }],
    ['calls all pages null, with counts of 0', { ...allNull, nullCounts: [0, 0, 0, 0] }],
    [
      "calls all pages null, against the chunk's count",
      { ...allNull, nullCounts: undefined },
      { metaData: { statistics: { nullCount: 3 } } },
    ],
    [
      "calls all pages null, against the chunk's bounds",
      { ...allNull, nullCounts: undefined },
      { metaData: { statistics: { minValue: ints(1)[0], maxValue: ints(8)[0] } } },
    ],
    ['counts fewer nulls than the chunk', { nullCounts: [0, 2, 0, 0] }, { metaData: { statistics: { nullCount: 3 } } }],
    ['has lists of different lengths', { maxValues: ints(2, 5, 8) }],
    ['has fewer pages than the offset index', threePages],
    ['leaves a page out of both indexes', threePages, { offsetIndex: relocated(all => all.toSpliced(2, 1)) }],
    ['has no offset index', {}, { offsetIndex: undefined }],
    ['has pages out of order', {}, { offsetIndex: relocated(all => all.toReversed()) }],
    [
      'numbers rows from the start of the file',
      {},
      { offsetIndex: relocated(all => all.map(page => ({ ...page, firstRowIndex: page.firstRowIndex + 8 }))) },
    ],
    [
      'leaves headers out of page sizes',
      {},
      { offsetIndex: relocated(all => all.map(page => ({ ...page, compressedPageSize: 4 }))) },
    ],
    ['lies outside the file', {}, { chunk: { columnIndexOffset: 2 ** 40, offsetIndexOffset: 2 ** 40 } }],
    ['points at other bytes', {}, { chunk: { columnIndexOffset: 4 } }],
  ])('%s', async (_, changes, chunk) => {
    await expectExact(fileOf(int, { pages, offsetIndex: true, columnIndex: { ...right, ...changes }, ...chunk }))
  })

  test('calls pages of a required column null', async () => {
    const columnIndex = { ...right, ...allNull, nullCounts: undefined }
    await expectExact(
      fileOf(leaf('x', 'INT32'), { pages: range(4).map(x => ({ values: [x] })), offsetIndex: true, columnIndex }),
    )
  })

  test('gives the dictionary as part of the first page', async () => {
    const pages = [{ type: 'DICTIONARY_PAGE', values: [1, 2] }, { indices: [0] }, { indices: [1] }]
    const offsetIndex = relocated(([first, second]) => [
      { ...first, offset: 4, compressedPageSize: second.offset - 4 },
      second,
    ])
    await expectExact(fileOf(int, { pages, offsetIndex }))
  })

  test('breaks columns at different rows, in each row group anew', async () => {
    const other = { pages: [range(3), range(5, 3)].map(values => ({ values })), offsetIndex: true }
    const columns = [{ pages, offsetIndex: true, columnIndex: right }, other]
    await expectExact(handmade({ schema: [int, leaf('y', 'INT32')], rowGroups: [{ columns }, { columns }] }))
  })
})

describe('a dictionary', () => {
  const dictionary = { type: 'DICTIONARY_PAGE', values: ['b', 'd'] }
  const fallback = [dictionary, { indices: [0, 1] }, { values: ['c', 'e'] }]
  const counted = (...encodings) => [
    { pageType: 'DICTIONARY_PAGE', encoding: 'PLAIN', count: 1 },
    ...encodings.map(encoding => ({ pageType: 'DATA_PAGE', encoding, count: 1 })),
  ]
  const encodingStats = counted('RLE_DICTIONARY', 'PLAIN')

  test.each([
    ['is given up part-way', fallback, { encodingStats }],
    ['is given up, and pages are not counted', fallback, {}],
    ['is given up, and only it is counted', fallback, { encodingStats: counted() }],
    [
      'is given up in a version 2 page',
      fallback,
      { encodingStats: [...counted('RLE_DICTIONARY'), { pageType: 'DATA_PAGE_V2', encoding: 'PLAIN', count: 1 }] },
    ],
    ['is given up, and no encodings are listed', fallback, { encodings: [] }],
    ['is taken up part-way', [dictionary, fallback[2], fallback[1]], { encodingStats }],
    [
      'says nothing of nulls',
      [dictionary, { indices: [0, 1], definitions: [1, 0, 1] }],
      { encodingStats: counted('RLE_DICTIONARY') },
    ],
    ['has an entry that no row uses', [dictionary, { indices: [0, 0] }], { encodingStats: counted('RLE_DICTIONARY') }],
    [
      'has no offset of its own',
      fallback.slice(0, 2),
      { encodingStats: counted('RLE_DICTIONARY'), dictionaryPageOffset: 0, dataPageOffset: 4 },
    ],
  ])('%s', async (_, pages, metaData) => {
    const stored = fileOf(text, { pages, metaData, offsetIndex: true })
    await expectExact(stored)
    const file = await open(watchedSource(beyondTail(stored)))
    expect(await file.scan({ offset: 2 }).toArray()).toEqual((await file.scan().toArray()).slice(2))
  })

  test('is not fetched for the pages after it is given up', async () => {
    const pages = [{ ...dictionary, values: ['b', 'd'.repeat(100_000)] }, ...fallback.slice(1)]
    const stored = fileOf(text, { pages, metaData: { encodingStats }, offsetIndex: true })
    const scan = (await open(watchedSource(beyondTail(stored)))).scan({ offset: 3 })
    expect(await scan.toArray()).toEqual([{ x: 'e' }])
    expect(scan.stats.bytes).toBeLessThan(1000)
  })
})

describe('a Bloom filter', () => {
  const known = { numBytes: 32, algorithm: { BLOCK: {} }, hash: { XXHASH: {} }, compression: { UNCOMPRESSED: {} } }
  const emptyFilter = (changes = {}) => join(serialize(BloomFilterHeader, { ...known, ...changes }), new Uint8Array(32))

  // An empty filter denies every value, so none of these may be asked.
  test.each([
    ['has an unknown hash', int, [1], emptyFilter({ hash: {} })],
    ['has an unknown algorithm', int, [1], emptyFilter({ algorithm: {} })],
    ['is not a whole number of blocks', int, [1], emptyFilter({ numBytes: 31 })],
    ['is shorter than its header says', int, [1], emptyFilter({ numBytes: 64 })],
    ['has no header', int, [1], new Uint8Array(64)],
    ['cannot speak of NaN', double, [NAN], emptyFilter()],
    ['cannot speak of nulls', int, [null], emptyFilter()],
    ['cannot speak of decimals of varying length', decimal, [bytes(0, 0, 5)], emptyFilter()],
    ['cannot speak of booleans', leaf('x', 'BOOLEAN', 'OPTIONAL'), [true], emptyFilter()],
    ['cannot speak of INT96', leaf('x', 'INT96', 'OPTIONAL'), [int96(1, -1n)], emptyFilter()],
  ])('%s', async (_, field, values, bloomFilter) => {
    await expectExact(fileOf(field, { pages: [pageOf(values)], bloomFilter }))
  })

  test('is used without a stated length', async () => {
    const chunk = { pages: [pageOf([1])], bloomFilter: emptyFilter(), metaData: { bloomFilterLength: undefined } }
    const { rowGroups } = await (await open(fileOf(int, chunk))).scan({ where: { x: 2 } }).explain()
    expect(rowGroups.kept).toBe(0)
  })
})

test('statistics belong to a whole path, and a null struct makes its fields null', async () => {
  const chunk = (value, definitions) => {
    const [minValue, maxValue] = [plain('INT32', [value]), plain('INT32', [value])]
    return { pages: [{ values: [value], definitions }], metaData: { statistics: { minValue, maxValue, nullCount: 2 } } }
  }
  const schema = [int, group('a', 'OPTIONAL', [int]), leaf('b.x', 'INT32', 'OPTIONAL'), group('b', 'REQUIRED', [int])]
  const stored = handmade({
    schema,
    rowGroups: [{ columns: [chunk(1, [1, 0, 0]), chunk(2, [0, 1, 2]), chunk(3, [1, 0, 0]), chunk(4, [1, 0, 0])] }],
  })
  await expectExact(stored, 'a.x')
  const count = async where => (await open(stored)).scan({ where }).count()
  expect([await count({ a: null }), await count({ 'b.x': 3 }), await count({ 'b.x': 4 })]).toEqual([1, 1, 0])
})

test('an INT96 whose time lies outside its day is compared as an instant', async () => {
  const day = 86_400_000_000_000n
  const stored = fileOf(leaf('x', 'INT96'), { pages: [{ values: [int96(1, -1n), int96(0, day), int96(1, 0n)] }] })
  expect(await (await open(stored)).scan({ where: { x: Timestamp.fromEpochNanoseconds(day) } }).count()).toBe(2)
})

test('rows that span pages, without an offset index, are skipped whole', async () => {
  const list = {
    pages: [
      { values: [1, 2, 3], repetitions: [0, 0, 1] },
      { values: [4], repetitions: [1] },
      { values: [5, 6], repetitions: [1, 0] },
    ],
  }
  const empty = { columns: [{ pages: [] }, { pages: [] }] }
  const rowGroups = [empty, { columns: [{ pages: [pageOf([1, 2, 3])] }, list] }, empty]
  await expectExact(handmade({ schema: [int, leaf('list', 'INT32', 'REPEATED')], rowGroups }))
})

test('a column may be named as an operator, or a member of Object.prototype', async () => {
  const columns = [{ pages: [{ values: [1, 2] }] }, { pages: [{ values: [3, 4] }] }]
  const file = await open(
    handmade({ schema: [leaf('__proto__', 'INT32'), leaf('$or', 'INT32')], rowGroups: [{ columns }] }),
  )
  expect(await file.scan({ where: JSON.parse('{ "__proto__": 2, "$or": 4 }') }).count()).toBe(1)
})
