// The key-value metadata of a new file: what is still true of its source's, and what the caller adds.

import type { KeyValue } from '../../thrift/index.ts'
import { encodeUtf8, hasLoneSurrogate } from '../bytes.ts'
import { quote, show, usage } from '../error.ts'
import type { Metadata } from '../format/metadata.ts'
import { isPlainObject } from '../objects.ts'
import { loadExtensions } from '../schema/extensions.ts'
import type { Field } from '../schema/types.ts'

type Value = string | Uint8Array | null

/** Key-value pairs to add. `null` is a key without a value, and `undefined` removes a key. */
export type MetadataInput = ReadonlyMap<string, Value | undefined> | Readonly<Record<string, Value | undefined>>

/** How the new file differs from the one that the metadata describes. */
export interface Changes {
  columns: boolean
  rows: boolean
}

/** What becomes of a value; undefined drops it. */
type Rule = (value: Value, changes: Changes) => Value | undefined

const ofColumns: Rule = (value, { columns }) => (columns ? undefined : value)
const ofColumnsAndRows: Rule = (value, { columns, rows }) => (columns || rows ? undefined : value)

/** pandas describes the columns, and stores an index of consecutive numbers as its range. */
const ofPandas: Rule = (value, changes) => {
  if (changes.columns || !changes.rows) return ofColumns(value, changes)
  try {
    const description = JSON.parse(value as string)
    const stored = description.index_columns.filter((index: unknown) => typeof index === 'string')
    return JSON.stringify({ ...description, index_columns: stored })
  } catch {
    return undefined
  }
}

const RULES: Record<string, Rule> = {
  pandas: ofPandas,
  geo: ofColumnsAndRows,
  'ARROW:schema': ofColumns,
  'org.apache.spark.sql.parquet.row.metadata': ofColumns,
  huggingface: ofColumns,
  'writer.model.name': ofColumns,
  'parquet.proto.class': ofColumns,
  'thrift.class': ofColumns,
}

const ABOUT_COLUMNS = /\b(schema|columns?|fields?|dtypes?|descriptor)\b/
const ABOUT_ROWS = /\b(rows?|records?|count|stats|statistics|min|max|bounds|bbox|index|offsets?|bloom|checksum)\b/

/** Other keys, such as an author or a licence, are kept, unless a word in them says that they describe the data. */
function ruleOf(key: string): Rule {
  if (Object.hasOwn(RULES, key)) return RULES[key]
  const words = key.replace(/(?<=[a-z])(?=[A-Z])|_/g, ' ').toLowerCase()
  if (ABOUT_ROWS.test(words)) return ofColumnsAndRows
  return ABOUT_COLUMNS.test(words) ? ofColumns : value => value
}

/** The pairs of a source's `metadata` that `changes` leave true. */
export function inheritMetadata(metadata: Metadata, changes: Changes): Metadata {
  const kept: Metadata = new Map()
  for (const [key, value] of metadata) {
    const inherited = ruleOf(key)(value, changes)
    if (inherited !== undefined) kept.set(key, inherited)
  }
  return kept
}

const isText = (value: unknown): value is string => typeof value === 'string' && !hasLoneSurrogate(value)

/** A new map of `metadata` with the caller's `additions`, which are checked and copied. */
export function addMetadata(metadata: Metadata, additions: MetadataInput = {}): Metadata {
  if (!(additions instanceof Map || isPlainObject(additions))) {
    throw usage(`metadata must be an object or a Map, not ${show(additions)}`)
  }
  const merged = new Map(metadata)
  for (const [key, value] of additions instanceof Map ? additions : Object.entries(additions)) {
    if (!isText(key)) throw usage(`a metadata key must be well-formed text, not ${show(key)}`)
    if (value === undefined) merged.delete(key)
    else if (value instanceof Uint8Array) merged.set(key, new Uint8Array(value))
    else if (value === null || isText(value)) merged.set(key, value)
    else throw usage(`the metadata value of ${quote(key)} must be well-formed text, bytes or null, not ${show(value)}`)
  }
  return merged
}

/** The pairs as the footer holds them. */
export function toKeyValues(metadata: Metadata): KeyValue[] {
  return Array.from(metadata, ([key, value]) => ({
    key,
    value: typeof value === 'string' ? encodeUtf8(value) : (value ?? undefined),
  }))
}

/** Loads the extensions that a new file needs, and has them check the pairs that its caller gave. */
export async function prepareExtensions(fields: readonly Field[], additions: MetadataInput | undefined): Promise<void> {
  const given = addMetadata(new Map(), additions)
  for (const extension of await loadExtensions(fields, given)) extension.checkMetadata?.(given, fields)
}
