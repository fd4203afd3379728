// The PLAIN encoding of byte arrays, and the stored form of decimals.
import { copyOverrunning } from '../memory'
import { SPAN_SIZE, storeSpan } from './values'

/** Writes each span's length and then its bytes. */
export function encodePlainSpans(spans: usize, count: usize, output: usize): void {
  for (let i: usize = 0; i < count; i++) {
    const length = load<usize>(spans + i * SPAN_SIZE, 4)
    store<usize>(output, length)
    copyOverrunning(output + 4, load<usize>(spans + i * SPAN_SIZE), length)
    output += 4 + length
  }
}

/** Turns little-endian integers of `width` bytes into big-endian ones of their low `length` bytes. */
export function toBigEndian(values: usize, width: usize, count: usize, length: usize, output: usize): void {
  // The top word is the partial one. It is stored whole, and the next store covers what is too much.
  const topWord = (length - 1) & ~7
  const topLength = length - topWord
  for (let i: usize = 0; i < count; i++) {
    store<u64>(output, bswap<u64>(load<u64>(values + topWord) << (u64(8 - topLength) << 3)))
    for (let at: usize = 0; at < topWord; at += 8) {
      store<u64>(output + topLength + at, bswap<u64>(load<u64>(values + topWord - 8 - at)))
    }
    values += width
    output += length
  }
}

/** Makes a span of each big-endian integer of `width` bytes, without the leading bytes that only repeat its sign. */
export function shortestSpans(values: usize, width: usize, count: usize, spans: usize): void {
  for (let i: usize = 0; i < count; i++) {
    let start = values + i * width
    const end = start + width
    while (start + 1 < end && i32(load<i8>(start)) === i32(load<i8>(start, 1)) >> 7) start++
    storeSpan(spans + i * SPAN_SIZE, start, end - start)
  }
}
