import { slotsOf } from './slots.ts'

function entriesOf(slot, vector, [step, ...rest], repetition, definition, depth) {
  if (slot === null && step.nullable) return [[repetition, definition]]
  const level = definition + Number(step.nullable)
  if (vector.kind === 'struct') {
    return entriesOf(slot[rest[0].position], vector.children[rest[0].position], rest, repetition, level, depth)
  }
  if (vector.kind !== 'list') return [[repetition, level, typeof slot === 'boolean' ? `0${Number(slot)}` : slot]]
  if (slot.length === 0) return [[repetition, level]]
  return slot.flatMap((element, i) =>
    entriesOf(element, vector.child, rest, i ? depth + 1 : repetition, level + 1, depth + 1),
  )
}

/** Plain shredding of the leaf at the end of `route`: for each row, its `[repetition, definition, value]` entries. */
export const entriesByRow = (vector, route) => slotsOf(vector).map(slot => entriesOf(slot, vector, route, 0, 0, 0))
