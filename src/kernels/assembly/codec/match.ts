// Copying a match, the step that all the LZ77 decompressors share.
import { copyBytes } from './copy-bytes'

/** For each offset below 16, the 32 values of `index % offset`: the swizzles that start and continue a repetition. */
const REPETITIONS = memory.data(16 * 32, 16)
for (let at: u32 = 32; at < 16 * 32; at++) store<u8>(REPETITIONS + at, (at & 31) % (at >> 5))

/**
 * Appends at `to` the `length` bytes that start `offset` bytes earlier, and may overlap them.
 * The caller has checked both, and that `offset` is not 0. Writes up to 16 bytes more. @inline
 */
export function copyMatch(to: usize, offset: usize, length: usize): void {
  if (ASC_FEATURE_SIMD) {
    if (offset < 16) {
      const swizzles = REPETITIONS + (offset << 5)
      let pattern = v128.swizzle(v128.load(to - offset), v128.load(swizzles))
      v128.store(to, pattern)
      for (let at: usize = 16; at < length; at += 16) {
        pattern = v128.swizzle(pattern, v128.load(swizzles + 16))
        v128.store(to + at, pattern)
      }
      return
    }
  }
  copyBytes(to, to - offset, length)
}
