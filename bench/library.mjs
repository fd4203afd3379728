// The built library. This folder is a package of its own, so it cannot import "parquetry" by name.
export * from '../dist/node/index.js'
