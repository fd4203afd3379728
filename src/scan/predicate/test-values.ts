// Testing decoded values against a set, in the heap.
import { concatBytes } from '../../bytes.ts'
import { signedBytes } from '../../column/decimal.ts'
import { hasByteKeys, type Key, keyOf } from '../../column/order.ts'
import type { Values } from '../../encoding/decoder.ts'
import { Arena } from '../../kernels/heap.ts'
import type { ReadHeap } from '../../kernels/read.ts'
import { isFloat, type LeafType } from '../../schema/types.ts'
import type { ValuesTest } from './filter.ts'
import { contains, type ValueSet } from './value-set.ts'

/** The kernel's names for how bits order a number. */
const [SIGNED, UNSIGNED, FLOAT] = [0, 1, 2]

/** A set's edges as a kernel takes them. */
interface Edges {
  data: Uint8Array
  offsets: Int32Array
}

const edgesBySet = /* @__PURE__ */ new WeakMap<ValueSet, Edges>()

function encodeEdges(type: LeafType, { edges }: ValueSet, width: number): Edges {
  const bias = type.kind.startsWith('uint') ? 1n << BigInt(8 * width - 1) : 0n
  const parts = edges.map(edge => (typeof edge === 'bigint' ? signedBytes(edge - bias, width, true) : edge))
  const offsets = new Int32Array(parts.length + 1)
  for (const [i, part] of parts.entries()) offsets[i + 1] = offsets[i] + part.length
  return { data: concatBytes(parts), offsets }
}

/** For the two types whose bits are in no order that a kernel knows. */
function testOneByOne(heap: ReadHeap, { data, width, count }: Values, { column, set }: ValuesTest, mask: number): void {
  for (let i = 0; i < count; i++) {
    heap.u8[mask + i] = Number(contains(set, keyOf(column.type, heap.view(data.pointer + i * width, width)) as Key))
  }
}

/** Writes a byte at `mask` for each of `values`: 1 if it passes `test`, else 0. */
export function testValues(heap: ReadHeap, values: Values, test: ValuesTest, mask: number): void {
  const { set, column } = test
  const { type } = column
  const { width, count, data, offsets } = values
  if (type.kind === 'int96' || type.kind === 'float16') {
    testOneByOne(heap, values, test, mask)
    return
  }
  const encoded = edgesBySet.get(set) ?? encodeEdges(type, set, width)
  edgesBySet.set(set, encoded)
  const arena = new Arena(heap)
  const [edges, edgeCount, startsInside] = [arena.load(encoded.data), set.edges.length, Number(set.startsInside)]
  const areIntegers = !hasByteKeys(type)
  if (areIntegers && (width === 4 || width === 8)) {
    const order = isFloat(type) ? FLOAT : type.kind.startsWith('uint') ? UNSIGNED : SIGNED
    heap.kernels.testNumbers(data.pointer, width, order, edges, edgeCount, startsInside, mask, count)
  } else {
    const edgeOffsets = arena.load(encoded.offsets)
    const { testBytes } = heap.kernels
    testBytes(
      data.pointer,
      width,
      offsets.pointer,
      areIntegers,
      edges,
      edgeOffsets,
      edgeCount,
      startsInside,
      mask,
      count,
    )
  }
  arena.release()
}

/** A byte for each entry of a dictionary: 1 if it passes `test`, else 0. */
export function testEntries(heap: ReadHeap, dictionary: Values, test: ValuesTest): Uint8Array {
  const arena = new Arena(heap)
  const mask = arena.allocate(dictionary.count)
  testValues(heap, dictionary, test, mask)
  const matches = heap.copy(mask, dictionary.count)
  arena.release()
  return matches
}

const matchesByDictionary = /* @__PURE__ */ new WeakMap<Values, Map<ValueSet, Uint8Array>>()

/** The same for a chunk's own dictionary, which never changes, and so is tested once. */
export function matchingEntries(heap: ReadHeap, dictionary: Values, test: ValuesTest): Uint8Array {
  const bySet = matchesByDictionary.get(dictionary) ?? new Map<ValueSet, Uint8Array>()
  const matches = bySet.get(test.set) ?? testEntries(heap, dictionary, test)
  matchesByDictionary.set(dictionary, bySet.set(test.set, matches))
  return matches
}
