import { describe, expect, test } from 'vitest'
import { geoJsonToWkb } from '../../src/geo/index.ts'
import { encode, schema, t } from '../../src/index.ts'
import { encodeValues, readFooter, verify } from '../../src/low-level.ts'
import { scratch } from '../cli/support.ts'
import { connectDuckDb } from '../support/duckdb.ts'
import {
  type Chunk,
  type File,
  group,
  handmade,
  join,
  leaf,
  oneColumn,
  type Page,
  uint32,
} from '../support/handmade.ts'

const found = async (file: Uint8Array | string) =>
  (await verify(file)).findings.map(({ severity, subject, message }) => `${severity} ${subject}: ${message}`)

const double = (value: number) => new Uint8Array(Float64Array.of(value).buffer)

describe('sound files have no findings', () => {
  const Row = schema({
    id: t.uint64(),
    text: t.string().nullable(),
    ratio: t.double(),
    half: t.float16(),
    price: t.decimal(25, 2),
    ok: t.boolean().nullable(),
    items: t.list(t.struct({ n: t.int8().nullable() }).nullable()).nullable(),
    any: t.variant(),
    at: t.geography(),
  })
  const rows = Array.from({ length: 300 }, (_, i) => ({
    id: 2n ** 63n - 150n + BigInt(i),
    text: i % 100 < 40 ? null : `${'é'.repeat(i % 90)}${i % 7}`,
    ratio: [Number.NaN, -0, i / 7][i % 3],
    half: i - 150,
    price: `${i - 150}00000000000000000.25`,
    ok: [true, false, null][i % 3],
    items: [null, [], [null, { n: null }, { n: i % 100 }]][i % 3],
    any: { i },
    at: { type: 'Point' as const, coordinates: [i % 2 ? 179 : -179, i / 10] },
  }))

  test.each([
    { sortBy: [{ column: 'text', descending: true, nullsFirst: true }, 'ratio'] },
    { pageVersion: 2, encodings: 'smallest', compression: 'zstd', sortingColumns: ['id'] },
    { columns: { text: { encoding: 'DELTA_BYTE_ARRAY' }, price: { encoding: 'DELTA_BYTE_ARRAY' } }, sortBy: ['ok'] },
  ] as const)('ours, with options %#', async options => {
    const bloomFilters = ['id', 'text', 'ratio', 'half', 'price', 'items']
    const file = await encode(rows, { schema: Row, rowGroupRows: 100, pageRows: 30, bloomFilters, ...options })
    const { checked, findings } = await verify(file)
    expect(findings).toEqual([])
    expect(checked).toMatchObject({ rows: 300, checksums: checked.pages, bloomFilters: 18, sortedRowGroups: 3 })
  })

  test("DuckDB's", async () => {
    const path = scratch()
    const duck = await connectDuckDb()
    const query = "select i, 'k' || i % 9 k, 'v' || i v, (i % 5)::decimal(30, 2) d, [i, null] l from range(3000) t(i)"
    for (const version of ['V1', 'V2']) {
      await duck.run(`copy (${query}) to '${path(version)}' (format parquet, parquet_version ${version})`)
      expect(await verify(path(version))).toMatchObject({ findings: [], checked: { rows: 3000, bloomFilters: 1 } })
    }
    duck.closeSync()
  })
})

