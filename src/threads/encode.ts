// Encoding row groups on several threads, each of which takes some of the columns.
import { copyBatch } from '../column/concat.ts'
import { byteLengthOf } from '../column/size.ts'
import type { Batch, Vector } from '../column/vector.ts'
import type { EncodedChunk } from '../write/chunk/encode-chunk.ts'
import type { WritePlan } from '../write/plan.ts'
import { balance } from './balance.ts'
import type { EncodeJob } from './encode-job.ts'
import { WORKERS_LACK } from './host.node.ts'
import { buffersOf } from './messages.ts'
import { startJob, startWorkers } from './pool.ts'

/** Starts encoding the chunks of a row group. The batches may change as soon as it returns. */
export type ThreadedEncoder = (batches: readonly Batch[]) => Promise<EncodedChunk[]>

function copyOf(vector: Vector): Vector {
  return copyBatch({ kind: 'batch', rowCount: vector.length, names: [''], columns: [vector] }).columns[0]
}

async function encodeInThreads(plan: WritePlan, batches: readonly Batch[], threads: number): Promise<EncodedChunk[]> {
  const leavesOf = plan.fields.map((): number[] => [])
  for (const [index, { route }] of plan.columns.entries()) leavesOf[route[0].position].push(index)
  const weights = plan.fields.map((_, i) => batches.reduce((sum, batch) => sum + byteLengthOf(batch.columns[i]), 0))
  const chunks: EncodedChunk[] = new Array(plan.columns.length)
  const shares = balance(weights, threads).map(async ({ indices }) => {
    const input: EncodeJob = indices.flatMap(position => {
      // The buffers are the caller's, and may be views of larger ones, so copies are what is transferred.
      const vectors = batches.map(batch => copyOf(batch.columns[position]))
      return leavesOf[position].map(leaf => ({ settings: plan.columns[leaf], vectors }))
    })
    const transfer = [...buffersOf(input.map(({ vectors }) => vectors))]
    const encoded = await startJob<EncodedChunk[]>(threads, 'encode', input, { transfer }).next()
    for (const [i, chunk] of (encoded as EncodedChunk[]).entries()) chunks[input[i].settings.column.index] = chunk
  })
  await Promise.all(shares)
  return chunks
}

/** The encoder for `plan` on `threads` workers; undefined if they cannot start, or lack one of its codecs. */
export async function threadedEncoder(plan: WritePlan, threads: number): Promise<ThreadedEncoder | undefined> {
  if (plan.columns.some(({ codec }) => WORKERS_LACK.writing.includes(codec)) || !(await startWorkers(threads)))
    return undefined
  return batches => encodeInThreads(plan, batches, threads)
}
