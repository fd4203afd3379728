import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Footer } from '../../src/format/footer.ts'
import { FileMetaData, serialize } from '../../thrift/index.ts'

// Long lists, long strings and nine-byte varints are what the kernel leaves to the full reader.
const count = fc.oneof(fc.nat(200), fc.maxSafeInteger(), fc.nat())
const bytes = fc.uint8Array({ maxLength: 140, size: 'max' })
const chunk = fc.record(
  {
    fileOffset: count,
    offsetIndexOffset: count,
    metaData: fc.record({
      type: fc.constant('INT32'),
      encodings: fc.array(fc.constantFrom('PLAIN', 'RLE'), { maxLength: 16, size: 'max' }),
      pathInSchema: fc.array(fc.string(), { maxLength: 3 }),
      codec: fc.constant('SNAPPY'),
      numValues: count,
      totalUncompressedSize: count,
      totalCompressedSize: count,
      dataPageOffset: count,
      statistics: fc.record({ minValue: bytes, isMinValueExact: fc.boolean() }),
      encodingStats: fc.array(
        fc.record({ pageType: fc.constant('DATA_PAGE'), encoding: fc.constant('RLE'), count: fc.nat() }),
      ),
      geospatialStatistics: fc.record({ bbox: fc.constant({ xmin: 1, xmax: 2, ymin: 3, ymax: 4 }) }),
    }),
  },
  { requiredKeys: ['fileOffset'] },
)

test('the lazy footer finds every chunk, before and after its readers are compiled', () => {
  fc.assert(
    fc.property(fc.array(fc.array(chunk, { maxLength: 20, size: 'max' }), { maxLength: 3 }), groups => {
      const rowGroups = groups.map(columns => ({ columns, totalByteSize: 1, numRows: 2 }))
      const footer = new Footer(
        serialize(FileMetaData, { version: 1, schema: [], numRows: 0, rowGroups, createdBy: 'me' }),
      )
      expect(groups.map((columns, group) => columns.map((_, column) => footer.chunk(group, column)))).toEqual(groups)
      expect(footer.createdBy).toBe('me')
    }),
  )
})
