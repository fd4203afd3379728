// A coordinate reference system has many spellings. These find the one by which two can be compared.
import { isPlainObject } from '../objects.ts'

/** Longitude and latitude on WGS 84, which is what no CRS means. */
export const DEFAULT_CRS = 'OGC:CRS84'

/** Parquet's name for a CRS that is not known, which GeoParquet gives as null. */
export const UNKNOWN_CRS = 'srid:0'

/** The definition in a CRS, if it is PROJJSON. */
export function projJsonOf(crs: string | undefined): Record<string, unknown> | undefined {
  try {
    const json: unknown = JSON.parse(crs as string)
    return isPlainObject(json) ? json : undefined
  } catch {
    return undefined
  }
}

const sortKeys = (_: string, value: unknown): unknown =>
  isPlainObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value

/** `authority:code` where a CRS has one, and else its whole text. Axes are always X then Y, so EPSG:4326 is the default. */
export function crsIdOf(crs = DEFAULT_CRS): string {
  const json = projJsonOf(crs)
  const { authority, code } = Object(json?.id)
  const id = authority && code ? `${authority}:${code}` : json ? JSON.stringify(json, sortKeys) : crs
  const name = /^(epsg|ogc|esri):\w+$/i.test(id) ? id.toUpperCase() : id
  return name === 'EPSG:4326' ? DEFAULT_CRS : name
}
