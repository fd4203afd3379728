// A column of CSV cells: what its text could mean, and its vector.
import { vectorFromValues } from '../column/build/index.ts'
import type { Vector } from '../column/vector.ts'
import { ParquetError, show } from '../error.ts'
import { type DataType, type Field, isFloat, isLeaf, isText, typeName } from '../schema/types.ts'
import { jsonConversions, parseJson, wholeNumberOf } from './json-values.ts'
import type { CsvOptions } from './options.ts'
import { booleanOf, FRACTION, MAYBE_THOUSANDS, notFiniteOf, spellingOf, TEXT } from './spelling.ts'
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

const NUMBER = /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i

function floatOf(text: string): number | undefined {
  const value = NUMBER.test(text) ? Number(text) : Number.NaN
  return Number.isFinite(value) ? value : notFiniteOf(text)
}

function jsonOf(text: string): unknown {
  try {
    return parseJson(text)
  } catch {
    return undefined
  }
}

function parserOf(type: DataType): Parse | undefined {
  if (type.kind === 'boolean') return text => booleanOf(text) ?? (text === '1' || (text === '0' ? false : undefined))
  if (/^u?int(8|16|32|64)$/.test(type.kind)) return wholeNumberOf
  if (isFloat(type)) return floatOf
  return !isLeaf(type) || type.kind === 'interval' ? jsonOf : undefined
}

/** Reads cells under one file's conventions. */
export class CellReader {
  /** The markers that the caller gave, which hold in text too. */
  readonly #nulls: ReadonlySet<string> | undefined
  readonly #hasDecimalComma: boolean
  /** Semicolons come from places that write a thousand as `1.000`. */
  readonly #doubtsPoints: boolean

  constructor({ nulls, decimal }: CsvOptions, delimiter: string) {
    this.#nulls = nulls && new Set(nulls)
    this.#hasDecimalComma = decimal === ','
    this.#doubtsPoints = delimiter === ';' && decimal === undefined
  }

  /** A cell of a column that is not text: without padding, with a decimal point, and null if it marks a null. */
  #clean(cell: Cell): Cell {
    if (cell === null) return null
    const text = cell.trim()
    if (text === '' || (this.#nulls ?? DEFAULT_NULLS).has(text)) return null
    if (!this.#hasDecimalComma || !/^[+-]?\d*[.,]\d*(e[+-]?\d+)?$/i.test(text)) return text
    // A point becomes a comma, so that it is no number.
    return text.replace(/[.,]/, mark => (mark === ',' ? '.' : ','))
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
