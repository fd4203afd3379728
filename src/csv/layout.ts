// Finds, from the start of a CSV file, its delimiter and where its table begins.
import { corrupt, show, usage } from '../error.ts'
import { countOf } from './input.ts'
import type { CsvOptions } from './options.ts'
import { type Dialect, isBlank, Splitter } from './split.ts'
import type { HeadRecord } from './title.ts'
import { countTitle, isValue, lacksHeader, overValues } from './title.ts'

/** The shape of a file's table. */
export interface Layout {
  dialect: Dialect
  splitter: Splitter
  /** A distinct name for each field of a record. */
  names: string[]
  /** Whether the header leaves each name out. */
  isUnnamed: boolean[]
  /** The offset of the first row of values. */
  start: number
}

/** The first records under one dialect, from the table's first on. */
interface Candidate {
  dialect: Dialect
  records: HeadRecord[]
  /** Where the records end. */
  end: number
  /** How many records of a title were passed over. */
  titleCount: number
}

const DELIMITERS = [',', ';', '\t', '|']
const HEAD_RECORDS = 100
const FEWEST_HEAD_RECORDS = 5
/** Past this many characters, fewer records will do. */
const LONGEST_HEAD = 2 ** 22

function candidateOf(text: string, isEnd: boolean, dialect: Dialect, seeksTitle: boolean): Candidate {
  const records: HeadRecord[] = []
  let followsBlank = false
  const end = new Splitter(dialect).split(text, isEnd, (cells, start, fault) => {
    if (!isBlank(cells) || fault) records.push({ cells, start, fault, followsBlank })
    followsBlank = isBlank(cells)
    return records.length < HEAD_RECORDS
  })
  const titleCount = seeksTitle ? countTitle(records, dialect.delimiter) : 0
  return { dialect, records: records.slice(titleCount), end, titleCount }
}

/** The share of records that are as wide as the first; 0 if the delimiter does not split that. */
function agreement({ records }: Candidate): number {
  const width = records[0]?.cells.length ?? 0
  return width > 1 ? records.filter(({ cells, fault }) => cells.length === width && !fault).length / records.length : 0
}

/** How many columns have values under a name, which a wrong delimiter seldom brings about. */
const namedValues = ({ records }: Candidate): number => overValues(records).filter(cell => !isValue(cell)).length

function choose(candidates: Candidate[]): Candidate {
  const splitting = candidates.filter(candidate => agreement(candidate) > 0)
  if (splitting.length === 0) return candidates[0]
  const compare = (a: Candidate, b: Candidate): number =>
    agreement(b) - agreement(a) || a.titleCount - b.titleCount || namedValues(b) - namedValues(a)
  const [best, next] = splitting.sort(compare)
  if (!next || compare(best, next) !== 0 || agreement(best) < 1) return best
  // Text often has commas, but seldom a tab on every line.
  const tabbed = [best, next].find(({ dialect }) => dialect.delimiter === '\t')
  if (tabbed) return tabbed
  throw usage(
    `the fields may be separated by ${show(best.dialect.delimiter)} or by ${show(next.dialect.delimiter)}; set the delimiter option`,
  )
}

/** `table`, read without the spaces if one follows each delimiter of its first record. */
function withSpaces(table: Candidate, split: (delimiter: string) => Candidate): Candidate {
  const { dialect, records } = table
  const cells = records[0]?.cells ?? []
  if (cells.length < 2 || !cells.slice(1).every(cell => cell?.[0] === ' ')) return table
  // The parser sees a quote after a space only if the space is part of the delimiter.
  const hasQuotes = records.some(({ cells }) => cells.some(cell => cell?.startsWith(` ${dialect.quote}`)))
  return hasQuotes ? split(`${dialect.delimiter} `) : { ...table, dialect: { ...dialect, isSpaced: true } }
}

