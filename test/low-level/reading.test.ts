import { crc32 } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { encode, schema, t } from '../../src/index.ts'
import * as low from '../../src/low-level.ts'
import { collect, failure } from '../support/common.ts'
import { group, handmade, leaf, oneColumn, plain, sparse } from '../support/handmade.ts'

const tags = group(
  'tags',
  'OPTIONAL',
  [group('list', 'REPEATED', [leaf('element', 'BYTE_ARRAY', 'OPTIONAL', { convertedType: 'UTF8' })])],
  { convertedType: 'LIST' },
)
const levels = { repetitions: [0, 1, 1, 0, 0], definitions: [3, 2, 3, 0, 1] }
const nested = oneColumn(
  tags,
  [
    { type: 'DICTIONARY_PAGE', values: ['a', 'b'], encoding: 'PLAIN_DICTIONARY' },
    { ...levels, indices: [1, 0], typeHeader: { statistics: { nullCount: 3 } } },
    { type: 'DATA_PAGE_V2', ...levels, values: ['c', 'd'] },
  ],
  { codec: 'GZIP', offsetIndex: true },
)

describe('the footer', () => {
  test('gives columns, levels and chunks', async () => {
    const file = await low.readFooter(new Blob([nested]))
    expect(file.columns).toMatchObject([
      { path: ['tags', 'list', 'element'], type: { kind: 'string' }, maxDefinitionLevel: 3, maxRepetitionLevel: 1 },
    ])
    expect(file.chunk(0, 0)).toMatchObject({ rowCount: 6, codec: 'GZIP', range: { start: 4 } })
    expect(file.footerRange).toEqual({ start: nested.length - low.tailLength(nested), end: nested.length - 8 })
    expect(() => file.chunk(1, 0)).toThrow(failure('usage', /rowGroup/))
  })

  test('is parsed from just the end of a file', () => {
    const length = low.tailLength(nested.subarray(-8))
    expect(low.parseFooter(nested.subarray(-length)).footer.numRows).toBe(6)
    expect(() => low.parseFooter(nested.subarray(1 - length))).toThrow(failure('usage', /takes the last/))
    expect(() => low.parseFooter(nested.subarray(-5))).toThrow(failure('corrupt', /not a Parquet file/))
  })
})

describe('pages', () => {
  test('come apart into levels and values', async () => {
    const file = await low.readFooter(nested)
    const chunk = file.chunk(0, 0)
    const pages = await collect(file.pages(chunk))
    expect(pages[1].header.dataPageHeader?.statistics).toEqual({ nullCount: 3 })
    expect([...low.parsePages(await file.read(chunk.range))].map(page => page.body)).toEqual(pages.map(p => p.body))
    expect((await file.offsetIndex(chunk))?.pageLocations.map(page => page.offset)).toEqual([
      pages[1].range.start,
      pages[2].range.start,
    ])
    const [dictionary, first, second] = await Promise.all(pages.map(page => low.splitPage(page, chunk)))
    const valuesOf = ({ encoding, values, valueCount }: low.PageParts) =>
      low.toValues(low.decodeValues(chunk.column.type, encoding, values, valueCount))
    expect(valuesOf(dictionary)).toEqual(['a', 'b'])
    expect([...low.decodeIndices(first.values, first.valueCount)]).toEqual([1, 0])
    expect(valuesOf(second)).toEqual(['c', 'd'])
    for (const part of [first, second]) {
      expect({ repetitions: [...part.repetitionLevels], definitions: [...part.definitionLevels] }).toEqual(levels)
    }
  })

  test('of a large chunk are fetched piece by piece', async () => {
    const pages = Array.from({ length: 20 }, (_, i) => ({ bytes: new Uint8Array(2 ** 20).fill(i), count: 2 ** 18 }))
    const source = sparse({ schema: [leaf('x', 'INT32')], rowGroups: [{ columns: [{ pages }] }] })
    const file = await low.readFooter(source)
    const found = await collect(file.pages(file.chunk(0, 0)))
    expect(found.map(({ body }) => [body.length, body[0], body.at(-1)])).toEqual(pages.map((_, i) => [2 ** 20, i, i]))
    expect(Math.max(...source.reads.map(read => read.length))).toBeLessThanOrEqual(2 ** 23)
  })

  test('have their CRCs checked', async () => {
    const crc = crc32(plain('INT32', [1])) | 0
    const headers = [{ crc }, { crc: crc ^ 1 }, {}]
    const pages = headers.map(header => ({ values: [1], header }))
    const file = await low.readFooter(oneColumn(leaf('x', 'INT32'), pages))
    const chunk = file.chunk(0, 0)
    const found = await collect(file.pages(chunk))
    expect(found.map(low.checksumMatches)).toEqual([true, false, undefined])
    await expect(low.splitPage(found[1], chunk)).rejects.toThrow(failure('corrupt', /CRC/))
    expect((await low.splitPage(found[1], chunk, { verifyChecksums: false })).values).toEqual(plain('INT32', [1]))
  })

  test('that claim billions of entries are refused', async () => {
    const pages = [{ count: 2 ** 31 - 1 }]
    const file = await low.readFooter(handmade({ schema: [tags], rowGroups: [{ columns: [{ pages }] }] }))
    const [page] = await collect(file.pages(file.chunk(0, 0)))
    await expect(low.splitPage(page, file.chunk(0, 0))).rejects.toThrow(failure('limit', /pageBytes/))
  })
})

test('statistics, the column index and Bloom filters', async () => {
  const rows = Array.from({ length: 100 }, (_, i) => ({ price: `${i - 5}.50`, name: i === 7 ? null : `n${i}` }))
  const shape = schema({ price: t.decimal(30, 2), name: t.string().nullable() })
  const file = await low.readFooter(await encode(rows, { schema: shape, bloomFilters: ['name'] }))
  const [price, name] = [file.chunk(0, 0), file.chunk(0, 1)]
  expect(file.bounds(price)).toMatchObject({ min: -550n, max: 9450n, nullCount: 0 })
  expect(low.decodeBound(price.column.type, price.metaData.statistics?.minValue as Uint8Array)).toBe('-5.50')
  expect(low.decodeBound(name.column.type, Uint8Array.of(0x61, 0xc3))).toEqual(Uint8Array.of(0x61, 0xc3))
  expect((await file.columnIndex(name))?.nullCounts).toEqual([1])
  expect(await file.bloomFilter(price)).toBeUndefined()
  for (const chunk of [name, { ...name, metaData: { ...name.metaData, bloomFilterLength: undefined } }]) {
    const filter = await file.bloomFilter(chunk)
    expect(['n0', 'n99', 'n7'].map(text => filter?.mayContain(Buffer.from(text)))).toEqual([true, true, false])
  }
})

test('loadKernels tells which build runs', async () => {
  expect(await low.loadKernels()).toBe('simd')
})
