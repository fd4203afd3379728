/** Random access to the bytes of a file, from anywhere. */
export interface ByteSource {
  /** The file's length in bytes. */
  size: number
  /** Resolves to exactly the `length` bytes at `offset`. The library neither changes them nor hands them on. */
  read(offset: number, length: number, signal?: AbortSignal): Promise<Uint8Array>
}

/** Requests made and bytes received. */
export interface Traffic {
  requests: number
  bytes: number
}

/** A source as the reader sees it: checked, named, and with the costs that plan its requests. */
export interface OpenSource {
  /** For messages: a path, or a URL without its query string and credentials. */
  name: string | undefined
  size: number
  /**
   * The end of the file, read on opening, where the footer is; all of it if it is in memory or the server ignores ranges.
   * The reader serves from here whatever it can, and may put a longer end in its place.
   */
  tail: Uint8Array
  /** Fetching this many unwanted bytes costs less than another request. */
  mergeGap: number
  /**
   * Exactly the `length` bytes at `offset`, or a `ParquetError`, or the signal's reason.
   * Any number of calls may be made at once; the source queues them. Real requests and bytes are added to `traffic`.
   */
  read(offset: number, length: number, signal?: AbortSignal, traffic?: Traffic): Promise<Uint8Array>
}
