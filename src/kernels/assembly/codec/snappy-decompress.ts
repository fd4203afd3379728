// Snappy's raw format: the length as a varint, then elements that each begin with a tag byte.
import { copyOverrunning, MALFORMED } from '../memory'
import { copyMatch } from './match'
import { COPY_1, COPY_2, LITERAL, LONGEST_TAG_LITERAL } from './snappy-format'

/** Where the elements start, or 0 unless the preamble gives `outputLength`. */
function skipPreamble(input: usize, outputLength: usize): usize {
  let length: u64 = 0
  for (let shift: u64 = 0; shift < 35; shift += 7) {
    const byte = load<u8>(input++)
    length |= u64(byte & 127) << shift
    if (byte < 128) return length === u64(outputLength) ? input : 0
  }
  return 0
}

/** Decompresses into at most `outputLength` bytes. Returns how many, or `MALFORMED`. */
export function snappyDecompress(input: usize, inputLength: usize, output: usize, outputLength: usize): i32 {
  const inputEnd = input + inputLength
  const outputEnd = output + outputLength
  let from = skipPreamble(input, outputLength)
  let to = output
  if (from === 0) return MALFORMED
  // An element may run into either buffer's slack. That ends the loop, and is refused after it.
  while (from < inputEnd && to < outputEnd) {
    const tag: usize = load<u8>(from)
    const kind = tag & 3
    let length = (tag >> 2) + 1
    if (kind === LITERAL) {
      from++
      if (length > LONGEST_TAG_LITERAL) {
        const width = length - LONGEST_TAG_LITERAL
        const stored: usize = load<u32>(from) & (u32.MAX_VALUE >> u32(32 - 8 * width))
        from += width
        if (from > inputEnd || stored >= inputEnd - from || stored >= outputEnd - to) return MALFORMED
        length = stored + 1
      }
      copyOverrunning(to, from, length)
      from += length
    } else {
      let offset: usize
      if (kind === COPY_1) {
        length = ((tag >> 2) & 7) + 4
        offset = ((tag >> 5) << 8) | load<u8>(from, 1)
        from += 2
      } else if (kind === COPY_2) {
        offset = load<u16>(from, 1)
        from += 3
      } else {
        offset = load<u32>(from, 1)
        from += 5
      }
      if (offset - 1 >= to - output) return MALFORMED
      copyMatch(to, offset, length)
    }
    to += length
  }
  return from === inputEnd && to <= outputEnd ? i32(to - output) : MALFORMED
}
