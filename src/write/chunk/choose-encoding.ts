// Picks a chunk's encoding by size: from arithmetic where that is clear, and otherwise by compressing samples.
import type { Indexed } from '../../column/shred.ts'
import { gatherValues, sliceValues, type Values } from '../../encoding/encoder.ts'
import { plainLength } from '../../encoding/encoders.ts'
import { type DirectEncoding, encodersOf } from '../../encoding/value-encoders.ts'
import type { WriteArena, WriteHeap } from '../../kernels/write.ts'
import { storedWidthOf } from '../../schema/types.ts'
import { buildDictionary, compactDictionary, guessDistinctCount } from './dictionary.ts'
import type { PageWriter } from './page-writer.ts'
import type { ChunkSettings, ValueEncoding } from './settings.ts'

/** A chunk's encoding, with what its pages encode: the values, or their indices in `dictionary`. */
export interface Choice {
  encoding: ValueEncoding
  values: Values
  dictionary?: Values
}

/** Below this many values, building a dictionary costs no more than guessing its size. */
const FEWEST_TO_GUESS = 2048
/** A dictionary that is guessed to take more than this share of PLAIN's size is not built. */
const HOPELESS_SHARE = 0.9
/** A dictionary that takes less than this share is taken untried. */
const CLEAR_SHARE = 0.4
/** A look-up must read the whole dictionary, so one that is larger than this has to halve the chunk. */
const LARGE_DICTIONARY = 2 ** 20
/** Chunks below this size in PLAIN are not worth trying. */
const SMALL_CHUNK = 4096
/** About the size of a dictionary page's header and its mention in the footer. */
const DICTIONARY_OVERHEAD = 30

const SAMPLE_COUNT = 3
const SAMPLE_BYTES = 16_384

/** How many of `values` it takes to fill `bytes` in PLAIN; at least one, if there is one. */
export function countToFill(heap: WriteHeap, { pointer, count, width }: Values, bytes: number): number {
  return width > 0 ? Math.min(count, Math.ceil(bytes / width)) : heap.kernels.spansToFill(pointer, count, bytes)
}

/** About the size of `values` once encoded and compressed, from a few stretches of them. */
function trySize(heap: WriteHeap, pages: PageWriter, encoding: ValueEncoding, values: Values): number {
  let compressed = 0
  let sampled = 0
  for (let i = 0, end = 0; i < SAMPLE_COUNT && end < values.count; i++) {
    const start = Math.max(end, Math.floor((values.count * i) / SAMPLE_COUNT))
    end = start + countToFill(heap, sliceValues(values, start, values.count), SAMPLE_BYTES)
    const sample = sliceValues(values, start, end)
    compressed += pages.measure(encoding, sample)
    sampled += plainLength(heap, sample)
  }
  return (compressed * plainLength(heap, values)) / sampled
}

const indexBytes = (entryCount: number, count: number): number => (count * Math.ceil(Math.log2(entryCount + 1))) / 8

/** The size in PLAIN of values that may be indexed, and of decimals that are not yet in their stored form. */
function plainSize(heap: WriteHeap, { column }: ChunkSettings, source: Values | Indexed): number {
  if ('indices' in source) {
    const { pointer, count } = source.indices
    if (source.entries.width === 0)
      return 4 * count + heap.kernels.sumIndexedLengths(source.entries.pointer, pointer, count)
    return plainSize(heap, { column } as ChunkSettings, { ...source.entries, count })
  }
  return source.count * storedWidthOf(column.type) || plainLength(heap, source)
}

/** Whether a dictionary may be the smaller, as far as a sample can tell. */
function mayRepeat(arena: WriteArena, values: Values, plain: number): boolean {
  if (values.count < FEWEST_TO_GUESS) return true
  const distinct = guessDistinctCount(arena, values)
  return (plain * distinct) / values.count + indexBytes(distinct, values.count) < HOPELESS_SHARE * plain
}

/** Many readers lack BYTE_STREAM_SPLIT for all but FLOAT and DOUBLE, so it is theirs only when it is asked for. */
function directCandidates({ column: { physicalType }, encoding }: ChunkSettings): DirectEncoding[] {
  if (encoding !== 'smallest') return ['PLAIN']
  const splits = physicalType === 'FLOAT' || physicalType === 'DOUBLE'
  const encodings = Object.keys(encodersOf(physicalType)) as DirectEncoding[]
  return encodings.filter(name => splits || name !== 'BYTE_STREAM_SPLIT')
}

const asChoice = ({ entries, indices }: Indexed): Choice => ({
  encoding: 'RLE_DICTIONARY',
  values: indices,
  dictionary: entries,
})

/** The encoding that `settings` ask for, or the smallest of those that they allow. */
export function chooseEncoding(
  arena: WriteArena,
  settings: ChunkSettings,
  source: Values | Indexed,
  pages: PageWriter,
): Choice {
  const { heap } = arena
  const { encoding, column } = settings
  const direct = (): Values =>
    'indices' in source ? gatherValues(heap, source.entries, source.indices, arena.region()) : source
  const index = (): Indexed => ('indices' in source ? compactDictionary(arena, source) : buildDictionary(arena, source))
  const { count } = 'indices' in source ? source.indices : source
  if (count === 0) return { encoding: 'PLAIN', values: direct() }
  if (encoding === 'RLE_DICTIONARY') return asChoice(index())
  if (encoding !== 'compatible' && encoding !== 'smallest') return { encoding, values: direct() }

  const plain = plainSize(heap, settings, source)
  const hasFewEntries = 'indices' in source && source.entries.count < count / 2
  const isPromising = column.physicalType !== 'BOOLEAN' && (hasFewEntries || mayRepeat(arena, direct(), plain))
  let indexed = isPromising ? index() : undefined
  let penalty = 1
  if (indexed) {
    const dictionaryBytes = plainSize(heap, settings, indexed.entries)
    const share = (DICTIONARY_OVERHEAD + dictionaryBytes + indexBytes(indexed.entries.count, count)) / plain
    if (dictionaryBytes > LARGE_DICTIONARY) penalty = 2
    if (share >= 1) indexed = undefined
    else if (encoding === 'compatible' && (share * penalty < CLEAR_SHARE || plain < SMALL_CHUNK))
      return asChoice(indexed)
  }

  const values = direct()
  const choices: Choice[] = directCandidates(settings).map(name => ({ encoding: name, values }))
  if (indexed) choices.push(asChoice(indexed))
  if (choices.length === 1) return choices[0]
  const sizes = choices.map(({ encoding, values, dictionary }) => {
    const size = trySize(heap, pages, encoding, values)
    return dictionary ? penalty * (size + DICTIONARY_OVERHEAD + trySize(heap, pages, 'PLAIN', dictionary)) : size
  })
  return choices[sizes.indexOf(Math.min(...sizes))]
}
