// One JS value to the integer or float that stores it. Each function gives undefined unless that is exact.
import type { DecimalType, LeafType, TemporalType } from '../../schema/types.ts'
import { MILLISECONDS_PER_DAY, parseDate, parseInstant, parseTime, UNIT_DIGITS } from '../calendar.ts'
import { parseDecimal } from '../decimal.ts'
import { Timestamp } from '../timestamp.ts'

/** An integer. It is a number only if it is safe, and common values are numbers since a bigint costs far more. */
export type Integer = number | bigint

/** The least and greatest integers that a type stores. */
export type IntegerRange = readonly [least: bigint, greatest: bigint]

const [ZERO, MINUS, POINT] = [0x30, 0x2d, 0x2e]

/** Every integer of this many digits is safe, and is told apart from its neighbours at any scale. */
const SAFE_DIGITS = 15

const signedRange = (bits: number): IntegerRange => [-(1n << BigInt(bits - 1)), (1n << BigInt(bits - 1)) - 1n]

/** The range of an integer, decimal, date, time or timestamp, whose vector has `width` bytes for each value. */
export function rangeOf(type: LeafType, width: number): IntegerRange {
  if (type.kind === 'time') return [0n, 86_400n * 10n ** BigInt(UNIT_DIGITS[type.unit])]
  if (type.kind === 'decimal') {
    // A file's schema may declare more digits than its bytes hold.
    const [least, greatest] = signedRange(8 * (type.length ?? width))
    const nines = 10n ** BigInt(type.precision) - 1n
    return nines <= greatest ? [-nines, nines] : [least, greatest]
  }
  const bits = Number(type.kind.split('int')[1] ?? 8 * width)
  return type.kind.startsWith('uint') ? [0n, (1n << BigInt(bits)) - 1n] : signedRange(bits)
}

/** A bigint or a safe integer. */
export function integerOf(value: unknown): Integer | undefined {
  return typeof value === 'bigint' || Number.isSafeInteger(value) ? (value as Integer) : undefined
}

/** A number, or a bigint that is exactly one. */
export function numberOf(value: unknown): number | undefined {
  if (typeof value === 'number') return value
  if (typeof value !== 'bigint') return undefined
  const number = Number(value)
  return Number.isFinite(number) && BigInt(number) === value ? number : undefined
}

/** The unscaled value of short text such as `-19.90`; undefined for all that the general parser must judge. */
function plainDecimal(text: string, scale: number): number | undefined {
  const first = text.charCodeAt(0) === MINUS ? 1 : 0
  let unscaled = 0
  let point = -1
  for (let i = first; i < text.length; i++) {
    const digit = text.charCodeAt(i) - ZERO
    if (digit >= 0 && digit <= 9) unscaled = unscaled * 10 + digit
    else if (digit === POINT - ZERO && point < 0 && i > first) point = i
    else return undefined
  }
  let missing = point < 0 ? scale : scale - (text.length - 1 - point)
  if (missing < 0 || text.length === first) return undefined
  for (; missing > 0; missing--) unscaled *= 10
  if (unscaled > Number.MAX_SAFE_INTEGER) return undefined
  return first ? 0 - unscaled : unscaled
}

/** Converts text, a bigint, or a number, which means its shortest text, to the unscaled value of a decimal. */
export function decimalConverter({ scale }: DecimalType): (value: unknown) => Integer | undefined {
  const factor = scale <= SAFE_DIGITS ? Number(`1e${scale}`) : Number.NaN
  return value => {
    if (typeof value === 'string') return plainDecimal(value, scale) ?? generalDecimal(value, scale)
    if (typeof value === 'number') {
      const unscaled = Math.round(value * factor)
      if (Math.abs(unscaled) < 10 ** SAFE_DIGITS && unscaled / factor === value) return unscaled
    } else if (typeof value !== 'bigint') return undefined
    return generalDecimal(String(value), scale)
  }
}

function generalDecimal(text: string, scale: number): bigint | undefined {
  const decimal = parseDecimal(text)
  if (!decimal) return undefined
  if (decimal.scale === scale) return decimal.unscaled
  if (decimal.scale < scale) return decimal.unscaled * 10n ** BigInt(scale - decimal.scale)
  const divisor = 10n ** BigInt(decimal.scale - scale)
  return decimal.unscaled % divisor === 0n ? decimal.unscaled / divisor : undefined
}

