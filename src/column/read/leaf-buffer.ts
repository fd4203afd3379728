import { type Budget, type Decoder, Values } from '../../encoding/decoder.ts'
import type { ReadArena, ReadHeap } from '../../kernels/read.ts'
import type { Column } from '../../schema/tree.ts'
import { widthOf } from '../vector.ts'

/** Some of a buffer's rows, in its heap: a byte for each row, and the `count` marked rows' 32-bit positions. */
export interface Selection {
  mask: number
  indices: number
  count: number
}

/** Rows of one leaf column, decoded in a heap: their levels, and their non-null values side by side. */
export class LeafBuffer {
  readonly heap: ReadHeap
  column!: Column
  rowCount = 0
  levelCount = 0
  /** A byte for each level entry; empty where the maximum level is 0. */
  readonly definitions: Values
  readonly repetitions: Values
  /** The values; or if there is a `dictionary`, their 32-bit indices in it. */
  values: Values
  /** Only byte arrays stay dictionary-encoded. */
  dictionary: Values | undefined
  /** Holds indices while rows are read, and is free for a pass to write to after that. */
  #spare: Values
  readonly #merged: Values
  readonly #positions: Values

  constructor(arena: ReadArena, budget: Budget) {
    this.heap = arena.heap
    this.definitions = new Values(arena, budget)
    this.repetitions = new Values(arena, budget)
    this.values = new Values(arena, budget)
    this.#spare = new Values(arena, budget)
    this.#merged = new Values(arena)
    this.#positions = new Values(arena)
  }

  /** The pointer to the repetition levels, as kernels take it: 0 if there are none. */
  get repetitionsOrNone(): number {
    return this.column.maxRepetitionLevel > 0 ? this.repetitions.data.pointer : 0
  }

  /** Empties the buffer, to take `rowCount` rows of `column`. */
  reset(column: Column, rowCount: number): void {
    this.column = column
    this.rowCount = rowCount
    this.levelCount = 0
    this.definitions.reset(1)
    this.repetitions.reset(1)
    this.values.reset(widthOf(column.type))
    this.dictionary = undefined
  }

  /** Appends `count` values from a page, which holds indices if it comes with a `dictionary`. */
  append(decoder: Decoder, count: number, dictionary: Values | undefined): void {
    if (dictionary?.width === 0) {
      if (!this.dictionary) {
        this.dictionary = dictionary
        this.#spare.reset(4)
        this.#indexLast(this.values.count)
      }
      decoder.decode(this.#spare, count)
    } else {
      decoder.decode(this.values, count)
      this.#indexLast(count)
    }
  }

  /** Ends the appending. */
  seal(): void {
    if (!this.dictionary) return
    if (this.values.count > 0) {
      this.#merged.reset(0)
      for (const part of [this.dictionary, this.values]) this.#appendEntries(part)
      this.dictionary = this.#merged
    }
    this.#swap()
  }

  /** Drops all rows but the selected. */
  select({ mask, indices, count }: Selection): void {
    const { kernels } = this.heap
    const { maxDefinitionLevel, maxRepetitionLevel } = this.column
    let [positions, valueCount] = [indices, count]
    if (maxRepetitionLevel > 0 || this.values.count < this.levelCount) {
      const { pointer: definitions } = this.definitions.data
      const { levelCount, repetitionsOrNone: repetitions } = this
      positions = this.#positions.reset(4).append(levelCount)
      this.levelCount = kernels.selectLevels(definitions, repetitions, levelCount, maxDefinitionLevel, mask, positions)
      valueCount = kernels.countAtMaximum(definitions, this.levelCount, maxDefinitionLevel)
    } else {
      this.levelCount = count
    }
    this.rowCount = count
    this.#gather(positions, valueCount)
  }

  #gather(positions: number, count: number): void {
    const { kernels } = this.heap
    const { width, data, offsets, length, budget } = this.values
    const kept = this.#spare.reset(width)
    // What is kept replaces what was charged for.
    const { left } = budget
    budget.left = Number.POSITIVE_INFINITY
    if (width > 0) {
      kernels.gather(data.pointer, width, positions, kept.append(count), count)
    } else {
      const [keptOffsets, keptData] = [kept.appendOffsets(count), kept.data.reserve(length)]
      kept.length = kernels.gatherByteArrays(offsets.pointer, data.pointer, positions, keptOffsets, keptData, count)
    }
    budget.left = left
    this.#swap()
  }

  /**
   * A chunk can change from dictionary to plain pages within a batch. Expanding the indices could take any amount of
   * memory, so the plain values become further entries instead; this indexes the last `count` of them.
   */
  #indexLast(count: number): void {
    if (!this.dictionary) return
    const first = this.dictionary.count + this.values.count - count
    this.heap.kernels.fillSequence(this.#spare.append(count), first, count)
  }

  #appendEntries(part: Values): void {
    const base = this.#merged.length
    const offsets = this.#merged.appendOffsets(part.count) >> 2
    const data = this.#merged.appendData(part.length)
    const { u8, i32 } = this.heap
    u8.copyWithin(data, part.data.pointer, part.data.pointer + part.length)
    for (let i = 1, from = part.offsets.pointer >> 2; i <= part.count; i++) i32[offsets + i] = base + i32[from + i]
  }

  #swap(): void {
    const { values } = this
    this.values = this.#spare
    this.#spare = values
  }

  /** Whether `dictionary` is the chunk's own, which outlives this batch. */
  get hasChunkDictionary(): boolean {
    return this.dictionary !== this.#merged
  }
}
