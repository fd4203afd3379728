export type { BatchSource } from './column/batch-source.ts'
export { Timestamp } from './column/timestamp.ts'
export { toRows, toValues } from './column/values/index.ts'
export {
  type Batch,
  type BinaryVector,
  type BooleanVector,
  type DictionaryVector,
  isValid,
  type ListVector,
  type PrimitiveVector,
  type StructVector,
  type Vector,
} from './column/vector.ts'
export type { ErrorCode, ErrorLocation } from './error.ts'
export { ParquetError } from './error.ts'
export type { Metadata } from './format/metadata.ts'
export type { ByteSource } from './io/byte-source.ts'
export type { SinkInput as Sink } from './io/sink.ts'
export type { Source } from './io/source.ts'
export { toJson } from './json.ts'
export type { Limits } from './limits.ts'
export type { Split } from './scan/description.ts'
export type { Explanation } from './scan/explain/explanation.ts'
export { type OpenOptions, open, type ParquetFile } from './scan/file.ts'
export type { RunStats } from './scan/run/query.ts'
export type { Scan, ScanOptions } from './scan/scan.ts'
export { type FieldBuilder, schema, t } from './schema/builder.ts'
export { loadTypes } from './schema/extensions.ts'
export type { ColumnPath, InputRow, Interval, Row, RowOf, Shapes, ValueOptions, Where } from './schema/row-types.ts'
export { Schema, type SchemaJson } from './schema/schema.ts'
export type { DataType, Field, GeospatialType } from './schema/types.ts'
export { openSplit, type SplitOptions } from './split/open.ts'
export { parseWhere } from './where/parse.ts'
export type { WriteSummary } from './write/file-writer.ts'
export type { WriteData } from './write/input.ts'
export { createWriter, encode, write } from './write/on-demand.ts'
export type { ColumnOptions, Compression, WriteOptions } from './write/options.ts'
export type { SortOrder } from './write/order-options.ts'
export { type Sorted, type SortOptions, sort } from './write/sorted.ts'
export type { Writer, WriterOptions } from './write/writer.ts'
