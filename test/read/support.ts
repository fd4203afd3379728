import { readRows, times } from '../support/common.ts'

/** The values of the column `x`. */
export const readX = async (source, options = {}) => (await readRows(source, options)).map(row => row.x)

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
