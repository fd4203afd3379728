export { ParquetError } from './error.ts'
