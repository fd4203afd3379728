// From objects to an array of values for each property.
import { quote, show } from '../../error.ts'
import { isRecord } from '../../objects.ts'
import { suggest } from '../../options.ts'
import { Timestamp } from '../timestamp.ts'
import type { Place } from './place.ts'

/** The error for a key, or a column, that the schema does not have. */
export const unknownName = (place: Place, name: string, names: readonly string[], slot?: number): Error =>
  place.error(`the schema has no field ${quote(name)}${suggest(name, names)}`, slot)

/** The error for a row or struct that is not an object. */
export const notARecord = (place: Place, slot: number, value: unknown): Error =>
  place.error(
    `cannot write ${show(value)} as a ${place.column === undefined ? 'row' : 'struct'}: expected an object`,
    slot,
  )

/** A class may give its fields through getters, which are not enumerated. */
function readGetters(
  record: Record<string, unknown>,
  names: readonly string[],
  columns: unknown[][],
  slot: number,
): void {
  names.forEach((name, i) => {
    if (columns[i][slot] === undefined && !(name in Object.prototype)) columns[i][slot] = record[name]
  })
}

/** For each of `names`, that property of each record; undefined where the record is null or lacks it. */
export function splitRecords(names: readonly string[], records: ArrayLike<unknown>, place: Place): unknown[][] {
  const columns = names.map(() => new Array<unknown>(records.length).fill(undefined))
  const positions = new Map(names.map((name, i) => [name, i]))
  // The keys of the last record, and their columns: most records have the same keys in the same order.
  const keys: string[] = []
  const targets: unknown[][] = []
  for (let slot = 0; slot < records.length; slot++) {
    const record = records[slot] as Record<string, unknown> | null
    if (record == null) continue
    const isPlain = Object.getPrototypeOf(record) === Object.prototype
    if (!isPlain && (!isRecord(record) || record instanceof Timestamp)) throw notARecord(place, slot, record)
    let count = 0
    for (const key in record) {
      const value = record[key]
      if (key !== keys[count]) {
        const position = positions.get(key)
        if (position === undefined && value === undefined) continue
        if (position === undefined) throw unknownName(place, key, names, slot)
        keys[count] = key
        targets[count] = columns[position]
      }
      targets[count++][slot] = value
    }
    if (!isPlain && count < names.length) readGetters(record, names, columns, slot)
  }
  return columns
}
