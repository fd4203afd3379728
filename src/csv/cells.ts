// A column of CSV cells: what its text could mean, and its vector.
import { vectorFromValues } from '../column/build/index.ts'
import type { Vector } from '../column/vector.ts'
import { ParquetError, show } from '../error.ts'
import { type DataType, type Field, isFloat, isInteger, isLeaf, isText, typeName } from '../schema/types.ts'
import { jsonConversions, parseJson } from './json-values.ts'
import { doubleOf, wholeNumberOf } from './numbers.ts'
import type { CsvOptions } from './options.ts'
import { booleanOf, FRACTION, MAYBE_THOUSANDS, spellingOf, TEXT } from './spelling.ts'
import type { Cell } from './split.ts'

/** What people and programs write for a missing number, date or boolean. In a column of text, these are text. */
export const DEFAULT_NULLS: ReadonlySet<string> = /* @__PURE__ */ new Set([
  'NA',
  'N/A',
  'n/a',
  '#N/A',
  'NULL',
  'Null',
  'null',
  'None',
  '\\N',
])

/** Turns a field's text into a value that the writer takes, or gives undefined. */
type Parse = (text: string) => unknown

function jsonOf(text: string): unknown {
  try {
    return parseJson(text)
  } catch {
    return undefined
  }
}

function parserOf(type: DataType): Parse | undefined {
  if (type.kind === 'boolean') return text => booleanOf(text) ?? (text === '1' || (text === '0' ? false : undefined))
  if (isInteger(type)) return wholeNumberOf
  if (isFloat(type)) return doubleOf
  return !isLeaf(type) || type.kind === 'interval' ? jsonOf : undefined
}

const [SPACE, MINUS, SLASH, NINE, DELETE] = [0x20, 0x2d, 0x2f, 0x39, 0x7f]

/** Whether a cell begins like a number, has no padding, and is no date with slashes. Most cells are so. */
function isTidy(cell: string): boolean {
  const first = cell.charCodeAt(0)
  const last = cell.charCodeAt(cell.length - 1)
  return (
    first >= MINUS &&
    first <= NINE &&
    last > SPACE &&
    last < DELETE &&
    (cell.length < 8 || cell.charCodeAt(4) !== SLASH)
  )
}

/** `2026/8/1`, as spreadsheets in East Asia save it. With the year first, the month is always next. */
const SLASHED_DATE = /^(\d{4})\/(\d\d?)\/(\d\d?)(?:$| (\d\d?)(?=:))/

function isoDate(_: string, year: string, month: string, day: string, hour: string | undefined): string {
  return `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}${hour ? ` ${hour.padStart(2, '0')}` : ''}`
}

/** Reads cells under one file's conventions. */
export class CellReader {
  /** The markers that the caller gave, which hold in text too. */
  readonly #nulls: ReadonlySet<string> | undefined
  readonly #hasDecimalComma: boolean
  /** Semicolons come from places that write a thousand as `1.000`. */
  readonly #doubtsPoints: boolean
  /** Whether a tidy cell stands for itself. */
  readonly #isPlain: boolean

  constructor({ nulls, decimal }: CsvOptions, delimiter: string) {
    this.#nulls = nulls && new Set(nulls)
    this.#hasDecimalComma = decimal === ','
    this.#isPlain = decimal !== ',' && !nulls?.some(isTidy)
    this.#doubtsPoints = delimiter === ';' && decimal === undefined
  }

  /** A cell of a column that is not text: without padding, in standard notation, and null if it marks a null. */
  #clean(cell: Cell): Cell {
    if (cell === null || (this.#isPlain && isTidy(cell))) return cell
    const text = cell.trim()
    if (text === '' || (this.#nulls ?? DEFAULT_NULLS).has(text)) return null
    if (text[4] === '/') return text.replace(SLASHED_DATE, isoDate)
    const signed = text[0] === '\u2212' ? `-${text.slice(1)}` : text
    if (!this.#hasDecimalComma || !/^[+-]?\d*[.,]\d*(e[+-]?\d+)?$/i.test(signed)) return signed
    // A point becomes a comma, so that it is no number.
    return signed.replace(/[.,]/, mark => (mark === ',' ? '.' : ','))
  }

  /** The spelling of a cell; 0 for a null. */
  spelling(cell: Cell): number {
    const text = this.#clean(cell)
    if (text === null) return 0
    const spelling = spellingOf(text)
    return spelling === FRACTION && this.#doubtsPoints && /^-?[1-9]\d{0,2}\.\d{3}$/.test(text)
      ? MAYBE_THOUSANDS
      : spelling
  }

  /** `seen`, with the spellings of `cells` as far as they matter. */
  spellings(cells: readonly Cell[], seen: number): number {
    let all = seen
    for (let i = 0; i < cells.length && !(all & TEXT); i++) all |= this.spelling(cells[i])
    return all
  }

  /** The vector of `cells`, which it may change. An error has the row of the cell. */
  vector(field: Field, cells: Cell[]): Vector {
    const { type, nullable } = field
    const values: unknown[] = cells
    if ((isText(type) && type.kind !== 'json') || type.kind === 'binary') {
      if (this.#nulls) for (let i = 0; i < cells.length; i++) if (this.#nulls.has(cells[i] as string)) cells[i] = null
      // Where nothing may be missing, an empty field can only be empty text.
      if (!nullable && !this.#nulls) for (let i = 0; i < cells.length; i++) cells[i] ??= ''
      return vectorFromValues(field, values)
    }
    const parse = parserOf(type)
    for (let row = 0; row < cells.length; row++) {
      const text = this.#clean(cells[row])
      const value = text !== null && parse ? parse(text) : text
      if (value === undefined) {
        throw new ParquetError('usage', `cannot read ${show(cells[row])} as ${typeName(type)}`, {
          column: field.name,
          row,
        })
      }
      values[row] = value
    }
    return vectorFromValues(field, values, 0, parse === jsonOf ? jsonConversions : undefined)
  }
}
