// LZO1X. An instruction is a run of literals, or a match and up to three literals. By its first byte, where L is
// length, D and H are distance, and S counts the literals after the match:
//
//   0000LLLL                      after no literals: a run of 4 or more
//   0000DDSS HHHHHHHH             after 1 to 3 literals: 2 bytes within 1 kB; after a run: 3 bytes from 2 to 3 kB back
//   0001HLLL DDDDDDSS DDDDDDDD    a match from 16 to 48 kB back, or with no distance, the end
//   001LLLLL DDDDDDSS DDDDDDDD    a match within 16 kB
//   LLLDDDSS HHHHHHHH             3 to 8 bytes within 2 kB
import { copyOverrunning, MALFORMED } from '../memory'
import { copyMatch } from './match'

/** A stream's first byte, if above this, counts literals from here. */
const FIRST_LITERALS: usize = 17
const FAR: usize = 16384

let from: usize = 0
let inputEnd: usize = 0

/** The length in the bits `mask` of an instruction. If they are 0, each zero byte adds 255, and a last byte itself. */
function readLength(instruction: usize, mask: usize): usize {
  if (instruction & mask) return instruction & mask
  let length = mask
  for (; from < inputEnd && load<u8>(from) === 0 && length < usize(i32.MAX_VALUE); from++) length += 255
  return length + load<u8>(from++)
}

/** Decompresses into at most `capacity` bytes. Returns how many, or `MALFORMED`. */
export function lzoDecompress(input: usize, inputLength: usize, output: usize, capacity: usize): i32 {
  const outputEnd = output + capacity
  let to = output
  let literals: usize = 0
  from = input
  inputEnd = input + inputLength
  if (load<u8>(from) > FIRST_LITERALS) literals = usize(load<u8>(from++)) - FIRST_LITERALS
  while (from < inputEnd && literals < inputEnd - from && literals <= outputEnd - to) {
    copyOverrunning(to, from, literals)
    from += literals
    to += literals

    const instruction: usize = load<u8>(from++)
    let length: usize
    let distance: usize
    if (instruction >= 64) {
      length = (instruction >> 5) + 1
      distance = (usize(load<u8>(from++)) << 3) + ((instruction >> 2) & 7) + 1
    } else if (instruction >= 16) {
      length = readLength(instruction, instruction >= 32 ? 31 : 7) + 2
      distance = (usize(load<u16>(from)) >> 2) + (instruction >= 32 ? 1 : FAR + ((instruction & 8) << 11))
      from += 2
      if (instruction < 32 && distance === FAR) return from === inputEnd ? i32(to - output) : MALFORMED
    } else if (literals > 0) {
      length = literals > 3 ? 3 : 2
      distance = (usize(load<u8>(from++)) << 2) + (instruction >> 2) + (literals > 3 ? 2049 : 1)
    } else {
      literals = readLength(instruction, 15) + 3
      continue
    }
    if (distance > to - output || length > outputEnd - to) break
    copyMatch(to, distance, length)
    to += length
    literals = load<u8>(from - 2) & 3
  }
  return MALFORMED
}
