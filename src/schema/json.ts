// Fields as JSON and back. The JSON is the fields themselves, with their defaults tagged.
import { quote, show, usage } from '../error.ts'
import { DEEPEST_NESTING } from '../limits.ts'
import { isRecord } from '../objects.ts'
import { checkChoice, checkInteger } from '../options.ts'
import { MOST_DECIMAL_DIGITS } from './annotations.ts'
import { tagDefault, untagWith } from './tagged.ts'
import { childFields, type DataType, type Field, geospatialOf, withChildFields } from './types.ts'

const SIMPLE_KINDS =
  /^(null|boolean|u?int(8|16|32|64)|float(16)?|double|string|enum|[jb]son|uuid|binary|date|int96|interval)$/
const GREATEST_INT32 = 2 ** 31 - 1

/** Refuses a leaf type with an unknown kind, or a parameter that is missing or wrong. */
export function checkLeafType(type: DataType): void {
  // The checks pass over what is undefined, so what is missing goes to them as null.
  switch (type.kind) {
    case 'decimal':
      checkInteger('precision', type.precision ?? null, 1, MOST_DECIMAL_DIGITS)
      checkInteger('scale', type.scale ?? null, 0, MOST_DECIMAL_DIGITS)
      checkChoice('physical', type.physical ?? null, ['INT32', 'INT64', 'FIXED_LEN_BYTE_ARRAY', 'BYTE_ARRAY'])
      if (type.physical === 'FIXED_LEN_BYTE_ARRAY') checkInteger('length', type.length ?? null, 1, MOST_DECIMAL_DIGITS)
      else checkChoice('length', type.length, [undefined])
      break
    case 'fixed':
      checkInteger('length', type.length ?? null, 1, GREATEST_INT32)
      break
    case 'time':
    case 'timestamp':
      checkChoice('unit', type.unit ?? null, ['ms', 'us', 'ns'])
      checkChoice('utc', type.utc ?? null, [true, false])
      break
    case 'geometry':
    case 'geography':
      if (type.crs !== undefined && typeof type.crs !== 'string')
        throw usage(`crs must be a string, not ${show(type.crs)}`)
      checkChoice('algorithm', type.algorithm, ['spherical', 'vincenty', 'thomas', 'andoyer', 'karney'])
      checkChoice('geoparquet', type.geoparquet, ['1.0', '1.1'])
      break
    default:
      if (typeof type.kind !== 'string' || !SIMPLE_KINDS.test(type.kind)) throw usage(`unknown type ${show(type.kind)}`)
  }
}

/** Refuses a field id that is given but does not fit Parquet's signed 32 bits. */
export const checkFieldId = (id: unknown): void => checkInteger('fieldId', id, -GREATEST_INT32 - 1, GREATEST_INT32)

/** Refuses fields of which two have one name. */
export function checkDistinct(fields: readonly Field[]): void {
  const names = new Set<string>()
  for (const { name } of fields) {
    if (names.has(name)) throw usage(`two fields are named ${quote(name)}`)
    names.add(name)
  }
}

/** A copy of `field` that is JSON. */
export function fieldToJson(field: Field): Field {
  const json = { ...field, type: withChildFields({ ...field.type }, childFields(field.type).map(fieldToJson)) }
  return field.default === undefined ? json : { ...json, default: tagDefault(field.default) }
}

/** Refuses what a geospatial type says of its column, if that is of the wrong JS type. */
function checkGeospatialNotes(type: DataType): void {
  const notes = geospatialOf(type)
  if (notes === undefined) return
  const { crs = '', encoding = '', covering = '', geoparquet = '', algorithm = '', geometryTypes = [] } = notes ?? {}
  const texts = [crs, encoding, covering, geoparquet, algorithm].concat(geometryTypes)
  if (!isRecord(notes) || !Array.isArray(geometryTypes) || texts.some(text => typeof text !== 'string')) {
    throw usage('the description of a geospatial column is malformed')
  }
}

function typeFromJson(type: DataType, depth: number): DataType {
  if (depth > DEEPEST_NESTING) throw usage('the schema is nested too deeply')
  const part = (json: Field, name: string): Field => ({ ...fieldFromJson(json, depth + 1), name })
  checkGeospatialNotes(type)
  if (type.kind === 'list') return { ...type, element: part(type.element, 'element') }
  if (type.kind === 'map') return { ...type, key: part(type.key, 'key'), value: part(type.value, 'value') }
  if (type.kind === 'struct' || type.kind === 'variant')
    return { ...type, fields: fieldsFromJson(type.fields, depth + 1) }
  checkLeafType(type)
  return { ...type }
}

function fieldFromJson(json: Field, depth: number): Field {
  if (typeof json?.name !== 'string') throw usage(`a field must be an object with a name, not ${show(json)}`)
  const { name, type, nullable, renamedFrom = [] } = json
  if (!isRecord(type) || typeof nullable !== 'boolean')
    throw usage(`the field ${quote(name)} needs a type and nullable`)
  if (!Array.isArray(renamedFrom) || renamedFrom.some(old => typeof old !== 'string')) {
    throw usage(`renamedFrom of ${quote(name)} must be an array of names`)
  }
  checkFieldId(json.fieldId)
  const field = { ...json, type: typeFromJson(type, depth) }
  return json.default === undefined ? field : { ...field, default: untagWith(json.default) }
}

/** The fields that `json` describes, checked. Properties that are not known here are kept. */
export function fieldsFromJson(json: unknown, depth = 0): Field[] {
  if (!Array.isArray(json)) throw usage(`a schema's fields must be an array, not ${show(json)}`)
  const fields = Array.from(json, field => fieldFromJson(field, depth))
  checkDistinct(fields)
  return fields
}
