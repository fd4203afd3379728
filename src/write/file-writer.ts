import { concatBytes } from '../bytes.ts'
import type { Compress } from '../codec/compress.ts'
import { copyBatch } from '../column/concat.ts'
import { byteLengthOf } from '../column/size.ts'
import { sliceBatch } from '../column/slice.ts'
import type { Metadata } from '../format/metadata.ts'
import type { Sink } from '../io/sink.ts'
import type { Piece } from './input.ts'
import { type Accepted, Intake } from './intake.ts'
import { FileLayout } from './layout.ts'
import type { WritePlan } from './plan.ts'
import { RowBuffer } from './row-buffer.ts'
import { type EncodedRowGroup, encodeBatches } from './row-group.ts'

/** What a finished file holds. */
export interface WriteSummary {
  rowCount: number
  rowGroupCount: number
  byteLength: number
}

/** Parts of the file that are smaller than this are joined, to spare the sink many small writes. */
const SMALL_PART = 2 ** 16

/** The same bytes in fewer parts. */
function* coalesce(parts: readonly Uint8Array[]): Generator<Uint8Array> {
  for (let start = 0, end = 1; start < parts.length; start = end++) {
    if (parts[start].length < SMALL_PART) while (parts[end]?.length < SMALL_PART) end++
    yield end - start > 1 ? concatBytes(parts.slice(start, end)) : parts[start]
  }
}

/** Cuts valid batches into row groups, and sends the file to a sink. The caller makes one call at a time. */
export class FileWriter {
  readonly plan: WritePlan
  readonly #sink: Sink
  readonly #compressors: readonly Compress[]
  readonly #layout: FileLayout
  readonly #buffer: RowBuffer
  readonly #intake: Intake

  constructor(sink: Sink, plan: WritePlan, compressors: readonly Compress[]) {
    this.plan = plan
    this.#sink = sink
    this.#intake = new Intake(plan)
    this.#compressors = compressors
    this.#layout = new FileLayout(plan.elements)
    this.#buffer = new RowBuffer(plan.rowGroupRows, plan.rowGroupBytes)
  }

  get rowCount(): number {
    return this.#layout.rowCount + this.#buffer.rowCount
  }

  get bytesWritten(): number {
    return this.#layout.size
  }

  get bytesBuffered(): number {
    return this.#buffer.byteCount
  }

  /** Converts and checks the pieces that are to be added next: all of them, or it throws and nothing has changed. */
  accept(pieces: Iterable<Piece>): Accepted[] {
    return this.#intake.accept(pieces, this.rowCount)
  }

  /** Writes the row groups that the batch completes, and keeps the rest of it. */
  async add({ batch, isBorrowed }: Accepted): Promise<void> {
    for (let start = 0; start < batch.rowCount; ) {
      const { end, bytes, fills } = this.#buffer.fit(batch, start)
      const part = end - start === batch.rowCount ? batch : sliceBatch(batch, start, end)
      // A copy also sheds the unused entries of a dictionary that is far larger than the rows.
      const needsCopy = (isBorrowed && !fills) || byteLengthOf(part) > 2 * bytes + SMALL_PART
      this.#buffer.push(needsCopy ? copyBatch(part) : part, bytes)
      if (fills) await this.#writeBuffer()
      start = end
    }
  }

  /** Ends the row group. An order holds within row groups, so the next row may start it anew. */
  async flush(): Promise<void> {
    this.#intake.restartOrder()
    await this.#writeBuffer()
  }

  /** Ends the row group, and adds one that is already encoded for this schema. */
  async addRowGroup(rowGroup: EncodedRowGroup): Promise<void> {
    await this.flush()
    if (rowGroup.rowCount > 0) await this.#send(this.#layout.addRowGroup(rowGroup))
  }

  async close(metadata: Metadata): Promise<WriteSummary> {
    await this.flush()
    await this.#send(this.#layout.finish(metadata))
    await this.#sink.close()
    const { rowCount, rowGroupCount, size } = this.#layout
    return { rowCount, rowGroupCount, byteLength: size }
  }

  /** Lets go of the rows that are waiting. */
  discard(): void {
    this.#buffer.take()
  }

  async #writeBuffer(): Promise<void> {
    if (this.#buffer.rowCount === 0) return
    await this.#send(this.#layout.addRowGroup(encodeBatches(this.plan, this.#buffer.take(), this.#compressors)))
  }

  async #send(parts: readonly Uint8Array[]): Promise<void> {
    for (const part of coalesce(parts)) await this.#sink.write(part)
  }
}
