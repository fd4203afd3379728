// BYTE_STREAM_SPLIT: every value's first byte, then every value's second byte, and so on.

/** @inline */
function evenBytes(a: v128, b: v128): v128 {
  return v128.shuffle<u8>(a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30)
}

/** @inline */
function oddBytes(a: v128, b: v128): v128 {
  return v128.shuffle<u8>(a, b, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31)
}

/** Four 32-bit words, `width` bytes apart. @inline */
function loadWords(from: usize, width: usize): v128 {
  if (width === 4) return v128.load(from)
  const two = v128.load32_lane(from + width, v128.load32_zero(from), 1)
  return v128.load32_lane(from + 3 * width, v128.load32_lane(from + 2 * width, two, 2), 3)
}

/** Splits one word of each of 16 values into four streams that are `count` bytes apart. @inline */
function splitWords(from: usize, width: usize, count: usize, to: usize): void {
  const a = loadWords(from, width)
  const b = loadWords(from + 4 * width, width)
  const c = loadWords(from + 8 * width, width)
  const d = loadWords(from + 12 * width, width)
  v128.store(to, evenBytes(evenBytes(a, b), evenBytes(c, d)))
  v128.store(to + count, evenBytes(oddBytes(a, b), oddBytes(c, d)))
  v128.store(to + 2 * count, oddBytes(evenBytes(a, b), evenBytes(c, d)))
  v128.store(to + 3 * count, oddBytes(oddBytes(a, b), oddBytes(c, d)))
}

/** Splits `count` values of `width` bytes. */
export function encodeByteStreamSplit(values: usize, width: usize, count: usize, output: usize): void {
  let i: usize = 0
  if (ASC_FEATURE_SIMD) {
    for (; width % 4 === 0 && i + 16 <= count; i += 16) {
      for (let byte: usize = 0; byte < width; byte += 4) {
        splitWords(values + i * width + byte, width, count, output + byte * count + i)
      }
    }
  }
  for (; i < count; i++) {
    for (let byte: usize = 0; byte < width; byte++) {
      store<u8>(output + byte * count + i, load<u8>(values + i * width + byte))
    }
  }
}
