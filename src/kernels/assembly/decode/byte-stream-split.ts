// BYTE_STREAM_SPLIT: the first bytes of all values, then all the second bytes, and so on.

/** @inline */
function zipLow8(a: v128, b: v128): v128 {
  return i8x16.shuffle(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23)
}

/** @inline */
function zipHigh8(a: v128, b: v128): v128 {
  return i8x16.shuffle(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31)
}

/** Joins 8 bytes of each of four streams into eight 32-bit lanes, and gives the first or second four. @inline */
function joinFour(streams: usize, stride: u32, second: bool): v128 {
  const even = zipLow8(v128.load(streams), v128.load(streams + 2 * stride))
  const odd = zipLow8(v128.load(streams + stride), v128.load(streams + 3 * stride))
  return second ? zipHigh8(even, odd) : zipLow8(even, odd)
}

/** Stores four 64-bit values from their low and high halves. @inline */
function storeHalves(output: usize, low: v128, high: v128): void {
  v128.store(output, i32x4.shuffle(low, high, 0, 4, 1, 5))
  v128.store(output, i32x4.shuffle(low, high, 2, 6, 3, 7), 16)
}

/** Joins `count` values of `width` bytes from streams that begin at `streams` and are `stride` bytes apart. */
export function joinByteStreams(streams: usize, stride: u32, width: u32, output: usize, count: u32): void {
  const end = streams + count
  if (ASC_FEATURE_SIMD && (width === 4 || width === 8)) {
    for (; streams + 8 <= end; streams += 8, output += width << 3) {
      const first = joinFour(streams, stride, false)
      const second = joinFour(streams, stride, true)
      if (width === 4) {
        v128.store(output, first)
        v128.store(output, second, 16)
      } else {
        const firstHigh = joinFour(streams + 4 * stride, stride, false)
        const secondHigh = joinFour(streams + 4 * stride, stride, true)
        storeHalves(output, first, firstHigh)
        storeHalves(output + 32, second, secondHigh)
      }
    }
  }
  for (; streams < end; streams++) {
    for (let byte: u32 = 0; byte < width; byte++) store<u8>(output++, load<u8>(streams + byte * stride))
  }
}