/** Names that are distinct and not empty: `column_3` for a third that is left out, and `id_2` for a second `id`. */
function distinctNames(given: readonly string[]): string[] {
  const taken = new Set(given)
  const counts = new Map<string, number>()
  return given.map((name, i) => {
    const base = name || `column_${i + 1}`
    let count = counts.get(base) ?? 1
    let distinct = base
    if (name ? counts.has(base) : taken.has(base)) while (taken.has(distinct)) distinct = `${base}_${++count}`
    if (name) counts.set(base, count)
    taken.add(distinct)
    return distinct
  })
}

/** The offset after `count` lines; -1 if there are fewer. */
function afterLines(text: string, newline: string, count: number): number {
  let at = 0
  for (let i = 0; i < count; i++) {
    at = text.indexOf(newline, at) + 1
    if (at === 0) return -1
  }
  return at
}

/** The line break of the first line that ends outside quotes. */
function newlineOf(text: string): Dialect['newline'] {
  return /\r(?![\r\n]|$)|\n/.exec(text.slice(0, 2 ** 20).replace(/"[^"]*"/g, '""'))?.[0] === '\r' ? '\r' : '\n'
}

function namesOf({ records: [first] }: Candidate, { header, schema }: CsvOptions): readonly string[] {
  if (Array.isArray(header)) return header
  if (schema && (header === false || !first)) return schema.fields.map(field => field.name)
  if (!first) throw corrupt('the input is empty, so it has no columns; give the schema option to accept that')
  return first.cells.map(cell => (header === false ? '' : (cell?.trim() ?? '')))
}

/** Refuses a table whose first record, on `line`, is malformed, or is not the header that it is taken for. */
function checkFirst(records: HeadRecord[], line: number, { header, schema }: CsvOptions): void {
  if (records[0].fault) throw corrupt(`line ${line} ${records[0].fault}`)
  if (header !== undefined || schema || !lacksHeader(records)) return
  const advice = 'set the header option to false, or to true if they are names'
  throw usage(`line ${line} looks like values, not the names of columns; ${advice}`)
}

/** The layout of a file that begins with `head`; undefined if it takes more text to tell. */
export function findLayout(head: string, isEnd: boolean, options: CsvOptions): Layout | undefined {
  const { header, skipLines, quote = '"', comment } = options
  if (head.slice(0, 100).includes('\0')) {
    throw corrupt('line 1 has NUL characters; if the file is text, set the encoding option, such as to "utf-16le"')
  }
  const newline = newlineOf(head)
  // Excel writes and obeys a first line that names the delimiter.
  const declared = /^sep=([^\r\n"])\r?(?:\n|\r)/i.exec(head)?.[1]
  const skipped = afterLines(head, newline, skipLines ?? (declared ? 1 : 0))
  if (skipped < 0 && !isEnd) return undefined
  const offset = skipped < 0 ? head.length : skipped
  const hasHeader = header === undefined || header === true
  const given = options.delimiter ?? declared
  const delimiters = given ? [given] : DELIMITERS.filter(delimiter => delimiter !== comment && delimiter !== quote)

  const split = (delimiter: string): Candidate =>
    candidateOf(
      head.slice(offset),
      isEnd,
      { delimiter, newline, quote, escape: options.escape, comment },
      hasHeader && skipLines === undefined,
    )
  const candidates = delimiters.map(split)
  const mayGrow = !isEnd && head.length < Math.min(LONGEST_HEAD, options.maxRowLength ?? LONGEST_HEAD)
  if (mayGrow && candidates.every(({ records }) => records.length < FEWEST_HEAD_RECORDS)) return undefined
  const table = given ? candidates[0] : withSpaces(choose(candidates), split)
  const { dialect, records } = table
  if (!isEnd && records.length === 0) return undefined
  if (records.length > 0) checkFirst(records, 1 + countOf(newline, head, offset + records[0].start), options)
  const names = namesOf(table, options)
  const start = offset + (records[hasHeader ? 1 : 0]?.start ?? table.end)
  return {
    dialect,
    splitter: new Splitter(dialect),
    names: distinctNames(names),
    isUnnamed: names.map(name => hasHeader && name === ''),
    start,
  }
}
