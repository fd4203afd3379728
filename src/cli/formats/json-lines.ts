import { toJson } from '../../index.ts'
import { escapeJson } from '../terminal/escape.ts'
import { type Printing, rowsText } from './cells.ts'

/** An object for each row, with its keys in the order of the columns and every digit of its numbers. */
export async function* jsonLinesText(printing: Printing): AsyncGenerator<string> {
  const keys = printing.fields.map(({ name }, i) => `${i > 0 ? ',' : '{'}${JSON.stringify(name)}:`)
  const end = keys.length > 0 ? '}\n' : '{}\n'
  for await (const text of rowsText(printing, (value, i) => keys[i] + toJson(value), end)) yield escapeJson(text)
}
