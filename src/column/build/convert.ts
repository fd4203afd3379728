// A leaf vector as a vector of another type, where every value stays what it was.
import { isText, type LeafType, typeName } from '../../schema/types.ts'
import type { LeafVector } from '../vector.ts'
import type { Place } from './place.ts'

/** What a type's values mean: types with the same meaning and layout differ only in what they allow. */
function meaningOf(type: LeafType): string {
  if (isText(type) && type.kind !== 'json') return 'binary'
  return typeName(type) + (type.kind === 'decimal' ? `${type.physical}${type.length ?? ''}` : '')
}

/** `vector` as a vector of `type`. The slots that are not `among` those that count may become null. */
export function convertLeaf(vector: LeafVector, type: LeafType, place: Place, _among: Uint8Array | null): LeafVector {
  if (meaningOf(vector.type) !== meaningOf(type)) {
    throw place.error(`cannot write a vector of ${typeName(vector.type)} as ${typeName(type)}`)
  }
  return vector.kind === 'dictionary'
    ? { ...vector, type, dictionary: { ...vector.dictionary, type } }
    : { ...vector, type }
}
