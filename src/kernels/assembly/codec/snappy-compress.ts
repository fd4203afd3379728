// A greedy Snappy compressor. Blocks are independent, so that a position fits 16 bits.
import { copyOverrunning } from '../memory'
import { commonLength, exchangePosition, resetPositions } from './match-finder'
import { COPY_1, COPY_2, LONGEST_TAG_LITERAL } from './snappy-format'

const BLOCK_SIZE: usize = 65536

/** @inline */
function putLiteral(to: usize, from: usize, length: usize): usize {
  if (length <= LONGEST_TAG_LITERAL) {
    store<u8>(to++, (length - 1) << 2)
  } else {
    const width: usize = length > 256 ? 2 : 1
    store<u8>(to, (LONGEST_TAG_LITERAL - 1 + width) << 2)
    store<u16>(to, length - 1, 1)
    to += 1 + width
  }
  copyOverrunning(to, from, length)
  return to + length
}

/** @inline */
function putCopy(to: usize, offset: usize, length: usize): usize {
  while (length > 64) {
    // The last piece keeps at least four bytes, which the short form needs.
    const piece: usize = length < 68 ? 60 : 64
    store<u32>(to, COPY_2 | ((piece - 1) << 2) | (offset << 8))
    to += 3
    length -= piece
  }
  const isShort = u32(length < 12) & u32(offset < 2048)
  const shortTag = COPY_1 | ((length - 4) << 2) | ((offset >> 8) << 5)
  store<u32>(to, select<usize>(shortTag, COPY_2 | ((length - 1) << 2), isShort) | (offset << 8))
  return to + 3 - isShort
}

function compressBlock(block: usize, end: usize, to: usize): usize {
  const shift = resetPositions(end - block)
  let literal = block
  let at = block + 1
  let misses: usize = 32
  while (at + 4 <= end) {
    let earlier = block + exchangePosition(load<u32>(at), at - block, shift)
    if (load<u32>(earlier) !== load<u32>(at)) {
      // The longer nothing matches, the longer the steps, so that incompressible data costs little.
      const step = misses >> 5
      at += step
      misses += (step + 1) >> 1
      continue
    }
    // Long steps may have passed the match's start.
    while (misses >= 64 && at > literal && earlier > block && load<u8>(at - 1) === load<u8>(earlier - 1)) {
      at--
      earlier--
    }
    if (at > literal) to = putLiteral(to, literal, at - literal)
    const length = 4 + commonLength(earlier + 4, at + 4, end)
    to = putCopy(to, at - earlier, length)
    at += length
    literal = at
    misses = 32
    exchangePosition(load<u32>(at - 1), at - 1 - block, shift)
  }
  return literal < end ? putLiteral(to, literal, end - literal) : to
}

/** Compresses into `output`, which has room for `32 + inputLength * 7 / 6` bytes. Returns the length. */
export function snappyCompress(input: usize, inputLength: usize, output: usize): i32 {
  let to = output
  let rest = inputLength
  for (; rest >= 128; rest >>= 7) store<u8>(to++, rest | 128)
  store<u8>(to++, rest)
  const end = input + inputLength
  for (let block = input; block < end; block += BLOCK_SIZE) to = compressBlock(block, min(block + BLOCK_SIZE, end), to)
  return i32(to - output)
}
