// The structs that let a reader skip data: statistics, the page index and Bloom filters.
import { Tag } from './schema.ts'
import { binary, bool, double, enumeration, i32, i64, list, struct, type ValueOf } from './types.ts'

/** Bounds and counts of a chunk or page. `min` and `max` are deprecated, and always in signed order. */
export const Statistics = struct({
  max: [1, binary, '?'],
  min: [2, binary, '?'],
  nullCount: [3, i64, '?'],
  distinctCount: [4, i64, '?'],
  maxValue: [5, binary, '?'],
  minValue: [6, binary, '?'],
  isMaxValueExact: [7, bool, '?'],
  isMinValueExact: [8, bool, '?'],
  nanCount: [9, i64, '?'],
})
export type Statistics = ValueOf<typeof Statistics>

/** What a reader needs to size a chunk's buffers. */
export const SizeStatistics = struct({
  unencodedByteArrayDataBytes: [1, i64, '?'],
  repetitionLevelHistogram: [2, list(i64), '?'],
  definitionLevelHistogram: [3, list(i64), '?'],
})
export type SizeStatistics = ValueOf<typeof SizeStatistics>

/** `xmin > xmax` wraps the antimeridian. */
export const BoundingBox = struct({
  xmin: [1, double],
  xmax: [2, double],
  ymin: [3, double],
  ymax: [4, double],
  zmin: [5, double, '?'],
  zmax: [6, double, '?'],
  mmin: [7, double, '?'],
  mmax: [8, double, '?'],
})
export type BoundingBox = ValueOf<typeof BoundingBox>

/** The extent of a chunk's geometries, and their WKB type codes. */
export const GeospatialStatistics = struct({
  bbox: [1, BoundingBox, '?'],
  geospatialTypes: [2, list(i32), '?'],
})
export type GeospatialStatistics = ValueOf<typeof GeospatialStatistics>

/** The order of a column's bounds. One from a later specification reads as `{}`. */
export const ColumnOrder = struct({
  TYPE_ORDER: [1, Tag, '?'],
  IEEE_754_TOTAL_ORDER: [2, Tag, '?'],
  INT96_TIMESTAMP_ORDER: [3, Tag, '?'],
})
export type ColumnOrder = ValueOf<typeof ColumnOrder>

/** A data page's place. Its size includes the header, and its row counts from the row group's start. */
export const PageLocation = struct({
  offset: [1, i64],
  compressedPageSize: [2, i32],
  firstRowIndex: [3, i64],
})
export type PageLocation = ValueOf<typeof PageLocation>

/** Where each data page of a chunk is. */
export const OffsetIndex = struct({
  pageLocations: [1, list(PageLocation)],
  unencodedByteArrayDataBytes: [2, list(i64), '?'],
})
export type OffsetIndex = ValueOf<typeof OffsetIndex>

/** Whether a chunk's page bounds are sorted. */
export const BoundaryOrder = enumeration(['UNORDERED', 'ASCENDING', 'DESCENDING'])
export type BoundaryOrder = ValueOf<typeof BoundaryOrder>

/** Bounds and counts of each data page of a chunk. */
export const ColumnIndex = struct({
  nullPages: [1, list(bool)],
  minValues: [2, list(binary)],
  maxValues: [3, list(binary)],
  boundaryOrder: [4, BoundaryOrder],
  nullCounts: [5, list(i64), '?'],
  repetitionLevelHistograms: [6, list(i64), '?'],
  definitionLevelHistograms: [7, list(i64), '?'],
  nanCounts: [8, list(i64), '?'],
})
export type ColumnIndex = ValueOf<typeof ColumnIndex>

/** Precedes a Bloom filter's bitset. */
export const BloomFilterHeader = struct({
  numBytes: [1, i32],
  algorithm: [2, struct({ BLOCK: [1, Tag, '?'] })],
  hash: [3, struct({ XXHASH: [1, Tag, '?'] })],
  compression: [4, struct({ UNCOMPRESSED: [1, Tag, '?'] })],
})
export type BloomFilterHeader = ValueOf<typeof BloomFilterHeader>
