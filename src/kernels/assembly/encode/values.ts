// The encoders take dense arrays of values, described by a pointer and a width. A width of 0 means byte arrays, each
// given as a span: its address and then its length, in 32 bits each. So byte arrays are moved without their bytes.

/** The bytes in a span. */
export const SPAN_SIZE: usize = 8

/** The bytes that one element of an array of values takes. @inline */
export function strideOf(width: usize): usize {
  return width === 0 ? SPAN_SIZE : width
}

/** Where the bytes of the value at `element` are. @inline */
export function addressOf(element: usize, width: usize): usize {
  return width === 0 ? load<usize>(element) : element
}

/** How many bytes the value at `element` has. @inline */
export function lengthOf(element: usize, width: usize): usize {
  return width === 0 ? load<usize>(element, 4) : width
}

/** Writes a span at `element`. @inline */
export function storeSpan(element: usize, address: usize, length: usize): void {
  store<usize>(element, address)
  store<usize>(element, length, 4)
}

/** The first eight of `length` bytes, with zeros for those that are missing. @inline */
export function leadingBytes(address: usize, length: usize): u64 {
  return load<u64>(address) & select<u64>(-1, (u64(1) << (u64(length) << 3)) - 1, length >= 8)
}

/** How many of the first `length` bytes are the same at `a` and at `b`. @inline */
export function commonPrefix(a: usize, b: usize, length: usize): usize {
  for (let at: usize = 0; at < length; at += 8) {
    const difference = load<u64>(a + at) ^ load<u64>(b + at)
    if (difference !== 0) return min(at + (usize(ctz(difference)) >> 3), length)
  }
  return length
}

/** Makes `count` spans from one more offset. The first value's bytes are at `data`. */
export function spansOfOffsets(offsets: usize, count: usize, data: usize, spans: usize): void {
  const base = data - load<usize>(offsets)
  for (let i: usize = 0; i < count; i++) {
    const start = load<usize>(offsets + (i << 2))
    storeSpan(spans + i * SPAN_SIZE, base + start, load<usize>(offsets + (i << 2), 4) - start)
  }
}

/** The sum of the spans' lengths, which spans that share their bytes can take past 32 bits. */
export function sumSpanLengths(spans: usize, count: usize): f64 {
  let sum: u64 = 0
  for (let i: usize = 0; i < count; i++) sum += load<u32>(spans + i * SPAN_SIZE, 4)
  return f64(sum)
}

/** The sum of the lengths of the spans that `indices` select. */
export function sumIndexedLengths(spans: usize, indices: usize, count: usize): f64 {
  let sum: u64 = 0
  for (let i: usize = 0; i < count; i++) sum += load<u32>(spans + load<usize>(indices + (i << 2)) * SPAN_SIZE, 4)
  return f64(sum)
}

/** How many of the spans it takes to fill `budget` bytes, each with its length prefix; at most `count`. */
export function spansToFill(spans: usize, count: usize, budget: i32): i32 {
  let i: usize = 0
  for (; i < count && budget > 0; i++) budget -= 4 + load<i32>(spans + i * SPAN_SIZE, 4)
  return i32(i)
}

function gatherWords<T>(source: usize, indices: usize, count: usize, output: usize): void {
  for (let i: usize = 0; i < count; i++) {
    store<T>(output + i * sizeof<T>(), load<T>(source + load<usize>(indices + (i << 2)) * sizeof<T>()))
  }
}

/** Copies the elements that `indices` select. If the indices ascend, `output` may be `source`. */
export function gatherElements(source: usize, stride: usize, indices: usize, count: usize, output: usize): void {
  if (stride === 8) gatherWords<u64>(source, indices, count, output)
  else if (stride === 4) gatherWords<u32>(source, indices, count, output)
  else if (stride === 2) gatherWords<u16>(source, indices, count, output)
  else if (stride === 1) gatherWords<u8>(source, indices, count, output)
  else {
    for (let i: usize = 0; i < count; i++) {
      memory.copy(output + i * stride, source + load<usize>(indices + (i << 2)) * stride, stride)
    }
  }
}

/** Writes the 32-bit integers from `first` on. Writes up to 16 bytes more. @inline */
export function fillSequence(output: usize, count: usize, first: i32): void {
  if (ASC_FEATURE_SIMD) {
    let next = i32x4.add(i32x4.splat(first), i32x4(0, 1, 2, 3))
    for (let i: usize = 0; i < count; i += 4) {
      v128.store(output + (i << 2), next)
      next = i32x4.add(next, i32x4.splat(4))
    }
  } else {
    for (let i: usize = 0; i < count; i++) store<i32>(output + (i << 2), first + i32(i))
  }
}

function widen<T>(indices: usize, count: usize, base: u32, output: usize): void {
  let i: usize = 0
  if (ASC_FEATURE_SIMD) {
    for (; i + 4 <= count; i += 4) {
      let four = v128.load(indices + i * sizeof<T>())
      if (sizeof<T>() === 1) four = i16x8.extend_low_i8x16_u(four)
      if (sizeof<T>() <= 2) four = i32x4.extend_low_i16x8_u(four)
      v128.store(output + (i << 2), i32x4.add(four, i32x4.splat(base)))
    }
  }
  for (; i < count; i++) store<u32>(output + (i << 2), base + u32(load<T>(indices + i * sizeof<T>())))
}

/** Makes 32-bit indices from those of `width` bytes, and adds `base` to each. */
export function widenIndices(indices: usize, width: usize, count: usize, base: u32, output: usize): void {
  if (width === 1) widen<u8>(indices, count, base, output)
  else if (width === 2) widen<u16>(indices, count, base, output)
  else widen<u32>(indices, count, base, output)
}

/** Makes a byte of each of `count` bits, from bit `firstBit` on. */
export function bytesOfBits(bitmap: usize, firstBit: usize, count: usize, output: usize): void {
  for (let i: usize = 0; i < count; i += 8) {
    const bits = u64((load<u16>(bitmap + (i >> 3)) >> u16(firstBit)) & 255)
    const apart = (bits * 0x0101010101010101) & 0x8040201008040201
    store<u64>(output + i, ((apart + 0x7f7f7f7f7f7f7f7f) >> 7) & 0x0101010101010101)
  }
}
