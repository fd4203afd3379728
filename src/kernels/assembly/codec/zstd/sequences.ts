// Decoding and executing a block's sequences (RFC 8878, sections 3.1.1.3.2 and 3.1.1.4).
import { copyOverrunning } from '../../memory'
import { copyMatch } from '../match'
import { countBits, PEEKED_BITS, peek, top } from './bits'
import { BASELINE, ENTRY_SHIFT, EXTRA_BITS, NEXT_STATE } from './fse'
import { literals, literalsEnd } from './literals'
import {
  accuracyOf,
  forgetTables,
  LITERAL_LENGTHS,
  MATCH_LENGTHS,
  OFFSETS,
  readTables,
  tableOf,
} from './sequence-tables'

let frameStart: usize = 0
/** The three most recent offsets, which carry over from block to block. */
let savedOffset1: u32 = 0
let savedOffset2: u32 = 0
let savedOffset3: u32 = 0

/** Begins a frame whose content starts at `output`. */
export function resetSequences(output: usize): void {
  frameStart = output
  savedOffset1 = 1
  savedOffset2 = 4
  savedOffset3 = 8
  forgetTables()
}

/** @inline */
function entryAt(kind: u32, index: u32): u64 {
  return load<u64>(tableOf(kind) + (index << ENTRY_SHIFT))
}

/** The entry's count of extra bits, in the low six bits. @inline */
function extraBits(entry: u64): u64 {
  return entry >> (8 * EXTRA_BITS)
}

/** @inline */
function decodeValue(entry: u64, bits: u64): u32 {
  return u32(entry >> (8 * BASELINE)) + top(bits, extraBits(entry))
}

/** @inline */
function nextEntry(kind: u32, entry: u64, bits: u64): u64 {
  return entryAt(kind, (u32(entry) >> (8 * NEXT_STATE)) + top(bits, entry))
}

/** Appends the literals that no sequence took. Returns the end of the output, or 0. */
function appendLiterals(from: usize, to: usize, outputEnd: usize): usize {
  const length = literalsEnd - from
  if (length > outputEnd - to) return 0
  memory.copy(to, from, length)
  return to + length
}

/** Decodes and executes `count` sequences, at least one. Returns the end of the output, or 0. */
function execute(stream: usize, unread: i32, count: u32, to: usize, outputEnd: usize): usize {
  const start = frameStart
  const literalLimit = literalsEnd
  let literal = literals
  let offset1 = savedOffset1
  let offset2 = savedOffset2
  let offset3 = savedOffset3
  let literalEntry = entryAt(LITERAL_LENGTHS, top(peek(stream, unread), accuracyOf(LITERAL_LENGTHS)))
  unread -= accuracyOf(LITERAL_LENGTHS)
  let offsetEntry = entryAt(OFFSETS, top(peek(stream, unread), accuracyOf(OFFSETS)))
  unread -= accuracyOf(OFFSETS)
  let matchEntry = entryAt(MATCH_LENGTHS, top(peek(stream, unread), accuracyOf(MATCH_LENGTHS)))
  unread -= accuracyOf(MATCH_LENGTHS)
  let stateBits: u32 = 0
  do {
    if (unread < 0) return 0
    // The entries' bit counts add up in their own bytes.
    const sums = u32(literalEntry + offsetEntry + matchEntry)
    const valueBits = (sums >> (8 * EXTRA_BITS)) & 255
    stateBits = sums & 255
    let bits = peek(stream, unread)
    const offsetValue = decodeValue(offsetEntry, bits)
    bits <<= extraBits(offsetEntry)
    if (valueBits > PEEKED_BITS) bits = peek(stream, unread - i32(extraBits(offsetEntry) & 255))
    const matchLength = decodeValue(matchEntry, bits)
    const literalLength = decodeValue(literalEntry, bits << extraBits(matchEntry))
    unread -= valueBits
    bits = peek(stream, unread)
    unread -= stateBits
    const matchBits = bits << literalEntry
    offsetEntry = nextEntry(OFFSETS, offsetEntry, matchBits << matchEntry)
    matchEntry = nextEntry(MATCH_LENGTHS, matchEntry, matchBits)
    literalEntry = nextEntry(LITERAL_LENGTHS, literalEntry, bits)

    // Values 1 to 3 name a recent offset. With no literals they name the next one, and "4" is the latest less 1.
    const recent = offsetValue + u32(literalLength === 0)
    let offset = offsetValue - 3
    if (offsetValue <= 3)
      offset = recent === 1 ? offset1 : recent === 2 ? offset2 : recent === 3 ? offset3 : offset1 - 1
    offset3 = select<u32>(offset2, offset3, recent > 2)
    offset2 = select<u32>(offset1, offset2, recent > 1)
    offset1 = offset

    const match = to + literalLength
    if (literal + literalLength > literalLimit || match + matchLength > outputEnd || offset - 1 >= match - start)
      return 0
    copyOverrunning(to, literal, literalLength)
    literal += literalLength
    copyMatch(match, offset, matchLength)
    to = match + matchLength
  } while (--count)
  savedOffset1 = offset1
  savedOffset2 = offset2
  savedOffset3 = offset3
  // The states are not updated after the last sequence, so those bits were not the stream's.
  return unread + stateBits === 0 ? appendLiterals(literal, to, outputEnd) : 0
}

/** Reads a sequences section, and writes the block's content to `to`. Returns the end of the output, or 0. */
export function readSequences(from: usize, end: usize, to: usize, outputEnd: usize): usize {
  let count: u32 = load<u8>(from++)
  if (count === 255) {
    count = u32(load<u16>(from)) + 0x7f00
    from += 2
  } else if (count >= 128) {
    count = ((count - 128) << 8) + load<u8>(from++)
  }
  if (count === 0) return from === end ? appendLiterals(literals, to, outputEnd) : 0
  const stream = readTables(from, end)
  return stream === 0 ? 0 : execute(stream, countBits(stream, end), count, to, outputEnd)
}
