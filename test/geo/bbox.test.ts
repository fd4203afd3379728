import assert from 'node:assert/strict'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { geoJsonToWkb } from '../../src/geo/index.ts'
import { encode, open, Schema, schema, t } from '../../src/index.ts'
import { beyondTail, watchedSource } from '../scan/support.ts'
import { range } from '../support/common.ts'
import { withFooter } from '../write/support.ts'
import {
  arbitraryGeometry,
  arbitraryOfType,
  fileOf,
  geoArrowSchema,
  idsIn,
  LEVELS,
  line,
  meets,
  Places,
  point,
  rowsWith,
} from './support.ts'

// A coarse grid, so that geometries touch boxes, poles and the antimeridian.
const x = fc.integer({ min: -12, max: 12 }).map(step => 15 * step)
const y = fc.integer({ min: -6, max: 6 }).map(step => 15 * step)
const boxes = fc.tuple(x, y, x, y).map(([xmin, a, xmax, b]) => [xmin, Math.min(a, b), xmax, Math.max(a, b)])
const near = ([cx, cy]: number[]) =>
  fc
    .tuple(fc.nat(1), fc.nat(1))
    .map(([dx, dy]) => [cx + 15 * dx > 180 ? -165 : cx + 15 * dx, Math.min(90, cy + 15 * dy)])

const clusters = geometryAt =>
  fc.array(
    fc.tuple(x, y).chain(centre => fc.array(fc.option(geometryAt(near(centre))), { minLength: 3, maxLength: 3 })),
    { maxLength: 5 },
  )

const tables = fc.constantFrom('geometry', 'geography').chain(kind =>
  fc.oneof(
    fc.record({
      kind: fc.constant(kind),
      groups: clusters(arbitraryGeometry),
      schema: fc.constant(schema({ id: t.int32(), geometry: t[kind]().nullable() })),
      geoparquet: fc.constantFrom('native', '1.0', '1.1'),
    }),
    fc.constantFrom(...Object.keys(LEVELS)).chain(type =>
      fc.record({
        kind: fc.constant(kind),
        groups: clusters(position => arbitraryOfType(type, position)),
        schema: fc.constant(geoArrowSchema(type, 'xy', { kind })),
        geoparquet: fc.constantFrom(undefined, '1.1'),
      }),
    ),
  ),
)

test('scans equal brute force in every form, negated and combined too', async () => {
  await fc.assert(
    fc.asyncProperty(
      tables,
      fc.constantFrom(3, 6, 100),
      fc.array(boxes, { minLength: 4, maxLength: 4 }),
      async ({ kind, groups, ...options }, rowGroupRows, queries) => {
        const geometries = groups.flat()
        const file = await fileOf(geometries, { ...options, rowGroupRows, pageRows: 2 })
        for (const bbox of queries) {
          const verdicts = geometries.map(geometry => geometry && meets(geometry, bbox, kind === 'geography'))
          const ids = keeps => range(geometries.length).filter(id => keeps(verdicts[id], id))
          const test = { geometry: { bbox } }
          assert.deepEqual(
            await idsIn(file, bbox),
            ids(verdict => verdict),
          )
          assert.deepEqual(
            await idsIn(file, bbox, { where: { $not: test } }),
            ids(verdict => verdict === false),
          )
          assert.deepEqual(
            await idsIn(file, bbox, { columns: undefined, where: { $or: [test, { id: 4 }] } }),
            ids((verdict, id) => verdict || id === 4),
          )
        }
      },
    ),
    { numRuns: Number(process.env.RUNS ?? 80) },
  )
})

describe('on points in 40 clusters', () => {
  const points = range(4000).map(i => point(-170 + 8 * Math.floor(i / 100) + (i % 100) / 100, (i * 37) % 5))
  const small = [-9.9, 0, -9.8, 5]
  const options = { schema: Places, rowGroupRows: 100, pageRows: 10 }

  test.each([
    ['native', {}, 100],
    ['1.1', { geoparquet: '1.1' }, 30],
    ['GeoArrow', { schema: geoArrowSchema('Point') }, 30],
  ])('the %s form keeps one row group, and explain says why', async (_, form, mostRows) => {
    const scan = (await fileOf(points, { ...options, ...form })).scan({ where: { geometry: { bbox: small } } })
    const { rowGroups, rows, files } = await scan.explain()
    expect(rowGroups).toEqual({ kept: 1, total: 40 })
    expect(rows.kept).toBeLessThanOrEqual(mostRows)
    expect(files[0].rowGroups[0]).toMatchObject({ verdict: 'none', evidence: 'statistics', decidedBy: ['geometry'] })
    expect(await scan.count()).toBe(points.filter(each => meets(each, small)).length)
  })

  test("GeoArrow's lists prune by their coordinates' statistics", async () => {
    const lines = points.map(({ coordinates }) => line(coordinates, coordinates))
    const file = await fileOf(lines, { ...options, schema: geoArrowSchema('LineString') })
    expect((await file.scan({ where: { geometry: { bbox: small } } }).explain()).rowGroups.kept).toBe(1)
  })

  test('a box outside a 1.0 file reads only the footer, and one inside has nothing to prune by', async () => {
    const source = watchedSource(beyondTail(await encode(rowsWith(points), { ...options, geoparquet: '1.0' })))
    const file = await open(source)
    const reads = source.reads.length
    expect(await idsIn(file, [0, 10, 20, 20])).toEqual([])
    expect(source.reads.length).toBe(reads)
    const { obstacles } = await file.scan({ where: { geometry: { bbox: small } } }).explain()
    expect(obstacles).toEqual([{ column: 'geometry', reason: 'no statistics', rowGroups: 40 }])
  })
})

