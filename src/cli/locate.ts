import { type ErrorLocation, ParquetError } from '../index.ts'

/** `error`, saying what the command knows of its place. Anything but the library's own passes unchanged. */
export const located = (error: unknown, location: ErrorLocation): unknown =>
  error instanceof ParquetError ? new ParquetError(error.code, error.reason, { ...error.location, ...location }) : error
