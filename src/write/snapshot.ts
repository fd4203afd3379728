// Rows wait to be converted many at a time, but an iterator may yield one object again and again, changed each time.
import { Timestamp } from '../column/timestamp.ts'
import { usage } from '../error.ts'
import { isRecord, isTypedArray } from '../objects.ts'

/** Deeper than any schema, so that only a cycle gets here. */
const DEEPEST = 300
/** What a value is taken to weigh, besides its text or bytes. */
const VALUE_WEIGHT = 8

/** The properties that the classes of `record` give through getters. */
function getterNames(record: object): string[] {
  const names: string[] = []
  for (let at = Object.getPrototypeOf(record); at && Object.getPrototypeOf(at); at = Object.getPrototypeOf(at)) {
    for (const [name, { get }] of Object.entries(Object.getOwnPropertyDescriptors(at))) if (get) names.push(name)
  }
  return names
}

/** Makes deep copies of rows, and adds up about how large they are. */
export class Snapshots {
  bytes = 0
  readonly #getters = new Map<object | null, string[]>()

  take(value: unknown, depth = 0): unknown {
    this.bytes += typeof value === 'string' ? VALUE_WEIGHT + value.length : VALUE_WEIGHT
    if (typeof value !== 'object' || value === null) return value
    if (depth > DEEPEST) throw usage('a row contains itself, or is nested too deeply')
    if (Object.getPrototypeOf(value) === Object.prototype) return this.#takeProperties({ ...value }, depth)
    if (Array.isArray(value)) return value.map(element => this.take(element, depth + 1))
    if (value instanceof Timestamp) return value
    if (value instanceof Date) return new Date(value.getTime())
    if (value instanceof Map) return new Map(this.take([...value], depth) as [unknown, unknown][])
    if (value instanceof Set) return new Set(this.take([...value], depth) as unknown[])
    if (isTypedArray(value) || value instanceof ArrayBuffer) return this.#takeBytes(value)
    return isRecord(value) ? this.#takeInstance(value, depth) : value
  }

  #takeProperties(copy: Record<string, unknown>, depth: number): object {
    for (const key in copy) {
      const value = copy[key]
      const taken = this.take(value, depth + 1)
      if (typeof value === 'object') copy[key] = taken
    }
    return copy
  }

  /** A `Buffer`'s own `slice` shares its memory, and a structured clone of a view copies all that is under it. */
  #takeBytes(value: ArrayBufferView | ArrayBuffer): unknown {
    this.bytes += value.byteLength
    return value instanceof ArrayBuffer ? value.slice(0) : Uint8Array.prototype.slice.call(value)
  }

  /** The copy keeps its class, with the values of the class's getters as properties that are not enumerated. */
  #takeInstance(record: Record<string, unknown>, depth: number): object {
    const prototype: object | null = Object.getPrototypeOf(record)
    const names = this.#getters.get(prototype) ?? getterNames(record)
    this.#getters.set(prototype, names)
    const copy = Object.setPrototypeOf(this.#takeProperties({ ...record }, depth), prototype)
    for (const name of names) {
      if (Object.hasOwn(copy, name)) continue
      try {
        Object.defineProperty(copy, name, { value: this.take(record[name], depth + 1) })
      } catch (error) {
        // The schema may not have this field, and then its getter's failure is of no account.
        const get = (): never => {
          throw error
        }
        Object.defineProperty(copy, name, { get })
      }
    }
    return copy
  }
}
