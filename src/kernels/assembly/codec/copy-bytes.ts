import { copyOverrunning } from '../memory'

/** Copies `length` bytes and up to 16 more. Most copies are short, and those run no loop. @inline */
export function copyBytes(to: usize, from: usize, length: usize): void {
  if (ASC_FEATURE_SIMD) {
    v128.store(to, v128.load(from))
    if (length > 16) {
      v128.store(to + 16, v128.load(from + 16))
      if (length > 32) copyOverrunning(to + 32, from + 32, length - 32)
    }
  } else {
    copyOverrunning(to, from, length)
  }
}
