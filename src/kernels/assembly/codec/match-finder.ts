// What the Snappy and LZ4 compressors share: a hash table of where bytes were last seen, and a measure of matches.

const MOST_HASH_BITS: u32 = 14
/** For each hash of four bytes, the low 16 bits of their last position. */
const POSITIONS = memory.data(2 << MOST_HASH_BITS, 16)

/** Empties as much of the table as suits `length` bytes, so that short inputs stay cheap. Returns the hash's shift. */
export function resetPositions(length: usize): u32 {
  const bits = min<u32>(32 - clz<u32>(u32(length)), MOST_HASH_BITS)
  memory.fill(POSITIONS, 0, 2 << bits)
  return 32 - bits
}

/** Records that `word` is at `position`, and returns the previous position with the same hash, or 0. @inline */
export function exchangePosition(word: u32, position: usize, shift: u32): usize {
  const slot = POSITIONS + (((word * 0x9e3779b1) >> shift) << 1)
  const previous = load<u16>(slot)
  store<u16>(slot, position)
  return previous
}

/** How many bytes before `end` are the same from `at` as from `earlier`. @inline */
export function commonLength(earlier: usize, at: usize, end: usize): usize {
  let length: usize = 0
  let difference = load<u64>(earlier) ^ load<u64>(at)
  while (difference === 0 && at + length < end) {
    length += 8
    difference = load<u64>(earlier + length) ^ load<u64>(at + length)
  }
  return min(length + (usize(ctz(difference)) >> 3), end - at)
}
