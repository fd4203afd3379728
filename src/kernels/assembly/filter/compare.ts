// Testing values against a set of them. A set is its edges, in ascending order: membership flips at each, and
// `startsInside` says whether it holds below the first. The result is a mask: a byte, 0 or 1, for each value.

/** How a fixed-width value's bits order it. */
const UNSIGNED: u32 = 1
const FLOAT: u32 = 2

/** A value's bits as a signed integer that is in the same order. @inline */
function rank<T>(bits: T, order: u32): T {
  const top = (1 as T) << ((8 * sizeof<T>() - 1) as T)
  if (order === FLOAT) return bits ^ ((bits >> ((8 * sizeof<T>() - 1) as T)) & ~top)
  return order === UNSIGNED ? bits ^ top : bits
}

/** All ones in each lane whose rank, plus `shift`, is below `limit`. An unsigned rank is left to the shift. @inline */
function below<T>(at: usize, isFloat: bool, shift: v128, limit: v128): v128 {
  let lanes = v128.load(at)
  if (isFloat) {
    const signs = v128.shr<T>(lanes, 8 * sizeof<T>() - 1)
    lanes = v128.xor(lanes, sizeof<T>() === 4 ? i32x4.shr_u(signs, 1) : i64x2.shr_u(signs, 1))
  }
  return v128.lt<T>(v128.add<T>(lanes, shift), limit)
}

/** The same for four values, as 32-bit lanes. @inline */
function fourBelow<T>(at: usize, isFloat: bool, shift: v128, limit: v128): v128 {
  const first = below<T>(at, isFloat, shift, limit)
  return sizeof<T>() === 4 ? first : i32x4.shuffle(first, below<T>(at + 16, isFloat, shift, limit), 0, 2, 4, 6)
}

/** The same for sixteen, as bytes. @inline */
function sixteenBelow<T>(at: usize, isFloat: bool, shift: v128, limit: v128): v128 {
  const a = fourBelow<T>(at, isFloat, shift, limit)
  const b = fourBelow<T>(at + 4 * sizeof<T>(), isFloat, shift, limit)
  const c = fourBelow<T>(at + 8 * sizeof<T>(), isFloat, shift, limit)
  const d = fourBelow<T>(at + 12 * sizeof<T>(), isFloat, shift, limit)
  return i8x16.narrow_i16x8_s(i16x8.narrow_i32x4_s(a, b), i16x8.narrow_i32x4_s(c, d))
}

function testAs<T>(
  values: usize,
  order: u32,
  edges: usize,
  edgeCount: u32,
  startsInside: u32,
  mask: usize,
  count: u32,
): void {
  const end = mask + count
  if (ASC_FEATURE_SIMD && edgeCount <= 2) {
    // A lone edge is paired with the least integer. Moving the lower edge down to that leaves one comparison.
    const least = rank<T>(0 as T, UNSIGNED)
    const low = edgeCount === 2 ? load<T>(edges) : least
    const shift = v128.splat<T>(order === UNSIGNED ? -low : least - low)
    const limit = v128.splat<T>(load<T>(edges + (edgeCount - 1) * sizeof<T>()) + least - low)
    const flip = i8x16.splat(i8(startsInside ^ (edgeCount & 1)))
    for (; mask + 16 <= end; mask += 16, values += 16 * sizeof<T>()) {
      const between =
        order === FLOAT ? sixteenBelow<T>(values, true, shift, limit) : sixteenBelow<T>(values, false, shift, limit)
      v128.store(mask, v128.xor(i8x16.abs(between), flip))
    }
  }
  for (; mask < end; mask++, values += sizeof<T>()) {
    const value = rank<T>(load<T>(values), order)
    let passed: u32 = 0
    for (let span = edgeCount; span > 1; span -= span >> 1) {
      const middle = passed + (span >> 1)
      passed = select<u32>(middle, passed, load<T>(edges + middle * sizeof<T>()) <= value)
    }
    passed += u32(load<T>(edges + passed * sizeof<T>()) <= value)
    store<u8>(mask, (passed & 1) ^ startsInside)
  }
}

/** Tests `count` numbers of `width` bytes, 4 or 8. There is at least one edge, and each is a rank of that width. */
export function testNumbers(
  values: usize,
  width: u32,
  order: u32,
  edges: usize,
  edgeCount: u32,
  startsInside: u32,
  mask: usize,
  count: u32,
): void {
  if (width === 4) testAs<i32>(values, order, edges, edgeCount, startsInside, mask, count)
  else testAs<i64>(values, order, edges, edgeCount, startsInside, mask, count)
}

