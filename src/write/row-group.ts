import type { SortingColumn } from '../../thrift/index.ts'
import { type Compress, loadCompressor } from '../codec/compress.ts'
import type { Batch } from '../column/vector.ts'
import { locate } from '../error.ts'
import { writeKernels } from '../kernels/write.ts'
import type { Field } from '../schema/types.ts'
import { type EncodedChunk, encodeChunk } from './chunk/encode-chunk.ts'
import type { ChunkSettings } from './chunk/settings.ts'
import type { WritePlan } from './plan.ts'

/** A row group that can be placed anywhere in a file of its schema. Plain data. */
export interface EncodedRowGroup {
  /** The columns that it was encoded for. */
  fields: readonly Field[]
  rowCount: number
  /** One for each leaf column, in order. */
  chunks: EncodedChunk[]
  sortingColumns?: SortingColumn[]
}

/** Loads all that encoding needs. Resolves to the compressor of each of `columns`. */
export async function loadCompressors(columns: readonly ChunkSettings[]): Promise<Compress[]> {
  await writeKernels.load()
  const loaded = new Map<string, Compress>()
  const compressors: Compress[] = []
  for (const { codec, compressionLevel } of columns) {
    const key = `${codec} ${compressionLevel}`
    const compress = loaded.get(key) ?? (await loadCompressor(codec, compressionLevel))
    loaded.set(key, compress)
    compressors.push(compress)
  }
  return compressors
}

/** Encodes batches that conform to the plan, and hold at least one row, as one row group. */
export function encodeBatches(
  plan: WritePlan,
  batches: readonly Batch[],
  compressors: readonly Compress[],
): EncodedRowGroup {
  const chunks = plan.columns.map((settings, i) => {
    const vectors = batches.map(batch => batch.columns[settings.route[0].position])
    try {
      return encodeChunk(settings, vectors, compressors[i])
    } catch (error) {
      throw locate(error, { column: settings.name })
    }
  })
  const rowCount = batches.reduce((sum, batch) => sum + batch.rowCount, 0)
  const sortingColumns = plan.sortingColumns.length > 0 ? plan.sortingColumns : undefined
  return { fields: plan.fields, rowCount, chunks, sortingColumns }
}
