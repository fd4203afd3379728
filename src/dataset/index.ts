export { day, hour, month, type PartitionKey, type Transform, year } from './transforms.ts'
