// UTF-8 validation, by the table of well-formed byte sequences in the Unicode Standard.
import { MALFORMED } from './memory'

const ASCII: i32 = 0
const MULTIBYTE: i32 = 1

/** The length of the character at `at`, which begins with a byte above ASCII; 0 if it is ill-formed. @inline */
function characterLength(at: usize): u32 {
  const bytes = load<u32>(at)
  if ((bytes & 0xc0e0) === 0x80c0) return bytes & 0x1e ? 2 : 0
  if ((bytes & 0xc0c0f0) === 0x8080e0) {
    // The top five bits of the code point: 0 is overlong, and 27 is a surrogate.
    const top = ((bytes & 0x0f) << 1) | ((bytes >> 13) & 1)
    return top === 0 || top === 27 ? 0 : 3
  }
  const plane = ((bytes & 7) << 2) | ((bytes >> 12) & 3)
  return (bytes & 0xc0c0c0f8) === 0x808080f0 && plane >= 1 && plane <= 16 ? 4 : 0
}

function classify(at: usize, end: usize): i32 {
  let kind = ASCII
  while (at < end) {
    if (ASC_FEATURE_SIMD) {
      for (; at + 64 <= end; at += 64) {
        const any = v128.or(v128.or(v128.load(at), v128.load(at, 16)), v128.or(v128.load(at, 32), v128.load(at, 48)))
        if (v128.any_true(v128.and(any, i8x16.splat(-128)))) break
      }
    }
    for (; at + 8 <= end; at += 8) {
      const high = load<u64>(at) & 0x8080808080808080
      if (high) {
        at += usize(ctz(high) >> 3)
        break
      }
    }
    if (at < end && load<i8>(at) >= 0) at++
    while (at < end && load<i8>(at) < 0) {
      const length = characterLength(at)
      if (length === 0 || length > end - at) return MALFORMED
      at += length
      kind = MULTIBYTE
    }
  }
  return kind
}

/** Whether `length` bytes are UTF-8. */
export function isUtf8(data: usize, length: u32): bool {
  return classify(data, data + length) !== MALFORMED
}

/** Whether each of the `count` values that `offsets` bounds in `data` is UTF-8. */
export function areUtf8(offsets: usize, data: usize, count: u32): bool {
  const total = load<u32>(offsets + (count << 2))
  const kind = classify(data + load<u32>(offsets), data + total)
  if (kind !== MULTIBYTE) return kind === ASCII
  // The whole is well-formed, so each value is unless it begins inside a character.
  for (const end = offsets + (count << 2); offsets < end; offsets += 4) {
    const start = load<u32>(offsets)
    if ((load<u8>(data + start) & 0xc0) === 0x80 && start < total) return false
  }
  return true
}
