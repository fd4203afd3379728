import { expect } from 'vitest'
import { open } from '../../src/index.ts'

/** Matches a `ParquetError`. */
export const failure = (code: string, message: RegExp) =>
  expect.objectContaining({ name: 'ParquetError', code, message: expect.stringMatching(message) })

export const readRows = async (source, options = {}, openOptions = {}) =>
  (await open(source, openOptions)).scan(options).toArray()

/** The values of the column `x`. */
export const readX = async (source, options = {}) => (await readRows(source, options)).map(row => row.x)

export async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = []
  for await (const item of items) all.push(item)
  return all
}

export const times = <Item>(length: number, make: (index: number) => Item) => Array.from({ length }, (_, i) => make(i))

export const fixture = (name: string) => new URL(`../../spec-fixtures/${name}.parquet`, import.meta.url)

/** The rows of the `series` fixtures. */
export const SERIES = times(300, id => ({
  id,
  square: BigInt(id * id * 1_000_003 - 7),
  quarter: id / 4,
  eighth: id / 8,
  third: id % 3 === 0,
  name: `name ${id}`,
  kind: id % 5 > 0 ? `kind ${id % 4}` : null,
}))

/** Annotations, for `leaf` and `group`. */
export const [UTF8, LIST, MAP] = ['UTF8', 'LIST', 'MAP'].map(convertedType => ({ convertedType }))
