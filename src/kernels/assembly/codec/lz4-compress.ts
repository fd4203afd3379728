// A greedy compressor for LZ4's block format.
import { copyBytes } from './copy-bytes'
import { CONTINUED, SHORTEST_MATCH } from './lz4-format'
import { endOfMatch, probe, resetPositions, startOfMatch, stepAfter } from './match-finder'

/** The format promises decompressors that a block ends with this many literals, */
const LAST_LITERALS: usize = 5
/** and that its last match starts at least this far from the end. */
const LAST_MATCH: usize = 12

/** Writes the part of a length that its token cannot hold. @inline */
function putContinuation(to: usize, length: usize): usize {
  if (length < CONTINUED) return to
  for (length -= CONTINUED; length >= 255; length -= 255) store<u8>(to++, 255)
  store<u8>(to, length)
  return to + 1
}

/** Writes a token and its literals. @inline */
function putLiterals(to: usize, from: usize, length: usize, storedMatchLength: usize): usize {
  store<u8>(to, (min(length, CONTINUED) << 4) | min(storedMatchLength, CONTINUED))
  to = putContinuation(to + 1, length)
  copyBytes(to, from, length)
  return to + length
}

/** Compresses into `output`, which has room for `16 + inputLength * 256 / 255` bytes. Returns the length. */
export function lz4Compress(input: usize, inputLength: usize, output: usize): i32 {
  const end = input + inputLength
  const shift = resetPositions(inputLength)
  let to = output
  let literal = input
  let at = input
  while (at + LAST_MATCH <= end) {
    const offset = probe(input, at, shift)
    if (offset === 0) {
      at += stepAfter((at - literal) >> 1)
      continue
    }
    const matchEnd = endOfMatch(at, offset, end - LAST_LITERALS)
    at = startOfMatch(at, offset, max(literal, input + offset))
    const storedLength = matchEnd - at - SHORTEST_MATCH
    to = putLiterals(to, literal, at - literal, storedLength)
    store<u16>(to, offset)
    to = putContinuation(to + 2, storedLength)
    at = matchEnd
    literal = matchEnd
  }
  return i32(putLiterals(to, literal, end - literal, 0) - output)
}