/** The two digits at `at`; so negative, if they are not digits, that any field made of them is too. */
function twoDigits(text: string, at: number): number {
  const tens = text.charCodeAt(at) - ZERO
  const ones = text.charCodeAt(at + 1) - ZERO
  return tens >= 0 && tens <= 9 && ones >= 0 && ones <= 9 ? tens * 10 + ones : -10_000
}

const DAYS_BEFORE_MONTH = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365]
const DAYS_FROM_YEAR_1_TO_1970 = 719_162

/** The day of text that begins `YYYY-MM-DD`, from year 1 on; undefined for all that the general parser must judge. */
function plainDate(text: string): number | undefined {
  const year = twoDigits(text, 0) * 100 + twoDigits(text, 2)
  const month = twoDigits(text, 5)
  const day = twoDigits(text, 8)
  if (year < 1 || month < 1 || month > 12 || day < 1) return undefined
  if (text.charCodeAt(4) !== MINUS || text.charCodeAt(7) !== MINUS) return undefined
  const leapDay = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 1 : 0
  if (day > DAYS_BEFORE_MONTH[month] - DAYS_BEFORE_MONTH[month - 1] + (month === 2 ? leapDay : 0)) return undefined
  const years = year - 1
  const daysBeforeYear = years * 365 + (years >> 2) - ((years / 100) | 0) + ((years / 400) | 0)
  return daysBeforeYear + DAYS_BEFORE_MONTH[month - 1] + (month > 2 ? leapDay : 0) + day - 1 - DAYS_FROM_YEAR_1_TO_1970
}

/** The `Timestamp` of one, of a valid `Date`, or of ISO text. */
export function timestampOf(value: unknown): Timestamp | undefined {
  if (value instanceof Timestamp) return value
  if (value instanceof Date) {
    const time = value.getTime()
    const day = Math.floor(time / MILLISECONDS_PER_DAY)
    return Number.isNaN(time) ? undefined : new Timestamp(day, (time - day * MILLISECONDS_PER_DAY) * 1e6, true)
  }
  const instant = typeof value === 'string' ? parseInstant(value) : undefined
  return instant && Timestamp.fromEpochNanoseconds(instant.epochNanoseconds)
}

/** The day since 1970 of a date's text, or of a timestamp at midnight UTC. */
export function epochDayOf(value: unknown): number | undefined {
  if (typeof value === 'string') {
    const day = (value.length === 10 ? plainDate(value) : undefined) ?? parseDate(value)
    if (day !== undefined) return day
  }
  const timestamp = timestampOf(value)
  return timestamp?.nanosecondOfDay === 0 ? timestamp.epochDay : undefined
}

/** Converts a time's text to its count of the type's unit. */
export function timeConverter({ unit }: TemporalType): (value: unknown) => number | undefined {
  const step = 10 ** (9 - UNIT_DIGITS[unit])
  return value => {
    const ticks = ((typeof value === 'string' ? parseTime(value) : undefined) ?? Number.NaN) / step
    return Number.isInteger(ticks) ? ticks : undefined
  }
}

/** Whether ISO text is off UTC, so that its instant and its clock reading differ. */
const hasOffset = (text: string): boolean => /:[\d.]+ ?[+-](?!00(:?00)?$)[\d:]+$/.test(text)

/** Converts a timestamp to its count of the type's unit. */
export function timestampConverter({ unit, utc }: TemporalType): (value: unknown) => Integer | undefined {
  const step = 10 ** (9 - UNIT_DIGITS[unit])
  const ticksPerDay = 86_400e9 / step
  const safeDays = Math.floor(Number.MAX_SAFE_INTEGER / ticksPerDay)
  const bigTicksPerDay = BigInt(ticksPerDay)
  return value => {
    if (unit === 'ms' && value instanceof Date) return integerOf(value.getTime())
    const timestamp = timestampOf(value)
    if (!timestamp || (!utc && typeof value === 'string' && hasOffset(value))) return undefined
    const ticks = timestamp.nanosecondOfDay / step
    if (!Number.isInteger(ticks)) return undefined
    const day = timestamp.epochDay
    return Math.abs(day) < safeDays ? day * ticksPerDay + ticks : BigInt(day) * bigTicksPerDay + BigInt(ticks)
  }
}
