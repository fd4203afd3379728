// Scans of a caller's vectors. They only say whether all is well: finding the slot at fault is left to the caller.

/** Whether none of `count` unsigned bytes is above `greatest`. */
export function allBytesAtMost(values: usize, count: usize, greatest: u32): bool {
  let at: usize = 0
  if (ASC_FEATURE_SIMD) {
    let most = i8x16.splat(0)
    for (; at + 16 <= count; at += 16) most = i8x16.max_u(most, v128.load(values + at))
    if (v128.any_true(i8x16.gt_u(most, i8x16.splat(<i8>greatest)))) return false
  }
  for (; at < count; at++) if (<u32>load<u8>(values + at) > greatest) return false
  return true
}

/** Whether none of `count` unsigned 16-bit integers is above `greatest`. */
export function allShortsAtMost(values: usize, count: usize, greatest: u32): bool {
  const end = values + (count << 1)
  if (ASC_FEATURE_SIMD) {
    let most = i16x8.splat(0)
    for (; values + 16 <= end; values += 16) most = i16x8.max_u(most, v128.load(values))
    if (v128.any_true(i16x8.gt_u(most, i16x8.splat(<i16>greatest)))) return false
  }
  for (; values < end; values += 2) if (<u32>load<u16>(values) > greatest) return false
  return true
}

/** Whether all of `count` signed 32-bit integers are from `least` to `greatest`. */
export function allWordsWithin(values: usize, count: usize, least: i32, greatest: i32): bool {
  const end = values + (count << 2)
  // Counted from `least` and read as unsigned, whatever is out of range is above the span.
  const span = <u32>(greatest - least)
  if (ASC_FEATURE_SIMD) {
    const base = i32x4.splat(least)
    let most = i32x4.splat(0)
    for (; values + 16 <= end; values += 16) most = i32x4.max_u(most, i32x4.sub(v128.load(values), base))
    if (v128.any_true(i32x4.gt_u(most, i32x4.splat(span)))) return false
  }
  for (; values < end; values += 4) if (<u32>(load<i32>(values) - least) > span) return false
  return true
}

/** Whether all of `count` signed 64-bit integers are from the first to the second of those at `bounds`. */
export function allLongsWithin(values: usize, count: usize, bounds: usize): bool {
  const end = values + (count << 3)
  const least = load<i64>(bounds)
  const greatest = load<i64>(bounds, 8)
  if (ASC_FEATURE_SIMD) {
    const low = i64x2.splat(least)
    const high = i64x2.splat(greatest)
    let outside = i64x2.splat(0)
    for (; values + 16 <= end; values += 16) {
      const pair = v128.load(values)
      outside = v128.or(outside, v128.or(i64x2.lt_s(pair, low), i64x2.gt_s(pair, high)))
    }
    if (v128.any_true(outside)) return false
  }
  for (; values < end; values += 8) if (load<i64>(values) < least || load<i64>(values) > greatest) return false
  return true
}

/** Whether none of `count` signed 32-bit integers is below the one before it. */
export function areAscending(values: usize, count: usize): bool {
  const end = values + (count << 2)
  if (ASC_FEATURE_SIMD) {
    let descents = i32x4.splat(0)
    for (; values + 20 <= end; values += 16) {
      descents = v128.or(descents, i32x4.gt_s(v128.load(values), v128.load(values, 4)))
    }
    if (v128.any_true(descents)) return false
  }
  for (; values + 8 <= end; values += 4) if (load<i32>(values) > load<i32>(values, 4)) return false
  return true
}
