// The kernels that reading needs. Those for writing are a module of their own, so that readers do not ship them.

export { lz4Decompress } from './codec/lz4-decompress'
export { lzoDecompress } from './codec/lzo-decompress'
export { snappyDecompress } from './codec/snappy-decompress'
export { zstdDecompress } from './codec/zstd/frame'
export { crc32 } from './crc32'
export { heapBase } from './memory'
