import { quote, show } from '../error.ts'
import { crsIdOf, jsonObjectOf } from './crs.ts'
import { fieldsFromJson, fieldToJson } from './json.ts'
import type { Shapes } from './row-types.ts'
import { childFields, type DataType, type Field, type GeospatialType, geospatialOf, isLeaf, typeName } from './types.ts'

/** A schema as JSON: its fields, with what JSON would mangle in their defaults tagged. */
export interface SchemaJson {
  fields: Field[]
}

const printName = (name: string): string => (/^[\p{L}\p{N}_]+$/u.test(name) ? name : quote(name))

function printFields(fields: readonly Field[], indent: string): string {
  const lines = fields.map(field => `${indent}  ${printName(field.name)}: ${printField(field, `${indent}  `)}\n`)
  return `{\n${lines.join('')}${indent}}`
}

function printType(type: DataType, indent: string): string {
  if (type.kind === 'struct') return `struct ${printFields(type.fields, indent)}`
  if (isLeaf(type) || type.kind === 'variant') return typeName(type)
  return `${type.kind}<${childFields(type)
    .map(field => printField(field, indent))
    .join(', ')}>`
}

function geospatialNotes(type: GeospatialType): string[] {
  const { crs, algorithm, geometryTypes, primary, geoparquet, encoding, covering } = type
  const id = crsIdOf(crs)
  const notes = [
    crs !== undefined && `crs ${show(id.startsWith('{') ? (jsonObjectOf(crs)?.name ?? id) : id)}`,
    type.kind === 'geography' && `${algorithm ?? 'spherical'} edges`,
    geometryTypes?.map(name => (/^[A-Za-z ]+$/.test(name) ? name : quote(name))).join(' | '),
    primary && 'primary',
    geoparquet && `GeoParquet ${geoparquet}`,
    encoding && `GeoArrow ${printName(encoding)}`,
    covering !== undefined && `covering ${printName(covering)}`,
  ]
  return notes.filter(note => typeof note === 'string' && note !== '') as string[]
}

function printField(field: Field, indent: string): string {
  const notes = (field.renamedFrom ?? []).map(name => `was ${printName(name)}`)
  const geospatial = geospatialOf(field.type)
  if (geospatial) notes.push(...geospatialNotes(geospatial))
  if (field.fieldId !== undefined) notes.unshift(`id ${field.fieldId}`)
  if (field.default !== undefined) notes.push(`default ${show(field.default)}`)
  return (
    printType(field.type, indent) + (field.nullable ? '?' : '') + (notes.length > 0 ? ` [${notes.join(', ')}]` : '')
  )
}

/** The columns of a file or scan. `S` carries their types to TypeScript. */
export class Schema<S extends Shapes = Shapes> {
  /** Only for TypeScript: it has no value. */
  declare readonly shapes?: S
  readonly fields: readonly Field[]

  constructor(fields: readonly Field[]) {
    this.fields = fields
  }

  /** The schema that `toJSON` described. Anything malformed is a `usage` error. */
  static fromJSON(json: unknown): Schema {
    return new Schema(fieldsFromJson((json as SchemaJson | undefined)?.fields))
  }

  toJSON(): SchemaJson {
    return { fields: this.fields.map(fieldToJson) }
  }

  /** A line for each field; `?` marks what is nullable. */
  toString(): string {
    return `schema ${printFields(this.fields, '')}`
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toString()
  }
}
