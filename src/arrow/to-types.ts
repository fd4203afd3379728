// The Arrow type of each field. A hint, from the file's ARROW:schema, counts only where it fits the stored type.

import * as arrow from 'apache-arrow'
import { widthOf } from '../column/vector.ts'
import { unsupported } from '../error.ts'
import { DEFAULT_CRS, jsonObjectOf, UNKNOWN_CRS } from '../schema/crs.ts'
import { type DataType, type Field, type GeospatialType, type TimeUnit, typeName } from '../schema/types.ts'
import { EXTENSION_KEY, EXTENSION_METADATA_KEY, EXTENSIONS, FIELD_ID_KEY } from './stored-schema.ts'

const { DataType: Is } = arrow

/** Arrow's name for each time unit. */
export const ARROW_UNITS = {
  ms: arrow.TimeUnit.MILLISECOND,
  us: arrow.TimeUnit.MICROSECOND,
  ns: arrow.TimeUnit.NANOSECOND,
} as const

const SIMPLE: Readonly<Record<string, new () => arrow.DataType>> = {
  null: arrow.Null,
  boolean: arrow.Bool,
  int8: arrow.Int8,
  int16: arrow.Int16,
  int32: arrow.Int32,
  int64: arrow.Int64,
  uint8: arrow.Uint8,
  uint16: arrow.Uint16,
  uint32: arrow.Uint32,
  uint64: arrow.Uint64,
  float16: arrow.Float16,
  float: arrow.Float32,
  double: arrow.Float64,
  date: arrow.DateDay,
  interval: arrow.IntervalMonthDayNano,
  string: arrow.Utf8,
  enum: arrow.Utf8,
  json: arrow.Utf8,
}

function toType(type: DataType, hint: arrow.DataType | undefined, int96: TimeUnit): arrow.DataType {
  const hints = hint?.children ?? []
  const zone = Is.isTimestamp(hint) ? hint.timezone : undefined
  switch (type.kind) {
    case 'struct':
    case 'variant':
      return new arrow.Struct(toFields(type.fields, hints, int96))
    case 'list': {
      const element = toField(type.element, hints[0], int96)
      return Is.isFixedSizeList(hint) ? new arrow.FixedSizeList(hint.listSize, element) : new arrow.List(element)
    }
    case 'map': {
      const [key, value] = [{ ...type.key, nullable: false }, type.value].map((part, i) => {
        return toField(part, hints[0]?.type.children?.[i], int96)
      })
      return new arrow.Map_(new arrow.Field('entries', new arrow.Struct([key, value]), false) as never)
    }
    case 'decimal':
      if (widthOf(type) > 32) throw unsupported(`Arrow cannot hold ${typeName(type)}`)
      return new arrow.Decimal(type.scale, type.precision, widthOf(type) > 16 ? 256 : 128)
    case 'time':
      return new arrow.Time(ARROW_UNITS[type.unit], type.unit === 'ms' ? 32 : 64)
    case 'timestamp':
      return new arrow.Timestamp(ARROW_UNITS[type.unit], type.utc ? zone || 'UTC' : null)
    case 'int96':
      return new arrow.Timestamp(ARROW_UNITS[int96], zone || 'UTC')
    case 'uuid':
    case 'fixed':
      return new arrow.FixedSizeBinary(widthOf(type))
  }
  if (type.kind === 'int64' && Is.isDuration(hint)) return hint
  const plain = new (SIMPLE[type.kind] ?? arrow.Binary)()
  const canBeDictionary = Is.isDictionary(hint) && (Is.isUtf8(plain) || Is.isBinary(plain))
  return canBeDictionary ? new arrow.Dictionary(plain, new arrow.Int32(), undefined, hint.isOrdered) : plain
}

function geoArrowMetadata({ kind, crs = DEFAULT_CRS, algorithm = 'spherical' }: GeospatialType): string {
  const described = crs === UNKNOWN_CRS ? {} : { crs: jsonObjectOf(crs) ?? crs }
  return JSON.stringify(kind === 'geography' ? { ...described, edges: algorithm } : described)
}

function toField(
  { name, type, nullable, fieldId }: Field,
  hint: arrow.Field | undefined,
  int96: TimeUnit,
): arrow.Field {
  const arrowType = toType(type, hint?.type, int96)
  const metadata = new Map(hint?.metadata)
  // An extension type is defined on one storage type, which a projection or our choice of layout may have changed.
  if (hint?.type.typeId !== arrowType.typeId || hint.type.children?.length !== arrowType.children?.length) {
    for (const key of [EXTENSION_KEY, EXTENSION_METADATA_KEY]) metadata.delete(key)
  }
  if (type.kind in EXTENSIONS && !metadata.has(EXTENSION_KEY) && !Is.isDictionary(arrowType)) {
    const isGeospatial = type.kind === 'geometry' || type.kind === 'geography'
    metadata.set(EXTENSION_KEY, EXTENSIONS[type.kind])
    metadata.set(EXTENSION_METADATA_KEY, isGeospatial ? geoArrowMetadata(type) : '')
  }
  if (fieldId !== undefined) metadata.set(FIELD_ID_KEY, String(fieldId))
  return new arrow.Field(name, arrowType, nullable, metadata)
}

/** The Arrow fields of `fields`. INT96 becomes a timestamp in the unit `int96`. */
export function toFields(fields: readonly Field[], hints: readonly arrow.Field[], int96: TimeUnit): arrow.Field[] {
  const byName = new Map(hints.map(hint => [hint.name, hint]))
  return fields.map(field => toField(field, byName.get(field.name), int96))
}
