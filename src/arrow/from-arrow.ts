import * as arrow from 'apache-arrow'
import type { BatchSource } from '../column/batch-source.ts'
import type { Batch } from '../column/vector.ts'
import { locate, show, usage } from '../error.ts'
import type { Metadata } from '../format/metadata.ts'
import { firstDifference } from '../schema/difference.ts'
import { Schema } from '../schema/schema.ts'
import { toVector } from './from-data.ts'
import { fromFields } from './from-types.ts'
import { formatStoredSchema, SCHEMA_KEY } from './stored-schema.ts'

/** Arrow data with its schema: a table, a record batch, an open `RecordBatchReader`, or batches from anywhere. */
export type ArrowInput =
  | arrow.Table
  | arrow.RecordBatch
  | ({ schema: arrow.Schema } & (Iterable<arrow.RecordBatch> | AsyncIterable<arrow.RecordBatch>))
  | { schema: arrow.Schema; batches: Iterable<arrow.RecordBatch> | AsyncIterable<arrow.RecordBatch> }

/** Arrow data as `write` takes it. The file keeps the Arrow schema, and with it time zones and durations. */
export function fromArrow(input: ArrowInput): BatchSource & { schema: Schema } {
  if (!Array.isArray(input?.schema?.fields)) {
    throw usage(`fromArrow takes a Table, a RecordBatch or an open RecordBatchReader, not ${show(input)}`)
  }
  const fields = fromFields(input.schema.fields)
  const names = fields.map(field => field.name)
  const metadata: Metadata = new Map(input.schema.metadata)
  metadata.delete(SCHEMA_KEY)
  metadata.set(
    SCHEMA_KEY,
    formatStoredSchema(new arrow.Schema(input.schema.fields, new Map(metadata as Map<string, string>))),
  )
  const recordBatches = 'batches' in input ? input.batches : 'numRows' in input ? [input] : input
  async function* batches(): AsyncGenerator<Batch> {
    for await (const { schema, numRows: rowCount, data } of recordBatches as AsyncIterable<arrow.RecordBatch>) {
      if (
        schema !== input.schema &&
        (firstDifference(fromFields(schema.fields), fields) || `${schema}` !== `${input.schema}`)
      ) {
        throw usage(`a record batch has another schema, ${schema}`)
      }
      if (rowCount === 0) continue
      const columns = fields.map(({ name, type }, i) => {
        try {
          return toVector(data.children[i].slice(0, rowCount), type)
        } catch (error) {
          throw locate(error, { column: name })
        }
      })
      yield { kind: 'batch', rowCount, names, columns }
    }
  }
  return { schema: new Schema(fields), metadata, batches }
}
