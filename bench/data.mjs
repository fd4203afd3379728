// The benchmark's files. They are made on first use, and kept in `data/` under a hash of all that they depend on.
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, statSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { inProcess } from './measure.mjs'
import { macros, TABLES } from './tables.mjs'

/** `--quick` divides the sizes by this. */
export const QUICK_DIVISOR = 20

const FOLDER = fileURLToPath(new URL('data/', import.meta.url))
const FLIGHTS = fileURLToPath(new URL('../data/flights-3m.parquet', import.meta.resolve('vega-datasets')))

/** A path in the data folder. */
export function dataPath(name) {
  mkdirSync(FOLDER, { recursive: true })
  return FOLDER + name
}

/** The `path` and `size` of a table's file. `rewrite` has the options with which parquetry is to write it. */
export async function fileOf({ seed, quick }, table, { rewrite, rows, extension = 'parquet' } = {}) {
  if (table === 'flights') return { path: FLIGHTS, size: statSync(FLIGHTS).size }
  rows ??= Math.ceil(TABLES[table].rows / (quick ? QUICK_DIVISOR : 1))
  const recipe = JSON.stringify([macros(seed), TABLES[table], rows, rewrite])
  const path = dataPath(`${table}-${createHash('sha256').update(recipe).digest('hex').slice(0, 8)}.${extension}`)
  if (!existsSync(path)) await inProcess('generate.mjs', { table, rows, seed, path, rewrite })
  return { path, size: statSync(path).size, rows }
}
