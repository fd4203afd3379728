import { type Output, SPAN_SIZE, type Values } from './encoder.ts'

/** The bytes that `values` take in PLAIN. */
export function plainLength({ kernels }: Output['heap'], { pointer, count, width }: Values): number {
  return width > 0 ? count * width : 4 * count + kernels.sumLengths(pointer, count)
}

/** Appends `values` in PLAIN. */
export function encodePlain(values: Values, output: Output): void {
  const length = plainLength(output.heap, values)
  if (values.width > 0) output.copy(values.pointer, length)
  else output.heap.kernels.encodePlainSpans(values.pointer, values.count, output.extend(length))
}

/** Appends booleans, given as bytes, in PLAIN. */
export function encodePlainBooleans({ pointer, count }: Values, output: Output): void {
  const { heap } = output
  const whole = count >> 3
  const to = output.extend(Math.ceil(count / 8))
  heap.kernels.packBytes(pointer, whole, 1, to)
  heap.u8[to + whole] = heap.view(pointer + 8 * whole, count & 7).reduce((bits, bit, i) => bits | (bit << i), 0)
}

/** Appends bytes or 32-bit integers as runs of `bitWidth` bits each. */
export function encodeHybrid({ pointer, count, width }: Values, bitWidth: number, output: Output): void {
  const to = output.room(Math.ceil(count / 8) * (bitWidth + 2))
  output.length += output.heap.kernels.encodeHybrid(pointer, width, count, bitWidth, to)
}

/** Appends the runs after their length in bytes, as the levels of version 1 pages and RLE booleans have them. */
export function encodePrefixedHybrid(values: Values, bitWidth: number, output: Output): void {
  const start = output.length
  output.extend(4)
  encodeHybrid(values, bitWidth, output)
  const length = output.length - start - 4
  for (let byte = 0; byte < 4; byte++) output.heap.u8[output.pointer + start + byte] = length >>> (8 * byte)
}

/** Appends 32-bit dictionary indices, in as few bits as they need. Some readers mishandle a width of 0. */
export function encodeIndices(indices: Values, output: Output): void {
  const bitWidth = Math.max(1, output.heap.kernels.widestOf(indices.pointer, indices.count))
  const header = output.extend(1)
  output.heap.u8[header] = bitWidth
  encodeHybrid(indices, bitWidth, output)
}

/** Appends integers of 4 or 8 bytes in DELTA_BINARY_PACKED. */
export function encodeDeltaBinary({ pointer, count, width }: Values, output: Output): void {
  const to = output.room(32 + Math.ceil(count / 128) * (14 + 128 * width))
  output.length += output.heap.kernels.encodeDeltaBinary(pointer, width, count, to)
}

/** Appends byte arrays in DELTA_LENGTH_BYTE_ARRAY. */
export function encodeDeltaLengthByteArray({ pointer, count }: Values, output: Output): void {
  const { kernels } = output.heap
  output.withScratch(4 * count, lengths => {
    kernels.lengthsOfSpans(pointer, count, lengths)
    encodeDeltaBinary({ pointer: lengths, count, width: 4 }, output)
  })
  kernels.joinSpans(pointer, count, output.extend(kernels.sumLengths(pointer, count)))
}

/** Appends byte arrays, of varying or fixed length, in DELTA_BYTE_ARRAY. */
export function encodeDeltaByteArray({ pointer, count, width }: Values, output: Output): void {
  output.withScratch((SPAN_SIZE + 4) * count, suffixes => {
    const prefixLengths = suffixes + SPAN_SIZE * count
    output.heap.kernels.splitPrefixes(pointer, width, count, prefixLengths, suffixes)
    encodeDeltaBinary({ pointer: prefixLengths, count, width: 4 }, output)
    encodeDeltaLengthByteArray({ pointer: suffixes, count, width: 0 }, output)
  })
}

/** Appends fixed-width values in BYTE_STREAM_SPLIT. */
export function encodeByteStreamSplit({ pointer, count, width }: Values, output: Output): void {
  output.heap.kernels.encodeByteStreamSplit(pointer, width, count, output.extend(count * width))
}
