// Tells, among the first records of a CSV file, a title from the header, and the header from values.
import { DEFAULT_NULLS } from './cells.ts'
import { spellingOf, TEXT } from './spelling.ts'
import type { Cell } from './split.ts'

/** One of the first records of a file. */
export interface HeadRecord {
  cells: Cell[]
  start: number
  fault: string | undefined
  followsBlank: boolean
}

const MOST_TITLE_RECORDS = 20

const filled = (cells: Cell[]): number => cells.filter(cell => cell?.trim()).length

const isAbsent = (cell: Cell | undefined): boolean => !cell?.trim() || DEFAULT_NULLS.has(cell.trim())

/** Whether a cell holds a value rather than a word: a boolean, or a number or date in any notation. */
export const isValue = (cell: Cell | undefined): boolean =>
  !!cell && (spellingOf(cell.trim()) !== TEXT || /^[-+ ]*\d[\d.,:/ -]*$/.test(cell))

/** The cells of the first record that stand over columns of nothing but values. */
export function overValues([first, ...rest]: HeadRecord[]): Cell[] {
  return first.cells.filter((cell, i) => {
    const below = rest.map(({ cells }) => cells[i]).filter(cell => !isAbsent(cell))
    return !isAbsent(cell) && below.length > 0 && below.every(isValue)
  })
}

/** Whether the first record is like those below it. A table with a column for each year is not taken to be so. */
export function lacksHeader(records: HeadRecord[]): boolean {
  const cells = overValues(records)
  const areYears = cells.length > 1 && cells.every(cell => /^(19|20)\d\d$/.test(cell as string))
  return cells.length > 0 && cells.every(isValue) && !areYears
}

function commonestWidth(records: HeadRecord[]): number {
  const counts = new Map<number, number>()
  for (const { cells } of records) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1)
  return [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0]?.[0] ?? 0
}

/** Whether the first record only labels groups of columns, which the second names. */
function labelsGroups([first, ...table]: HeadRecord[]): boolean {
  if (table.length < 2 || table[0].cells.length !== first.cells.length) return false
  const { cells } = table[0]
  // A table's index, in the first column, is often left unnamed.
  const hasGaps = first.cells.slice(1).some(isAbsent)
  return hasGaps && filled(cells) === cells.length && !cells.some(isValue) && overValues(table).length > 1
}

/**
 * How many records are a title. Dropping rows needs evidence: without it there is none, and a ragged row is reported.
 */
export function countTitle(records: HeadRecord[], delimiter: string): number {
  const width = commonestWidth(records)
  // A spreadsheet pads a title to the table's width.
  const isTitle = ({ cells }: HeadRecord): boolean =>
    cells.length !== width || filled(cells) === 0 || (width > 1 && filled(cells) === 1 && !!cells[0])
  const count = records.findIndex(record => !isTitle(record))
  if (count === 0) return labelsGroups(records) ? 1 : 0
  if (count < 0 || count > MOST_TITLE_RECORDS || width === 1) return 0
  const [title, table] = [records.slice(0, count), records.slice(count)]
  if (title.some(({ fault }) => fault) || lacksHeader(table) || table[0].cells.every(isValue)) return 0
  const headsValues = overValues(table).length > 0
  const isSetOff = table[0].followsBlank || filled(title[count - 1].cells) === 0
  // Under a phrase, `a;b;c` may as well be the one column of a file with commas.
  const isPhrase = width > 2 && !/[;|]/.test(delimiter) && /\S \S/.test(title[0].cells[0] ?? '')
  const isProse = title.every(({ cells }) => filled(cells) <= 1) && (isSetOff || isPhrase)
  const isNarrow = title.every(({ cells }) => filled(cells) < width)
  return isProse || (headsValues && (isNarrow || isSetOff)) ? count : 0
}
