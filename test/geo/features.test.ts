import { expect, test } from 'vitest'
import { readGeoJson, toFeatures } from '../../src/geo/index.ts'
import { encode, open, schema, t } from '../../src/index.ts'
import { rejection } from '../support/common.ts'
import { fileOf, line, point } from './support.ts'

const features = [
  { type: 'Feature', id: 'a', geometry: point(121.56543210987654, 25), properties: { name: 'a "}]\\', features: [1] } },
  { type: 'Feature', id: 'b', geometry: null, properties: { name: '台北', features: [] } },
  { type: 'Feature', geometry: line([0, 0], [1, 1]), properties: { name: null, features: null } },
]
const collection = { features, bbox: [0, 0, 1, 1], type: 'FeatureCollection' }
const blobOf = (value: unknown) => new Blob([typeof value === 'string' ? value : JSON.stringify(value)])

async function all(items) {
  const found = []
  for await (const item of items) found.push(item)
  return found
}

async function* byteByByte(text: string) {
  for (const byte of Buffer.from(text)) yield Uint8Array.of(byte)
}

test.each([
  ['a collection', () => blobOf(collection)],
  [
    'an indented collection with a BOM',
    () => blobOf(`\ufeff${JSON.stringify(collection, null, 2).replaceAll('\n', '\r\n')}`),
  ],
  ['a stream of single bytes', () => byteByByte(JSON.stringify(collection))],
  ['lines', () => blobOf(features.map(each => JSON.stringify(each)).join('\n'))],
  ['a text sequence', () => blobOf(features.map(each => `\x1e${JSON.stringify(each)}\n`).join(''))],
])('%s comes back as the same features', async (_, input) => {
  const file = await open(await encode(readGeoJson(input()), { geoparquet: '1.1' }))
  expect(await all(toFeatures(file.scan({ values: { int64: 'number' } }), { id: 'id' }))).toEqual(features)
})

test('properties keep their names and digits, whatever a feature calls its own members', async () => {
  const text =
    '{"type":"Feature","id":1,"geometry":{"type":"Point","coordinates":[1.0,2.12345678901234567890]},"properties":{"id":9007199254740993,"geometry":"x","__proto__":true}}'
  const [row] = await (await open(await encode(readGeoJson(blobOf(text)))))
    .scan({ values: { geometry: 'geojson', int64: 'bigint' } })
    .toArray()
  expect(Object.keys(row)).toEqual(['feature_id', 'id', 'geometry', '__proto__', 'geometry_'])
  expect([row.id, row.geometry, row.geometry_]).toEqual([
    9007199254740993n,
    'x',
    point(1, Number('2.12345678901234567890')),
  ])
})

test('a named CRS is kept, in a stream too', async () => {
  const crsOf = async (name: string, options?) => {
    const text = JSON.stringify({ crs: { type: 'name', properties: { name } }, ...collection })
    return (await readGeoJson(byteByByte(text), options).schema).fields.at(-1).type.crs
  }
  expect(await crsOf('urn:ogc:def:crs:EPSG::3857')).toBe('EPSG:3857')
  expect(await crsOf('urn:ogc:def:crs:EPSG::3857', { sampleLength: 120 })).toBe('EPSG:3857')
  expect(await crsOf('urn:ogc:def:crs:OGC:1.3:CRS84')).toBeUndefined()
})

test('a schema or some types may be given, and a bare geometry or no feature will do', async () => {
  const Given = schema({
    shape: t.geography().nullable(),
    id: t.string().nullable(),
    name: t.string().nullable(),
    features: t.variant(),
  })
  expect(await readGeoJson(blobOf(collection), { schema: Given }).toArray()).toMatchObject([
    { id: 'a', features: [1] },
    { shape: null },
    {},
  ])
  expect(await readGeoJson(blobOf(point(1, 2))).toArray()).toHaveLength(1)
  expect(await readGeoJson(blobOf({ ...collection, features: [] })).toArray()).toEqual([])
})

test.each([
  [JSON.stringify(collection).slice(0, -40), 'ends inside'],
  ['{"type":"FeatureCollection","features":[\nnull]}', 'line 2 has "n"'],
  ['[]', 'line 1 has "["'],
  ['{"type":"Topology"}', 'of type "Topology"'],
  ['\n{"type":"Feature",}', 'line 2 is not valid JSON'],
  ['\n\n{"type":"Feature","geometry":{"type":"Point","coordinates":[1]}}', 'line 3: a geometry has undefined'],
])('%j is refused', async (text, message) => {
  expect((await rejection(readGeoJson(blobOf(text)).toArray())).message).toContain(message)
})

test('features need a geometry column', async () => {
  const file = await fileOf([point(1, 2)])
  expect((await rejection(all(toFeatures(file.scan({ columns: ['id'] }))))).message).toContain('need a geometry column')
  expect((await rejection(all(toFeatures(file.scan(), { geometry: 'geomtry' })))).message).toContain('did you mean')
})

test("a feature's foreign members become columns", async () => {
  const feature = { type: 'Feature', geometry: null, bbox: [0, 0, 1, 1], properties: { title: 'inner' } }
  const text = JSON.stringify({ ...feature, title: 'outer', assets: { href: 'a.tif' } })
  expect(await readGeoJson(new Blob([text])).toArray()).toEqual([
    { title: 'inner', feature_title: 'outer', assets: { href: 'a.tif' }, geometry: null },
  ])
})