describe('each false claim is found', () => {
  const pages: Page[] = [{ definitions: [1, 0, 1], values: [5, 3] }, { values: [8, 9] }]
  const bounds = (...values: number[]) => values.map(uint32)
  const index = {
    nullPages: [false, false],
    minValues: bounds(3, 8),
    maxValues: bounds(5, 9),
    boundaryOrder: 'ASCENDING',
  } as const
  const file = (chunk: Partial<Chunk>, rowGroup = {}, footer: File['footer'] = {}) =>
    handmade({
      schema: [leaf('x', 'INT32', 'OPTIONAL')],
      rowGroups: [{ columns: [{ pages, ...chunk }], ...rowGroup }],
      footer: { columnOrders: [{ TYPE_ORDER: {} }], ...footer },
    })
  const withMeta = (metaData: Chunk['metaData']) => file({ metaData })
  const withIndex = (changes: object) => file({ offsetIndex: true, columnIndex: { ...index, ...changes } })
  const withPage = (changes: Page) => file({ pages: [{ ...pages[0], ...changes }, pages[1]] })
  const shifted: Chunk['offsetIndex'] = ({ pageLocations: [a, b] }) => ({
    pageLocations: [a, { ...b, firstRowIndex: 2 }],
  })
  const column = (type: object, page: Page, metaData = {}) =>
    oneColumn(leaf('x', 'INT32', 'REQUIRED', type), [page], { metaData })

  test('while true and loose ones pass', async () => {
    expect(await found(withIndex({ nullCounts: [1, 0] }))).toEqual([])
    expect(await found(withMeta({ statistics: { minValue: uint32(0), maxValue: uint32(99), nullCount: 1 } }))).toEqual(
      [],
    )
    const meaningless = { metaData: { statistics: { minValue: uint32(7) } } }
    expect(await found(file(meaningless, {}, { columnOrders: undefined }))).toEqual([])
  })

  test.each([
    [
      withMeta({ statistics: { maxValue: uint32(8) } }),
      'error statistics: max_value does not bound the values: it is 8, and the greatest value is 9',
    ],
    [
      withMeta({ statistics: { minValue: uint32(2), isMinValueExact: true } }),
      'error statistics: min_value is flagged exact',
    ],
    [withMeta({ statistics: { nullCount: 0 } }), 'error statistics: null_count is 0, but should be 1'],
    [withMeta({ statistics: { minValue: Uint8Array.of(1) } }), 'quirk statistics: min_value is no whole int32'],
    [
      withMeta({ sizeStatistics: { definitionLevelHistogram: [0, 5] } }),
      'error statistics: definition_level_histogram is 0,5',
    ],
    [withMeta({ numValues: 6 }), 'error footer: num_values is 6, but should be 5'],
    [
      withMeta({ encodingStats: [{ pageType: 'DATA_PAGE', encoding: 'RLE_DICTIONARY', count: 2 }] }),
      'error footer: the count of PLAIN pages',
    ],
    [withIndex({ minValues: bounds(3, 9) }), 'error column index: min_values does not bound'],
    [withIndex({ nullPages: [true, false] }), 'error column index: a page with values is among the null_pages'],
    [withIndex({ nullCounts: [0, 0] }), 'error column index: null_counts is 0'],
    [withIndex({ boundaryOrder: 'DESCENDING' }), 'error column index: boundary_order is DESCENDING'],
    [withIndex({ maxValues: bounds(5) }), 'error column index: the number of pages is 1, but should be 2'],
    [file({ offsetIndex: shifted }), 'error offset index: first_row_index is 2, but should be 3'],
    [withPage({ header: { crc: 1 } }), 'error data: a page is damaged'],
    [withPage({ typeHeader: { statistics: { maxValue: uint32(4) } } }), 'error page header: max_value does not bound'],
    [withPage({ type: 'DATA_PAGE_V2', typeHeader: { numRows: 2 } }), 'error page header: num_rows is 2'],
    [
      file({}, { sortingColumns: [{ columnIdx: 0, descending: true, nullsFirst: false }] }),
      'error sort order: sorting_columns says descending with nulls last, but row 2',
    ],
    [file({}, {}, { numRows: 0 }), 'error footer: num_rows is 0, but should be 5'],
    [file({}).fill(0, 0, 4), 'error footer: the file does not begin with PAR1'],
    [file({}).subarray(0, 50), 'error footer: this is not a Parquet file'],
    [file({ chunk: { cryptoMetadata: {} } }), 'unchecked footer: the column is encrypted'],
    [file({}, { totalByteSize: 1 }), 'quirk footer: total_byte_size is 1'],
    [
      column({}, { bytes: join(uint32(1), new Uint8Array(8)), count: 1 }),
      'quirk data: the values of a page are followed by spare bytes (8)',
    ],
    [
      column({ convertedType: 'DECIMAL', precision: 2, scale: 1 }, { values: [-100] }),
      'quirk data: a value does not fit decimal(2, 1): "-10.0"',
    ],
    [
      oneColumn(leaf('x', 'DOUBLE'), [{ values: [1, Number.NaN] }], { metaData: { statistics: { nanCount: 0 } } }),
      'error statistics: nan_count is 0',
    ],
    [
      oneColumn(leaf('x', 'DOUBLE'), [{ values: [1] }], { metaData: { statistics: { max: double(Number.NaN) } } }),
      'quirk statistics: max is NaN',
    ],
    [
      oneColumn(leaf('x', 'BYTE_ARRAY', 'REQUIRED', { convertedType: 'UTF8' }), [{ values: [Uint8Array.of(255)] }]),
      'error data: a string is not valid UTF-8',
    ],
  ])('%#', async (bytes, finding) => expect(await found(bytes)).toEqual([expect.stringContaining(finding)]))

  test('spare bytes after dictionary indices and deltas', async () => {
    const dictionary: Page = { type: 'DICTIONARY_PAGE', values: [7, 8] }
    const indices: Page = { bytes: [1, 3, 0b10, 0, 0, 0], count: 2, encoding: 'RLE_DICTIONARY' }
    expect(await found(oneColumn(leaf('x', 'INT32'), [dictionary, indices]))).toEqual([
      expect.stringContaining('spare bytes (3)'),
    ])
    const encoding = 'DELTA_BYTE_ARRAY'
    const bytes = join(await encodeValues({ kind: 'string' }, encoding, ['ab', 'abc', 'b']), [0, 0])
    expect(await found(oneColumn(leaf('x', 'BYTE_ARRAY'), [{ bytes, count: 3, encoding }]))).toEqual([
      expect.stringContaining('spare bytes (2)'),
    ])
  })

  test('a Bloom filter that denies a value, counted once for each page', async () => {
    const bytes = await encode([{ id: 1n }, { id: 2n }], { bloomFilters: ['id'], pageRows: 1 })
    const { bloomFilterOffset = 0, bloomFilterLength = 0 } = (await readFooter(bytes)).chunk(0, 0).metaData
    bytes.fill(0, bloomFilterOffset + bloomFilterLength - 32, bloomFilterOffset + bloomFilterLength)
    expect((await verify(bytes)).findings).toEqual([
      {
        severity: 'error',
        subject: 'Bloom filter',
        message: 'it denies a value that the chunk has: 1',
        column: 'id',
        rowGroup: 0,
        page: 0,
        count: 2,
      },
    ])
  })

  test('geospatial statistics, which may wrap', async () => {
    const point = geoJsonToWkb({ type: 'Point', coordinates: [175, 5] })
    const places = (xmin: number, xmax: number, type: number) =>
      oneColumn(
        group('place', 'REQUIRED', [leaf('at', 'BYTE_ARRAY', 'REQUIRED', { logicalType: { GEOMETRY: {} } })]),
        [{ values: [point] }],
        {
          metaData: { geospatialStatistics: { bbox: { xmin, xmax, ymin: 0, ymax: 9 }, geospatialTypes: [type] } },
        },
      )
    expect(await found(places(170, -170, 1))).toEqual([])
    expect(await found(places(178, -170, 2))).toEqual([
      'error statistics: geospatial_types leaves out the type 1',
      'error statistics: bbox does not bound x: 175 is outside 178 to -170',
    ])
  })
})

test('damage to any byte is a finding or harmless, and never a rejection', async () => {
  const rows = [
    { id: 1n, tags: ['a', 'a'] },
    { id: 2n, tags: null },
  ]
  const file = await encode(rows, {
    bloomFilters: ['id'],
    sortingColumns: ['id'],
    checksums: false,
    compression: 'none',
  })
  let noticed = 0
  for (let at = 0; at < file.length; at++) noticed += Math.sign((await found(file.with(at, file[at] ^ 5))).length)
  expect(noticed).toBeGreaterThan(file.length / 2)
})

test('a source that fails is no finding', async () => {
  await expect(verify(scratch()('missing.parquet'))).rejects.toMatchObject({ code: 'io' })
})
