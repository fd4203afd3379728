// ARROW:schema, where Arrow's writers keep what Parquet's types cannot say: an IPC schema message, in base64.
import { MessageReader, RecordBatchStreamWriter, type Schema } from 'apache-arrow'
import { fromBase64, toBase64, viewOf } from '../bytes.ts'
import type { Metadata } from '../format/metadata.ts'

/** The key of a file's metadata that holds its Arrow schema. */
export const SCHEMA_KEY = 'ARROW:schema'
/** The key of an Arrow field's metadata that holds its field id. */
export const FIELD_ID_KEY = 'PARQUET:field_id'
/** The key of an Arrow field's metadata that names its extension type. */
export const EXTENSION_KEY = 'ARROW:extension:name'
/** The key that holds that type's parameters. */
export const EXTENSION_METADATA_KEY = 'ARROW:extension:metadata'

/** The Arrow extension type that stands for each of our kinds that Arrow lacks. */
export const EXTENSIONS: Readonly<Record<string, string>> = {
  json: 'arrow.json',
  uuid: 'arrow.uuid',
  variant: 'arrow.parquet.variant',
  geometry: 'geoarrow.wkb',
  geography: 'geoarrow.wkb',
}

/** A message begins with a marker and its length. */
const PREFIX_BYTES = 8

/** The Arrow schema in a file's metadata. It only refines Parquet's types, so one that cannot be read is ignored. */
export function readStoredSchema(metadata: Metadata | undefined): Schema | undefined {
  const text = metadata?.get(SCHEMA_KEY)
  try {
    return typeof text === 'string' ? (new MessageReader(fromBase64(text)).readSchema() ?? undefined) : undefined
  } catch {
    return undefined
  }
}

/** The value to store for `schema`. */
export function formatStoredSchema(schema: Schema): string {
  const stream = new RecordBatchStreamWriter().reset(undefined, schema).finish().toUint8Array(true)
  return toBase64(stream.subarray(0, PREFIX_BYTES + viewOf(stream).getInt32(4, true)))
}
