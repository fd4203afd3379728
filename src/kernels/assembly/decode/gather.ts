// Picking values by index from a dictionary. Indices are 32-bit and already checked.
import { copyOverrunning } from '../memory'

/** @inline */
function gatherAs<T>(values: usize, indices: usize, output: usize, count: u32): void {
  const end = indices + (count << 2)
  if (ASC_FEATURE_SIMD && sizeof<T>() >= 4) {
    // Some engines check the bounds of every access, so indices are loaded two at a time and values stored by the
    // vector.
    for (; indices + 16 <= end; indices += 16, output += 4 * sizeof<T>()) {
      const first = load<u64>(indices) << alignof<T>()
      const second = load<u64>(indices, 8) << alignof<T>()
      const a = v128.load_lane<T>(values + u32(first >> 32), v128.load_zero<T>(values + u32(first)), 1)
      const b = v128.load_lane<T>(values + u32(second >> 32), v128.load_zero<T>(values + u32(second)), 1)
      if (sizeof<T>() === 8) v128.store(output, b, 16)
      v128.store(output, sizeof<T>() === 8 ? a : i64x2.shuffle(a, b, 0, 2))
    }
  }
  for (; indices < end; indices += 4, output += sizeof<T>()) {
    store<T>(output, load<T>(values + (load<u32>(indices) << alignof<T>())))
  }
}

/** Writes the `count` values of `width` bytes at `indices`. `output` must not be `values`. */
export function gather(values: usize, width: u32, indices: usize, output: usize, count: u32): void {
  if (width === 8) gatherAs<u64>(values, indices, output, count)
  else if (width === 4) gatherAs<u32>(values, indices, output, count)
  else if (width === 1) gatherAs<u8>(values, indices, output, count)
  else {
    for (let i: u32 = 0; i < count; i++) {
      copyOverrunning(output + i * width, values + load<u32>(indices + (i << 2)) * width, width)
    }
  }
}