describe("other writers' bounds", () => {
  async function withBounds(geometries, bbox, builder = t.geometry()) {
    const bytes = await encode(rowsWith(geometries), { schema: schema({ id: t.int32(), geometry: builder }) })
    return open(
      withFooter(bytes, footer => {
        footer.keyValueMetadata = undefined
        footer.rowGroups[0].columns[1].metaData.geospatialStatistics.bbox = bbox
      }),
    )
  }
  const kept = async (file, bbox) => (await file.scan({ where: { geometry: { bbox } } }).explain()).rowGroups.kept
  const wrapped = { xmin: 170, xmax: -170, ymin: 0, ymax: 1 }

  test('that wrap rule out only the gap', async () => {
    const file = await withBounds([point(175, 0), point(-175, 1)], wrapped)
    expect(await kept(file, [0, 0, 10, 1])).toBe(0)
    expect(await idsIn(file, [-176, 0, -174, 1])).toEqual([1])
    expect(await idsIn(file, [174, 0, -174, 1])).toEqual([0, 1])
  })

  test('that wrap keep a flat geometry whose envelope spans the gap', async () => {
    const islands = {
      type: 'MultiPoint',
      coordinates: [
        [175, 0],
        [-175, 1],
      ],
    }
    expect(await idsIn(await withBounds([islands], wrapped), [0, 0, 10, 1])).toEqual([0])
    expect(await kept(await withBounds([islands], wrapped, t.geography()), [0, 0, 10, 1])).toBe(0)
  })

  test("of a geography's vertices alone keep an edge across the antimeridian", async () => {
    const file = await withBounds([line([170, 0], [-170, 1])], { ...wrapped, xmin: -170, xmax: 170 }, t.geography())
    expect(await idsIn(file, [175, 0, 176, 1])).toEqual([0])
    expect(await idsIn(file, [0, 0, 10, 1])).toEqual([])
  })

  test('with NaN prove nothing', async () => {
    expect(await idsIn(await withBounds([point(1, 1)], { ...wrapped, xmin: Number.NaN }), [0, 0, 2, 2])).toEqual([0])
  })

  const covering = { bbox: Object.fromEntries(['xmin', 'ymin', 'xmax', 'ymax'].map(side => [side, ['b', side]])) }
  async function withGeo(geometry, b, column) {
    const Stored = schema({
      id: t.int32(),
      geometry: t.binary(),
      b: t.struct({ xmin: t.float(), ymin: t.float(), xmax: t.float(), ymax: t.float() }),
    })
    const columns = { geometry: { encoding: 'WKB', geometry_types: [], ...column } }
    const metadata = { geo: JSON.stringify({ version: '1.1.0', primary_column: 'geometry', columns }) }
    return open(await encode([{ id: 0, geometry: geoJsonToWkb(geometry), b }], { schema: Stored, metadata }))
  }

  test('that were rounded lose no row', async () => {
    const [px, py] = [0.1000000001, 83.23324]
    const file = await withGeo(
      point(px, py),
      { xmin: px, ymin: py, xmax: px, ymax: py },
      { covering, bbox: [0.1, 83.2332, 0.1, 83.2332] },
    )
    expect(await idsIn(file, [px, py, px, py])).toEqual([0])
  })

  test('in a covering may wrap', async () => {
    const file = await withGeo(
      line([177, 0], [180, 0], [-178, 1]),
      { xmin: 177, ymin: 0, xmax: -178, ymax: 1 },
      { covering },
    )
    expect(await idsIn(file, [179, 0, 180, 1])).toEqual([0])
  })
})

test('a geometry in a struct, a plain binary column read as one, and a default are all tested', async () => {
  const rows = [{ s: { g: point(1, 1) } }, { s: null }, { s: { g: point(5, 5) } }]
  const nested = await open(await encode(rows, { schema: schema({ s: t.struct({ g: t.geometry() }).nullable() }) }))
  expect(await nested.scan({ where: { $not: { 's.g': { bbox: [0, 0, 2, 2] } } } }).count()).toBe(1)
  const plain = await encode(rowsWith([point(1, 1), point(5, 5)].map(each => geoJsonToWkb(each))), {
    schema: schema({ id: t.int32(), geometry: t.binary() }),
  })
  const file = await open(plain, {
    schema: new Schema([...Places.fields, ...schema({ home: t.geometry().default(point(9, 9)) }).fields]),
  })
  expect(await idsIn(file, [4, 4, 6, 6])).toEqual([1])
  expect(await file.scan({ where: { home: { bbox: [9, 9, 9, 9] } } }).count()).toBe(2)
  expect(await file.scan({ where: { home: { bbox: [0, 0, 8, 8] } } }).count()).toBe(0)
})

test.each([
  [{ geometry: { bbox: [1, 2, 3] } }, 'four numbers'],
  [{ geometry: { bbox: [1, 2, 3, Number.NaN] } }, 'four numbers'],
  [{ geometry: { bbox: '1,2,3,4' } }, 'four numbers'],
  [{ geometry: { bbox: [0, 5, 1, 4] } }, 'ymin 5 above ymax 4'],
  [{ geometry: { box: [0, 0, 1, 1] } }, 'did you mean "bbox"'],
  [{ id: { bbox: [0, 0, 1, 1] } }, 'not to int32'],
])('%j is refused', async (where, text) => {
  const file = await fileOf([])
  await expect(file.scan({ where }).toArray()).rejects.toThrow(text)
})
