// How many threads a job gets.
import { availableParallelism } from 'node:os'
import type { Table } from './inputs.ts'

/** How many values a job must have for threads to save more time than they take to start. */
const MANY_VALUES = { read: 1e8, write: 1e7 }

/** Each thread holds a row group or more, and past this the one that feeds them is the limit. */
const MOST_THREADS = 16

/** All cores, for a job of so many values that they pay. */
export const threadsFor = (job: keyof typeof MANY_VALUES, valueCount: number): number =>
  valueCount < MANY_VALUES[job] ? 1 : Math.min(availableParallelism(), MOST_THREADS)

/** Roughly how many values a scan of `table` decodes. */
export const valueCountOf = ({ rowCount = 0, schema }: Table, columns: readonly string[] | undefined): number =>
  rowCount * (columns ?? schema.fields).length
