import { fieldsFromJson, fieldToJson } from './json.ts'
import { printFields } from './print.ts'
import type { Shapes } from './row-types.ts'
import type { Field } from './types.ts'

/** A schema as JSON: its fields, with what JSON would mangle in their defaults tagged. */
export interface SchemaJson {
  fields: Field[]
}

/** The columns of a file or scan. `S` carries their types to TypeScript. */
export class Schema<S extends Shapes = Shapes> {
  /** Only for TypeScript: it has no value. */
  declare readonly shapes?: S
  /** The top-level columns, in order. */
  readonly fields: readonly Field[]

  constructor(fields: readonly Field[]) {
    this.fields = fields
  }

  /** The schema that `toJSON` described. Anything malformed is a `usage` error. */
  static fromJSON(json: unknown): Schema {
    return new Schema(fieldsFromJson((json as SchemaJson | undefined)?.fields))
  }

  /** Plain JSON that loses nothing, for `Schema.fromJSON`. */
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
