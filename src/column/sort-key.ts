// The order of rows by their values, as engines sort them. It is `order.ts`'s, except that floats compare as numbers.
import { compareBytes, viewOf } from '../bytes.ts'
import type { LeafType } from '../schema/types.ts'
import { readSigned } from './decimal.ts'
import { fromFloat16 } from './float16.ts'
import { readInt96 } from './int96.ts'
import { isOrdered } from './order.ts'
import { type BinaryVector, bitAt, type LeafVector, type PrimitiveVector, widthOf } from './vector.ts'

/** Whether rows can be sorted by a column of `type`. Rows that happen to have only nulls there give it the null type. */
export const isSortable = (type: LeafType): boolean => isOrdered(type) || type.kind === 'null'

/** A value's place in its column's order. Bytes are a view of the vector. */
export type SortKey = number | bigint | Uint8Array

/** Negative, zero or positive as `a` sorts before, with or after `b`. The zeros are equal, and NaN is the greatest. */
export function compareSortKeys(a: SortKey, b: SortKey): number {
  if (typeof a === 'object') return compareBytes(a, b as Uint8Array)
  if (a < (b as number)) return -1
  return a > (b as number) ? 1 : Number(Number.isNaN(a)) - Number(Number.isNaN(b))
}

function byteArrayKeys({ data, offsets }: BinaryVector): (slot: number) => SortKey {
  return slot => data.subarray(offsets[slot], offsets[slot + 1])
}

function primitiveKeys({ type, values }: PrimitiveVector): (slot: number) => SortKey {
  if (type.kind === 'float16') return slot => fromFloat16(values[slot] as number)
  if (!(values instanceof Uint8Array)) return slot => values[slot]
  const width = widthOf(type)
  const view = viewOf(values)
  if (type.kind === 'int96') return slot => readInt96(view, slot * width)
  const bytesAt = (slot: number): Uint8Array => values.subarray(slot * width, (slot + 1) * width)
  return type.kind === 'decimal' ? slot => readSigned(bytesAt(slot), true) : bytesAt
}

/** The key of any slot of `vector` that is not null. */
export function sortKeysOf(vector: LeafVector): (slot: number) => SortKey {
  switch (vector.kind) {
    case 'boolean':
      return slot => Number(bitAt(vector.values, slot))
    case 'primitive':
      return primitiveKeys(vector)
    case 'binary':
      return byteArrayKeys(vector)
    case 'dictionary': {
      const entryAt = byteArrayKeys(vector.dictionary)
      return slot => entryAt(vector.indices[slot])
    }
  }
}

/** Where the values of a key go. Nulls go where they are told in either direction. */
export interface Direction {
  descending: boolean
  nullsFirst: boolean
}

/** `compareSortKeys` in a direction, for values that may be null. */
export function compareNullable(a: SortKey | null, b: SortKey | null, { descending, nullsFirst }: Direction): number {
  if (a === null || b === null) return (Number(a === null) - Number(b === null)) * (nullsFirst ? -1 : 1)
  return descending ? compareSortKeys(b, a) : compareSortKeys(a, b)
}
