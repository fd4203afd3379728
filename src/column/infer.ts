// A schema from rows. Every field is nullable: rows that are not yet seen, in this stream or the next file, may lack it.
import { ParquetError, show, usage } from '../error.ts'
import { DEFAULT_LIMITS } from '../limits.ts'
import { isRecord, isTypedArray } from '../objects.ts'
import { Schema } from '../schema/schema.ts'
import type { DataType, Field, SimpleKind } from '../schema/types.ts'
import { Timestamp } from './timestamp.ts'

type Kind = SimpleKind | 'instant' | 'local' | 'list' | 'map' | 'struct'

const ELEMENT_KINDS: Record<string, SimpleKind> = {
  Int8Array: 'int8',
  Int16Array: 'int16',
  Int32Array: 'int32',
  BigInt64Array: 'int64',
  Uint8ClampedArray: 'uint8',
  Uint16Array: 'uint16',
  Uint32Array: 'uint32',
  BigUint64Array: 'uint64',
  Float16Array: 'float16',
  Float32Array: 'float',
  Float64Array: 'double',
}

/** Objects with more keys than this between them are keyed by data, and would cost a column for each key. */
const MOST_STRUCT_FIELDS = 10_000

/** The whole days on either side of 1970 that 64 bits hold. */
const [NANOSECOND_DAYS, MICROSECOND_DAYS] = [106_751, 106_751_991]

function kindOf(value: unknown): Kind | undefined {
  if (typeof value === 'number') return 'double'
  if (typeof value === 'string') return 'string'
  if (typeof value === 'bigint') return 'int64'
  if (typeof value === 'boolean') return 'boolean'
  if (value instanceof Date) return 'instant'
  if (value instanceof Timestamp) return value.utc ? 'instant' : 'local'
  if (value instanceof Uint8Array || value instanceof ArrayBuffer) return 'binary'
  if (Array.isArray(value) || isTypedArray(value)) return 'list'
  if (value instanceof Map) return 'map'
  return isRecord(value) ? 'struct' : undefined
}

/** What the values of one field have been so far. */
class Evidence {
  readonly #path: string[]
  #kind: Kind = 'null'
  #first: { value: unknown; row: number } | undefined
  readonly #children = new Map<string, Evidence>()
  /** Of the `Timestamp`s: the most digits of a second that one needs, and the day farthest from 1970. */
  #digits = 0
  #farthestDay = 0

  constructor(path: string[]) {
    this.#path = path
  }

  #error(reason: string, row?: number): ParquetError {
    const column = this.#path.length > 0 ? this.#path.join('.') : undefined
    return new ParquetError('usage', `cannot infer a type: ${reason}`, { column, row })
  }

  #child(name: string, row?: number): Evidence {
    let child = this.#children.get(name)
    if (child) return child
    if (this.#path.length >= DEFAULT_LIMITS.nestingDepth) throw this.#error('the value is circular, or too deep', row)
    if (this.#path.length > 0 && this.#children.size >= MOST_STRUCT_FIELDS) {
      throw this.#error(`the objects have over ${MOST_STRUCT_FIELDS} different keys; use a Map, or give a schema`, row)
    }
    child = new Evidence([...this.#path, name])
    this.#children.set(name, child)
    return child
  }

  #settle(kind: Kind | undefined, value: unknown, row: number): void {
    if (kind === this.#kind) return
    if (!kind) throw this.#error(`Parquet has none for ${show(value)}`, row)
    if (this.#first) {
      const first = `${show(this.#first.value)} in row ${this.#first.row}`
      throw this.#error(`${show(value)} is of another kind than ${first}; make them alike, or give a schema`, row)
    }
    this.#kind = kind
    this.#first = { value, row }
  }

  add(value: unknown, row: number): void {
    if (value == null) return
    const kind = kindOf(value)
    this.#settle(kind, value, row)
    if (kind === 'struct') {
      for (const key in value) this.#child(key, row).add((value as Record<string, unknown>)[key], row)
    } else if (kind === 'list') {
      const element = this.#child('element', row)
      if (Array.isArray(value)) for (const item of value) element.add(item, row)
      else element.#settle(ELEMENT_KINDS[(value as Int8Array)[Symbol.toStringTag]], value, row)
    } else if (kind === 'map') {
      for (const [key, item] of value as Map<unknown, unknown>) {
        this.#child('key', row).add(key, row)
        this.#child('value', row).add(item, row)
      }
    } else if (value instanceof Timestamp) {
      const { nanosecondOfDay, epochDay } = value
      this.#digits = Math.max(this.#digits, nanosecondOfDay % 1e3 ? 9 : nanosecondOfDay % 1e6 ? 6 : 3)
      this.#farthestDay = Math.max(this.#farthestDay, epochDay < 0 ? -epochDay : epochDay + 1)
    }
  }

  /** Milliseconds for `Date`s. For `Timestamp`s, microseconds, which every engine reads, unless they do not fit. */
  #timestampType(): DataType {
    const utc = this.#kind === 'instant'
    const [digits, day] = [this.#digits, this.#farthestDay]
    if (digits === 0 || (digits === 3 && day > MICROSECOND_DAYS)) return { kind: 'timestamp', unit: 'ms', utc }
    if (digits <= 6 && day <= MICROSECOND_DAYS) return { kind: 'timestamp', unit: 'us', utc }
    return day <= NANOSECOND_DAYS ? { kind: 'timestamp', unit: 'ns', utc } : { kind: 'int96' }
  }

  #field(name: string): Field {
    return { name, type: this.#child(name).#type(), nullable: true }
  }

  fields(): Field[] {
    if (this.#children.size === 0) throw this.#error('the objects have no keys; give a schema')
    return Array.from(this.#children.keys(), name => this.#field(name))
  }

  #type(): DataType {
    const kind = this.#kind
    if (kind === 'instant' || kind === 'local') return this.#timestampType()
    if (kind === 'struct') return { kind, fields: this.fields() }
    if (kind === 'list') return { kind, element: this.#field('element') }
    if (kind !== 'map') return { kind }
    // A key is never null, so maps that are all empty cannot have keys of the null type.
    const { type } = this.#field('key')
    const key: Field = { name: 'key', type: type.kind === 'null' ? { kind: 'string' } : type, nullable: false }
    return { kind, key, value: this.#field('value') }
  }
}

/** The schema that holds every one of `rows`. A field with nothing but nulls has the null type. */
export function inferSchema(rows: readonly unknown[]): Schema {
  if (rows.length === 0) throw usage('cannot infer a schema without rows; give a schema')
  const evidence = new Evidence([])
  for (let row = 0; row < rows.length; row++) {
    if (kindOf(rows[row]) !== 'struct') {
      throw new ParquetError('usage', `cannot write ${show(rows[row])} as a row: expected an object`, { row })
    }
    evidence.add(rows[row], row)
  }
  return new Schema(evidence.fields())
}
