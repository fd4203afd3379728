// A folder's name has no type, and `id=42` could be text or any integer. So the files that we write declare the
// columns that they leave to their folders, in key-value metadata that other programs ignore.
import type { Metadata } from '../format/metadata.ts'
import { fieldsFromJson } from '../schema/json.ts'
import type { Field } from '../schema/types.ts'
import { isPartitionable } from './hive.ts'

/** The key of the declaration: JSON of the `fields`, and their `positions` among all the columns. */
export const DECLARED_KEYS = 'parquetry.partition_columns'

/** The declaration of those of `fields` that are named in `keys`; undefined if there are none. */
export function declareKeys(fields: readonly Field[], keys: readonly string[]): string | undefined {
  const declared = fields.filter(field => keys.includes(field.name))
  if (declared.length === 0) return undefined
  return JSON.stringify({
    fields: declared.map(({ name, type, nullable, fieldId }) => ({ name, type, nullable, fieldId })),
    positions: declared.map(field => fields.indexOf(field)),
  })
}

/** A malformed declaration is as none: the types are then inferred. */
function parseDeclaration(text: unknown): [position: number, field: Field][] {
  if (typeof text !== 'string') return []
  try {
    const { fields, positions } = JSON.parse(text)
    return fieldsFromJson(fields).map((field, i) => [Number(positions[i]), field])
  } catch {
    return []
  }
}

/** A file's `stored` fields, with those that its metadata declares and that are among the `keys` of its folders. */
export function withDeclaredKeys(
  stored: readonly Field[],
  metadata: Metadata,
  keys: { has(key: string): boolean },
): Field[] {
  const fields = [...stored]
  for (const [position, field] of parseDeclaration(metadata.get(DECLARED_KEYS))) {
    const isStored = fields.some(({ name }) => name === field.name)
    if (!isStored && keys.has(field.name) && isPartitionable(field.type)) fields.splice(position, 0, field)
  }
  return fields
}
