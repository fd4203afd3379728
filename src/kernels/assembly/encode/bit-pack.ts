// Bit-packing, lowest bit first, in groups of eight values. A group of values of `width` bits takes `width` bytes.
// No value may be wider than `width`. Each function writes up to 8 bytes more.

/** Packs bytes, by closing the gaps between neighbours, then between pairs, then between fours. */
export function packBytes(values: usize, groups: usize, width: usize, output: usize): void {
  const shift = u64(width)
  for (let group: usize = 0; group < groups; group++) {
    let bits = load<u64>(values + (group << 3))
    bits = (bits & 0x00ff00ff00ff00ff) | (((bits >> 8) & 0x00ff00ff00ff00ff) << shift)
    bits = (bits & 0x0000ffff0000ffff) | (((bits >> 16) & 0x0000ffff0000ffff) << (shift << 1))
    store<u64>(output + group * width, (bits & 0xffffffff) | ((bits >> 32) << (shift << 2)))
  }
}

/** Four 32-bit values of at most 16 bits, side by side. @inline */
function joinFour(values: usize, width: u32): u64 {
  const low = load<u32>(values) | (load<u32>(values, 4) << width)
  const high = load<u32>(values, 8) | (load<u32>(values, 12) << width)
  return u64(low) | (u64(high) << u64(width << 1))
}

/** Packs values of any width through a 64-bit buffer. */
export function packWide<T>(values: usize, groups: usize, width: usize, output: usize): void {
  let buffer: u64 = 0
  let filled: usize = 0
  for (let i: usize = 0; i < groups << 3; i++) {
    const value = u64(load<T>(values + i * sizeof<T>()))
    buffer |= value << u64(filled)
    filled += width
    if (filled >= 64) {
      store<u64>(output, buffer)
      output += 8
      filled -= 64
      buffer = filled === 0 ? 0 : value >> u64(width - filled)
    }
  }
  store<u64>(output, buffer)
}

/** Packs 32-bit values. */
export function packWords(values: usize, groups: usize, width: usize, output: usize): void {
  if (width > 16) {
    packWide<u32>(values, groups, width, output)
    return
  }
  // At an odd width, the two halves of a group share a byte.
  const half = width >> 1
  const sharedBits = u64(width & 1) << 2
  const sharedMask = (u64(1) << sharedBits) - 1
  for (let group: usize = 0; group < groups; group++) {
    const first = joinFour(values, u32(width))
    const second = joinFour(values + 16, u32(width))
    store<u64>(output, first)
    store<u64>(output + half, (second << sharedBits) | ((first >> (u64(half) << 3)) & sharedMask))
    values += 32
    output += width
  }
}

/** The bits that the largest of `count` 32-bit values needs. */
export function widestOf(values: usize, count: usize): i32 {
  let union: u32 = 0
  let i: usize = 0
  if (ASC_FEATURE_SIMD) {
    let lanes = i32x4.splat(0)
    for (; i + 8 <= count; i += 8) {
      lanes = v128.or(lanes, v128.or(v128.load(values + (i << 2)), v128.load(values + (i << 2), 16)))
    }
    const halves = i64x2.extract_lane(lanes, 0) | i64x2.extract_lane(lanes, 1)
    union = u32(halves) | u32(halves >> 32)
  }
  for (; i < count; i++) union |= load<u32>(values + (i << 2))
  return 32 - i32(clz(union))
}

/** Writes an unsigned varint. Returns its end. */
export function putVarint(to: usize, value: u64): usize {
  for (; value >= 128; value >>= 7) store<u8>(to++, u32(value) | 128)
  store<u8>(to, u32(value))
  return to + 1
}
