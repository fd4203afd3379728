// LZ4's block format: sequences of a token, literals and a match. The last sequence has no match.
import { MALFORMED } from '../memory'
import { copyBytes } from './copy-bytes'
import { CONTINUED, SHORTEST_MATCH } from './lz4-format'
import { copyMatch } from './match'

/**
 * Decompresses into at most `capacity` bytes. Returns how many, or `MALFORMED`.
 * Matches may reach the `history` bytes before `output`.
 */
export function lz4Decompress(input: usize, inputLength: usize, output: usize, capacity: usize, history: usize): i32 {
  const inputEnd = input + inputLength
  const outputEnd = output + capacity
  let from = input
  let to = output
  while (from < inputEnd) {
    const token: usize = load<u8>(from++)
    let length = token >> 4
    if (length === CONTINUED) {
      do length += load<u8>(from++)
      while (load<u8>(from - 1) === 255 && from < inputEnd && length <= capacity)
    }
    if (from > inputEnd || length > inputEnd - from || length > outputEnd - to) break
    copyBytes(to, from, length)
    from += length
    to += length
    if (from === inputEnd) return i32(to - output)

    const offset: usize = load<u16>(from)
    from += 2
    length = token & CONTINUED
    if (length === CONTINUED) {
      do length += load<u8>(from++)
      while (load<u8>(from - 1) === 255 && from < inputEnd && length <= capacity)
    }
    length += SHORTEST_MATCH
    if (offset - 1 >= to - output + history || length > outputEnd - to) break
    copyMatch(to, offset, length)
    to += length
  }
  return MALFORMED
}
