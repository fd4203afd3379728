// What the formats of `cat` share.
import { type BatchSource, type Field, toValues, type ValueOptions, type Vector } from '../../index.ts'
import { located } from '../locate.ts'
import type { Output } from '../terminal/output.ts'

/** What to print, and where. */
export interface Printing {
  source: BatchSource
  fields: readonly Field[]
  values: ValueOptions
  out: Output
  /** The most columns that a table may take. */
  width: number
  /** The column that is a feature's geometry, if not the primary one. */
  geometry?: string
}

/** How much text is gathered for one write. */
export const CHUNK_LENGTH = 2 ** 16

/** The values of each batch, column by column. Rows as objects would put names that look like integers first. */
export async function* valuesOf({
  source,
  values,
}: Printing): AsyncGenerator<{ rowCount: number; columns: unknown[][] }> {
  for await (const { rowCount, columns, names } of source.batches()) {
    const convert = (vector: Vector, i: number): unknown[] => {
      try {
        return toValues(vector, values)
      } catch (error) {
        throw located(error, { column: names[i] })
      }
    }
    yield { rowCount, columns: columns.map(convert) }
  }
}

/** The text of all rows, in chunks. Each is `cellOf` each of its values, and then `end`. */
export async function* rowsText(
  printing: Printing,
  cellOf: (value: unknown, column: number) => string,
  end: string,
): AsyncGenerator<string> {
  for await (const { rowCount, columns } of valuesOf(printing)) {
    let text = ''
    for (let row = 0; row < rowCount; row++) {
      for (let i = 0; i < columns.length; i++) text += cellOf(columns[i][row], i)
      text += end
      if (text.length < CHUNK_LENGTH && row < rowCount - 1) continue
      yield text
      text = ''
    }
  }
}
