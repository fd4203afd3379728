export { compress } from './codec/compress.ts'
export { decompress } from './codec/decompress.ts'
export { ParquetError } from './error.ts'
