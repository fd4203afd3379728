// DELTA_BINARY_PACKED, and the steps that the two delta encodings of byte arrays add to it.
import { copyOverrunning } from '../memory'
import { packWide, packWords, putVarint } from './bit-pack'
import { addressOf, commonPrefix, lengthOf, SPAN_SIZE, storeSpan, strideOf } from './values'

const BLOCK_SIZE: usize = 128
const MINIBLOCKS: usize = 4
const MINIBLOCK_SIZE: usize = BLOCK_SIZE / MINIBLOCKS

const DELTAS = memory.data(i32(BLOCK_SIZE * 8), 16)
/** A miniblock's deltas less the block's least, in 32 bits each if they fit. */
const MINIBLOCK = memory.data(i32(MINIBLOCK_SIZE * 8), 16)

/** @inline */
function putZigzag(to: usize, value: i64): usize {
  return putVarint(to, u64((value << 1) ^ (value >> 63)))
}

/** Packs `count` deltas, padded to a whole miniblock. Returns their width in bits. */
function packMiniblock(deltas: usize, count: usize, least: i64, output: usize): usize {
  if (count < MINIBLOCK_SIZE) memory.fill(MINIBLOCK, 0, MINIBLOCK_SIZE * 8)
  let union: u64 = 0
  for (let i: usize = 0; i < count; i++) {
    const excess = load<i64>(deltas + (i << 3)) - least
    store<u32>(MINIBLOCK + (i << 2), u32(excess))
    union |= u64(excess)
  }
  const width = usize(64 - clz(union))
  if (width <= 32) {
    packWords(MINIBLOCK, MINIBLOCK_SIZE >> 3, width, output)
  } else {
    for (let i: usize = 0; i < count; i++) store<i64>(MINIBLOCK + (i << 3), load<i64>(deltas + (i << 3)) - least)
    packWide<u64>(MINIBLOCK, MINIBLOCK_SIZE >> 3, width, output)
  }
  return width
}

/** Encodes the differences between `count` values and those before them. They wrap at the size of `T`. */
function putBlock<T>(to: usize, values: usize, count: usize): usize {
  let least = i64.MAX_VALUE
  for (let i: usize = 0; i < count; i++) {
    const at = values + i * sizeof<T>()
    const delta: T = load<T>(at) - load<T>(at - sizeof<T>())
    store<i64>(DELTAS + (i << 3), i64(delta))
    least = min(least, i64(delta))
  }
  let widths = putZigzag(to, least)
  store<u32>(widths, 0)
  to = widths + MINIBLOCKS
  for (let i: usize = 0; i < count; i += MINIBLOCK_SIZE) {
    const width = packMiniblock(DELTAS + (i << 3), min(MINIBLOCK_SIZE, count - i), least, to)
    store<u8>(widths++, width)
    to += width * (MINIBLOCK_SIZE >> 3)
  }
  return to
}

/**
 * Encodes `count` integers of `width` bytes (4 or 8). Returns the length, which is at most 32 bytes, and
 * `14 + 128 * width` for each block of 128 values or part of one.
 */
export function encodeDeltaBinary(values: usize, width: usize, count: usize, output: usize): i32 {
  let to = putVarint(putVarint(putVarint(output, BLOCK_SIZE), MINIBLOCKS), count)
  to = putZigzag(to, count === 0 ? 0 : width === 4 ? i64(load<i32>(values)) : load<i64>(values))
  for (let i: usize = 1; i < count; i += BLOCK_SIZE) {
    const length = min(BLOCK_SIZE, count - i)
    to = width === 4 ? putBlock<i32>(to, values + (i << 2), length) : putBlock<i64>(to, values + (i << 3), length)
  }
  return i32(to - output)
}

/** Writes the length of the prefix that each value shares with the one before, and a span of the rest. */
export function splitPrefixes(values: usize, width: usize, count: usize, prefixLengths: usize, suffixes: usize): void {
  let previous: usize = 0
  let previousLength: usize = 0
  for (let i: usize = 0; i < count; i++) {
    const address = addressOf(values + i * strideOf(width), width)
    const length = lengthOf(values + i * strideOf(width), width)
    const shared = commonPrefix(previous, address, min(previousLength, length))
    store<usize>(prefixLengths + (i << 2), shared)
    storeSpan(suffixes + i * SPAN_SIZE, address + shared, length - shared)
    previous = address
    previousLength = length
  }
}

/** Writes each span's length in 32 bits. */
export function lengthsOfSpans(spans: usize, count: usize, lengths: usize): void {
  for (let i: usize = 0; i < count; i++) store<u32>(lengths + (i << 2), load<u32>(spans + i * SPAN_SIZE, 4))
}

/** Writes the spans' bytes one after another. */
export function joinSpans(spans: usize, count: usize, output: usize): void {
  for (let i: usize = 0; i < count; i++) {
    const length = load<usize>(spans + i * SPAN_SIZE, 4)
    copyOverrunning(output, load<usize>(spans + i * SPAN_SIZE), length)
    output += length
  }
}
