// Every comparison is a set of keys. The row filter asks whether a value is in it, and the pruner whether a span is.
import { compareKeys, type Key } from '../../column/order.ts'

/** Membership flips at each of `edges`, which ascend: a key is past an edge if it is not below it. */
export interface ValueSet {
  startsInside: boolean
  edges: Key[]
  /** All the keys in the set, if it came from equality. Only these can be looked up in a Bloom filter. */
  points?: Key[]
}

export const NOTHING: ValueSet = { startsInside: false, edges: [], points: [] }

/** The union of intervals, each from its first key up to but not including its second. */
export function fromIntervals(intervals: [Key, Key][]): ValueSet {
  const edges: Key[] = []
  for (const [low, high] of intervals.sort((a, b) => compareKeys(a[0], b[0]))) {
    const last = edges.at(-1)
    if (compareKeys(low, high) >= 0) continue
    if (last === undefined || compareKeys(last, low) < 0) edges.push(low, high)
    else if (compareKeys(last, high) < 0) edges[edges.length - 1] = high
  }
  return { startsInside: false, edges }
}

export const complement = ({ startsInside, edges }: ValueSet): ValueSet => ({ startsInside: !startsInside, edges })

function edgesPassed({ edges }: ValueSet, key: Key): number {
  let low = 0
  for (let high = edges.length; low < high; ) {
    const middle = (low + high) >> 1
    if (compareKeys(edges[middle], key) <= 0) low = middle + 1
    else high = middle
  }
  return low
}

const isInsideAfter = (set: ValueSet, edgeCount: number): boolean => set.startsInside !== (edgeCount % 2 === 1)

export const contains = (set: ValueSet, key: Key): boolean => isInsideAfter(set, edgesPassed(set, key))

/** True if the set has all keys from `min` to `max`, false if it has none, else undefined. An absent end is open. */
export function covers(set: ValueSet, min: Key | undefined, max: Key | undefined): boolean | undefined {
  const first = min === undefined ? 0 : edgesPassed(set, min)
  const last = max === undefined ? set.edges.length : edgesPassed(set, max)
  return first === last ? isInsideAfter(set, first) : undefined
}

export function intersect(a: ValueSet, b: ValueSet): ValueSet {
  const set: ValueSet = { startsInside: a.startsInside && b.startsInside, edges: [] }
  for (const edge of [...a.edges, ...b.edges].sort(compareKeys)) {
    if ((contains(a, edge) && contains(b, edge)) !== isInsideAfter(set, set.edges.length)) set.edges.push(edge)
  }
  set.points = (a.points ?? b.points)?.filter(point => contains(set, point))
  return set
}

/** The same set among the keys from `min` to `max`, with no edge outside them. */
export function clamp(set: ValueSet, min: Key, max: Key): ValueSet {
  const first = edgesPassed(set, min)
  return { ...set, startsInside: isInsideAfter(set, first), edges: set.edges.slice(first, edgesPassed(set, max)) }
}
