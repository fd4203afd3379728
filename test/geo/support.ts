import fc from 'fast-check'
import { encode, open, Schema, schema, t } from '../../src/index.ts'

export const Places = schema({ id: t.int32(), geometry: t.geometry().nullable() })

export const point = (...coordinates: number[]) => ({ type: 'Point', coordinates })
export const line = (...coordinates: number[][]) => ({ type: 'LineString', coordinates })
export const rowsWith = (geometries: unknown[]) => geometries.map((geometry, id) => ({ id, geometry }))

/** How many arrays lie around a position. */
export const LEVELS = { Point: 0, LineString: 1, Polygon: 2, MultiPoint: 1, MultiLineString: 2, MultiPolygon: 3 }

/** A geometry of one simple `type`, perhaps empty. */
export function arbitraryOfType(type: string, position: fc.Arbitrary<number[]>) {
  let coordinates: fc.Arbitrary<unknown> = position
  for (let level = 0; level < LEVELS[type]; level++) coordinates = fc.array(coordinates, { maxLength: 3 })
  if (type === 'Point') coordinates = fc.oneof({ weight: 9, arbitrary: position }, fc.constant([]))
  return coordinates.map(coordinates => ({ type, coordinates }))
}

/** A geometry of any of the seven types. */
export function arbitraryGeometry(position: fc.Arbitrary<number[]>) {
  const simple = fc.oneof(...Object.keys(LEVELS).map(type => arbitraryOfType(type, position)))
  const collection = (part: fc.Arbitrary<unknown>) =>
    fc.array(part, { maxLength: 3 }).map(geometries => ({ type: 'GeometryCollection', geometries }))
  return fc.oneof({ weight: 6, arbitrary: simple }, collection(fc.oneof(simple, collection(simple))))
}

/** The runs of positions that edges join. */
function pathsOf(geometry): number[][][] {
  if (geometry.type === 'GeometryCollection') return geometry.geometries.flatMap(pathsOf)
  const positions = [geometry.coordinates].flat(LEVELS[geometry.type] - (geometry.type.endsWith('Point') ? 0 : 1))
  return geometry.type.endsWith('Point') ? positions.filter(each => each.length > 0).map(each => [each]) : positions
}

/** Whether a geometry's envelope meets a box, worked out plainly. */
export function meets(geometry, [xmin, ymin, xmax, ymax]: number[], isGeography = false): boolean {
  const paths = pathsOf(geometry)
  const [xs, ys] = [0, 1].map(axis =>
    paths
      .flat()
      .map(position => position[axis])
      .filter(each => !Number.isNaN(each)),
  )
  if (xs.length === 0 || ys.length === 0 || Math.min(...ys) > ymax || Math.max(...ys) < ymin) return false
  const wanted =
    xmin <= xmax
      ? [[xmin, xmax]]
      : [
          [xmin, Infinity],
          [-Infinity, xmax],
        ]
  const edges = paths.flatMap(path => path.slice(1).map((to, i) => [path[i], to]))
  const arcs = edges.flatMap(([[a, y1], [b, y2]]) => {
    const [low, high] = [Math.min(a, b), Math.max(a, b)]
    if (high - low === 180 || Math.abs(y1) === 90 || Math.abs(y2) === 90) return []
    return high - low < 180
      ? [[low, high]]
      : [
          [high, Infinity],
          [-Infinity, low],
        ]
  })
  const spans = isGeography ? [...xs.map(x => [x, x]), ...arcs] : [[Math.min(...xs), Math.max(...xs)]]
  return spans.some(([low, high]) => wanted.some(([west, east]) => low <= east && high >= west))
}

/** The schema of an id and a GeoArrow column of `type`. */
export function geoArrowSchema(type: string, axes = 'xy', more = {}): Schema {
  let builder = t.struct([...axes].map(axis => [axis, t.double()]))
  for (let level = 0; level < LEVELS[type]; level++) builder = t.list(builder)
  const [id, geometry] = schema({ id: t.int32(), geometry: builder.nullable() }).fields
  const geospatial = { kind: 'geometry', encoding: type.toLowerCase(), ...more }
  return new Schema([id, { ...geometry, type: { ...geometry.type, geospatial } }])
}

export const fileOf = async (geometries: unknown[], options = {}) =>
  open(await encode(rowsWith(geometries), { schema: Places, ...options }))

export const geoOf = file => JSON.parse(file.metadata.get('geo'))

export const idsIn = async (table, bbox: number[], options = {}) =>
  (await table.scan({ columns: ['id'], where: { geometry: { bbox } }, ...options }).toArray()).map(row => row.id)

export const geometriesIn = async table =>
  (await table.scan({ values: { geometry: 'geojson' } }).toArray()).map(row => row.geometry)
