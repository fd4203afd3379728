// Conventions of all kernels:
// - Buffers are raw pointers, allocated by `Heap`. Each is followed by 64 bytes of slack, which a kernel may read and
//   overwrite but never lets into a result.
// - Nothing protects one buffer from another, so every length and index that comes from a file is checked, and a
//   kernel returns a negative status instead of trapping.
// - Each vector loop is followed by a scalar loop, which finishes the tail and is all that the JavaScript build has.

/** The status of a kernel whose input is damaged. */
export const MALFORMED: i32 = -1

/** Where the static data ends. */
export function heapBase(): usize {
  return __heap_base
}

/** Copies `length` bytes in steps of 16, so it reads and writes up to 16 bytes more. @inline */
export function copyOverrunning(to: usize, from: usize, length: usize): void {
  if (ASC_FEATURE_SIMD) {
    let at: usize = 0
    do {
      v128.store(to + at, v128.load(from + at))
      at += 16
    } while (at < length)
  } else {
    for (let at: usize = 0; at < length; at++) store<u8>(to + at, load<u8>(from + at))
  }
}
