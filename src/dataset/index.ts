export type { ColumnBounds, DatasetEntry, DatasetSource } from './entries.ts'
export { type Dataset, type DatasetFile, type DatasetOptions, openDataset } from './open.ts'
export { day, hour, month, type PartitionKey, type Transform, year } from './transforms.ts'
export { type DatasetSummary, type WriteDatasetOptions, writeDataset } from './write/index.ts'
