// Putting batches in the order that a caller's options name.
import type { Batch } from '../column/vector.ts'
import type { Field } from '../schema/types.ts'
import { type Key, leafAt } from './keys.ts'
import { type Resources, sortBatches } from './sorter.ts'
import { axesOf, zOrderBatches } from './z-order.ts'

/** A column that rows are sorted by. Nulls come last unless told, and NaN is the greatest number. */
export interface SortOrder {
  column: string
  descending?: boolean
  nullsFirst?: boolean
}

/** The order to put rows in before they are written. Columns in structs are named by dotted path. */
export interface OrderOptions extends Resources {
  /** Sorts by these columns, and records that in the file. Rows that tie keep their order. */
  sortBy?: readonly (string | SortOrder)[]
  /** Clusters rows by all of these columns at once, so that a filter on any one of them skips most row groups. */
  zOrderBy?: readonly string[]
}

/** Reorders valid batches. Each is copied before the next is asked for. */
export type Reorder = (batches: AsyncIterable<Batch>) => AsyncIterable<Batch>

/** The keys that `sortBy` names in batches of `fields`. */
export function keysOf(fields: readonly Field[], sortBy: readonly (string | SortOrder)[]): Key[] {
  return sortBy.map(order => {
    const { column, descending, nullsFirst }: SortOrder = typeof order === 'string' ? { column: order } : order
    return { vectorOf: leafAt(fields, column), descending: descending ?? false, nullsFirst: nullsFirst ?? false }
  })
}

/** What gives the first `limit` rows of `fields` in the order of `sortBy`, or else all of them in that of `zOrderBy`. */
export function planOrder(fields: readonly Field[], options: OrderOptions, limit?: number): Reorder {
  const columns = (options.zOrderBy ?? []).map(path => axesOf(fields, path))
  const keys = keysOf(fields, options.sortBy ?? [])
  if (columns.length > 0) return batches => zOrderBatches(batches, columns, options)
  return batches => sortBatches(batches, keys, options, limit)
}
