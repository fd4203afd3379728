// The two delta encodings of byte arrays, once their lengths are decoded.
import { copyOverrunning, MALFORMED } from '../memory'

/** The sum of `count` unsigned 32-bit lengths. As a float it cannot overflow. */
export function sumLengths(lengths: usize, count: u32): f64 {
  const end = lengths + (count << 2)
  let sum: u64 = 0
  if (ASC_FEATURE_SIMD) {
    let sums = i64x2.splat(0)
    for (; lengths + 16 <= end; lengths += 16) {
      const four = v128.load(lengths)
      sums = i64x2.add(sums, i64x2.add(i64x2.extend_low_i32x4_u(four), i64x2.extend_high_i32x4_u(four)))
    }
    sum = i64x2.extract_lane(sums, 0) + i64x2.extract_lane(sums, 1)
  }
  for (; lengths < end; lengths += 4) sum += load<u32>(lengths)
  return f64(sum)
}

/** Turns the `count` lengths that follow the offset at `offsets` into offsets, in place. */
export function lengthsToOffsets(offsets: usize, count: u32): void {
  let total = load<u32>(offsets)
  for (const end = offsets + (count << 2); offsets < end; offsets += 4) {
    total += load<u32>(offsets, 4)
    store<u32>(offsets, total, 4)
  }
}

/**
 * Rebuilds `count` values, each a prefix of the one before and a suffix from `suffixes`. `offsets` holds the offset in
 * `data` to append at, then the suffix lengths, which become the values' ends. `previous` is the value before the
 * first.
 * The caller has checked the sums of the lengths against `suffixes` and `data`.
 */
export function joinPrefixes(
  prefixLengths: usize,
  suffixes: usize,
  previous: usize,
  previousLength: u32,
  offsets: usize,
  data: usize,
  count: u32,
): i32 {
  let output = data + load<u32>(offsets)
  if (ASC_FEATURE_SIMD) {
    // Reading back what was just stored stalls, so the first 32 bytes of the value before stay in two vectors.
    const lanes = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
    let first = v128.load(previous)
    let second = v128.load(previous, 16)
    for (; count > 0; count--, prefixLengths += 4, offsets += 4) {
      const prefixLength = load<u32>(prefixLengths)
      const suffixLength = load<u32>(offsets, 4)
      if (prefixLength > previousLength) return MALFORMED
      const shared = min<u32>(prefixLength, 32)
      const distance = i8x16.sub(lanes, i8x16.splat(i8(shared)))
      first = v128.bitselect(first, v128.load(suffixes - shared), i8x16.lt_s(distance, i8x16.splat(0)))
      second = v128.bitselect(second, v128.load(suffixes - shared, 16), i8x16.lt_s(distance, i8x16.splat(-16)))
      previousLength = prefixLength + suffixLength
      v128.store(output, first)
      v128.store(output, second, 16)
      if (prefixLength > 32) copyOverrunning(output + 32, previous + 32, prefixLength - 32)
      if (previousLength > 32) copyOverrunning(output + prefixLength, suffixes, suffixLength)
      suffixes += suffixLength
      previous = output
      output += previousLength
      store<u32>(offsets, output - data, 4)
    }
  }
  for (let i: u32 = 0; i < count << 2; i += 4) {
    const prefixLength = load<u32>(prefixLengths + i)
    const suffixLength = load<u32>(offsets + i, 4)
    if (prefixLength > previousLength) return MALFORMED
    // The overrun may read what this copy has just written, but only beyond the prefix.
    copyOverrunning(output, previous, prefixLength)
    copyOverrunning(output + prefixLength, suffixes, suffixLength)
    suffixes += suffixLength
    previous = output
    previousLength = prefixLength + suffixLength
    output += previousLength
    store<u32>(offsets + i, output - data, 4)
  }
  return 0
}

/** Whether each of the `count` values that `offsets` bounds has `length` bytes. */
export function haveLength(offsets: usize, count: u32, length: u32): bool {
  for (const end = offsets + (count << 2); offsets < end; offsets += 4) {
    if (load<u32>(offsets, 4) - load<u32>(offsets) !== length) return false
  }
  return true
}
