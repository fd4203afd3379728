import * as arrow from 'apache-arrow'
import type { BatchSource } from '../column/batch-source.ts'
import { copyBatch } from '../column/concat.ts'
import type { Batch } from '../column/vector.ts'
import { locate, show, unsupported, usage } from '../error.ts'
import { hasMethod } from '../objects.ts'
import { checkChoice, checkKeys } from '../options.ts'
import { firstDifference } from '../schema/difference.ts'
import type { Field, TimeUnit } from '../schema/types.ts'
import { inheritMetadata } from '../write/metadata.ts'
import { readStoredSchema, SCHEMA_KEY } from './stored-schema.ts'
import { DataMaker } from './to-data.ts'
import { toFields } from './to-types.ts'

/** How a scan becomes Arrow. */
export interface ToArrowOptions {
  /** The unit of INT96 columns. A value that it cannot hold exactly is an error. Default: `'ns'`, for 1677 to 2262. */
  int96?: TimeUnit
}

async function schemaOf(source: BatchSource, options: ToArrowOptions): Promise<arrow.Schema> {
  checkKeys(options, ['int96'])
  checkChoice('int96', options.int96, ['ms', 'us', 'ns'])
  if (!hasMethod(source, 'batches')) throw usage(`expected a scan, not ${show(source)}`)
  const { fields } = await source.schema
  const { metadata = new Map(), changes = { columns: false, rows: false } } = source
  const pairs = [...inheritMetadata(metadata, changes)].filter(
    ([key, value]) => key !== SCHEMA_KEY && typeof value === 'string',
  )
  const hints = readStoredSchema(metadata)?.fields ?? []
  return new arrow.Schema(toFields(fields, hints, options.int96 ?? 'ns'), new Map(pairs as [string, string][]))
}

function toRecordBatch(
  batch: Batch,
  fields: readonly Field[],
  schema: arrow.Schema,
  maker: DataMaker,
): arrow.RecordBatch {
  const children = batch.columns.map((vector, i) => {
    try {
      // Only the Variants of a dataset can differ from its schema.
      if (vector.type !== fields[i].type && firstDifference([fields[i]], [{ ...fields[i], type: vector.type }])) {
        throw unsupported('the files shred a Variant differently, which one Arrow type cannot hold')
      }
      return maker.make(vector, schema.fields[i].type)
    } catch (error) {
      throw locate(error, { column: fields[i].name })
    }
  })
  const type = new arrow.Struct(schema.fields)
  return new arrow.RecordBatch(schema, arrow.makeData({ type, length: batch.rowCount, nullCount: 0, children }))
}

async function* convert(source: BatchSource, schema: arrow.Schema, isKept: boolean): AsyncGenerator<arrow.RecordBatch> {
  const { fields } = await source.schema
  const maker = new DataMaker()
  for await (const batch of source.batches()) {
    yield toRecordBatch(isKept && source.reusesBuffers ? copyBatch(batch) : batch, fields, schema, maker)
  }
}

/** The batches of a scan, or of any other data with batches, as Arrow record batches. */
export async function* toRecordBatches(
  scan: BatchSource,
  options: ToArrowOptions = {},
): AsyncGenerator<arrow.RecordBatch> {
  yield* convert(scan, await schemaOf(scan, options), false)
}

/** All of a scan as an Arrow table. */
export async function toArrow(scan: BatchSource, options: ToArrowOptions = {}): Promise<arrow.Table> {
  const schema = await schemaOf(scan, options)
  const batches: arrow.RecordBatch[] = []
  for await (const batch of convert(scan, schema, true)) batches.push(batch)
  return new arrow.Table(schema, batches)
}
