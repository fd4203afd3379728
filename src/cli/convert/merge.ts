// Joining Parquet files by copying their pages.
import {
  createWriter,
  open,
  ParquetError,
  type Schema,
  type Sink,
  type WriteOptions,
  type WriteSummary,
} from '../../index.ts'
import { readFooter, readRowGroup } from '../../low-level.ts'
import type { Context } from '../context.ts'
import type { InputFile, Table } from '../inputs.ts'
import type { ProgressBar } from '../terminal/progress.ts'

/** What only describes a file's geometries has no bearing on how they are stored. */
const signatureOf = ({ fields }: Schema): string =>
  JSON.stringify(fields, (key, value) => (key === 'geometryTypes' ? undefined : value))

/** Whether each of `files` stores its columns just as `table` has them. */
export async function areAlike({ access }: Context, files: InputFile[], table: Table): Promise<boolean> {
  const signature = signatureOf(table.schema)
  for (const { source } of files) if (signatureOf((await open(source, access)).schema) !== signature) return false
  return true
}

/** Copies the row groups of `files`, which are alike and together are `table`. Its metadata is what is true of them all. */
export async function merge(
  { access }: Context,
  { files, table }: { files: InputFile[]; table: Table },
  sink: Sink,
  options: Pick<WriteOptions, 'signal'> & { metadata: Map<string, string>; exclusive: boolean },
  bar: ProgressBar,
): Promise<WriteSummary> {
  const metadata = new Map([...table.metadata, ...options.metadata])
  const writer = await createWriter(sink, { ...options, schema: table.schema, metadata })
  try {
    for (const { name, source } of files) {
      const file = await readFooter(source, access)
      for (const index of file.footer.rowGroups.keys()) {
        const rowGroup = await readRowGroup(file, index).catch(error => Promise.reject(inFile(error, name)))
        // The stored fields do not say which columns GeoParquet's metadata marks as geometries.
        await writer.writeRowGroup({ ...rowGroup, fields: table.schema.fields })
        bar.update('Copying', { share: writer.rowCount / (table.rowCount || 1) })
      }
    }
    return await writer.close()
  } catch (error) {
    await writer.abort(error)
    throw error
  }
}

const inFile = (error: unknown, file: string): unknown =>
  error instanceof ParquetError ? new ParquetError(error.code, error.reason, { file, ...error.location }) : error
