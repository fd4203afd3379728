import { decodeUtf8 } from '../../bytes.ts'
import { corrupt, ParquetError } from '../../error.ts'
import type { BinaryVector } from '../vector.ts'

/**
 * A call to the decoder costs as much as ten substrings, so text is decoded a block at a time. A substring keeps its
 * block alive, which this bounds.
 */
const BLOCK_BYTES = 32_768

/** Engines cannot make a string of about this many characters. */
const LONGEST_STRING = 2 ** 29 - 32

const notUtf8 = (): ParquetError =>
  corrupt("a value is not valid UTF-8; scan with values: { string: 'bytes', binary: 'bytes' } to read it as bytes")

/** Writes the text of slots `start` to `end` from `strings[at]` on. */
function decodeBlock(
  { offsets, data }: BinaryVector,
  start: number,
  end: number,
  strings: unknown[],
  at: number,
): void {
  const base = offsets[start]
  const length = offsets[end] - base
  const text = decodeUtf8(data.subarray(base, base + length))
  if (text === undefined) {
    throw length > LONGEST_STRING
      ? new ParquetError('limit', `${length} bytes of text are too long for a string`)
      : notUtf8()
  }
  if (text.length === length) {
    for (let slot = start; slot < end; slot++) {
      strings[at + slot - start] = text.slice(offsets[slot] - base, offsets[slot + 1] - base)
    }
    return
  }
  const words = new DataView(data.buffer, data.byteOffset)
  for (let slot = start, position = 0; slot < end; slot++) {
    const [first, limit] = [offsets[slot], offsets[slot + 1]]
    if (first < limit && (data[first] & 0xc0) === 0x80) throw notUtf8()
    const next = position + utf16Length(data, words, first, limit)
    strings[at + slot - start] = text.slice(position, next)
    position = next
  }
}

/** Each byte that begins a character is one UTF-16 unit, or two if it begins four bytes. */
function utf16Length(data: Uint8Array, words: DataView, start: number, end: number): number {
  let length = end - start
  for (let at = start; at < end; ) {
    if (at + 4 <= end && (words.getInt32(at, true) & 0x80808080) === 0) {
      at += 4
    } else {
      const byte = data[at++]
      if (byte >= 0xf0) length++
      else if ((byte & 0xc0) === 0x80) length--
    }
  }
  return length
}

/** The text in slots `start` to `end`. */
export function decodeText(vector: BinaryVector, start: number, end: number): unknown[] {
  const { offsets } = vector
  const strings = new Array(end - start)
  for (let first = start, last = first; first < end; first = last) {
    do last++
    while (last < end && offsets[last + 1] - offsets[first] <= BLOCK_BYTES)
    decodeBlock(vector, first, last, strings, first - start)
  }
  return strings
}
