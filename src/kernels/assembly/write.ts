// The kernels that writing needs.

export { snappyCompress } from './codec/snappy-compress'
export { crc32 } from './crc32'
export { heapBase } from './memory'
