// Huffman-coded streams (RFC 8878, section 4.2.2).
import { countBits, PEEKED_BITS, peek } from './bits'
import { LONGEST_CODE, TABLE, tableBits } from './huffman-table'

/** How many symbols one `peek` is sure to hold. */
const BURST: usize = PEEKED_BITS / LONGEST_CODE
const JUMP_TABLE_SIZE: usize = 6

/** Decodes one symbol to `to + index`, and returns the bits after it. @inline */
function decodeSymbol(bits: u64, shift: u64, to: usize): u64 {
  const entry = u64(load<u16>(TABLE + (usize(bits >> shift) << 1)))
  store<u8>(to, entry >> 8)
  return bits << entry
}

/** Decodes the rest of a stream, which must fill the output exactly. */
function finishStream(stream: usize, unread: i32, to: usize, end: usize): bool {
  for (; to < end && unread > 0; to++) {
    const entry = load<u16>(TABLE + (usize(peek(stream, unread) >> u64(64 - tableBits)) << 1))
    store<u8>(to, entry >> 8)
    unread -= entry & 255
  }
  return to === end && unread === 0
}

/** Decodes one stream to `count` bytes. Returns whether it is sound. */
export function decodeOneStream(from: usize, end: usize, to: usize, count: usize): bool {
  return finishStream(from, countBits(from, end), to, to + count)
}

/** Decodes a jump table and four streams to `count` bytes. Returns whether they are sound. */
export function decodeFourStreams(from: usize, end: usize, output: usize, count: usize): bool {
  const a = from + JUMP_TABLE_SIZE
  const b = a + load<u16>(from)
  const c = b + load<u16>(from, 2)
  const d = c + load<u16>(from, 4)
  const quarter = (count + 3) >> 2
  if (d >= end || quarter * 3 > count) return false
  // All four count their unread bits from `a`, which saves registers.
  let unreadA = countBits(a, b)
  let unreadB = countBits(b, c) + i32(b - a) * 8
  let unreadC = countBits(c, d) + i32(c - a) * 8
  let unreadD = countBits(d, end) + i32(d - a) * 8
  const shift = u64(64 - tableBits)
  const last = output + count - quarter * 3
  let to = output
  // Each symbol waits for the one before it, so the streams take turns. A marker bit counts what a burst consumes.
  for (; to + BURST <= last && (unreadA | unreadB | unreadC | unreadD) >= 0; to += BURST) {
    let bitsA = peek(a, unreadA) | 1
    let bitsB = peek(a, unreadB) | 1
    let bitsC = peek(a, unreadC) | 1
    let bitsD = peek(a, unreadD) | 1
    for (let i: usize = 0; i < BURST; i++) {
      bitsA = decodeSymbol(bitsA, shift, to + i)
      bitsB = decodeSymbol(bitsB, shift, to + i + quarter)
      bitsC = decodeSymbol(bitsC, shift, to + i + quarter * 2)
      bitsD = decodeSymbol(bitsD, shift, to + i + quarter * 3)
    }
    unreadA -= i32(ctz(bitsA))
    unreadB -= i32(ctz(bitsB))
    unreadC -= i32(ctz(bitsC))
    unreadD -= i32(ctz(bitsD))
  }
  return (
    finishStream(a, unreadA, to, output + quarter) &&
    finishStream(b, unreadB - i32(b - a) * 8, to + quarter, output + quarter * 2) &&
    finishStream(c, unreadC - i32(c - a) * 8, to + quarter * 2, output + quarter * 3) &&
    finishStream(d, unreadD - i32(d - a) * 8, to + quarter * 3, output + count)
  )
}
