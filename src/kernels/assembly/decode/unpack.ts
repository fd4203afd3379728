// Bit-unpacking, lowest bit first. A vector step gives each value a lane: a swizzle fetches the bytes that hold it, a
// multiplication stands in for the per-lane shift that WebAssembly lacks, and a common shift and mask finish it.
// Input is read, and output written, up to 32 bytes past what `count` values take.

/** The widest value that fits a 32-bit lane at any of the 8 offsets in a byte. */
const WIDEST_IN_LANE: u32 = 25

/** The value of `width` bits, up to 32, that begins `bit` bits after `data`. @inline */
export function bitsAt(data: usize, bit: u32, width: u32): u32 {
  return u32((load<u64>(data + (bit >> 3)) >> (bit & 7)) & ((u64(1) << width) - 1))
}

/** For lanes that hold a bit offset, what to multiply by so that the value begins at bit 7. @inline */
function aligners(bits: v128, lane: v128): v128 {
  const powers = v128(-128, 64, 32, 16, 8, 4, 2, 1, 0, 0, 0, 0, 0, 0, 0, 0)
  return v128.and(v128.swizzle(powers, v128.and(bits, i8x16.splat(7))), lane)
}

/** Unpacks `count` values of `width` bits, up to 32, to 32-bit integers. The first begins at `bit`, below 8. @inline */
export function unpack32(data: usize, bit: u32, width: u32, output: usize, count: u32): void {
  const end = output + (count << 2)
  if (ASC_FEATURE_SIMD && width <= WIDEST_IN_LANE) {
    // Eight values take `width` whole bytes, so both halves of a step keep their offsets from step to step.
    const half = bit + 4 * width
    const steps = i32x4.mul(i32x4(0, 1, 2, 3), i32x4.splat(width))
    const lowBits = i32x4.add(steps, i32x4.splat(bit))
    const highBits = i32x4.add(steps, i32x4.splat(half & 7))
    const each = i32x4.splat(0x01010101)
    const lowBytes = i32x4.add(i32x4.mul(i32x4.shr_u(lowBits, 3), each), i32x4.splat(0x03020100))
    const highBytes = i32x4.add(i32x4.mul(i32x4.shr_u(highBits, 3), each), i32x4.splat(0x03020100))
    const lowAligners = aligners(lowBits, i32x4.splat(0xff))
    const highAligners = aligners(highBits, i32x4.splat(0xff))
    const mask = i32x4.splat((1 << width) - 1)
    for (; output < end; output += 32, data += width) {
      const low = i32x4.mul(v128.swizzle(v128.load(data), lowBytes), lowAligners)
      const high = i32x4.mul(v128.swizzle(v128.load(data + (half >> 3)), highBytes), highAligners)
      v128.store(output, v128.and(i32x4.shr_u(low, 7), mask))
      v128.store(output, v128.and(i32x4.shr_u(high, 7), mask), 16)
    }
  }
  for (; output < end; output += 4, bit += width) store<u32>(output, bitsAt(data, bit, width))
}

/** The same for values of up to 8 bits, to bytes. @inline */
export function unpack8(data: usize, bit: u32, width: u32, output: usize, count: u32): void {
  const end = output + count
  if (ASC_FEATURE_SIMD) {
    const bits = i16x8.add(i16x8.mul(i16x8(0, 1, 2, 3, 4, 5, 6, 7), i16x8.splat(i16(width))), i16x8.splat(i16(bit)))
    const bytes = i16x8.add(i16x8.mul(i16x8.shr_u(bits, 3), i16x8.splat(0x0101)), i16x8.splat(0x0100))
    const factors = aligners(bits, i16x8.splat(0xff))
    const mask = i16x8.splat(i16((u32(1) << width) - 1))
    for (; output < end; output += 16, data += 2 * width) {
      const low = i16x8.shr_u(i16x8.mul(v128.swizzle(v128.load(data), bytes), factors), 7)
      const high = i16x8.shr_u(i16x8.mul(v128.swizzle(v128.load(data + width), bytes), factors), 7)
      v128.store(output, i8x16.narrow_i16x8_u(v128.and(low, mask), v128.and(high, mask)))
    }
  }
  for (; output < end; output++, bit += width) store<u8>(output, bitsAt(data, bit, width))
}

/** The deprecated BIT_PACKED levels, highest bit first: unpacks `count` values from value `first` on, to bytes. */
export function unpackHighFirst(data: usize, width: u32, first: u32, output: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    const bit = u64(first + i) * width
    const pair = u32(bswap<u16>(load<u16>(data + usize(bit >> 3))))
    store<u8>(output + i, (pair >> (16 - width - u32(bit & 7))) & ((1 << width) - 1))
  }
}
