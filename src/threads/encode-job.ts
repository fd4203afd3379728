// In a worker: encoding some of a row group's column chunks.
import type { Vector } from '../column/vector.ts'
import { loadExtensions } from '../schema/extensions.ts'
import type { EncodedChunk } from '../write/chunk/encode-chunk.ts'
import type { ChunkSettings } from '../write/chunk/settings.ts'
import { encodeColumn, loadCompressors } from '../write/row-group.ts'

/** Some leaf columns, each with the vectors of the top-level column that holds it. */
export type EncodeJob = { settings: ChunkSettings; vectors: Vector[] }[]

/** The chunks, as one item. */
export async function* run(columns: EncodeJob): AsyncGenerator<EncodedChunk[]> {
  await loadExtensions(columns.map(({ vectors }) => vectors[0]))
  const compressors = await loadCompressors(columns.map(({ settings }) => settings))
  yield columns.map(({ settings, vectors }, i) => encodeColumn(settings, vectors, compressors[i]))
}
