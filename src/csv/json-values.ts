// JSON text to values that keep every digit, and those values to what the writer takes.

import { parse } from 'lossless-json'
import type { Conversions } from '../column/build/place.ts'
import { ParquetError, usage } from '../error.ts'
import { DEEPEST_NESTING } from '../limits.ts'
import { setProperty } from '../objects.ts'
import type { Conversion } from '../schema/extensions.ts'
import { geospatialOf, isFloat, isInteger } from '../schema/types.ts'
import { doubleOf, wholeNumberOf } from './numbers.ts'
import { BARE_EXPONENT, FRACTION, INTEGER, numberSpelling } from './spelling.ts'

/** A number whose text says more than a JS number would: its last digits, or that `1.0` is no integer. */
export class NumberText {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }

  /** So that the writer does not take it for a struct. */
  get [Symbol.toStringTag](): string {
    return 'NumberText'
  }
}

/** Numbers that a double might change. Some are inside strings, which only costs time. */
const LONG_NUMBERS = /(?:^|[:,[])\s*(-?\d(?:[\d.]{15,}(?:e[+-]?\d+)?|[\d.]*e[+-]?\d+))/gi

const WHOLE_FRACTION = /\.0+\s*[,}\]]/

const fitsDouble = (text: string): boolean => (numberSpelling(text) & (INTEGER | FRACTION | BARE_EXPONENT)) !== 0

function needsDigits(json: string): boolean {
  LONG_NUMBERS.lastIndex = 0
  for (let match = LONG_NUMBERS.exec(json); match; match = LONG_NUMBERS.exec(json)) {
    if (Number.isInteger(Number(match[1])) || !fitsDouble(match[1])) return true
  }
  return false
}

function parseNumber(text: string): number | NumberText {
  const value = Number(text)
  const isUnsafe = Number.isInteger(value) && !Number.isSafeInteger(value)
  return !isUnsafe && String(value) === text ? value : new NumberText(text)
}

/**
 * The value of JSON text. `JSON.parse` is several times faster than the exact parser, so it takes
 * whatever it would not change. With `keepsPoints`, that includes making `1` of `1.0`.
 */
export function parseJson(json: string, keepsPoints = false): unknown {
  if (!needsDigits(json) && !(keepsPoints && WHOLE_FRACTION.test(json))) return JSON.parse(json)
  return parse(json, null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue })
}

/** Well short of where the stack would overflow. */
const DEEPEST_JSON = 1000

function checkDepth(depth: number): void {
  if (depth === DEEPEST_JSON) throw new ParquetError('limit', `a value is nested more than ${DEEPEST_JSON} deep`)
}

/** The JSON of a parsed value. */
export function jsonTextOf(value: unknown, depth = 0): string {
  if (value instanceof NumberText) return value.text
  if (value === null || typeof value !== 'object') return Object.is(value, -0) ? '-0' : JSON.stringify(value)
  checkDepth(depth)
  if (Array.isArray(value)) return `[${value.map(item => jsonTextOf(item, depth + 1)).join(',')}]`
  const members = Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}:${jsonTextOf(item, depth + 1)}`)
  return `{${members.join(',')}}`
}

/** A number that does not convert goes on as its text, for the writer to refuse. */
const ofNumberText =
  (convert: (text: string) => unknown): Conversion =>
  value =>
    value instanceof NumberText ? (convert(value.text) ?? value.text) : value

/** Converts the numbers at any depth in a parsed value, which it changes. */
function withNumbers(value: unknown, convert: (text: string) => unknown, depth = 0): unknown {
  if (value instanceof NumberText) return convert(value.text)
  // What is nested deeper than this is refused by the field.
  if (typeof value !== 'object' || value === null || depth > DEEPEST_NESTING) return value
  const items = value as Record<string, unknown>
  for (const key of Object.keys(items)) {
    if (typeof items[key] === 'object') setProperty(items, key, withNumbers(items[key], convert, depth + 1))
  }
  return value
}

function variantNumber(text: string): number | bigint {
  if (fitsDouble(text)) return Number(text)
  if (/^-?\d+$/.test(text)) return BigInt(text)
  throw usage(`a Variant would round ${text.slice(0, 60)}; read the column as JSON`)
}

/** Turns parsed JSON into what each field takes. */
export const jsonConversions: Conversions = ({ type }) => {
  if (type.kind === 'variant') return value => withNumbers(value, variantNumber)
  if (geospatialOf(type)) return value => withNumbers(value, Number)
  if (type.kind === 'json') return value => (value === null ? null : jsonTextOf(value))
  if (type.kind === 'string') {
    return value => (typeof value === 'number' || value instanceof NumberText ? jsonTextOf(value) : value)
  }
  if (type.kind === 'decimal') return ofNumberText(text => text)
  if (isFloat(type)) return ofNumberText(doubleOf)
  return isInteger(type) ? ofNumberText(wholeNumberOf) : undefined
}
