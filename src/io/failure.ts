// The errors of sources and sinks.
import { ParquetError, quote, show } from '../error.ts'

/** An `io` error that names its cause. A `ParquetError` passes unchanged. */
export function ioError(action: string, cause: unknown, file?: string): ParquetError {
  if (cause instanceof ParquetError) return cause
  return new ParquetError('io', `cannot ${action}: ${describe(cause)}`, { file, cause })
}

function describe(cause: unknown): string {
  const { message, syscall } = Object(cause)
  if (typeof message !== 'string') return show(cause)
  // Node ends a system error's message with the call and its paths, which may be temporary names.
  return quote(message.split(`, ${syscall}`)[0]).slice(1, -1)
}

/** The error for a source that is no longer the one that was opened. */
export const changed = (file: string | undefined): ParquetError =>
  new ParquetError('changed', 'the file changed after it was opened; open it again', { file })
