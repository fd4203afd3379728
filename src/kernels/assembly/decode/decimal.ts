import { MALFORMED } from '../memory'

/**
 * Turns `count` big-endian two's complement integers into little-endian ones of `width` bytes, a multiple of 8.
 * They are `storedWidth` bytes each, or if that is 0, bounded by `offsets`. One that does not fit is malformed.
 */
export function widenDecimals(
  data: usize,
  storedWidth: u32,
  offsets: usize,
  width: u32,
  output: usize,
  count: u32,
): i32 {
  let i: u32 = 0
  if (ASC_FEATURE_SIMD && width === 8 && storedWidth - 1 < 8) {
    // Each value's first eight bytes, reversed, put it at the top of its lane. The shift down extends its sign.
    const first = i8x16(7, 6, 5, 4, 3, 2, 1, 0, 7, 6, 5, 4, 3, 2, 1, 0)
    const reversal = i8x16.add(first, i64x2.replace_lane(i8x16.splat(i8(storedWidth)), 0, 0))
    for (; i + 2 <= count; i += 2, data += 2 * storedWidth, output += 16) {
      v128.store(output, i64x2.shr_s(v128.swizzle(v128.load(data), reversal), 64 - 8 * storedWidth))
    }
  }
  for (; i < count; i++) {
    const length = storedWidth ? storedWidth : load<u32>(offsets + (i << 2), 4) - load<u32>(offsets + (i << 2))
    const sign = length ? i64(load<i8>(data)) >> 63 : 0
    let left = length
    for (const end = output + width; output < end; output += 8) {
      if (left > 8) store<i64>(output, bswap(load<i64>(data + left - 8)))
      else store<i64>(output, left ? bswap(load<i64>(data)) >> (64 - 8 * left) : sign)
      left -= min<u32>(left, 8)
    }
    // Bytes that did not fit may only repeat the sign, and what did fit must keep it.
    if (left && i64(load<i8>(output - 1)) >> 63 !== sign) return MALFORMED
    while (left > 0) if (load<i8>(data + --left) !== i8(sign)) return MALFORMED
    data += length
  }
  return 0
}
