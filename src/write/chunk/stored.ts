import { type HeapValues, SPAN_SIZE } from '../../encoding/encoder.ts'
import type { Region } from '../../kernels/heap.ts'
import type { WriteHeap } from '../../kernels/write.ts'
import { type LeafType, storedWidthOf } from '../../schema/types.ts'

/**
 * Shredded values as Parquet stores them. Only decimals in byte arrays differ: they stay little-endian integers, which
 * hash and compare faster, until they are encoded. Their stored form goes to `region`.
 */
export function toStored(heap: WriteHeap, type: LeafType, values: HeapValues, region: Region): HeapValues {
  if (type.kind !== 'decimal' || type.physical.startsWith('INT')) return values
  const { pointer, count, width } = values
  const length = storedWidthOf(type)
  if (length > 0) {
    heap.kernels.toBigEndian(pointer, width, count, length, region.reserve(count * length))
    return { pointer: region.pointer, count, width: length }
  }
  const spans = region.reserve(count * (SPAN_SIZE + width))
  const bytes = spans + count * SPAN_SIZE
  heap.kernels.toBigEndian(pointer, width, count, width, bytes)
  heap.kernels.shortestSpans(bytes, width, count, spans)
  return { pointer: spans, count, width: 0 }
}
