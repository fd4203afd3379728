export { compress } from './codec/compress.ts'
export { decompress } from './codec/decompress.ts'
export { ParquetError } from './error.ts'
export * from './low-level/reading.ts'
export type { EncodedChunk } from './write/chunk/encode-chunk.ts'
export type { PageDescription } from './write/chunk/page-stream.ts'
export {
  type ColumnLevels,
  type EncodedDictionary,
  encodeColumnChunks,
  encodeDictionary,
  encodePage,
  encodeRowGroup,
  encodeRuns,
  encodeValues,
  shredLevels,
} from './write/low-level.ts'
export type { EncodedRowGroup } from './write/row-group.ts'
