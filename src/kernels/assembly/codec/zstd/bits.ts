// zstd's entropy-coded streams are read backwards, from the bit below the highest set bit of their last byte.
// A reader is a count of unread bits. Near the start it sees bytes from before the stream; those are harmless, because
// a stream is accepted only if its count ends at exactly 0.

/** How many of the bits that `peek` returns are certain to be the stream's next. */
export const PEEKED_BITS: u32 = 57

/** The position of the highest set bit, or -1. @inline */
export function highestBit(value: u32): i32 {
  return 31 - i32(clz(value))
}

/** How many bits a stream holds, or -1 if it has no end mark. */
export function countBits(start: usize, end: usize): i32 {
  if (end <= start || load<u8>(end - 1) === 0) return -1
  return i32(end - 1 - start) * 8 + highestBit(load<u8>(end - 1))
}

/** The next bits of a stream that has `unread` left, first bit highest. @inline */
export function peek(start: usize, unread: i32): u64 {
  return load<u64>(start + ((unread - 57) >> 3)) << u64(-unread & 7)
}

/** The highest `count` bits, which may be none. Only the low six bits of `count` matter. @inline */
export function top(bits: u64, count: u64): u32 {
  return u32((bits >> 1) >> ~count)
}

/** Up to 32 bits from `position` in a stream that is read forwards. */
export function bitsAt(start: usize, position: u32, count: u32): u32 {
  return u32((load<u64>(start + (position >> 3)) >> u64(position & 7)) & ((u64(1) << u64(count)) - 1))
}
