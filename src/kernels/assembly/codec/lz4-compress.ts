// A greedy compressor for LZ4's block format.
import { copyOverrunning } from '../memory'
import { CONTINUED, SHORTEST_MATCH } from './lz4-format'
import { commonLength, exchangePosition, resetPositions } from './match-finder'

/** The format promises decompressors that a block ends with this many literals, */
const LAST_LITERALS: usize = 5
/** and that its last match starts at least this far from the end. */
const LAST_MATCH: usize = 12
/** The step grows by a byte for each 2^6 misses in a row, so that incompressible data costs little. */
const PATIENCE: usize = 6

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
  copyOverrunning(to, from, length)
  return to + length
}

/** Compresses into `output`, which has room for `16 + inputLength * 256 / 255` bytes. Returns the length. */
export function lz4Compress(input: usize, inputLength: usize, output: usize): i32 {
  const end = input + inputLength
  const shift = resetPositions(inputLength)
  let to = output
  let literal = input
  let at = input + 1
  let misses: usize = 1 << PATIENCE
  while (at + LAST_MATCH <= end) {
    const word = load<u32>(at)
    // Positions wrap at 16 bits. An older one names other bytes within reach, which are compared like any.
    const offset = (at - input - exchangePosition(word, at - input, shift)) & 0xffff
    if (load<u32>(at - offset) !== word || offset === 0) {
      at += misses++ >> PATIENCE
      continue
    }
    const matchEnd = at + 4 + commonLength(at + 4 - offset, at + 4, end - LAST_LITERALS)
    while (at > literal && at - offset > input && load<u8>(at - 1) === load<u8>(at - 1 - offset)) at--
    const storedLength = matchEnd - at - SHORTEST_MATCH
    to = putLiterals(to, literal, at - literal, storedLength)
    store<u16>(to, offset)
    to = putContinuation(to + 2, storedLength)
    at = matchEnd
    literal = at
    misses = 1 << PATIENCE
    exchangePosition(load<u32>(at - 2), at - 2 - input, shift)
  }
  return i32(putLiterals(to, literal, end - literal, 0) - output)
}
