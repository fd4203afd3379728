// The search for matches that the Snappy and LZ4 compressors share. It is greedy, and reaches back 65,535 bytes.

/** A match is found by its first four bytes. */
export const SHORTEST_MATCH: usize = 4

const MOST_HASH_BITS: u32 = 14
/** For each hash, the low 16 bits of the last position that had it. An older position passes for a recent one. */
const POSITIONS = memory.data(2 << MOST_HASH_BITS, 16)

/** Empties as much of the table as suits `length` bytes, so that short inputs stay cheap. Returns the hash's shift. */
export function resetPositions(length: usize): u32 {
  const bits = min<u32>(32 - clz<u32>(u32(length)), MOST_HASH_BITS)
  memory.fill(POSITIONS, 0, 2 << bits)
  return 32 - bits
}

/** Records the position `at`. Returns the offset of a match there, or 0. @inline */
export function probe(input: usize, at: usize, shift: u32): usize {
  const word = load<u32>(at)
  const slot = POSITIONS + (((word * 0x9e3779b1) >> shift) << 1)
  const offset = (at - input - load<u16>(slot)) & 0xffff
  store<u16>(slot, at - input)
  return load<u32>(at - offset) === word ? offset : 0
}

/** Where the match at `at` ends, at `limit` or before. @inline */
export function endOfMatch(at: usize, offset: usize, limit: usize): usize {
  at += SHORTEST_MATCH
  let difference = load<u64>(at) ^ load<u64>(at - offset)
  while (difference === 0 && at < limit) {
    at += 8
    difference = load<u64>(at) ^ load<u64>(at - offset)
  }
  return min(at + (usize(ctz(difference)) >> 3), limit)
}

/** Where the match at `at` starts, at `limit` or after. @inline */
export function startOfMatch(at: usize, offset: usize, limit: usize): usize {
  while (at > limit && load<u8>(at - 1) === load<u8>(at - 1 - offset)) at--
  return at
}

/** How far to go after a miss. It grows with the run of literals, so that incompressible data costs little. @inline */
export function stepAfter(literalLength: usize): usize {
  return 1 + (min<usize>(literalLength, 1 << 15) >> 5)
}
