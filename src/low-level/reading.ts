// The half of `parquetry/low-level` that reads.
export type {
  BloomFilterHeader,
  ColumnChunk,
  ColumnIndex,
  ColumnMetaData,
  ColumnOrder,
  CompressionCodec,
  ConvertedType,
  DataPageHeader,
  DataPageHeaderV2,
  DictionaryPageHeader,
  Encoding,
  FileMetaData,
  GeospatialStatistics,
  KeyValue,
  LogicalType,
  OffsetIndex,
  PageEncodingStats,
  PageHeader,
  PageLocation,
  PageType,
  PhysicalType,
  RowGroup,
  SchemaElement,
  SizeStatistics,
  SortingColumn,
  Statistics,
} from '../../thrift/index.ts'
export type { Range } from '../bytes.ts'
export { compareKeys, type Key, keyOf, plainOf } from '../column/order.ts'
export { toValues } from '../column/values/index.ts'
export type { LeafVector } from '../column/vector.ts'
export type { Footer, RowGroupHeader } from '../format/footer.ts'
export type { Bounds } from '../scan/prune/bounds.ts'
export type { Column, SchemaNode } from '../schema/tree.ts'
export type { LeafType } from '../schema/types.ts'
export { decodeBitPacked, decodeIndices, decodeRuns, decodeValues } from './decode.ts'
export { type RawFile, type ReadFooterOptions, readFooter } from './file.ts'
export type { LimitOptions } from './job.ts'
export { type KernelBuild, loadKernels } from './kernels.ts'
export { type ChunkLayout, type FileLayout, parseFooter, tailLength } from './layout.ts'
export { checksumMatches, type Page, type PageParts, parsePages, splitPage } from './pages.ts'
export { type BloomFilter, decodeBound, parseBloomFilter, parseColumnIndex, parseOffsetIndex } from './statistics.ts'
