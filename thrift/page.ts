// The structs that precede pages.
import { Statistics } from './statistics.ts'
import { bool, enumeration, i32, struct, type ValueOf } from './types.ts'

/** How values or levels are laid out. Number 1 was never used. */
export const Encoding = enumeration([
  'PLAIN',
  '#1',
  'PLAIN_DICTIONARY',
  'RLE',
  'BIT_PACKED',
  'DELTA_BINARY_PACKED',
  'DELTA_LENGTH_BYTE_ARRAY',
  'DELTA_BYTE_ARRAY',
  'RLE_DICTIONARY',
  'BYTE_STREAM_SPLIT',
  'ALP',
])
export type Encoding = ValueOf<typeof Encoding>

/** What a page holds. */
export const PageType = enumeration(['DATA_PAGE', 'INDEX_PAGE', 'DICTIONARY_PAGE', 'DATA_PAGE_V2'])
export type PageType = ValueOf<typeof PageType>

/** A version 1 page compresses its levels with its values. `numValues` counts level entries. */
export const DataPageHeader = struct({
  numValues: [1, i32],
  encoding: [2, Encoding],
  definitionLevelEncoding: [3, Encoding],
  repetitionLevelEncoding: [4, Encoding],
  statistics: [5, Statistics, '?'],
})
export type DataPageHeader = ValueOf<typeof DataPageHeader>

/** A version 2 page leaves its levels uncompressed. An absent `isCompressed` means true. */
export const DataPageHeaderV2 = struct({
  numValues: [1, i32],
  numNulls: [2, i32],
  numRows: [3, i32],
  encoding: [4, Encoding],
  definitionLevelsByteLength: [5, i32],
  repetitionLevelsByteLength: [6, i32],
  isCompressed: [7, bool, '?'],
  statistics: [8, Statistics, '?'],
})
export type DataPageHeaderV2 = ValueOf<typeof DataPageHeaderV2>

/** A chunk has at most one dictionary page, before its data pages. */
export const DictionaryPageHeader = struct({
  numValues: [1, i32],
  encoding: [2, Encoding],
  isSorted: [3, bool, '?'],
})
export type DictionaryPageHeader = ValueOf<typeof DictionaryPageHeader>

/** The sizes and the CRC are of the bytes after this header. */
export const PageHeader = struct({
  type: [1, PageType],
  uncompressedPageSize: [2, i32],
  compressedPageSize: [3, i32],
  crc: [4, i32, '?'],
  dataPageHeader: [5, DataPageHeader, '?'],
  dictionaryPageHeader: [7, DictionaryPageHeader, '?'],
  dataPageHeaderV2: [8, DataPageHeaderV2, '?'],
})
export type PageHeader = ValueOf<typeof PageHeader>