/** Whether `a` is not after `b`, bytewise. @inline */
function bytesInOrder(a: usize, aLength: u32, b: usize, bLength: u32): bool {
  const shared = min(aLength, bLength)
  let at: u32 = 0
  while (at + 8 < shared && load<u64>(a + at) === load<u64>(b + at)) at += 8
  const first = at + u32(ctz(load<u64>(a + at) ^ load<u64>(b + at)) >> 3)
  return select<bool>(load<u8>(a + first) < load<u8>(b + first), aLength <= bLength, first < shared)
}

/** Whether `a` is not above `b`, as little-endian two's complement integers of `width` bytes, at least 8. @inline */
function integersInOrder(a: usize, b: usize, width: u32): bool {
  let at = width - 8
  if (load<i64>(a + at) !== load<i64>(b + at)) return load<i64>(a + at) < load<i64>(b + at)
  do at -= min<u32>(at, 8)
  while (at > 0 && load<u64>(a + at) === load<u64>(b + at))
  return load<u64>(a + at) <= load<u64>(b + at)
}

/**
 * Tests `count` byte strings: of `width` bytes each, or if that is 0, bounded by `offsets`. They order bytewise, or as
 * little-endian integers. The edges are bounded by `edgeOffsets`.
 */
export function testBytes(
  data: usize,
  width: u32,
  offsets: usize,
  areIntegers: bool,
  edges: usize,
  edgeOffsets: usize,
  edgeCount: u32,
  startsInside: u32,
  mask: usize,
  count: u32,
): void {
  let i: u32 = 0
  if (!width && edgeCount > 0 && edgeCount <= 2) {
    const lowLength = load<u32>(edgeOffsets, 4)
    const highLength = load<u32>(edgeOffsets, 8) - lowLength
    for (; i < count; i++) {
      const length = load<u32>(offsets + (i << 2), 4) - load<u32>(offsets + (i << 2))
      let isInside = startsInside ^ u32(bytesInOrder(edges, lowLength, data, length))
      if (edgeCount === 2) isInside ^= u32(bytesInOrder(edges + lowLength, highLength, data, length))
      store<u8>(mask + i, isInside)
      data += length
    }
  }
  for (; i < count; i++) {
    const length = width ? width : load<u32>(offsets + (i << 2), 4) - load<u32>(offsets + (i << 2))
    // The search takes the same steps for every value, so none of its branches depends on the answer.
    let passed: u32 = 0
    for (let span = edgeCount; span > 0; span >>= 1) {
      const edge = edgeOffsets + ((passed + (span >> 1)) << 2)
      const start = load<u32>(edge)
      const isPassed = areIntegers
        ? integersInOrder(edges + start, data, width)
        : bytesInOrder(edges + start, load<u32>(edge, 4) - start, data, length)
      passed += u32(isPassed) * (span - (span >> 1))
    }
    store<u8>(mask + i, (passed & 1) ^ startsInside)
    data += length
  }
}

/** Writes the rank of each of `count` FLOAT16 values, in 32 bits. */
export function rankHalves(values: usize, ranks: usize, count: u32): void {
  let i: u32 = 0
  if (ASC_FEATURE_SIMD) {
    for (; i + 4 <= count; i += 4) {
      const bits = v128.load16x4_s(values + (i << 1))
      v128.store(ranks + (i << 2), v128.xor(bits, i32x4.shr_u(bits, 17)))
    }
  }
  for (; i < count; i++) {
    const bits = i32(load<i16>(values + (i << 1)))
    store<i32>(ranks + (i << 2), bits ^ (bits >>> 17))
  }
}

const NANOSECONDS_PER_DAY: u64 = 86_400_000_000_000

/** Some millions of days below this, Spark's wrapped years begin. */
const EARLIEST_DAY: i32 = -100_000_000

/** Whether each of `count` INT96 values is a time within an ordinary day. They then order as 96-bit integers. */
export function areInt96Ordinary(values: usize, count: u32): bool {
  for (const end = values + 12 * count; values < end; values += 12) {
    if (load<u64>(values) >= NANOSECONDS_PER_DAY || load<i32>(values, 8) < EARLIEST_DAY) return false
  }
  return true
}
