// Writing a folder of files in one call.
import { ParquetError, show, usage, withOutcome } from '../../error.ts'
import { abortable } from '../../io/waiting.ts'
import { writeKernels } from '../../kernels/write.ts'
import { checkChoice, checkInteger } from '../../options.ts'
import { loadExtensions } from '../../schema/extensions.ts'
import type { Shapes } from '../../schema/row-types.ts'
import { Schema } from '../../schema/schema.ts'
import { isBatchSource, piecesOf, type WriteData } from '../../write/input.ts'
import { validBatches } from '../../write/intake.ts'
import { addMetadata } from '../../write/metadata.ts'
import { checkWriteOptions, orderChecks, type WriteOptions } from '../../write/options.ts'
import type { SortOrder } from '../../write/order-options.ts'
import { planWrite } from '../../write/plan.ts'
import { findSchema, metadataOf } from '../../write/write.ts'
import { DECLARED_KEYS, declareKeys } from '../declared-keys.ts'
import { checkPartitionBy, keyName, type PartitionKey } from '../transforms.ts'
import { checkAppendable } from './append.ts'
import { arrange } from './arrange.ts'
import { RollingWriter, type StagedFile } from './files.ts'
import type { WriteMode } from './old-files.node.ts'
import { Partitioner } from './partitioner.ts'
import { openStaging, type Staging } from './staging.node.ts'

/**
 * How a dataset is written. The options of `write` apply to each file, and `sortBy` and `zOrderBy` to each partition.
 */
export interface WriteDatasetOptions<S extends Shapes = Shapes> extends WriteOptions<S> {
  /** The keys of the folders, outermost first. A column that is named as it is leaves the files. */
  partitionBy?: readonly PartitionKey[]
  /**
   * What to do about the data that the folder already has. Default: `'create'`, which refuses one that is not empty.
   */
  mode?: WriteMode
  /** About the size at which a file ends and the next begins. Default: 256 MiB. */
  maxFileBytes?: number
  /** The most partitions that one call writes to. Default: 10,000. */
  maxPartitions?: number
}

/** What a write did to a dataset. Paths are relative to its folder, with `/` between their segments. */
export interface DatasetSummary {
  rowCount: number
  byteLength: number
  /** The new files, in path order. */
  files: { path: string; rowCount: number; rowGroupCount: number; byteLength: number }[]
  /** The files that were overwritten. */
  removed: string[]
}

function checkOptions(options: WriteDatasetOptions): void {
  checkWriteOptions(options, {
    ...orderChecks(options),
    partitionBy: (_, keys) => checkPartitionBy(keys),
    mode: (name, mode) => checkChoice(name, mode, ['create', 'append', 'overwrite']),
    maxFileBytes: (name, bytes) => checkInteger(name, bytes, 1),
    maxPartitions: (name, count) => checkInteger(name, count, 1),
  })
}

/** `options` without what they say of `keys`, which no file stores, and which have one value in each. */
function withoutKeys(options: WriteOptions, keys: readonly string[]): WriteOptions {
  const isStored = (order: string | SortOrder): boolean =>
    !keys.includes(typeof order === 'string' ? order : order.column)
  return {
    ...options,
    sortBy: options.sortBy?.filter(isStored),
    zOrderBy: options.zOrderBy?.filter(isStored),
    sortingColumns: options.sortingColumns?.filter(isStored),
    bloomFilters: options.bloomFilters?.filter(isStored),
    columns: Object.fromEntries(Object.entries(options.columns ?? {}).filter(([path]) => isStored(path))),
  }
}

/** Writes all of `data` into the hidden folder. */
async function stage(staging: Staging, data: unknown, options: WriteDatasetOptions): Promise<StagedFile[]> {
  const { partitionBy = [], mode, maxFileBytes = 2 ** 28, maxPartitions = 10_000, ...all } = options
  const keys = partitionBy.filter(key => typeof key === 'string')
  const shared = withoutKeys(all, keys)
  const { sortBy, zOrderBy, sortMemoryBytes, tempFolder, ...fileOptions } = shared
  const pieces = piecesOf(data, all.schema?.fields, all.signal)
  let files: RollingWriter | undefined
  try {
    const [{ fields }, head] = all.schema ? [all.schema, []] : await findSchema(data, pieces, all)
    await Promise.all([writeKernels.load(), loadExtensions(fields)])
    const plan = planWrite(fields, shared)
    const partitioner = partitionBy.length > 0 ? new Partitioner(plan.fields, partitionBy, maxPartitions) : undefined
    const schema = new Schema(plan.fields.filter(field => !keys.includes(field.name)))
    if (schema.fields.length === 0) throw usage('partitionBy names every column, and a file needs at least one')
    if (mode === 'overwrite' && isBatchSource(data)) await staging.checkAllAreRead(data.locations ?? [])
    if (mode === 'append') await checkAppendable(staging, plan.fields, keys, all.signal)
    const inherited = isBatchSource(data) ? await metadataOf(data, schema, true) : new Map()
    const metadata = addMetadata(addMetadata(inherited, all.metadata), { [DECLARED_KEYS]: declareKeys(fields, keys) })
    const sortingColumns = sortBy?.length ? sortBy : shared.sortingColumns
    files = new RollingWriter({ ...fileOptions, schema, metadata, sortingColumns }, maxFileBytes, i =>
      staging.locate(i),
    )
    const partitions = arrange(validBatches(plan, head, pieces), schema.fields, partitioner, shared)
    for await (const { path, batches } of partitions) await files.writePartition(path, batches)
    // A file without rows keeps the schema. Beside partitions it would have no keys, which other programs refuse.
    return await files.finish(!partitioner && !(mode === 'append' && staging.oldFiles.length > 0))
  } catch (error) {
    await files?.abort(error)
    throw error
  } finally {
    await pieces.return(undefined)
  }
}

function summarize(staged: readonly StagedFile[], paths: readonly string[], removed: string[]): DatasetSummary {
  const files = staged.map(({ location, partition, ...summary }, i) => ({ path: paths[i], ...summary }))
  return {
    rowCount: files.reduce((sum, file) => sum + file.rowCount, 0),
    byteLength: files.reduce((sum, file) => sum + file.byteLength, 0),
    files: files.sort((a, b) => (a.path < b.path ? -1 : 1)),
    removed,
  }
}

/**
 * Writes `data` as Parquet files in `folder`, in Hive's `key=value` folders if it is partitioned. No file shows until
 * all are complete, so `data` may be a scan of the same folder. After a failure or an abort, the folder is as it was.
 */
export async function writeDataset<S extends Shapes = Shapes>(
  folder: string | URL,
  data: WriteData<NoInfer<S>>,
  options: WriteDatasetOptions<S> = {},
): Promise<DatasetSummary> {
  if (typeof folder !== 'string' && !(folder instanceof URL)) throw usage(`folder must be a path, not ${show(folder)}`)
  checkOptions(options)
  const { partitionBy = [], mode = 'create', signal } = options
  signal?.throwIfAborted()
  const staging = await openStaging(String(folder), mode, partitionBy.map(keyName), signal)
  try {
    const staged = await abortable(stage(staging, data, options), signal)
    return summarize(staged, await staging.commit(staged), mode === 'overwrite' ? [...staging.oldFiles] : [])
  } catch (error) {
    await staging.discard()
    const isOfValue = error instanceof ParquetError && error.location.row !== undefined && error !== signal?.reason
    throw isOfValue ? withOutcome(error, 'nothing was written') : error
  }
}
