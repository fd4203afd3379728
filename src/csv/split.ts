// CSV text to records. Papa Parse does the splitting: it is as fast as uDSV, which merges ragged rows and drops an
// unclosed field without a word, and several times faster than csv-parse. It generates no code.
import Papa from 'papaparse'
import { countOf } from './input.ts'

/** How a file marks its fields and records. */
export interface Dialect {
  delimiter: string
  /** A line feed also stands for CRLF, so a file may mix the two. */
  newline: '\n' | '\r'
  quote: string | false
  escape: string | undefined
  comment: string | undefined
}

/** A field's text. An empty field is null, unless it is in quotes. */
export type Cell = string | null

/** Takes a record, the offset where it starts, and what is wrong with its quotes. Returns false to stop. */
export type Visit = (cells: Cell[], start: number, fault: string | undefined) => boolean

const FAULTS: Record<string, string> = {
  MissingQuotes:
    'opens a quote that is never closed; if quotes are ordinary text in this file, set the quote option to false',
  InvalidQuotes:
    'has text after a closing quote; a quote in a quoted field must be doubled, or else set the escape or quote option',
}

/** The parser always has a quote. No decoder gives a lone surrogate followed by another. */
const NO_QUOTE = '\ud800\ud800'

const RETURN = 0x0d

/**
 * Tells empty fields from quoted empty ones, and takes a CRLF's return off the last field unless it is inside quotes.
 * The parser does not say which fields had quotes, so this steps through the record's text by their lengths.
 */
function settleQuoted(cells: Cell[], text: string, start: number, { delimiter, quote }: Dialect): void {
  for (let i = 0, at = start; i < cells.length; i++) {
    const cell = cells[i] as string
    if (text[at] === quote) {
      const quotes = countOf(text[at], cell)
      at = text.indexOf(delimiter, at + cell.length + quotes + 2) + delimiter.length
    } else {
      at += cell.length + delimiter.length
      cells[i] = (i === cells.length - 1 ? withoutReturn(cell) : cell) || null
    }
  }
}

const withoutReturn = (cell: string): string => (cell.charCodeAt(cell.length - 1) === RETURN ? cell.slice(0, -1) : cell)

function settlePlain(cells: Cell[]): void {
  const last = cells.length - 1
  cells[last] = withoutReturn(cells[last] as string)
  for (let i = 0; i <= last; i++) if (cells[i] === '') cells[i] = null
}

/** Visits the records of `text` that a line break ends, and returns where the rest starts. At the end, there is no rest. */
export function splitRecords(whole: string, isEnd: boolean, dialect: Dialect, visit: Visit): number {
  const { delimiter, newline, quote, comment } = dialect
  const text = isEnd && !whole.endsWith(newline) ? whole + newline : whole
  let start = 0
  let nextQuote = -1
  const skipComments = (): void => {
    while (comment !== undefined && text.startsWith(comment, start) && text.includes(newline, start))
      start = text.indexOf(newline, start) + 1
  }
  const step = ({ data, errors, meta }: Papa.ParseStepResult<unknown>): void => {
    const [cells] = data as Cell[][]
    skipComments()
    if (nextQuote < start) nextQuote = quote === false ? text.length : text.indexOf(quote, start) >>> 0
    if (nextQuote < meta.cursor) settleQuoted(cells, text, start, dialect)
    else settlePlain(cells)
    const goesOn = start === text.length || visit(cells, start, errors.length > 0 ? FAULTS[errors[0].code] : undefined)
    start = meta.cursor
    if (!goesOn) parser.abort()
  }
  const parser = new Papa.Parser({
    delimiter,
    newline,
    quoteChar: quote || NO_QUOTE,
    escapeChar: dialect.escape,
    comments: comment,
    fastMode: false,
    step,
  })
  parser.parse(text, 0, !isEnd)
  skipComments()
  return start
}

/** Whether a record is a line with nothing on it but white space, or the mark with which DOS tools end a file. */
export const isBlank = (cells: Cell[]): boolean =>
  cells.length === 1 && cells[0] !== '' && (!cells[0]?.trim() || cells[0] === '\x1a')
