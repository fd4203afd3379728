import { copyOverrunning, MALFORMED } from '../memory'

/**
 * Decodes `count` PLAIN byte arrays, each a 4-byte length and its bytes, from `at`. They are appended to `data` after
 * the offset at `offsets`, and their ends are written after that offset; if `offsets` is 0 they are skipped.
 * Returns where the input has got to.
 */
export function decodePlainByteArrays(at: usize, end: usize, offsets: usize, data: usize, count: u32): i32 {
  let total = load<u32>(offsets)
  for (; count > 0; count--) {
    const length = load<u32>(at)
    at += 4
    if (at > end || length > end - at) return MALFORMED
    if (offsets) {
      copyOverrunning(data + total, at, length)
      total += length
      offsets += 4
      store<u32>(offsets, total)
    }
    at += length
  }
  return i32(at)
}
