// The least and the greatest of one or more values. Each kernel writes the two to `output`, as an array like its input.
import { addressOf, commonPrefix, leadingBytes, lengthOf, strideOf } from './values'

/** The lanes of the running least, then those of the running greatest. */
const LANES = memory.data(32, 16)

/** @inline */
function lesser<T>(kept: v128, next: v128): v128 {
  if (isFloat<T>()) return v128.pmin<T>(kept, next)
  return v128.min<T>(kept, next)
}

/** @inline */
function greater<T>(kept: v128, next: v128): v128 {
  if (isFloat<T>()) return v128.pmax<T>(kept, next)
  return v128.max<T>(kept, next)
}

/** A NaN fails every comparison, and so replaces neither bound. Returns the number of NaNs. */
function numberBounds<T>(values: usize, count: usize, least: T, greatest: T, output: usize): i32 {
  const end = values + count * sizeof<T>()
  let nans = 0
  if (ASC_FEATURE_SIMD) {
    // There is no vector minimum of 64-bit integers.
    if (isFloat<T>() || sizeof<T>() < 8) {
      let low = v128.splat<T>(least)
      let high = v128.splat<T>(greatest)
      let nanLanes = i32x4.splat(0)
      for (; values + 32 <= end; values += 32) {
        const first = v128.load(values)
        const second = v128.load(values, 16)
        low = lesser<T>(lesser<T>(low, first), second)
        high = greater<T>(greater<T>(high, first), second)
        if (isFloat<T>()) {
          nanLanes = i32x4.sub(i32x4.sub(nanLanes, v128.ne<T>(first, first)), v128.ne<T>(second, second))
        }
      }
      v128.store(LANES, nanLanes)
      if (isFloat<T>()) for (let at: usize = 0; at < 16; at += sizeof<T>()) nans += load<i32>(LANES + at)
      v128.store(LANES, low)
      v128.store(LANES, high, 16)
      for (let at: usize = 0; at < 16; at += sizeof<T>()) {
        least = min<T>(least, load<T>(LANES + at))
        greatest = max<T>(greatest, load<T>(LANES + at, 16))
      }
    }
  }
  for (; values < end; values += sizeof<T>()) {
    const value = load<T>(values)
    least = select<T>(value, least, value < least)
    greatest = select<T>(value, greatest, value > greatest)
    if (isFloat<T>()) nans += i32(!(value <= greatest))
  }
  store<T>(output, least)
  store<T>(output + sizeof<T>(), greatest)
  return nans
}

/** The bounds of booleans (`width` 1), or of integers of 4 or 8 bytes. */
export function integerBounds(values: usize, width: usize, count: usize, isSigned: bool, output: usize): void {
  if (width === 1) numberBounds<u8>(values, count, 1, 0, output)
  else if (width === 4 && isSigned) numberBounds<i32>(values, count, i32.MAX_VALUE, i32.MIN_VALUE, output)
  else if (width === 4) numberBounds<u32>(values, count, u32.MAX_VALUE, 0, output)
  else if (isSigned) numberBounds<i64>(values, count, i64.MAX_VALUE, i64.MIN_VALUE, output)
  else numberBounds<u64>(values, count, u64.MAX_VALUE, 0, output)
}

/** Turns a FLOAT16's bits into an integer of the same order, and back. @inline */
function flipNegative(bits: i32): i32 {
  return bits ^ ((bits >> 31) & 0x7fff)
}

function halfBounds(values: usize, count: usize, output: usize): i32 {
  const INFINITY = 0x7c00
  let least = INFINITY
  let greatest = ~INFINITY
  let nans = 0
  for (let i: usize = 0; i < count; i++) {
    const bits = i32(load<i16>(values + (i << 1)))
    if ((bits & 0x7fff) > INFINITY) {
      nans++
    } else {
      least = min(least, flipNegative(bits))
      greatest = max(greatest, flipNegative(bits))
    }
  }
  store<i16>(output, flipNegative(least))
  store<i16>(output, flipNegative(greatest), 2)
  return nans
}

/** Gives a float that is either zero the sign `signBit`. */
function signZero(value: usize, width: usize, signBit: u32): void {
  const magnitude = load<u64>(value) << (65 - (u64(width) << 3))
  if (magnitude === 0) store<u8>(value + width - 1, signBit << 7)
}

/**
 * The bounds of floats, NaNs apart. A least of zero is -0, and a greatest of zero is +0. Returns the number of NaNs.
 */
export function floatBounds(values: usize, width: usize, count: usize, output: usize): i32 {
  let nans = 0
  if (width === 2) nans = halfBounds(values, count, output)
  else if (width === 4) nans = numberBounds<f32>(values, count, f32.POSITIVE_INFINITY, f32.NEGATIVE_INFINITY, output)
  else nans = numberBounds<f64>(values, count, f64.POSITIVE_INFINITY, f64.NEGATIVE_INFINITY, output)
  signZero(output, width, 1)
  signZero(output + width, width, 0)
  return nans
}

function isWideLess(a: usize, b: usize, width: usize): bool {
  let at = width - 8
  if (load<i64>(a + at) !== load<i64>(b + at)) return load<i64>(a + at) < load<i64>(b + at)
  while (at > 0 && load<u64>(a + at) === load<u64>(b + at)) at -= 8
  return load<u64>(a + at) < load<u64>(b + at)
}

/** The bounds of little-endian signed integers whose `width` is a multiple of 8. */
export function wideIntegerBounds(values: usize, width: usize, count: usize, output: usize): void {
  let least = values
  let greatest = values
  for (let value = values + width; value < values + count * width; value += width) {
    if (isWideLess(value, least, width)) least = value
    else if (isWideLess(greatest, value, width)) greatest = value
  }
  memory.copy(output, least, width)
  memory.copy(output + width, greatest, width)
}

/** @inline */
function isBytesLess(a: usize, b: usize, width: usize): bool {
  const shared = min(lengthOf(a, width), lengthOf(b, width))
  const left = addressOf(a, width)
  const right = addressOf(b, width)
  const same = commonPrefix(left, right, shared)
  return same === shared ? lengthOf(a, width) < lengthOf(b, width) : load<u8>(left + same) < load<u8>(right + same)
}

/** A value's first eight bytes, as an integer of the same order. @inline */
function prefixOf(value: usize, width: usize): u64 {
  return bswap<u64>(leadingBytes(addressOf(value, width), lengthOf(value, width)))
}

/** The bounds of byte arrays, or of fixed-length bytes, in unsigned bytewise order. */
export function bytewiseBounds(values: usize, width: usize, count: usize, output: usize): void {
  const stride = strideOf(width)
  let least = values
  let greatest = values
  let leastPrefix = prefixOf(values, width)
  let greatestPrefix = leastPrefix
  for (let value = values + stride; value < values + count * stride; value += stride) {
    const prefix = prefixOf(value, width)
    // The greatest comes first, as ascending values then take one comparison.
    if (prefix >= greatestPrefix && isBytesLess(greatest, value, width)) {
      greatest = value
      greatestPrefix = prefix
    } else if (prefix <= leastPrefix && isBytesLess(value, least, width)) {
      least = value
      leastPrefix = prefix
    }
  }
  memory.copy(output, least, stride)
  memory.copy(output + stride, greatest, stride)
}
